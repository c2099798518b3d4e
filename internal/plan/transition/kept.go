package transition

import (
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// Keep gives the StepRun of a kept combination its final status.
func Keep(sr *v1alpha1.StepRun, now time.Time) {
	kept := sr.Spec.Kept
	sr.Status = v1alpha1.StepRunStatus{Steps: []v1alpha1.StepDetail{{StepResult: *kept.Result.DeepCopy()}}}
	SetState(&sr.Status.State, &sr.Status.Conditions, v1alpha1.Succeeded, v1alpha1.ReasonReused, "from "+kept.From.Name, now)
}

// Settled returns sr, or if it needs no Job and its status is not written yet, a copy that has it.
// Kubernetes cannot create an object together with its status, and no reader should have to wait for that.
func Settled(sr *v1alpha1.StepRun) *v1alpha1.StepRun {
	if !NeedsNoJob(sr) || sr.Status.Phase.Final() {
		return sr
	}
	settled := *sr
	Settle(&settled, sr.CreationTimestamp.Time)
	return &settled
}
