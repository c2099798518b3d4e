package controllers

import (
	"cmp"
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/operator/metrics"
)

// saveThenAnnounce saves the status, with the notices that it calls for. Only then does it report the change in events and metrics.
func (r *WorkflowReconciler) saveThenAnnounce(ctx context.Context, before, wf *v1alpha1.Workflow) (saved bool, err error) {
	addNotices(before, wf, r.clock.Now())
	if saved, err = r.saveStatus(ctx, before, wf); !saved {
		return false, err
	}
	r.recent.note(before, wf)
	for i, was := range before.Status.Steps[:min(len(before.Status.Steps), len(wf.Status.Steps))] {
		if step := wf.Status.Steps[i]; step.Phase != was.Phase && step.Reason != v1alpha1.ReasonNotReached {
			r.announceStep(wf, &step)
		}
	}
	r.announce(wf, &before.Status.State, &wf.Status.State)
	if status := wf.Status; status.Phase.Final() {
		metrics.RunFinished(string(status.Phase), status.CompletionTime.Sub(status.StartTime.Time))
	}
	return true, nil
}

func (r *WorkflowReconciler) announceStep(wf *v1alpha1.Workflow, step *v1alpha1.StepSummary) {
	if step.Phase == v1alpha1.Pending || step.Phase == v1alpha1.Failed {
		return // The run's own event covers both.
	}
	message := "step " + step.Name
	if step.Node != "" {
		message += " on " + step.Node
	}
	if step.Message != "" {
		message += ": " + step.Message
	}
	r.inform(wf, "Step"+string(step.Phase), message)
}

func (r *StepRunReconciler) saveThenAnnounce(ctx context.Context, before, sr *v1alpha1.StepRun) (saved bool, err error) {
	if saved, err = r.saveStatus(ctx, before, sr); !saved || before.Status.Phase.Final() {
		return saved, err
	}
	r.recent.note(before, sr)
	// The Workflow has an event for each step's success. A second one would slow the hand-off down.
	if sr.Status.Phase != v1alpha1.Succeeded {
		r.announce(sr, &before.Status.State, &sr.Status.State)
	}
	if started := firstStart(sr); !started.IsZero() && firstStart(before).IsZero() {
		metrics.SegmentQueued(started.Sub(sr.Status.StartTime.Time))
	}
	if status := sr.Status; status.Phase.Final() {
		metrics.SegmentFinished(string(status.Phase), status.CompletionTime.Sub(status.StartTime.Time))
	}
	return true, nil
}

// announce records an event when an object ends, or waits for a new reason.
func (c clients) announce(object client.Object, before, after *v1alpha1.State) {
	routine := []string{v1alpha1.ReasonAwaitingApproval, v1alpha1.ReasonSuspended, v1alpha1.ReasonQueued,
		v1alpha1.ReasonStopping, v1alpha1.ReasonCancelled, v1alpha1.ReasonGaveWay}
	switch {
	case after.Phase == v1alpha1.Succeeded:
		c.inform(object, string(after.Phase), cmp.Or(after.Message, "finished"))
	case after.Reason == "" || after.Reason == v1alpha1.ReasonStarting:
	case after.Reason == before.Reason && !after.Phase.Final():
	case slices.Contains(routine, after.Reason):
		c.inform(object, after.Reason, after.Message)
	default:
		c.warn(object, after.Reason, after.Message)
	}
}

func firstStart(sr *v1alpha1.StepRun) time.Time {
	for _, attempt := range sr.Status.Attempts {
		if attempt.StartTime != nil {
			return attempt.StartTime.Time
		}
	}
	return time.Time{}
}

// measureHandOff records the time from the end of the latest segment to the start of the next one,
// unless that one was also waiting for something else.
func measureHandOff(wf *v1alpha1.Workflow, started *v1alpha1.StepRun, others []v1alpha1.StepRun, now time.Time) {
	waited := slices.ContainsFunc(wf.Status.Steps, func(step v1alpha1.StepSummary) bool {
		return step.Name == started.Spec.Steps[0] && step.Reason != ""
	})
	var latest time.Time
	for i := range others {
		if end := others[i].Status.CompletionTime; end != nil && end.After(latest) && others[i].Spec.Kept == nil {
			latest = end.Time
		}
	}
	if !waited && !latest.IsZero() {
		metrics.HandedOff(now.Sub(latest))
	}
}
