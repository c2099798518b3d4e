package controllers

import (
	"context"
	"encoding/json"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
)

// This file creates, releases and deletes held StepRuns. One has the name that the segment's StepRun would have anyway,
// so no stale read and no kill can give a segment two.

// +kubebuilder:rbac:groups=roiergasias.io,resources=stepruns,verbs=delete

// createOrRelease creates a StepRun, or gives its spec to the held one of that name.
func (r *WorkflowReconciler) createOrRelease(ctx context.Context, wf *v1alpha1.Workflow, sr *v1alpha1.StepRun, others []v1alpha1.StepRun) error {
	if slices.ContainsFunc(others, func(other v1alpha1.StepRun) bool { return other.Spec.Held && other.Name == sr.Name }) {
		if err := r.release(ctx, sr); !apierrors.IsNotFound(err) {
			return err
		}
	}
	err := r.Create(ctx, sr)
	if apierrors.IsAlreadyExists(err) && wf.Spec.Handoff == v1alpha1.HandoffAhead {
		return r.release(ctx, sr) // The cache may not show the held one yet.
	}
	return err
}

// release returns AlreadyExists if the StepRun was released before.
func (r *WorkflowReconciler) release(ctx context.Context, sr *v1alpha1.StepRun) error {
	patch, err := json.Marshal([]map[string]any{
		{"op": "test", "path": "/spec/held", "value": true},
		{"op": "replace", "path": "/spec", "value": sr.Spec},
	})
	if err != nil {
		return err
	}
	current := &v1alpha1.StepRun{ObjectMeta: metav1.ObjectMeta{Namespace: sr.Namespace, Name: sr.Name}}
	if err = r.Patch(ctx, current, client.RawPatch(types.JSONPatchType, patch)); !rejected(err) {
		return err
	}
	if err := r.uncached.Get(ctx, client.ObjectKeyFromObject(sr), current); err != nil {
		return err
	}
	if current.Spec.Held {
		return err
	}
	return apierrors.NewAlreadyExists(v1alpha1.GroupVersion.WithResource("stepruns").GroupResource(), sr.Name)
}

// dropHeld comes before the status is saved, since a run that has ended is not reconciled again.
func (r *WorkflowReconciler) dropHeld(ctx context.Context, decision *plan.Decision) error {
	for _, sr := range decision.Drop {
		if err := r.remove(ctx, sr); err != nil {
			return err
		}
	}
	return nil
}

// hold only logs a refusal: the segment then starts when its turn comes.
func (r *WorkflowReconciler) hold(ctx context.Context, wf *v1alpha1.Workflow, stepRuns []v1alpha1.StepRun) {
	for i := range stepRuns {
		stepRuns[i].OwnerReferences = ownedBy(wf, "Workflow")
		if err := client.IgnoreAlreadyExists(r.Create(ctx, &stepRuns[i])); err != nil {
			ctrl.LoggerFrom(ctx).Info("A segment could not be started ahead", "stepRun", stepRuns[i].Name, "error", err)
			return
		}
	}
}

// gotNode reports whether a change may let the next segment start ahead.
func gotNode(before, after client.Object) bool {
	was, _ := before.(*v1alpha1.StepRun)
	sr, _ := after.(*v1alpha1.StepRun)
	return was != nil && sr != nil && sr.Spec.Settings != nil && sr.Spec.Settings.Ahead && was.Status.Node == "" && sr.Status.Node != ""
}
