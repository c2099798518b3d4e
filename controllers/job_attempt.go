package controllers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// This file reads a pod as an attempt. It also covers version 0.1 pods that run their own command, not our runner.

// maxDetail limits the text that a status takes from a pod.
const maxDetail = 1024

func (w *jobWorkload) readAttempt(pod *corev1.Pod) observedAttempt {
	attempt := observedAttempt{name: pod.Name, node: pod.Spec.NodeName, startTime: sinceTurn(w.sr, startTime(pod)), failed: pod.Status.Phase == corev1.PodFailed}
	if podEnded(pod) || mainState(pod).Terminated != nil && !awaitsReason(pod) {
		attempt.result = w.readResult(pod)
	}
	return attempt
}

// startTime returns when a pod's main container started, or nil.
func startTime(pod *corev1.Pod) *metav1.MicroTime {
	switch state := mainState(pod); {
	case state.Running != nil && !podEnded(pod):
		return transition.Stamp(state.Running.StartedAt.Time)
	case hasRun(state.Terminated):
		return transition.Stamp(state.Terminated.StartedAt.Time)
	}
	return nil
}

func hasRun(exit *corev1.ContainerStateTerminated) bool {
	return exit != nil && exit.StartedAt.Unix() > 0
}

// awaitsReason reports whether it is too early to say why the main container ended. When a kubelet ends a pod for
// an eviction, a shutdown or a deadline, it may post the exit code first and the reason only with the final phase.
func awaitsReason(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && containersEnded(pod) && (!hasRunner(pod) || mainState(pod).Terminated.ExitCode != 0)
}

func (w *jobWorkload) readResult(pod *corev1.Pod) *attemptResult {
	result := &attemptResult{disruption: disruptionCause(pod)}
	report, err := w.readReport(pod)
	if err == nil {
		result.report = *report
	}
	result.failure = podFailure(pod, err == nil)
	if err != nil && !errors.Is(err, protocol.ErrNoReport) {
		result.failure = failure{reason: v1alpha1.ReasonPodFailed, message: err.Error()}
	}
	// A deadline in the user's template is a failure, although it stops the runner as a disruption does.
	if pod.Status.Reason != "DeadlineExceeded" {
		result.disrupted, result.deleted = wasDisrupted(pod), pod.DeletionTimestamp != nil
	}
	if exit := mainState(pod).Terminated; exit != nil && exit.Reason == "OOMKilled" {
		result.outOfMemory = outOfMemory(pod)
	}
	adviseOnDisk(pod, result)
	if w.sr.Spec.Settings.Entrypoint && errors.Is(err, protocol.ErrNoReport) {
		blameEntrypoint(pod, result)
	}
	return result
}

// readReport returns the runner's report. For a pod without the runner, exit code 0 means that all steps succeeded.
func (w *jobWorkload) readReport(pod *corev1.Pod) (*protocol.Report, error) {
	switch exit := mainState(pod).Terminated; {
	case exit != nil && hasRunner(pod):
		return protocol.DecodeReport([]byte(exit.Message))
	case exit == nil || exit.ExitCode != 0 || !exitedByItself(pod, exit):
		return nil, protocol.ErrNoReport
	}
	start := cmp.Or(w.sr.Status.StartTime, transition.Stamp(w.now)).Time
	step := protocol.StepReport{State: protocol.Succeeded, Start: start, Took: w.now.Sub(start)}
	return &protocol.Report{Steps: slices.Repeat([]protocol.StepReport{step}, len(w.sr.Spec.Steps))}, nil
}

// exitedByItself reports whether a container exited before it was asked to stop.
// The times are in whole seconds, so an exit in the same second counts as stopped.
func exitedByItself(pod *corev1.Pod, exit *corev1.ContainerStateTerminated) bool {
	if pod.DeletionTimestamp == nil {
		return !wasDisrupted(pod)
	}
	stopTime := pod.DeletionTimestamp.Add(-time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second)
	if c := podCondition(pod, corev1.DisruptionTarget, corev1.ConditionTrue); c != nil {
		stopTime = earliest(stopTime, c.LastTransitionTime.Time)
	}
	return exit.FinishedAt.Time.Before(stopTime)
}

func disruptionCause(pod *corev1.Pod) string {
	if c := podCondition(pod, corev1.DisruptionTarget, corev1.ConditionTrue); c != nil {
		return clip.Head(cmp.Or(c.Message, c.Reason), maxDetail)
	}
	if pod.DeletionTimestamp != nil {
		return "the pod was deleted"
	}
	return clip.Head(cmp.Or(pod.Status.Message, "the pod was stopped, or its node restarted"), maxDetail)
}

// podFailure explains a failure from the pod's status. Without a report, the termination message is the end of the log.
func podFailure(pod *corev1.Pod, hasReport bool) failure {
	exit, subject := mainState(pod).Terminated, ""
	for _, status := range pod.Status.InitContainerStatuses {
		if t := status.State.Terminated; t != nil && t.ExitCode != 0 && !nativeSidecar(pod, status.Name) && !hasRun(exit) {
			exit, subject, hasReport = t, "the init container "+status.Name+" ", false
			break
		}
	}
	f := failure{reason: v1alpha1.ReasonPodFailed}
	if exit == nil || pod.Status.Reason != "" {
		parts := []string{"its pod failed", pod.Status.Reason, strings.TrimSpace(pod.Status.Message)}
		f.message = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
		return f
	}
	f.message, f.exitCode = fmt.Sprintf("%sexited with code %d", subject, exit.ExitCode), new(exit.ExitCode)
	if !hasReport {
		f.lastLines = clip.Tail(exit.Message, maxDetail)
	}
	switch {
	case exit.Reason == "OOMKilled":
		f.reason, f.message = v1alpha1.ReasonOutOfMemory, subject+outOfMemory(pod)
	case exit.Reason == "StartError" || exit.Reason == "ContainerCannotRun":
		f.message, f.lastLines = subject+"could not start: "+exit.Message, ""
	case subject == "" && !hasRunner(pod):
		f.reason = v1alpha1.ReasonStepFailed
	}
	return f
}

func outOfMemory(pod *corev1.Pod) string {
	for _, container := range pod.Spec.Containers {
		if limit, ok := container.Resources.Limits[corev1.ResourceMemory]; ok && container.Name == mainName(pod) {
			return "ran out of memory at its limit of " + limit.String()
		}
	}
	return "ran out of memory"
}
