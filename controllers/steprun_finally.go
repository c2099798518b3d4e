package controllers

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
)

// This file limits how long a pod of finally may take to start after a cancel or the run's timeout.

func halted(object client.Object) bool {
	wf, ok := object.(*v1alpha1.Workflow)
	return ok && wf.Status.Plan != nil && wf.Status.Plan.HaltTime != nil
}

// wakeOnHalt gives a pass to the StepRuns that were already waiting when their run halted.
func (r *StepRunReconciler) wakeOnHalt(ctx context.Context, e event.UpdateEvent, q queue) {
	if halted(e.ObjectOld) || !halted(e.ObjectNew) {
		return
	}
	var list v1alpha1.StepRunList
	if err := r.List(ctx, &list, client.InNamespace(e.ObjectNew.GetNamespace()),
		client.MatchingFields{byOwner: string(e.ObjectNew.GetUID())}, client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "list the StepRuns of a halted run")
	}
	for i := range list.Items {
		if sr := &list.Items[i]; !sr.Status.Phase.Final() {
			q.Add(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(sr)})
		}
	}
}

// startDeadline records since when the segment has waited for a pod, and returns when it fails for that.
// It is zero if there is no limit at the moment.
func startDeadline(sr *v1alpha1.StepRun, seen *facts) time.Time {
	status := &sr.Status
	if !seen.mustStart || sr.Spec.Stop != "" || transition.Finished(sr) || podStarted(seen.activePod()) || heldByKueue(seen) {
		status.WaitingSince = nil
		return time.Time{}
	}
	// A pod may have run and ended between two passes.
	ranSince := func(a v1alpha1.Attempt) bool {
		return a.StartTime != nil && status.WaitingSince.Before(a.CompletionTime)
	}
	if status.WaitingSince == nil || slices.ContainsFunc(status.Attempts, ranSince) {
		status.WaitingSince = transition.Stamp(seen.now)
	}
	return status.WaitingSince.Add(plan.FinallyStartTimeout)
}

func podStarted(pod *corev1.Pod) bool {
	return pod != nil && (mainState(pod).Running != nil || mainState(pod).Terminated != nil)
}

// heldByKueue reports whether Kueue keeps the Job suspended, or its pod from being scheduled.
func heldByKueue(seen *facts) bool {
	if jobSuspended(seen.job) && seen.job.Labels[v1alpha1.QueueLabel] != "" {
		return true
	}
	pod := seen.activePod()
	return pod != nil && slices.ContainsFunc(pod.Spec.SchedulingGates, func(gate corev1.PodSchedulingGate) bool {
		return strings.HasPrefix(gate.Name, "kueue.x-k8s.io/")
	})
}
