package controllers

import (
	"fmt"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/podspec"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
)

// This file gives more memory to a step with maxMemory.

// memoryLimit returns the limit of the latest attempt of a step with maxMemory, and otherwise "".
func memoryLimit(sr *v1alpha1.StepRun) string {
	if recorded := latestAttempt(sr).MemoryLimit; recorded != "" || sr.Spec.Settings.MaxMemory == "" {
		return recorded
	}
	template, err := podspec.Decode(sr.Spec.JobTemplate)
	if err != nil {
		return "" // Building the Job reports it.
	}
	return template.Spec.Template.Spec.Containers[0].Resources.Limits.Memory().String()
}

func parseMemory(text string) (resource.Quantity, error) {
	if err := podspec.CheckQuantity(text); err != nil {
		return resource.Quantity{}, err
	}
	return resource.ParseQuantity(text)
}

// moreMemory returns twice a limit, up to maxMemory. It returns "" if the limit cannot grow.
func moreMemory(sr *v1alpha1.StepRun, limit string) string {
	amount, err := parseMemory(limit)
	most, badMost := parseMemory(string(sr.Spec.Settings.MaxMemory))
	if err != nil || badMost != nil || amount.Sign() == 0 || amount.Cmp(most) >= 0 {
		return ""
	}
	if amount.Add(amount); amount.Cmp(most) > 0 {
		return most.String()
	}
	return amount.String()
}

// weighMemory changes the outcome of an attempt that was killed for memory, if the next can have more.
// Otherwise it says in the step's message that there is no more.
func weighMemory(sr *v1alpha1.StepRun, attempt *v1alpha1.Attempt, result *attemptResult) {
	step := transition.Current(sr)
	switch {
	case attempt.MemoryLimit == "":
	case step == nil && countOutcome(sr, v1alpha1.OutcomeOutOfMemory) > 0:
		transition.Warn(&sr.Status.Steps[len(sr.Status.Steps)-1].StepResult, fmt.Sprintf(
			"it ran out of memory, and finished with a limit of %s; start with that in resources.limits.memory to save attempts", attempt.MemoryLimit))
	case attempt.Outcome != v1alpha1.OutcomeFailed || step.Reason != v1alpha1.ReasonOutOfMemory:
	case result.outOfMemory == "" && !result.report.OutOfMemory: // It was an init container, whose limit is its own.
	case moreMemory(sr, attempt.MemoryLimit) != "":
		attempt.Outcome = v1alpha1.OutcomeOutOfMemory
	default:
		step.Message += fmt.Sprintf("; its maxMemory of %s allows no more", sr.Spec.Settings.MaxMemory)
	}
}

// raiseMemory gives the steps' container a new limit. Its request grows by the same factor, so that the scheduler
// leaves room for it. Our init containers follow, as they must meet the same LimitRange.
func raiseMemory(pod *corev1.PodSpec, limit string) error {
	old := *pod.Containers[0].Resources.Limits.Memory()
	if limit == "" || old.IsZero() {
		return nil
	}
	raised, err := parseMemory(limit)
	if err != nil || raised.Cmp(old) <= 0 {
		return err
	}
	request, requested := pod.Containers[0].Resources.Requests[corev1.ResourceMemory]
	scaled := math.Round(request.AsApproximateFloat64() * raised.AsApproximateFloat64() / old.AsApproximateFloat64())
	newRequest := *resource.NewQuantity(min(int64(scaled), raised.Value()), raised.Format)
	if request.Cmp(old) == 0 {
		newRequest = raised
	}
	set := func(resources *corev1.ResourceRequirements) {
		if resources.Limits[corev1.ResourceMemory] = raised; requested {
			resources.Requests[corev1.ResourceMemory] = newRequest
		}
	}
	set(&pod.Containers[0].Resources)
	for i := range pod.InitContainers {
		if isInstaller(pod.InitContainers[i].Name) {
			set(&pod.InitContainers[i].Resources)
		}
	}
	// The pod's own resources, if it has any, must hold its containers'.
	if whole := pod.Resources; whole != nil {
		growMemory(whole.Limits, raised.Value()-old.Value())
		growMemory(whole.Requests, raised.Value()-old.Value())
	}
	return nil
}

func growMemory(resources corev1.ResourceList, bytes int64) {
	if amount, ok := resources[corev1.ResourceMemory]; ok {
		resources[corev1.ResourceMemory] = *resource.NewQuantity(amount.Value()+bytes, amount.Format)
	}
}
