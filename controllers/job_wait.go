package controllers

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// explainJob says what a Job is doing, or returns nil if it is between two pods.
func (w *jobWorkload) explainJob() *wait {
	switch pod, queued := w.activePod(), w.explainQueue(); {
	case queued != nil:
		return queued
	case pod != nil:
		return mentionWorkspace(explainPod(pod, w.warning), w.sr.Spec.Settings.Workspace)
	// A warning from before the newest pod is out of date.
	case w.warning != nil && (len(w.pods) == 0 || w.pods[len(w.pods)-1].CreationTimestamp.Before(&w.warning.LastTimestamp)):
		return podRefused(w.warning)
	}
	return nil
}

func podRefused(warning *corev1.Event) *wait {
	return pending(v1alpha1.ReasonPodRefused, strings.TrimPrefix(warningText(warning), "Error creating: "))
}

// awaitsStart reports whether no container of a step has started, and Kueue holds neither the Job nor its pod.
func (w *jobWorkload) awaitsStart() bool {
	if jobQueued(w.job) && w.deactivation == nil {
		return false
	}
	pod := w.activePod()
	return pod == nil || !podStarted(pod) && !gatedByKueue(pod)
}

func gatedByKueue(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.SchedulingGates, func(gate corev1.PodSchedulingGate) bool { return strings.HasPrefix(gate.Name, "kueue.x-k8s.io/") })
}

func podStarted(pod *corev1.Pod) bool {
	return mainState(pod).Running != nil || mainState(pod).Terminated != nil
}

// blockers are the kubelet's reasons for a container that cannot be created.
var blockers = append([]string{"InvalidImageName", "ErrImageNeverPull", "ImageInspectError", "CreateContainerConfigError", "CreateContainerError"},
	failedPulls...)

// failedPulls are those after which it pulls again.
var failedPulls = []string{"ErrImagePull", "ImagePullBackOff", "RegistryUnavailable", "SignatureValidationFailed"}

func explainPod(pod *corev1.Pod, mountWarning *corev1.Event) *wait {
	// When a node is lost, the node controller clears only Ready. A kubelet would also clear ContainersReady.
	nodeLost := podCondition(pod, corev1.PodReady, corev1.ConditionFalse) != nil && len(pod.Spec.ReadinessGates) == 0 &&
		podCondition(pod, corev1.ContainersReady, corev1.ConditionTrue) != nil
	switch {
	case nodeLost:
		return &wait{phase: v1alpha1.Running, reason: v1alpha1.ReasonNodeLost,
			message: "node " + pod.Spec.NodeName + " does not answer; if it does not return, Kubernetes evicts the pod and a new one starts"}
	case pod.DeletionTimestamp != nil:
		return &wait{phase: v1alpha1.Running, reason: v1alpha1.ReasonDisrupted, message: disruptionCause(pod) + "; waiting for it to stop"}
	case podStarted(pod):
		return &wait{phase: v1alpha1.Running}
	}
	if c := podCondition(pod, corev1.PodScheduled, corev1.ConditionFalse); c != nil {
		return pending(cmp.Or(c.Reason, corev1.PodReasonUnschedulable), c.Message)
	}
	// A pod gets its sandbox only once its volumes are mounted.
	mounted := podCondition(pod, corev1.PodReadyToStartContainers, corev1.ConditionTrue) != nil
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := status.State.Waiting
		if waiting != nil && slices.Contains(blockers, waiting.Reason) {
			return &wait{v1alpha1.Pending, waiting.Reason, waiting.Message, true}
		}
		mounted = mounted || waiting == nil
	}
	// A busy kubelet warns that its own cache is not synced, and recovers within a second.
	if mountWarning != nil && !mounted && !strings.Contains(mountWarning.Message, "failed to sync") {
		text := warningText(mountWarning)
		missing := strings.HasSuffix(text, "not found") || strings.Contains(text, "references non-existent")
		return &wait{v1alpha1.Pending, mountWarning.Reason, text, missing}
	}
	return pending(v1alpha1.ReasonStarting, "its pod is starting")
}
