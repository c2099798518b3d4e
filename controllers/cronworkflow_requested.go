package controllers

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// This file is about the runs that a user asks for with trigger or backfill. The CronWorkflow owns them,
// but they do not move its schedule, and they have a history of their own.

func requested(wf *v1alpha1.Workflow) bool { return wf.Labels[v1alpha1.StartedByLabel] != "" }

// holdsSchedule reports whether a requested run keeps a scheduled one waiting. A backfill does not,
// since a long one would make the schedule miss its own times.
func holdsSchedule(cron *v1alpha1.CronWorkflow, wf *v1alpha1.Workflow) bool {
	return cron.Spec.ConcurrencyPolicy == v1alpha1.ForbidConcurrent && wf.Labels[v1alpha1.StartedByLabel] == v1alpha1.StartedByTrigger
}

func endOf(wf *v1alpha1.Workflow) time.Time {
	return ptr.Deref(wf.Status.CompletionTime, metav1.MicroTime{}).Time
}

// keptUntil returns the time before which a finished run must stay, because a command has yet to see its end.
func keptUntil(wf *v1alpha1.Workflow) time.Time {
	keep, _ := units.ParseDuration(wf.Annotations[v1alpha1.KeepForAnnotation]) // Without one, it may go at once.
	return endOf(wf).Add(keep)
}

// pruneRequested applies the history limits to the requested runs. It returns when to do so again, or zero.
func (r *CronWorkflowReconciler) pruneRequested(ctx context.Context, cron *v1alpha1.CronWorkflow, runs []v1alpha1.Workflow) (again time.Time, err error) {
	var h history
	for i := range runs {
		switch wf := &runs[i]; {
		case !requested(wf) || wf.DeletionTimestamp != nil:
		case wf.Status.Phase == v1alpha1.Succeeded:
			h.succeeded = append(h.succeeded, wf)
		case wf.Status.Phase.Final():
			h.failed = append(h.failed, wf)
		}
	}
	for _, ended := range [][]*v1alpha1.Workflow{h.succeeded, h.failed} {
		slices.SortStableFunc(ended, func(a, b *v1alpha1.Workflow) int { return endOf(a).Compare(endOf(b)) })
	}
	for _, wf := range h.overLimit(&cron.Spec) {
		if until := keptUntil(wf); r.clock.Now().Before(until) {
			again = earliest(again, until)
		} else {
			err = errors.Join(err, r.removeIf(ctx, wf, client.Preconditions{UID: &wf.UID, ResourceVersion: &wf.ResourceVersion}))
		}
	}
	return again, err
}
