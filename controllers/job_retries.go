package controllers

import (
	batchv1 "k8s.io/api/batch/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// This file keeps a disruption from using up a retry where the Job's policy cannot tell it from a failure. A pod that
// its kubelet rejects before the operator has seen it has no exit code and no condition, so the Job always counts it.

// addSpareTries lets a Job count every disruption. The operator stops it when the step's own retries are used up.
// The script of a step without retries must not run again even while the operator is down, so its failure ends the Job.
func addSpareTries(job *batchv1.JobSpec, sr *v1alpha1.StepRun) {
	retries := sr.Spec.Retries
	if retries == 0 && sr.Spec.Settings.Entrypoint {
		return // An entrypoint may exit with the runner's code for a failure when a queue only tells it to stop.
	}
	job.BackoffLimit = new(max(retries, retries+maxDisruptions)) // The sum may overflow.
	for i, rule := range job.PodFailurePolicy.Rules {
		if retries == 0 && rule.Action == batchv1.PodFailurePolicyActionCount && rule.OnExitCodes.ContainerName != nil {
			job.PodFailurePolicy.Rules[i].Action = batchv1.PodFailurePolicyActionFailJob
		}
	}
}
