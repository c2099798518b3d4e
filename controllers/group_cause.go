package controllers

import (
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// This file finds out from the pods of a group how its attempt ended, and which rank ended it.

// A weight says how well a pod explains the end of its group. The heaviest account counts.
type weight int

const (
	// bystander has not ended, did its part, or was stopped by the Job after another pod had failed.
	bystander weight = iota
	// lostPeer and interruptedPeer stopped because of another rank.
	lostPeer
	interruptedPeer
	// failedLate is a pod that failed after its rank had done its part.
	failedLate
	// relayedFailure reports that another rank failed, and ownFailure that it did.
	relayedFailure
	ownFailure
	// podFailed was killed for memory or could not start, and so could not tell the others.
	podFailed
	// disruptedRank comes last, because its peers may have crashed when it went.
	disruptedRank
)

// An account is what one pod tells of the end of its group.
type account struct {
	weight weight
	pod    *corev1.Pod
	result *attemptResult
}

// leaderResult returns rank 0's result if that shows that the step has finished.
func (w *attemptWorkload) leaderResult() *attemptResult {
	if result := w.rankResult(w.ranks[0]); didItsPart(result) {
		return result
	}
	return nil
}

// rankResult returns how a rank ended, or nil if it has no pod or has not ended.
func (w *attemptWorkload) rankResult(pod *corev1.Pod) *attemptResult {
	if pod == nil {
		return nil
	}
	if ptr.Deref(pod.Spec.ActiveDeadlineSeconds, 0) == 1 && pod.Status.Reason == "DeadlineExceeded" {
		// We stopped its sidecars after the runner had exited, which says nothing about the runner.
		pod = pod.DeepCopy()
		pod.Status.Reason, pod.Status.Message = "", ""
	}
	return w.readAttempt(pod).result
}

func lastState(result *attemptResult) protocol.State {
	if result == nil || len(result.report.Steps) == 0 {
		return protocol.Started
	}
	return result.report.Steps[len(result.report.Steps)-1].State
}

func didItsPart(result *attemptResult) bool {
	return lastState(result).Finished() || lastState(result) == protocol.StoppedEarly
}

// groupResult returns how the attempt ended, or nil if that is not known yet. It waits for all pods, as one that does
// not stop may be on a dead node. It does not wait if the pod that tells the cause is about to be deleted.
func (w *attemptWorkload) groupResult(preempted bool) *attemptResult {
	if result := w.leaderResult(); result != nil {
		return result
	}
	if preempted {
		return &attemptResult{disrupted: true, disruption: "its Job was suspended"}
	}
	best, running := w.bestAccount()
	over := w.job == nil && w.sr.Status.JobUID != "" || w.job != nil && (jobEnded(w.job) || jobCondition(w.job, batchv1.JobFailureTarget) != nil)
	switch {
	case best.weight == bystander && !running && over:
		return w.vanished()
	case best.weight == bystander:
		return nil
	case !running, best.urgent() && w.sr.Spec.Stop == "":
		return best.result
	}
	return nil
}

// urgent reports whether an account cannot be bettered, may be gone soon, or comes from a pod that leaves its Job running.
func (a account) urgent() bool {
	return a.weight == disruptedRank || a.weight >= ownFailure && (a.pod.DeletionTimestamp != nil || a.pod.Status.Phase == corev1.PodSucceeded)
}

// vanished is the result of an attempt whose pods tell nothing.
func (w *attemptWorkload) vanished() *attemptResult {
	result := &attemptResult{disrupted: true, disruption: "the pod disappeared"}
	if rank := slices.Index(w.ranks, nil); rank >= 0 && len(w.ranks) > 1 {
		blame(result, rank)
	}
	return result
}

// bestAccount returns the heaviest account, and of equal ones the earliest. running says that a rank has not ended.
func (w *attemptWorkload) bestAccount() (best account, running bool) {
	// The Job deletes its other pods once one has failed.
	failing := slices.ContainsFunc(w.pods, func(pod corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodFailed && pod.DeletionTimestamp == nil
	})
	for rank, pod := range w.ranks {
		if pod == nil {
			continue
		}
		result := w.rankResult(pod)
		running = running || result == nil
		a := account{pod: pod, result: result}
		if len(w.ranks) > 1 {
			a = w.accountOf(rank, result, failing)
		} else if result != nil {
			a.weight = ownFailure
		}
		if a.weight > best.weight || a.weight == best.weight && a.weight >= ownFailure && stopTime(pod).Before(stopTime(best.pod)) {
			best = a
		}
	}
	return best, running
}

// stopTime is when a pod was asked to stop or its runner exited, whichever was first.
func stopTime(pod *corev1.Pod) (t time.Time) {
	if pod.DeletionTimestamp != nil {
		t = pod.DeletionTimestamp.Add(-time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second)
	}
	if exit := mainState(pod).Terminated; exit != nil {
		t = earliest(t, exit.FinishedAt.Time)
	}
	return t
}

// accountOf weighs a rank's pod. result is nil if it has not ended. failing says that the Job is deleting its pods.
func (w *attemptWorkload) accountOf(rank int, result *attemptResult, failing bool) account {
	pod := w.ranks[rank]
	a, state := account{pod: pod, result: result}, lastState(result)
	failed := state == protocol.Failed || state == protocol.TimedOut
	switch {
	case didItsPart(result):
		if pod.Status.Phase == corev1.PodFailed && pod.DeletionTimestamp == nil {
			a.weight, a.result = failedLate, &attemptResult{disrupted: true, disruption: "its pod failed before the other ranks were done"}
		}
	case wasEvicted(pod):
		a.weight, a.result = disruptedRank, interrupted(result, disruptionCause(pod))
	case failed:
		return reportedFailure(a, rank)
	case result != nil && result.report.Cause != nil && result.report.Cause.Rank != rank:
		return w.stoppedByPeer(a)
	case failedByItself(pod, result):
		a.weight, result.deleted = podFailed, false
	case pod.DeletionTimestamp != nil && !failing, pod.DeletionTimestamp == nil && result != nil:
		a.weight, a.result = disruptedRank, interrupted(result, disruptionCause(pod))
	}
	if a.weight > bystander {
		blame(a.result, rank)
	}
	return a
}

func wasEvicted(pod *corev1.Pod) bool {
	return podCondition(pod, corev1.DisruptionTarget, corev1.ConditionTrue) != nil && (pod.DeletionTimestamp != nil || podEnded(pod))
}

// failedByItself is true for a pod that is being deleted only if it shows another cause than that.
func failedByItself(pod *corev1.Pod, result *attemptResult) bool {
	return result != nil && !result.disrupted && (!result.deleted || result.outOfMemory != "" || pod.Status.Reason != "")
}

// interrupted returns a result, which may be nil, as that of a disruption.
func interrupted(result *attemptResult, cause string) *attemptResult {
	changed := ptr.Deref(result, attemptResult{})
	changed.disrupted, changed.disruption = true, cause
	return &changed
}

// reportedFailure weighs a report of a failure or a timeout. The ranks agree on it, but each pod has its own status.
func reportedFailure(a account, rank int) account {
	report := &a.result.report
	a.weight, a.result.disrupted = ownFailure, false
	switch {
	case report.Cause != nil:
		if a.result.rank = new(int32(report.Cause.Rank)); report.Cause.Rank != rank {
			a.weight, a.result.outOfMemory = relayedFailure, ""
		}
	case rank > 0 && lastState(a.result) == protocol.TimedOut:
		a.weight = relayedFailure
	case rank > 0:
		a.result.rank, report.Message = new(int32(rank)), ofRank(rank, report.Message)
	}
	return a
}

// stoppedByPeer weighs a rank that stopped because another was interrupted or lost.
func (w *attemptWorkload) stoppedByPeer(a account) account {
	cause := a.result.report.Cause
	a.weight, a.result = interruptedPeer, interrupted(a.result, "its pod was stopped")
	if cause.Lost {
		a.weight, a.result.disruption = lostPeer, "it does not answer the other ranks"
		if ranks := latestAttempt(w.sr).Ranks; cause.Rank >= 0 && cause.Rank < len(ranks) && ranks[cause.Rank].Node != "" {
			a.result.disruption += " from node " + ranks[cause.Rank].Node
		}
	}
	blame(a.result, cause.Rank)
	return a
}

// blame names a rank in a result.
func blame(result *attemptResult, rank int) {
	result.rank = new(int32(rank))
	result.disruption, result.failure.message = ofRank(rank, result.disruption), ofRank(rank, result.failure.message)
}

func ofRank(rank int, message string) string { return fmt.Sprintf("rank %d: %s", rank, message) }
