package controllers

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
)

// A wait is the state of a segment that has not ended.
type wait struct {
	phase           v1alpha1.Phase
	reason, message string
	blocked         bool // the cause is unlikely to go away until the user fixes it
}

func pending(reason, message string) *wait {
	return &wait{phase: v1alpha1.Pending, reason: reason, message: message}
}

func explainWait(sr *v1alpha1.StepRun, seen *observation) *wait {
	last := latestAttempt(sr)
	if sr.Status.JobUID == "" {
		last = lastEnded(sr) // The next attempt is open, and has no Job yet.
	}
	lastOutcome, retries := last.Outcome, countOutcome(sr, v1alpha1.OutcomeFailed)
	switch {
	case sr.Spec.Stop != "":
		return &wait{phase: cmp.Or(sr.Status.Phase, v1alpha1.Pending), reason: v1alpha1.ReasonStopping, message: "its pod is being stopped"}
	case transition.Finished(sr):
		return &wait{phase: v1alpha1.Running, message: "the steps are done; waiting for the Job to complete"}
	case seen.refusal != nil:
		return pending(v1alpha1.ReasonJobRefused, seen.refusal.Error())
	case seen.wait != nil:
		return seen.wait
	case lastOutcome == v1alpha1.OutcomeFailed && retries > int(sr.Spec.Retries) && last.Job != "":
		return &wait{phase: v1alpha1.Running, reason: v1alpha1.ReasonStopping, message: lastCause(sr) + "; waiting for its pods to stop"}
	case lastOutcome == v1alpha1.OutcomeOutOfMemory:
		message := fmt.Sprintf("%s; it starts again with %s, and this does not count as a retry", lastCause(sr), moreMemory(sr, last.MemoryLimit))
		return &wait{phase: v1alpha1.Running, reason: v1alpha1.ReasonOutOfMemory, message: message}
	case lastOutcome == v1alpha1.OutcomeQueued && last.Job != "":
		return pending(v1alpha1.ReasonQueued, "its Job was preempted; a new one follows once its pods have stopped")
	case lastOutcome == v1alpha1.OutcomeFailed:
		message := fmt.Sprintf("%s; retry %d of %d follows", lastCause(sr), retries, sr.Spec.Retries)
		return &wait{phase: v1alpha1.Running, reason: v1alpha1.ReasonRetrying, message: message}
	case lastOutcome == v1alpha1.OutcomeDisrupted:
		next := "a new pod will start"
		if len(last.Ranks) > 1 {
			next = "all ranks start again"
		}
		message := lastCause(sr) + "; " + next + ", and this does not count as a retry"
		return &wait{phase: v1alpha1.Running, reason: v1alpha1.ReasonDisrupted, message: message}
	}
	return pending(v1alpha1.ReasonStarting, "waiting for its pod")
}

// lastCause says why the last attempt ended.
func lastCause(sr *v1alpha1.StepRun) string {
	if steps := sr.Status.Steps; len(steps) > 0 && steps[len(steps)-1].Message != "" {
		return steps[len(steps)-1].Message
	}
	return "the pod disappeared"
}

// startDeadline returns when a segment of finally fails for not starting, or zero if it has no deadline now.
// It has one only after the run was cancelled or timed out. The time is counted from status.waitingSince, which this sets.
func startDeadline(sr *v1alpha1.StepRun, seen *observation, runHalted bool, now time.Time) time.Time {
	status := &sr.Status
	if !runHalted || !sr.Spec.Settings.Finally || sr.Spec.Stop != "" || transition.Finished(sr) || !seen.awaitsStart {
		status.WaitingSince = nil
		return time.Time{}
	}
	// An attempt may have started and ended between two reconciles.
	ranSince := func(a v1alpha1.Attempt) bool {
		return a.StartTime != nil && status.WaitingSince.Before(a.CompletionTime)
	}
	if status.WaitingSince == nil || slices.ContainsFunc(status.Attempts, ranSince) {
		status.WaitingSince = transition.Stamp(now)
	}
	return status.WaitingSince.Add(plan.FinallyStartTimeout)
}
