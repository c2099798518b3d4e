package controllers

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// This file names and builds the Job of one attempt, in a step with replicas or maxMemory.

// maxStem leaves room in a pod's name for the attempt, the rank and the random suffix.
const maxStem = 48

// hasJobPerAttempt reports whether each attempt of a StepRun is a Job of its own.
func hasJobPerAttempt(sr *v1alpha1.StepRun) bool {
	settings := sr.Spec.Settings
	return settings != nil && (settings.Replicas > 0 || settings.MaxMemory != "")
}

func isGroup(sr *v1alpha1.StepRun) bool {
	return sr.Spec.Settings != nil && sr.Spec.Settings.Replicas > 0
}

// podsPerAttempt is the number of ranks, or 1 for a step that is no group.
func podsPerAttempt(sr *v1alpha1.StepRun) int { return max(int(sr.Spec.Settings.Replicas), 1) }

// stem names a group's Service, and starts the name of each attempt's Job. It is the StepRun's name if that is short
// enough and starts with a letter, as a Service's must.
func stem(sr *v1alpha1.StepRun) string {
	if len(sr.Name) <= maxStem && len(validation.IsDNS1035Label(sr.Name)) == 0 {
		return sr.Name
	}
	name, sum := strings.ReplaceAll(sr.Name, ".", "-"), sha256.Sum256([]byte(sr.Name))
	if name[0] < 'a' {
		name = "r" + name
	}
	suffix := fmt.Sprintf("-%x", sum[:6])
	return strings.TrimRight(name[:min(len(name), maxStem-len(suffix))], "-") + suffix
}

// jobName names the StepRun's one Job, or that of its latest attempt.
func jobName(sr *v1alpha1.StepRun) string {
	if !hasJobPerAttempt(sr) {
		return sr.JobName()
	}
	return attemptJobName(sr, attemptNumber(sr))
}

func attemptJobName(sr *v1alpha1.StepRun, number int) string {
	return stem(sr) + "-" + strconv.Itoa(number)
}

// attemptNumber is the number of the latest attempt, from 1. The status may have dropped older ones.
func attemptNumber(sr *v1alpha1.StepRun) int {
	return max(numberOfJob(sr, latestAttempt(sr).Job), 1)
}

// numberOfJob returns the number of the attempt that a Job's name belongs to, or 0.
func numberOfJob(sr *v1alpha1.StepRun, name string) int {
	suffix, ours := strings.CutPrefix(name, stem(sr)+"-")
	if number, err := strconv.Atoi(suffix); ours && err == nil {
		return number
	}
	return 0
}

// limitToOneAttempt makes a Job fail with its first pod that does. It then stops its other pods, and replaces none.
func limitToOneAttempt(job *batchv1.Job, sr *v1alpha1.StepRun) error {
	spec, pods := &job.Spec, int32(podsPerAttempt(sr))
	job.Name = jobName(sr)
	spec.CompletionMode, spec.Completions, spec.Parallelism = new(batchv1.IndexedCompletion), &pods, &pods
	spec.BackoffLimit, spec.BackoffLimitPerIndex, spec.MaxFailedIndexes, spec.SuccessPolicy = new(int32(0)), nil, nil, nil
	spec.PodReplacementPolicy = new(batchv1.Failed)
	// Any other failure reaches the backoffLimit. A rule for an interruption would also match the pods that a queue
	// preempts, and so end a Job that the queue wants to hold.
	spec.PodFailurePolicy = &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
		Action: batchv1.PodFailurePolicyActionFailJob,
		OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{
			ContainerName: new(spec.Template.Spec.Containers[0].Name),
			Operator:      batchv1.PodFailurePolicyOnExitCodesOpIn, Values: []int32{protocol.ExitFailed},
		},
	}}}
	if isGroup(sr) {
		joinGroup(job, sr)
	}
	return raiseMemory(&spec.Template.Spec, latestAttempt(sr).MemoryLimit)
}
