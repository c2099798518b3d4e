package controllers

import (
	batchv1 "k8s.io/api/batch/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// This file keeps a disruption from using up a retry where the Job's policy cannot tell it from a failure. A pod that
// its kubelet rejects before the operator has seen it has no exit code and no condition, so the Job always counts it.

// jobRetries returns a Job's backoffLimit, and what the Job does when the runner reports a failure.
// The limit has spare tries for every disruption, and the operator stops the Job when the step's own retries are used up.
// The script of a step without retries must not run again even while the operator is down, so its failure ends the Job.
func jobRetries(sr *v1alpha1.StepRun) (limit int32, onFailure batchv1.PodFailurePolicyAction) {
	switch retries := sr.Spec.Retries; {
	case retries > 0:
		return max(retries, retries+maxDisruptions), batchv1.PodFailurePolicyActionCount // The sum may overflow.
	case sr.Spec.Settings.Entrypoint:
		// An entrypoint may exit with the runner's code for a failure when a queue only tells it to stop.
		return 0, batchv1.PodFailurePolicyActionCount
	}
	return maxDisruptions, batchv1.PodFailurePolicyActionFailJob
}
