package controllers

import (
	"cmp"
	"slices"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
)

// maxAttempts is the limit of status.attempts. Only a queue's preemptions or a very high backoffLimit reach it.
const maxAttempts = 256

// maxRanks is the most ranks that all attempts list together, which keeps a StepRun far below the size limit of an object.
const maxRanks = 1024

// nameOf returns the name by which a workload knows an attempt.
func nameOf(attempt *v1alpha1.Attempt) string { return cmp.Or(attempt.Job, attempt.Pod) }

// latestAttempt returns an empty attempt if there is none.
func latestAttempt(sr *v1alpha1.StepRun) v1alpha1.Attempt {
	if attempts := sr.Status.Attempts; len(attempts) > 0 {
		return attempts[len(attempts)-1]
	}
	return v1alpha1.Attempt{}
}

// lastEnded returns the latest attempt that has an outcome, or an empty one.
func lastEnded(sr *v1alpha1.StepRun) v1alpha1.Attempt {
	for _, attempt := range slices.Backward(sr.Status.Attempts) {
		if attempt.Outcome != "" {
			return attempt
		}
	}
	return v1alpha1.Attempt{}
}

// openAttempt records the next attempt of a step that has a Job for each. Its Job is created once this is saved.
func openAttempt(sr *v1alpha1.StepRun) {
	status, last := &sr.Status, latestAttempt(sr)
	next := v1alpha1.Attempt{Job: attemptJobName(sr, attemptNumber(sr)+1), MemoryLimit: last.MemoryLimit}
	if last.Outcome == v1alpha1.OutcomeOutOfMemory {
		next.MemoryLimit = moreMemory(sr, last.MemoryLimit)
	}
	if len(status.Attempts) == maxAttempts {
		// Drop one that counts for nothing, if there is one.
		i := max(0, slices.IndexFunc(status.Attempts[:maxAttempts-1], func(a v1alpha1.Attempt) bool {
			return a.Outcome == v1alpha1.OutcomeGaveWay || a.Outcome == v1alpha1.OutcomeQueued
		}))
		status.Attempts = slices.Delete(status.Attempts, i, i+1)
	}
	status.Attempts, status.JobUID = append(status.Attempts, next), ""
	for i := range max(len(status.Attempts)-maxRanks/podsPerAttempt(sr), 0) {
		status.Attempts[i].Ranks = nil
	}
}

// trackAttempts records each attempt, and later how it ended, so that the record stays when its pod is gone.
func trackAttempts(sr *v1alpha1.StepRun, seen *observation, now time.Time) {
	status := &sr.Status
	for i, observed := range seen.attempts {
		known := slices.ContainsFunc(status.Attempts, func(a v1alpha1.Attempt) bool { return nameOf(&a) == observed.name })
		if full := len(status.Attempts) == maxAttempts; !known && (!full || i == len(seen.attempts)-1) {
			if full {
				status.Attempts = slices.Delete(status.Attempts, 0, 1)
			}
			attempt := v1alpha1.Attempt{Pod: observed.name}
			if observed.own != nil {
				attempt = v1alpha1.Attempt{Job: observed.name}
			}
			status.Attempts = append(status.Attempts, attempt)
			status.BlockedSince = nil
		}
	}
	for i := range status.Attempts {
		if attempt := &status.Attempts[i]; attempt.Outcome == "" {
			trackAttempt(sr, attempt, seen, now)
			status.Node = cmp.Or(attempt.Node, status.Node)
		}
	}
}

func trackAttempt(sr *v1alpha1.StepRun, attempt *v1alpha1.Attempt, seen *observation, now time.Time) {
	observed := seen.attempt(nameOf(attempt))
	if observed != nil {
		recordPlace(sr, attempt, observed)
	}
	switch {
	case observed == nil:
		attempt.Outcome = interruptedOutcome(sr, seen)
	case observed.result == nil:
		return
	case transition.Finished(sr):
		attempt.Outcome = v1alpha1.OutcomeCancelled // An earlier attempt has already done the work.
	case observed.result.gaveWay:
		attempt.Outcome = v1alpha1.OutcomeGaveWay
	default:
		attempt.Outcome = recordResult(sr, observed.result, seen, now)
		recordRank(sr, attempt, observed.result)
		weighMemory(sr, attempt, observed.result)
	}
	if attempt.Outcome == v1alpha1.OutcomeDisrupted && wasPreempted(sr, attempt, seen) {
		attempt.Outcome = v1alpha1.OutcomeQueued
	}
	attempt.CompletionTime = transition.Stamp(now)
}

// recordPlace records where an attempt runs, and since when.
func recordPlace(sr *v1alpha1.StepRun, attempt *v1alpha1.Attempt, observed *observedAttempt) {
	attempt.Node, attempt.StartTime = observed.node, cmp.Or(observed.startTime, attempt.StartTime)
	if own := observed.own; own != nil {
		attempt.Pod, attempt.MemoryLimit = own.ranks[0].Pod, own.memoryLimit
		if isGroup(sr) {
			attempt.Ranks = own.ranks
		}
	}
}

// recordRank names the rank that failed or was disrupted first.
func recordRank(sr *v1alpha1.StepRun, attempt *v1alpha1.Attempt, result *attemptResult) {
	step := transition.Current(sr)
	switch attempt.Outcome {
	case v1alpha1.OutcomeSucceeded:
	case v1alpha1.OutcomeFailed:
		attempt.FailedRank, step.FailedRank = result.rank, result.rank
	case v1alpha1.OutcomeDisrupted:
		attempt.FailedRank, step.FailedRank = result.rank, nil
	default:
		step.FailedRank = nil
	}
}

// interruptedOutcome is the outcome of an attempt that did not end by itself.
func interruptedOutcome(sr *v1alpha1.StepRun, seen *observation) string {
	switch {
	case sr.Spec.Stop != "":
		return v1alpha1.OutcomeCancelled
	case seen.suspended:
		return v1alpha1.OutcomeQueued
	}
	return v1alpha1.OutcomeDisrupted
}

// wasPreempted reports whether a suspension ended an attempt, although the workload has been resumed since.
func wasPreempted(sr *v1alpha1.StepRun, attempt *v1alpha1.Attempt, seen *observation) bool {
	if observed := seen.attempt(nameOf(attempt)); observed != nil {
		return observed.preempted
	}
	// Its pod is gone, so only what the status recorded is left.
	return sr.Status.Reason == v1alpha1.ReasonQueued || attempt.StartTime != nil && attempt.StartTime.Time.Before(seen.resumed)
}

// recordResult records the steps of an attempt that has ended, and returns its outcome.
func recordResult(sr *v1alpha1.StepRun, result *attemptResult, seen *observation, now time.Time) string {
	earlier := sr.Status.Steps
	transition.Record(sr, &result.report)
	keepCommitted(sr, earlier)
	switch step := transition.Current(sr); {
	case step == nil:
		return v1alpha1.OutcomeSucceeded
	case result.disrupted || result.deleted && step.Phase != v1alpha1.Failed:
		step.Phase, step.Message = v1alpha1.Running, result.disruption
		return interruptedOutcome(sr, seen)
	case step.Phase != v1alpha1.Failed:
		failStep(sr, &result.failure, now)
		transition.NotePeak(step)
	case result.outOfMemory != "" && step.ExitCode != nil && step.Reason != v1alpha1.ReasonOutOfMemory:
		step.Reason, step.Message = v1alpha1.ReasonOutOfMemory, step.Message+" after it "+result.outOfMemory
		transition.NotePeak(step)
	}
	return v1alpha1.OutcomeFailed
}

// failStep fails the current step, if there is one.
func failStep(sr *v1alpha1.StepRun, cause *failure, now time.Time) {
	if step := transition.FailCurrent(sr, cause.reason, cause.message, now); step != nil {
		step.ExitCode, step.LastLines = cause.exitCode, cmp.Or(cause.lastLines, step.LastLines)
	}
}

// keepCommitted restores the steps that succeeded in an earlier attempt, if the latest attempt ended before it
// reached them. Their results are in the store, so the latest attempt's failure belongs to the step after them.
func keepCommitted(sr *v1alpha1.StepRun, earlier []v1alpha1.StepDetail) {
	later := sr.Status.Steps
	committed, repeated := succeededSteps(earlier), succeededSteps(later)
	if !hasStore(sr) || committed <= repeated || committed >= len(sr.Spec.Steps) {
		return
	}
	sr.Status.Steps = slices.Concat(earlier[:committed], later[repeated:min(repeated+1, len(later))])
	if len(sr.Status.Steps) > committed {
		sr.Status.Steps[committed].Name = sr.Spec.Steps[committed]
	}
}

// succeededSteps counts the steps before the first one that has not succeeded.
func succeededSteps(steps []v1alpha1.StepDetail) int {
	if i := slices.IndexFunc(steps, func(step v1alpha1.StepDetail) bool { return step.Phase != v1alpha1.Succeeded }); i >= 0 {
		return i
	}
	return len(steps)
}

func countOutcome(sr *v1alpha1.StepRun, outcome string) int {
	n := 0
	for _, attempt := range sr.Status.Attempts {
		if attempt.Outcome == outcome {
			n++
		}
	}
	return n
}
