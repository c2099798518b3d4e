package controllers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
)

// wait is the state of a segment that has not ended.
type wait struct {
	phase           v1alpha1.Phase
	reason, message string
	// blocked says that the cause is unlikely to pass without the user.
	blocked bool
}

func pending(reason, message string) wait {
	return wait{phase: v1alpha1.Pending, reason: reason, message: message}
}

func explainWait(sr *v1alpha1.StepRun, seen *facts) wait {
	pod := seen.activePod()
	switch {
	case sr.Spec.Stop != "":
		return wait{phase: cmp.Or(sr.Status.Phase, v1alpha1.Pending), reason: v1alpha1.ReasonStopping, message: "its pod is being stopped"}
	case transition.Finished(sr):
		return wait{phase: v1alpha1.Running, message: "the steps are done; waiting for the Job to complete"}
	case seen.refusal != nil:
		return pending(v1alpha1.ReasonJobRefused, seen.refusal.Error())
	case jobSuspended(seen.job):
		message := "its Job is suspended, and starts when that is lifted"
		if queue := seen.job.Labels[v1alpha1.QueueLabel]; queue != "" {
			message = "its Job waits in the queue " + queue
		}
		return pending(v1alpha1.ReasonQueued, message)
	case pod != nil:
		return explainPod(pod, seen.warning)
	case seen.warning != nil && !predatesLastPod(seen):
		return pending(v1alpha1.ReasonPodRefused, strings.TrimPrefix(warningText(seen.warning), "Error creating: "))
	}
	return explainGap(sr)
}

func predatesLastPod(seen *facts) bool {
	return len(seen.pods) > 0 && !seen.pods[len(seen.pods)-1].CreationTimestamp.Before(&seen.warning.LastTimestamp)
}

// explainGap says why a Job has no pod at the moment.
func explainGap(sr *v1alpha1.StepRun) wait {
	attempts := sr.Status.Attempts
	if len(attempts) == 0 {
		return pending(v1alpha1.ReasonStarting, "waiting for its pod")
	}
	cause := "the pod disappeared"
	if steps := sr.Status.Steps; len(steps) > 0 {
		cause = cmp.Or(steps[len(steps)-1].Message, cause)
	}
	switch attempts[len(attempts)-1].Outcome {
	case failed:
		return wait{phase: v1alpha1.Running, reason: v1alpha1.ReasonRetrying,
			message: fmt.Sprintf("%s; retry %d of %d follows", cause, countOutcome(sr, failed), sr.Spec.Retries)}
	case disrupted:
		return wait{phase: v1alpha1.Running, reason: v1alpha1.ReasonDisrupted, message: cause + "; a new pod follows, at no retry's cost"}
	}
	return pending(v1alpha1.ReasonStarting, "waiting for its pod")
}

// blockers are the kubelet's reasons for a container that cannot be created.
var blockers = []string{"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError",
	"RegistryUnavailable", "SignatureValidationFailed", "CreateContainerConfigError", "CreateContainerError"}

func explainPod(pod *corev1.Pod, mountWarning *corev1.Event) wait {
	state := mainState(pod)
	// The node controller clears Ready alone when it loses a node; a kubelet would clear both.
	silent := podCondition(pod, corev1.PodReady, corev1.ConditionFalse) != nil && len(pod.Spec.ReadinessGates) == 0 &&
		podCondition(pod, corev1.ContainersReady, corev1.ConditionTrue) != nil
	switch {
	case silent:
		return wait{phase: v1alpha1.Running, reason: v1alpha1.ReasonNodeLost,
			message: "node " + pod.Spec.NodeName + " does not answer; unless it returns, a new pod starts within about 7 minutes"}
	case pod.DeletionTimestamp != nil:
		return wait{phase: v1alpha1.Running, reason: v1alpha1.ReasonDisrupted, message: disruptionCause(pod) + "; waiting for it to stop"}
	case state.Running != nil || state.Terminated != nil:
		return wait{phase: v1alpha1.Running}
	}
	if c := podCondition(pod, corev1.PodScheduled, corev1.ConditionFalse); c != nil {
		return pending(cmp.Or(c.Reason, corev1.PodReasonUnschedulable), c.Message)
	}
	// A pod gets its sandbox only once its volumes are mounted.
	mounted := podCondition(pod, corev1.PodReadyToStartContainers, corev1.ConditionTrue) != nil
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := status.State.Waiting
		if waiting != nil && slices.Contains(blockers, waiting.Reason) {
			return wait{v1alpha1.Pending, waiting.Reason, waiting.Message, true}
		}
		mounted = mounted || waiting == nil
	}
	// A busy kubelet complains of its own cache, and mends that within a second.
	if mountWarning != nil && !mounted && !strings.Contains(mountWarning.Message, "failed to sync") {
		text := warningText(mountWarning)
		missing := strings.HasSuffix(text, "not found") || strings.Contains(text, "references non-existent")
		return wait{v1alpha1.Pending, mountWarning.Reason, text, missing}
	}
	return pending(v1alpha1.ReasonStarting, "its pod is starting")
}
