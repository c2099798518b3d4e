package controllers

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// This file decides whether a pod failed or was disrupted. It does so twice: for the Job, which sees only exit codes
// and conditions, and for the operator, which also sees reasons. Where the Job cannot decide, it ignores the failure.
// The operator then counts it, and when no retry is left it stops the Job during the Job's back-off.

// Exit codes that the program did not choose.
const (
	// exitKilled means out of memory, the end of a grace period, or a lost container.
	exitKilled = 137
	// exitTerminated means that the runner was stopped before it could handle signals.
	exitTerminated = 143
	// exitVanished means that the node rebooted.
	exitVanished = 255
)

// trackedCondition is put on every pod, so that a rule of the Job can match it. When a kubelet rejects a pod,
// for example after a reboot, the pod has no exit code and no other condition.
const trackedCondition corev1.PodConditionType = "roiergasias.io/Tracked"

// failurePolicy returns the Job's rules; the first that matches applies. runner names the runner's container.
// It is empty for a version 0.1 template with its own command, whose exit codes could mean anything.
// onFailure is the action when the runner reports a failure, and installers names our init containers.
func failurePolicy(runner string, onFailure batchv1.PodFailurePolicyAction, installers ...string) *batchv1.PodFailurePolicy {
	const ignore, count = batchv1.PodFailurePolicyActionIgnore, batchv1.PodFailurePolicyActionCount
	const in, notIn = batchv1.PodFailurePolicyOnExitCodesOpIn, batchv1.PodFailurePolicyOnExitCodesOpNotIn
	type exits = batchv1.PodFailurePolicyOnExitCodesRequirement
	type conditions = []batchv1.PodFailurePolicyOnPodConditionsPattern

	rules := []batchv1.PodFailurePolicyRule{
		{Action: ignore, OnPodConditions: conditions{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}}},
	}
	if runner != "" {
		rules = append(rules, []batchv1.PodFailurePolicyRule{
			{Action: ignore, OnExitCodes: &exits{ContainerName: &runner, Operator: in, Values: []int32{protocol.ExitInterrupted, exitKilled, exitTerminated}}},
			// This comes before the rules for any container, because a native sidecar may exit with any code on SIGTERM.
			{Action: onFailure, OnExitCodes: &exits{ContainerName: &runner, Operator: in, Values: []int32{protocol.ExitFailed}}},
		}...)
		for _, name := range installers {
			rules = append(rules, batchv1.PodFailurePolicyRule{
				Action: ignore, OnExitCodes: &exits{ContainerName: &name, Operator: notIn, Values: []int32{protocol.ExitFailed}},
			})
		}
		rules = append(rules, batchv1.PodFailurePolicyRule{Action: ignore, OnExitCodes: &exits{Operator: in, Values: []int32{exitVanished}}})
	}
	return &batchv1.PodFailurePolicy{Rules: append(rules, []batchv1.PodFailurePolicyRule{
		{Action: count, OnExitCodes: &exits{Operator: notIn, Values: []int32{0}}},
		// No container failed. The last two conditions match a pod that the operator never saw, because it was down.
		{Action: ignore, OnPodConditions: conditions{
			{Type: trackedCondition, Status: corev1.ConditionTrue},
			{Type: corev1.PodReady, Status: corev1.ConditionFalse},
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse},
		}},
	}...)}
}

// jobAction returns what a Job's own policy, which an earlier release may have written, does about a pod.
func jobAction(job *batchv1.Job, pod *corev1.Pod) batchv1.PodFailurePolicyAction {
	if pod.Status.Phase != corev1.PodFailed {
		return batchv1.PodFailurePolicyActionIgnore
	}
	for _, rule := range ptr.Deref(job.Spec.PodFailurePolicy, batchv1.PodFailurePolicy{}).Rules {
		if matches(rule, pod) {
			return rule.Action
		}
	}
	return batchv1.PodFailurePolicyActionCount
}

func matches(rule batchv1.PodFailurePolicyRule, pod *corev1.Pod) bool {
	if want := rule.OnExitCodes; want != nil {
		return slices.ContainsFunc(failedContainers(pod), func(c corev1.ContainerStatus) bool {
			listed := slices.Contains(want.Values, c.State.Terminated.ExitCode)
			return (want.ContainerName == nil || *want.ContainerName == c.Name) && listed == (want.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn)
		})
	}
	return slices.ContainsFunc(rule.OnPodConditions, func(want batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
		return podCondition(pod, want.Type, want.Status) != nil
	})
}

func failedContainers(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.DeleteFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(c corev1.ContainerStatus) bool {
		return c.State.Terminated == nil || c.State.Terminated.ExitCode == 0
	})
}

// wasDisrupted reports whether the cluster ended a pod, and the pod was not at fault.
func wasDisrupted(pod *corev1.Pod) bool {
	exit := mainState(pod).Terminated
	switch {
	case podCondition(pod, corev1.DisruptionTarget, corev1.ConditionTrue) != nil:
		return true
	case pod.Status.Reason == "Evicted" && len(failedContainers(pod)) > 0:
		return false // Without that condition, the pod exceeded its own limit on disk space.
	case exit != nil && hasRunner(pod) && slices.Contains([]int32{protocol.ExitInterrupted, exitTerminated, exitVanished}, exit.ExitCode):
		return true
	case exit != nil && exit.ExitCode == 0:
		return false
	}
	// The pod was rejected, or every container that failed was lost. Native sidecars do not count:
	// the kubelet stops them whenever a pod ends.
	return !slices.ContainsFunc(failedContainers(pod), func(c corev1.ContainerStatus) bool {
		end := c.State.Terminated
		lost := end.Reason == "Unknown" || end.Reason == "ContainerStatusUnknown" || isInstaller(c.Name) && end.ExitCode == exitVanished
		return !lost && !nativeSidecar(pod, c.Name)
	})
}
