package controllers

import (
	"slices"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
)

// This file keeps status.live, which shows how far a running attempt is. It comes from the runner's notes and is
// only shown: judge never reads it, so a StepRun ends the same without these notes.

// trackLive runs after judge.
func trackLive(sr *v1alpha1.StepRun, seen *observation) {
	status := &sr.Status
	if status.Phase.Final() || transition.Finished(sr) {
		status.Live = nil
		return
	}
	if live := status.Live; live != nil && outdated(sr, seen) {
		status.Live = nil
	}
	for _, attempt := range seen.attempts {
		if attempt.progress == nil || attemptEnded(sr, attempt.name) {
			continue
		}
		// A restarted operator may know less than the status, and so does a new pod until it has found the committed steps.
		steps := transition.Details(sr, attempt.progress)
		continues := hasStore(sr) || status.Live != nil && status.Live.Pod == attempt.name
		if !continues || succeededSteps(steps) >= succeededSteps(transition.Shown(sr)) {
			status.Live = &v1alpha1.LiveSteps{Pod: attempt.name, Steps: steps}
		}
	}
}

// outdated reports whether status.live must give way to status.steps.
func outdated(sr *v1alpha1.StepRun, seen *observation) bool {
	live := sr.Status.Live
	if attemptEnded(sr, live.Pod) {
		// A pod that vanished left no report, but a store keeps the steps that it finished.
		return !hasStore(sr) || succeededSteps(sr.Status.Steps) >= succeededSteps(live.Steps)
	}
	// Without notes, it is not known that the first step still runs.
	attempt := seen.attempt(live.Pod)
	return attempt != nil && attempt.unheard && succeededSteps(live.Steps) == 0
}

func attemptEnded(sr *v1alpha1.StepRun, pod string) bool {
	return !slices.ContainsFunc(sr.Status.Attempts, func(a v1alpha1.Attempt) bool { return a.Pod == pod && a.Outcome == "" })
}

func hasStore(sr *v1alpha1.StepRun) bool {
	return sr.Spec.Settings.StoreBucket || sr.Spec.Settings.StoreClaim != ""
}
