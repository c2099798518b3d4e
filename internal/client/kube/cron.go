package kube

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
)

// GetCron returns the CronWorkflow NAME or NAMESPACE/NAME, or a runs.ErrNotFound.
func (c *Client) GetCron(ctx context.Context, name string) (*v1alpha1.CronWorkflow, error) {
	key := c.key(name)
	if namespace, rest, ok := strings.Cut(name, "/"); ok {
		key = client.ObjectKey{Namespace: namespace, Name: rest}
	}
	unknown := runs.Errorf(runs.ErrNotFound, "there is no CronWorkflow %q in namespace %q", key.Name, key.Namespace)
	if len(validation.IsDNS1123Subdomain(key.Name))+len(validation.IsDNS1123Label(key.Namespace)) > 0 {
		return nil, unknown
	}
	cron := &v1alpha1.CronWorkflow{}
	if err := c.Get(ctx, key, cron); apierrors.IsNotFound(err) {
		return nil, unknown
	} else if err != nil {
		return nil, c.Explain(err)
	}
	cron.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("CronWorkflow"))
	cron.ManagedFields = nil
	return cron, nil
}

// SuspendCron stops or starts a schedule.
func (c *Client) SuspendCron(ctx context.Context, cron *v1alpha1.CronWorkflow, suspend bool) error {
	patch := fmt.Appendf(nil, `{"spec":{"suspend":%t}}`, suspend)
	return c.Explain(c.Patch(ctx, cron.DeepCopy(), client.RawPatch(types.MergePatchType, patch)))
}

// DeleteCron deletes a CronWorkflow, and so the runs that it started.
func (c *Client) DeleteCron(ctx context.Context, cron *v1alpha1.CronWorkflow) error {
	err := c.Delete(ctx, cron, client.Preconditions{UID: &cron.UID}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	return c.Explain(client.IgnoreNotFound(err))
}
