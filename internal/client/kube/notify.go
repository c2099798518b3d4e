package kube

import (
	"context"
	"fmt"
	"slices"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
)

// CheckReceivers looks for the Secret of each entry of notify. It does not look into them.
func (c *Client) CheckReceivers(ctx context.Context, spec *v1alpha1.WorkflowSpec) []Finding {
	var findings []Finding
	var checked []string
	for _, receiver := range plan.Receivers(spec) {
		if name := receiver.SecretName; !slices.Contains(checked, name) {
			checked = append(checked, name)
			fix := fmt.Sprintf("create it: kubectl -n %s create secret generic %s --from-literal %s=URL", c.Namespace, name, v1alpha1.NotifyKey)
			findings = append(findings, c.checkExists(ctx, "Secret", name, fix))
		}
	}
	return findings
}
