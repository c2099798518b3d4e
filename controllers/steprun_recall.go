package controllers

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// This file gets back the report of a pod that succeeded, and was gone before the operator read it. A look reads it
// from the store. Such a look writes nothing and can be repeated, so the status does not record it.

const (
	recallPoll = 500 * time.Millisecond
	// recallLimit is how long the look may take. Nothing else can give the report, so it gets more time than a look for hits.
	recallLimit = 2 * time.Minute
)

func recallMeta(sr *v1alpha1.StepRun) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: stem(sr) + "-report", Namespace: sr.Namespace, OwnerReferences: ownedBy(sr, "StepRun"),
		Labels: map[string]string{v1alpha1.CacheLookLabel: sr.Labels[v1alpha1.WorkflowLabel]},
	}
}

// recallReport records the steps of a segment whose report is lost, if the store has them. It returns true while the look is under way.
func (r *StepRunReconciler) recallReport(ctx context.Context, sr *v1alpha1.StepRun, seen *observation) (wait bool, err error) {
	if !seen.reportLost || !hasStore(sr) || transition.Finished(sr) || sr.Spec.WorkflowYAML != nil {
		return false, nil
	}
	meta, pod := recallMeta(sr), &corev1.Pod{}
	switch err := r.uncached.Get(ctx, client.ObjectKey{Namespace: meta.Namespace, Name: meta.Name}, pod); {
	case client.IgnoreNotFound(err) != nil:
		return true, err
	case apierrors.IsNotFound(err):
		if err = r.createRecall(ctx, sr); err == nil || !isRefusal(err) {
			return true, err
		}
		ctrl.LoggerFrom(ctx).Info("The pod that would read a lost report from the store was refused", "error", err)
	case !podEnded(pod) && mainState(pod).Terminated == nil && r.clock.Since(pod.CreationTimestamp.Time) < recallLimit:
		return true, nil
	default:
		recordRecalled(sr, pod)
	}
	return false, r.removeLook(ctx, meta)
}

func (r *StepRunReconciler) createRecall(ctx context.Context, sr *v1alpha1.StepRun) error {
	// A stale StepRun could hide that it has ended, and the pod would then stay.
	if current, err := isCurrent(ctx, r.uncached, sr); !current {
		return err
	}
	look, err := plan.RecallLook(sr)
	if err != nil {
		return permanentError{err}
	}
	return r.createLook(ctx, recallMeta(sr), look, nil, r.runner.image)
}

func recordRecalled(sr *v1alpha1.StepRun, pod *corev1.Pod) {
	exit := mainState(pod).Terminated
	if exit == nil {
		return
	}
	answer, _ := protocol.DecodeHitAnswer(exit.Message)
	for _, hit := range answer.Hits {
		if report, err := protocol.DecodeReport([]byte(hit.Report)); err == nil {
			transition.Record(sr, report)
		}
	}
}
