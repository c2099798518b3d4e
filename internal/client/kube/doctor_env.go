package kube

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
)

// checkEnvFrom looks for each Secret and ConfigMap in envFrom without which a pod cannot start.
func (c *Client) checkEnvFrom(ctx context.Context, spec *v1alpha1.WorkflowSpec) []Finding {
	if spec == nil {
		return nil
	}
	// A laptop's plan has the same pods, and needs no image.
	p, err := plan.Compile(spec, plan.Options{Target: plan.Laptop, Scheduled: true})
	if err != nil {
		return []Finding{{Verdict: Uncertain, Fact: "not checked, since the workflow is invalid", Fix: "see why: validate FILE"}}
	}
	var findings []Finding
	var checked []string
	for _, source := range p.EnvSources() {
		var kind, name, command string
		if ref := source.SecretRef; ref != nil && !ptr.Deref(ref.Optional, false) {
			kind, name, command = "Secret", ref.Name, "secret generic"
		} else if ref := source.ConfigMapRef; ref != nil && !ptr.Deref(ref.Optional, false) {
			kind, name, command = "ConfigMap", ref.Name, "configmap"
		}
		if key := kind + "/" + name; name != "" && !slices.Contains(checked, key) {
			checked = append(checked, key)
			fix := fmt.Sprintf("create it: kubectl -n %s create %s %s --from-env-file FILE", c.Namespace, command, name)
			findings = append(findings, c.checkExists(ctx, kind, name, fix))
		}
	}
	return findings
}
