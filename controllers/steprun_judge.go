package controllers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
)

const (
	// maxDisruptions fails a segment that is disrupted again and again.
	maxDisruptions = 10
	// blockedTimeout is how long a pod may wait for its image or a Secret.
	blockedTimeout = 5 * time.Minute
	// pullTimeout takes its place while a pull that follows a failed one may still be under way.
	pullTimeout = time.Hour
	// refusalRetryDelay is the time between tries to create something that a quota or a policy refuses.
	refusalRetryDelay = 10 * time.Second
)

// judge updates a StepRun's status from an observation. It returns when to reconcile again, or zero.
// runHalted says that the run was cancelled or has timed out.
func judge(sr *v1alpha1.StepRun, seen *observation, runHalted bool, now time.Time) time.Time {
	status := &sr.Status
	status.StartTime, status.JobUID = cmp.Or(status.StartTime, transition.Stamp(now)), cmp.Or(seen.uid, status.JobUID)
	trackAttempts(sr, seen, now)
	if seen.reportLost {
		assumeSuccess(sr, seen, now)
	}
	if ended, cause := hasEnded(sr, seen); ended {
		return conclude(sr, cause, now)
	}

	if seen.replaceable && sr.Spec.Stop == "" && !transition.Finished(sr) && countOutcome(sr, v1alpha1.OutcomeFailed) <= int(sr.Spec.Retries) {
		openAttempt(sr)
	}
	w := explainWait(sr, seen)
	var requeue time.Time
	if w.blocked {
		status.BlockedSince = cmp.Or(status.BlockedSince, transition.Stamp(now))
		limit := blockedLimit(status.Reason, w.reason)
		if requeue = status.BlockedSince.Add(limit); !now.Before(requeue) {
			message := fmt.Sprintf("its pod could not start for %.0f minutes: %s", limit.Minutes(), w.message)
			return conclude(sr, &failure{reason: w.reason, message: message}, now)
		}
	} else {
		status.BlockedSince = nil
	}
	if seen.refusal != nil || w.reason == v1alpha1.ReasonPodRefused {
		requeue = now.Add(refusalRetryDelay)
	}
	deadline := startDeadline(sr, seen, runHalted, now)
	if !deadline.IsZero() && !now.Before(deadline) {
		return conclude(sr, &failure{reason: v1alpha1.ReasonTimeout, message: plan.NoStartMessage(w.message)}, now)
	}
	transition.SetState(&status.State, &status.Conditions, w.phase, w.reason, w.message, now)
	return earliest(deadline, requeue)
}

// blockedLimit returns how long a pod may be blocked, from its reason at the last reconcile and now. A kubelet shows
// the last error for all of the next pull, however well that goes. But while pulls keep failing, the reason
// alternates between the error and the back-off. So only a change shows that the image still cannot be pulled.
func blockedLimit(before, now string) time.Duration {
	if before == now && slices.Contains(failedPulls, now) {
		return pullTimeout
	}
	return blockedTimeout
}

// conclude gives a StepRun its final phase. It returns zero, as there is nothing left to wait for.
func conclude(sr *v1alpha1.StepRun, cause *failure, now time.Time) time.Time {
	if cause != nil {
		failStep(sr, cause, now)
	}
	transition.Conclude(sr, now)
	return time.Time{}
}

// assumeSuccess marks the remaining steps as succeeded, because their workload completed. Their values are lost.
func assumeSuccess(sr *v1alpha1.StepRun, seen *observation, now time.Time) {
	for step := transition.Current(sr); step != nil; step = transition.Current(sr) {
		if seen.completesIfInterrupted && step.Phase == v1alpha1.Running {
			return
		}
		*step = v1alpha1.StepResult{Name: step.Name, ValuesOmitted: true, State: v1alpha1.State{
			Phase: v1alpha1.Succeeded, StartTime: sr.Status.StartTime, CompletionTime: transition.Stamp(now),
			Reason: v1alpha1.ReasonReportLost, Message: "its Job completed, but its pod was gone before its report was read",
		}}
	}
}

// hasEnded reports whether the segment has ended. cause is why it failed, unless its steps already show that.
func hasEnded(sr *v1alpha1.StepRun, seen *observation) (ended bool, cause *failure) {
	var step v1alpha1.StepResult // the first step that has not succeeded, if an attempt reached it
	if i := succeededSteps(sr.Status.Steps); i < len(sr.Status.Steps) {
		step = sr.Status.Steps[i].StepResult
	}
	switch {
	case transition.Finished(sr):
		return canHandOff(sr, seen), nil
	case seen.completed && step.Phase == v1alpha1.Failed:
		return true, nil
	case seen.unproven:
		return true, &failure{reason: v1alpha1.ReasonReportLost,
			message: "its pod was gone before its report was read, and the exit code of an entrypoint does not prove that the step succeeded"}
	case seen.completed:
		return true, &failure{reason: v1alpha1.ReasonDisrupted, message: "was interrupted: " + step.Message}
	case sr.Spec.Stop != "":
		return seen.ending && !seen.active, nil
	case errors.As(seen.refusal, &permanentError{}):
		return true, &failure{reason: v1alpha1.ReasonInvalid, message: seen.refusal.Error()}
	case seen.refusal != nil:
		return false, nil
	case !seen.active && countOutcome(sr, v1alpha1.OutcomeFailed) > int(sr.Spec.Retries):
		return true, nil
	case seen.failure != nil:
		return true, workloadFailure(seen.failure, &step)
	case countOutcome(sr, v1alpha1.OutcomeDisrupted) >= maxDisruptions:
		message := fmt.Sprintf("its pod was disrupted %d times; the last cause: %s", maxDisruptions, cmp.Or(step.Message, "the pod disappeared"))
		return true, &failure{reason: v1alpha1.ReasonDisrupted, message: message}
	}
	return false, nil
}

// workloadFailure prefers the step's own message if the workload knows only that a pod failed.
func workloadFailure(f *failure, step *v1alpha1.StepResult) *failure {
	switch {
	case f.reason != v1alpha1.ReasonPodFailed:
		return f
	case step.Phase == v1alpha1.Failed:
		return nil
	}
	return &failure{reason: f.reason, message: "its Job failed: " + cmp.Or(step.Message, f.message)}
}

// canHandOff reports whether the next segment may start, once all steps of this one have succeeded.
func canHandOff(sr *v1alpha1.StepRun, seen *observation) bool {
	// A sidecar or a late eviction can fail an attempt whose steps succeeded. Then the workload never completes.
	neverCompletes := func(attempt v1alpha1.Attempt) bool {
		observed := seen.attempt(nameOf(&attempt))
		return attempt.Outcome == v1alpha1.OutcomeSucceeded && (observed == nil || observed.failed)
	}
	return sr.Spec.Settings.EarlyHandoff || seen.ended || slices.ContainsFunc(sr.Status.Attempts, neverCompletes)
}
