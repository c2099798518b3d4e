package plan

import (
	"slices"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// This file says which step a run failed at.

// FailedStep returns the step that a failed run's message is about, or nil if there is none.
func FailedStep(wf *v1alpha1.Workflow) *v1alpha1.StepSummary {
	status := &wf.Status
	if status.Phase != v1alpha1.Failed || status.Plan == nil {
		return nil
	}
	firstFinally := max(len(status.Steps)-len(wf.Spec.Finally), 0)
	if step := failedAmong(status.Steps[:firstFinally], status.Plan); step != nil {
		return step
	}
	return failedAmong(status.Steps[firstFinally:], status.Plan)
}

// failedAmong returns the earliest failure. Without one, it returns the step that held the run up when it timed out.
func failedAmong(steps []v1alpha1.StepSummary, record *v1alpha1.RecordedPlan) (failed *v1alpha1.StepSummary) {
	for i := range steps {
		if step := &steps[i]; step.Phase == v1alpha1.Failed && (failed == nil || step.CompletionTime.Before(failed.CompletionTime)) {
			failed = step
		}
	}
	if failed != nil || record.Halt != v1alpha1.ReasonTimeout {
		return failed
	}
	at := slices.IndexFunc(steps, func(step v1alpha1.StepSummary) bool {
		if record.Stuck != nil {
			return step.Name == record.Stuck.Step && !endedWell(&step.State)
		}
		return step.Phase == v1alpha1.Cancelled
	})
	if at < 0 {
		return nil
	}
	return &steps[at]
}

// stuckStep returns what the steps are waiting for, if the user may have to fix it. Stopping them erases that.
func (r *run) stuckStep() *v1alpha1.StuckStep {
	idle := r.active(r.steps()) == 0
	for _, step := range r.order {
		summary := r.summary(step)
		if !r.segmentOf(step).begun() && !summary.Phase.Final() {
			summary = &r.wf.Status.Steps[step.Index] // Only the last decision says why a step got no StepRun.
		}
		if step.Finally || !NeedsAttention(summary.State) || !idle && r.segmentOf(step).active() == 0 {
			continue
		}
		stuck := &v1alpha1.StuckStep{Step: step.Name, Reason: summary.Reason, Message: clip.Head(summary.Message, v1alpha1.MaxMessage)}
		// These two name a command, for which it is now too late.
		switch summary.Reason {
		case v1alpha1.ReasonAwaitingApproval:
			stuck.Message = "nobody approved it"
		case v1alpha1.ReasonSuspended:
			stuck.Message = "the run was suspended"
		}
		return stuck
	}
	return nil
}

func (r *run) timeoutMessage() string {
	message := "the run timed out after " + r.spec.Timeout
	if stuck := r.Status.Plan.Stuck; stuck != nil {
		message += ", while step " + stuck.Step + " was waiting: " + stuck.Message
	}
	return message
}

// ending returns run.phase, run.failedStep or run.message. They describe the steps, without finally.
func (r *run) ending(name string) string {
	state := r.outcome(r.Steps[:len(r.spec.Steps)])
	switch {
	case name == "phase":
		return string(state.Phase)
	case state.Phase == v1alpha1.Succeeded:
	case name == "message":
		return clip.Head(state.Message, v1alpha1.MaxMessage)
	default:
		if step := failedAmong(r.Status.Steps[:len(r.spec.Steps)], r.Status.Plan); step != nil {
			return step.Name
		}
	}
	return ""
}
