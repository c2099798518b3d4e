package controllers

import (
	"context"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// This file keeps a disruption from using up a retry where the Job's policy cannot tell it from a failure. A pod that
// its kubelet rejects before the operator has seen it has no exit code and no condition, so the Job always counts it.

// spareTries lets the Job of a step without retries replace such pods, and end at once when the script fails.
// The operator ends it after any other failure.
func spareTries(job *batchv1.JobSpec) {
	job.BackoffLimit = new(int32(maxDisruptions))
	for i, rule := range job.PodFailurePolicy.Rules {
		if rule.Action == batchv1.PodFailurePolicyActionCount && rule.OnExitCodes.ContainerName != nil {
			job.PodFailurePolicy.Rules[i].Action = batchv1.PodFailurePolicyActionFailJob
		}
	}
}

// hasSpareTries reports whether the Job may count every disruption, so that its pods need no trackedCondition.
func (w *jobWorkload) hasSpareTries() bool {
	return w.job != nil && ptr.Deref(w.job.Spec.BackoffLimit, 0)-w.sr.Spec.Retries >= maxDisruptions
}

// dueBackoffLimit is the step's retries, and one more for each disruption that the Job has counted.
func (w *jobWorkload) dueBackoffLimit() int32 {
	limit := w.sr.Spec.Retries
	for i := range w.pods {
		pod := &w.pods[i]
		disrupted := func(a v1alpha1.Attempt) bool { return a.Pod == pod.Name && a.Outcome == v1alpha1.OutcomeDisrupted }
		if jobAction(w.job, pod) == batchv1.PodFailurePolicyActionCount && slices.ContainsFunc(w.sr.Status.Attempts, disrupted) {
			limit++
		}
	}
	return limit
}

// refundRetries raises the backoffLimit of a Job that goes on.
func (w *jobWorkload) refundRetries(ctx context.Context) error {
	if w.job == nil || jobEnded(w.job) || w.sr.Status.Phase.Final() {
		return nil
	}
	limit := w.dueBackoffLimit()
	if limit <= ptr.Deref(w.job.Spec.BackoffLimit, 0) {
		return nil
	}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"backoffLimit":%d}}`, limit))
	return client.IgnoreNotFound(w.Patch(ctx, w.job, patch))
}
