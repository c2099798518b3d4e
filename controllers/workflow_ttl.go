package controllers

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// expiry returns when a finished Workflow is to be deleted, or zero for never.
func expiry(wf *v1alpha1.Workflow) time.Time {
	ttl, err := units.ParseDuration(wf.Spec.TTLAfterFinished)
	if err != nil || wf.Status.CompletionTime == nil {
		return time.Time{}
	}
	return wf.Status.CompletionTime.Add(ttl)
}

func (r *WorkflowReconciler) expire(ctx context.Context, wf *v1alpha1.Workflow) (ctrl.Result, error) {
	if at := expiry(wf); at.IsZero() || r.clock.Now().Before(at) {
		return r.requeueAt(at), nil
	}
	// The version guards against a user who has just given it more time.
	err := r.Delete(ctx, wf, client.PropagationPolicy(metav1.DeletePropagationBackground),
		client.Preconditions{UID: &wf.UID, ResourceVersion: &wf.ResourceVersion})
	if apierrors.IsConflict(err) {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}
