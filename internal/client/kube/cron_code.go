package kube

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

const (
	// operatorTimeout is how long a submit waits for the operator to see a CronWorkflow's new template.
	operatorTimeout = 3 * time.Second
	// maxHeirs is how many runs may become the owners of one ConfigMap. With more, the CronWorkflow keeps it.
	maxHeirs = 200
)

// operatorLags reports whether the operator last acted on an earlier spec, and so may be starting a run of that.
func operatorLags(cron *v1alpha1.CronWorkflow) bool {
	ready := meta.FindStatusCondition(cron.Status.Conditions, v1alpha1.ConditionReady)
	return ready != nil && ready.ObservedGeneration < cron.Generation
}

// releaseOldCode takes from a CronWorkflow the ConfigMaps that its template no longer names.
// Those that its runs use are handed to them, so that Kubernetes deletes each with its last run.
func (c *Client) releaseOldCode(ctx context.Context, submitted *v1alpha1.CronWorkflow) error {
	// These are read first. A later submit of the same code changes its ConfigMap, and then the write below fails.
	all := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMapList"}}
	if err := c.List(ctx, all, c.inNamespace(), client.HasLabels{codeLabel}); err != nil {
		return err
	}
	old := slices.DeleteFunc(all.Items, func(item metav1.PartialObjectMetadata) bool {
		return item.Name == codeName(&submitted.Spec.WorkflowTemplate.Spec) || len(without(item.OwnerReferences, submitted.UID)) == len(item.OwnerReferences)
	})
	if len(old) == 0 {
		return nil
	}
	var cron *v1alpha1.CronWorkflow
	err := wait.PollUntilContextTimeout(ctx, operatorTimeout/30, operatorTimeout, true, func(ctx context.Context) (_ bool, err error) {
		cron, err = c.GetCron(ctx, submitted.Name)
		return err == nil && !operatorLags(cron), err
	})
	if err != nil {
		return err
	}
	started, err := (&source{client: c}).list(ctx, c.Namespace, client.MatchingLabels{v1alpha1.CronWorkflowLabel: cron.Name})
	if err != nil {
		return err
	}
	for _, item := range old {
		if item.Name != codeName(&cron.Spec.WorkflowTemplate.Spec) {
			err = errors.Join(err, c.handOver(ctx, &corev1.ConfigMap{ObjectMeta: item.ObjectMeta}, submitted, started))
		}
	}
	return err
}

// handOver replaces a CronWorkflow, among the owners of some code, with the runs that use that code.
func (c *Client) handOver(ctx context.Context, code *corev1.ConfigMap, cron *v1alpha1.CronWorkflow, started []v1alpha1.Workflow) error {
	after := code.DeepCopy()
	after.OwnerReferences = without(code.OwnerReferences, cron.UID)
	for i := range started {
		if wf := &started[i]; codeName(&wf.Spec) == code.Name {
			if after.OwnerReferences = append(without(after.OwnerReferences, wf.UID), ownerReference("Workflow", wf)); len(after.OwnerReferences) > maxHeirs {
				return nil
			}
		}
	}
	if len(after.OwnerReferences) == 0 {
		c.dropIfUnowned(ctx, after)
		return nil
	}
	return c.Patch(ctx, after, client.MergeFromWithOptions(code, client.MergeFromWithOptimisticLock{}))
}
