package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// This file says what an attempt with a Job of its own waits for.

// awaitsRanks reports whether a rank has not started, and Kueue holds neither the Job nor a pod.
func (w *attemptWorkload) awaitsRanks() bool {
	if jobQueued(w.job) && w.deactivation == nil || slices.ContainsFunc(w.pods, func(pod corev1.Pod) bool { return gatedByKueue(&pod) }) {
		return false
	}
	return !slices.ContainsFunc(w.pods, podActive) || slices.ContainsFunc(w.ranks, func(pod *corev1.Pod) bool { return pod == nil || !podStarted(pod) })
}

// explainRanks says what the latest attempt is doing, while it has a Job and no outcome.
func (w *attemptWorkload) explainRanks(ctx context.Context) (*wait, error) {
	if queued := w.explainQueue(); queued != nil {
		return queued, nil
	}
	if best, _ := w.bestAccount(); best.weight > bystander {
		return stopping(best.result), nil
	}
	var chosen *wait
	placed, chosenRank := 0, 0
	for rank, pod := range w.ranks {
		state, err := w.explainRank(ctx, rank)
		if err != nil {
			return nil, err
		}
		if chosen == nil || urgency(state) > urgency(chosen) {
			chosen, chosenRank = state, rank
		}
		if pod != nil && pod.Spec.NodeName != "" {
			placed++
		}
	}
	switch {
	case len(w.ranks) == 1 || chosen.reason == "":
	case placed < len(w.ranks) && chosen.phase == v1alpha1.Pending && !chosen.blocked:
		count := fmt.Sprintf("%d of %d ranks have a node", placed, len(w.ranks))
		if chosen.reason != v1alpha1.ReasonStarting {
			count += ": " + chosen.message
		}
		chosen.message = count
	default:
		chosen.message = ofRank(chosenRank, chosen.message)
	}
	return chosen, nil
}

func (w *attemptWorkload) explainRank(ctx context.Context, rank int) (state *wait, err error) {
	pod := w.ranks[rank]
	switch {
	case pod == nil && w.recordedPod(rank) != "", pod != nil && podEnded(pod):
		return &wait{phase: v1alpha1.Running}, nil // If it has not done its part, the Job fails.
	case pod == nil:
		if w.warning == nil {
			w.warning, err = latestWarning(ctx, w.warnings.refusals, w.job)
		}
		if w.warning != nil {
			return podRefused(w.warning), err
		}
		return pending(v1alpha1.ReasonStarting, "waiting for its pod"), err
	}
	var mountWarning *corev1.Event
	if pod.Status.Phase == corev1.PodPending {
		mountWarning, err = latestWarning(ctx, w.warnings.mounts, pod)
	}
	return mentionWorkspace(explainPod(pod, mountWarning), w.sr.Spec.Settings.Workspace), err
}

// urgency orders the states of ranks. The status shows the one that matters most.
func urgency(state *wait) int {
	switch {
	case state.reason == "":
		return 0
	case state.reason == v1alpha1.ReasonStarting:
		return 1
	case state.blocked:
		return 5
	case state.phase == v1alpha1.Running: // Its node is lost.
		return 4
	case state.reason == v1alpha1.ReasonPodRefused:
		return 3
	}
	return 2
}

// stopping is the state of a group in which one rank has ended the attempt, and others have not stopped yet.
func stopping(result *attemptResult) *wait {
	reason, cause := v1alpha1.ReasonStopping, cmp.Or(result.report.Message, result.failure.message)
	if result.disrupted {
		reason, cause = v1alpha1.ReasonDisrupted, result.disruption
	}
	return &wait{phase: v1alpha1.Running, reason: reason, message: cause + "; waiting for all ranks to stop"}
}
