package controllers

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
)

// This file records which of a CronWorkflow's times have succeeded, before anything deletes their runs.

// succeededTime returns the CronWorkflow and the time that a run has succeeded for.
func succeededTime(wf *v1alpha1.Workflow) (types.UID, time.Time, bool) {
	cron, scheduled, ok := cronspec.TimeOf(wf)
	return cron, scheduled, ok && wf.Status.Phase == v1alpha1.Succeeded && cronspec.Whole(wf)
}

// rememberSuccesses adds to the status the times of a CronWorkflow's runs, and of their retries, that have succeeded.
func (r *CronWorkflowReconciler) rememberSuccesses(ctx context.Context, cron *v1alpha1.CronWorkflow, runs []v1alpha1.Workflow) error {
	var retries v1alpha1.WorkflowList
	if err := r.List(ctx, &retries, client.InNamespace(cron.Namespace), client.MatchingLabels{v1alpha1.RetryForLabel: string(cron.UID)}); err != nil {
		return err
	}
	var times []time.Time
	for _, wf := range slices.Concat(runs, retries.Items) {
		if _, scheduled, ok := succeededTime(&wf); ok {
			times = append(times, scheduled)
		}
	}
	slices.SortFunc(times, time.Time.Compare) // Out of order, they could need more spans than there is room for.
	memory := cronspec.MemoryOf(cron)
	for _, t := range times {
		memory.Add(t)
	}
	return nil
}

// yetToRemember returns the CronWorkflow that has not recorded this run's success yet, or nil. It must not be changed.
func (c clients) yetToRemember(ctx context.Context, wf *v1alpha1.Workflow) (*v1alpha1.CronWorkflow, error) {
	uid, scheduled, ok := succeededTime(wf)
	if !ok {
		return nil, nil
	}
	var crons v1alpha1.CronWorkflowList
	if err := c.List(ctx, &crons, client.InNamespace(wf.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	for i := range crons.Items {
		if cron := &crons.Items[i]; cron.UID == uid && cron.DeletionTimestamp == nil && cronspec.MemoryOf(cron).Lacks(scheduled) {
			return cron, nil
		}
	}
	return nil, nil
}

// cronOfRetry tells a CronWorkflow of a retry that has succeeded. It does not own that run.
func (r *CronWorkflowReconciler) cronOfRetry(ctx context.Context, object client.Object) []ctrl.Request {
	wf, ok := object.(*v1alpha1.Workflow)
	if !ok || wf.Labels[v1alpha1.RetryForLabel] == "" {
		return nil
	}
	cron, _ := r.yetToRemember(ctx, wf) // The cache fails only while the operator stops.
	if cron == nil {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKeyFromObject(cron)}}
}

// mayExpireAt returns when to look again at a run whose ttlAfterFinished has passed, or zero if it may go now.
func (c clients) mayExpireAt(ctx context.Context, wf *v1alpha1.Workflow) (time.Time, error) {
	if until := keptUntil(wf); c.clock.Now().Before(until) {
		return until, nil
	}
	cron, err := c.yetToRemember(ctx, wf)
	if cron == nil {
		return time.Time{}, err
	}
	return c.clock.Now().Add(time.Second), nil
}
