package controllers

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/parallel"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
)

// This file handles the StepRuns of combinations that a retry keeps. They hold a result, and get no Job.

// keptAtOnce is how many of them are created at the same time.
const keptAtOnce = 8

// createKept runs before the plan is recorded. From then on the earlier run may be deleted.
func (r *WorkflowReconciler) createKept(ctx context.Context, wf *v1alpha1.Workflow, kept []v1alpha1.StepRun) error {
	if len(kept) == 0 {
		return nil
	}
	existing, err := r.cachedStepRuns(ctx, wf.Namespace, wf.UID)
	if err != nil {
		return err
	}
	exists := map[string]bool{}
	for i := range existing {
		exists[existing[i].Name] = true
	}
	return parallel.Each(ctx, keptAtOnce, kept, func(ctx context.Context, sr v1alpha1.StepRun) error {
		if exists[sr.Name] {
			return nil
		}
		sr.OwnerReferences, sr.Status = ownedBy(wf, "Workflow"), v1alpha1.StepRunStatus{}
		if err := client.IgnoreAlreadyExists(r.Create(ctx, &sr)); err != nil {
			return fmt.Errorf("the StepRun of the kept combination %s[%d] was refused: %w", sr.Spec.Steps[0], *sr.Spec.Index, err)
		}
		return nil
	})
}

// settleKept writes the status, also that of a cache hit that a look found. Nothing ran, so there is no event and no metric.
func (r *StepRunReconciler) settleKept(ctx context.Context, sr *v1alpha1.StepRun) error {
	if sr.Status.Phase.Final() {
		return nil
	}
	before := sr.DeepCopy()
	transition.Settle(sr, r.clock.Now())
	saved, err := r.saveStatus(ctx, before, sr)
	if saved {
		r.recent.note(before, sr)
	}
	return err
}
