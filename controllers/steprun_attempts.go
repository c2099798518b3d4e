package controllers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// The outcomes of an attempt.
const (
	succeeded = string(v1alpha1.Succeeded)
	failed    = string(v1alpha1.Failed)
	cancelled = string(v1alpha1.Cancelled)
	disrupted = v1alpha1.ReasonDisrupted
	queued    = v1alpha1.ReasonQueued
)

// maxAttempts is the bound of status.attempts. Only a queue's preemptions or a 0.1 backoffLimit can reach it.
const maxAttempts = 256

// trackAttempts records each pod, and once how it ended, so that the record outlasts the pod.
func trackAttempts(sr *v1alpha1.StepRun, seen *facts) {
	status := &sr.Status
	for i := range seen.pods {
		name := seen.pods[i].Name
		known := slices.ContainsFunc(status.Attempts, func(a v1alpha1.Attempt) bool { return a.Pod == name })
		if full := len(status.Attempts) == maxAttempts; !known && (!full || i == len(seen.pods)-1) {
			if full {
				status.Attempts = slices.Delete(status.Attempts, 0, 1)
			}
			status.Attempts = append(status.Attempts, v1alpha1.Attempt{Pod: name})
			status.BlockedSince = nil
		}
	}
	for i := range status.Attempts {
		if attempt := &status.Attempts[i]; attempt.Outcome == "" {
			trackAttempt(sr, attempt, seen)
			status.Node = cmp.Or(attempt.Node, status.Node)
		}
	}
}

func trackAttempt(sr *v1alpha1.StepRun, attempt *v1alpha1.Attempt, seen *facts) {
	pod := seen.pod(attempt.Pod)
	if pod == nil {
		attempt.Outcome, attempt.CompletionTime = interruption(sr, seen), transition.Stamp(seen.now)
		return
	}
	attempt.Node = pod.Spec.NodeName
	state := mainState(pod)
	exit := state.Terminated
	switch {
	case state.Running != nil && !podEnded(pod):
		attempt.StartTime = transition.Stamp(state.Running.StartedAt.Time)
		return
	case exit == nil && !podEnded(pod):
		return
	case exit != nil && exit.StartedAt.Unix() > 0:
		attempt.StartTime = transition.Stamp(exit.StartedAt.Time)
	}
	if causeWithheld(pod) {
		return
	}
	attempt.CompletionTime = transition.Stamp(seen.now)
	if !transition.Finished(sr) {
		attempt.Outcome = readOutcome(sr, pod, seen)
	} else {
		attempt.Outcome = cancelled // A replacement that came too late to matter.
	}
}

// causeWithheld reports whether it is too soon to say why a pod's main container ended. A kubelet that ends a pod,
// for an eviction, a shutdown or a deadline, may post the exit first, and its reason only with the final phase.
func causeWithheld(pod *corev1.Pod) bool {
	if podEnded(pod) || pod.DeletionTimestamp != nil || !containersEnded(pod) {
		return false
	}
	return !hasRunner(pod) || mainState(pod).Terminated.ExitCode != 0
}

// endedUnbidden reports whether a container ended before anything told it to. Times have whole seconds,
// so within the same one it counts as told.
func endedUnbidden(pod *corev1.Pod, exit *corev1.ContainerStateTerminated) bool {
	if pod.DeletionTimestamp == nil {
		return !takenAway(pod)
	}
	told := pod.DeletionTimestamp.Add(-time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second)
	if c := podCondition(pod, corev1.DisruptionTarget, corev1.ConditionTrue); c != nil {
		told = earliest(told, c.LastTransitionTime.Time)
	}
	return exit.FinishedAt.Time.Before(told)
}

// interruption names the outcome of an attempt that did not end by itself.
func interruption(sr *v1alpha1.StepRun, seen *facts) string {
	switch {
	case sr.Spec.Stop != "":
		return cancelled
	case jobSuspended(seen.job):
		return queued
	}
	return disrupted
}

// readOutcome records the steps of a pod whose main container has ended, and says how the attempt went.
func readOutcome(sr *v1alpha1.StepRun, pod *corev1.Pod, seen *facts) string {
	exit := mainState(pod).Terminated
	report, err := &protocol.Report{}, protocol.ErrNoReport
	if exit != nil && hasRunner(pod) {
		if report, err = protocol.DecodeReport([]byte(exit.Message)); err != nil {
			report = &protocol.Report{}
		}
	}
	earlier := sr.Status.Steps
	transition.Record(sr, report)
	keepCommitted(sr, earlier)
	if exit != nil && exit.ExitCode == 0 && !hasRunner(pod) && endedUnbidden(pod, exit) {
		assumeSuccess(sr, seen.now, false)
	}
	step := transition.Current(sr)
	switch {
	case step == nil:
		return succeeded
	// The Job forgives the runner's exit on SIGTERM, but a deadline in the user's template is no accident.
	case pod.Status.Reason != "DeadlineExceeded" && (takenAway(pod) || pod.DeletionTimestamp != nil && step.Phase != v1alpha1.Failed):
		step.Phase, step.Message = v1alpha1.Running, disruptionCause(pod)
		return interruption(sr, seen)
	case step.Phase == v1alpha1.Failed:
		if exit.Reason == "OOMKilled" && step.ExitCode != nil && step.Reason != v1alpha1.ReasonOutOfMemory {
			step.Reason, step.Message = v1alpha1.ReasonOutOfMemory, step.Message+" after it "+outOfMemory(pod)
		}
	case err != nil && !errors.Is(err, protocol.ErrNoReport):
		transition.FailCurrent(sr, v1alpha1.ReasonPodFailed, err.Error(), seen.now)
	default:
		blamePod(sr, pod, err != nil, seen.now)
	}
	return failed
}

// keepCommitted puts back the successes of an earlier pod that a later one did not get as far as repeating.
// They stand in the store, so whatever befell the later pod is the next step's.
func keepCommitted(sr *v1alpha1.StepRun, earlier []v1alpha1.StepDetail) {
	finished := func(steps []v1alpha1.StepDetail) int {
		if i := slices.IndexFunc(steps, func(step v1alpha1.StepDetail) bool { return step.Phase != v1alpha1.Succeeded }); i >= 0 {
			return i
		}
		return len(steps)
	}
	later := sr.Status.Steps
	was, is := finished(earlier), finished(later)
	if was <= is || was >= len(sr.Spec.Steps) {
		return
	}
	if work, err := protocol.DecodeWork([]byte(sr.Spec.Work)); err != nil || work.StoreURL+work.StoreDir == "" {
		return
	}
	sr.Status.Steps = slices.Concat(earlier[:was], later[is:min(is+1, len(later))])
	if len(sr.Status.Steps) > was {
		sr.Status.Steps[was].Name = sr.Spec.Steps[was]
	}
}

// assumeSuccess records the success of steps that no report tells of. lost says that there was one.
func assumeSuccess(sr *v1alpha1.StepRun, now time.Time, lost bool) {
	for step := transition.Current(sr); step != nil; step = transition.Current(sr) {
		*step = v1alpha1.StepResult{Name: step.Name, ValuesOmitted: lost, State: v1alpha1.State{
			Phase: v1alpha1.Succeeded, StartTime: sr.Status.StartTime, CompletionTime: transition.Stamp(now),
		}}
		if lost {
			step.Reason, step.Message = v1alpha1.ReasonReportLost, "its Job completed, but its pod was gone before its report was read"
		}
	}
}

func disruptionCause(pod *corev1.Pod) string {
	if c := podCondition(pod, corev1.DisruptionTarget, corev1.ConditionTrue); c != nil {
		return clip.Head(cmp.Or(c.Message, c.Reason), 1024)
	}
	if pod.DeletionTimestamp != nil {
		return "the pod was deleted"
	}
	return clip.Head(cmp.Or(pod.Status.Message, "the pod was stopped, or its node restarted"), 1024)
}

// blamePod explains a failure that the runner did not live to report.
func blamePod(sr *v1alpha1.StepRun, pod *corev1.Pod, messageIsOutput bool, now time.Time) {
	exit, subject := mainState(pod).Terminated, ""
	for _, status := range pod.Status.InitContainerStatuses {
		if t := status.State.Terminated; t != nil && t.ExitCode != 0 && !nativeSidecar(pod, status.Name) && (exit == nil || exit.StartedAt.Unix() <= 0) {
			exit, subject, messageIsOutput = t, "the init container "+status.Name+" ", true
			break
		}
	}
	reason := v1alpha1.ReasonPodFailed
	var message string
	switch {
	case exit == nil || pod.Status.Reason != "":
		transition.FailCurrent(sr, reason, podFailure(pod), now)
		return
	case exit.Reason == "OOMKilled":
		reason, message = v1alpha1.ReasonOutOfMemory, outOfMemory(pod)
	case exit.Reason == "StartError" || exit.Reason == "ContainerCannotRun":
		message, messageIsOutput = "could not start: "+exit.Message, false
	default:
		message = fmt.Sprintf("exited with code %d", exit.ExitCode)
		if subject == "" && !hasRunner(pod) {
			reason = v1alpha1.ReasonStepFailed
		}
	}
	step := transition.FailCurrent(sr, reason, subject+message, now)
	step.ExitCode = new(exit.ExitCode)
	if messageIsOutput {
		step.LastLines = clip.Tail(exit.Message, 1024)
	}
}

// podFailure gives the kubelet's own words.
func podFailure(pod *corev1.Pod) string {
	parts := []string{"its pod failed", pod.Status.Reason, strings.TrimSpace(pod.Status.Message)}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

func outOfMemory(pod *corev1.Pod) string {
	for _, container := range pod.Spec.Containers {
		if limit, ok := container.Resources.Limits[corev1.ResourceMemory]; ok && container.Name == mainName(pod) {
			return "ran out of memory at its limit of " + limit.String()
		}
	}
	return "ran out of memory"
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
