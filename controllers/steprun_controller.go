package controllers

import (
	"context"
	"errors"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// +kubebuilder:rbac:groups=roiergasias.io,resources=stepruns,verbs=get;list;watch
// +kubebuilder:rbac:groups=roiergasias.io,resources=stepruns/status,verbs=patch
// +kubebuilder:rbac:groups=roiergasias.io,resources=stepruns/finalizers,verbs=update
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch

// StepRunReconciler realises one segment as a ConfigMap and a Job, and reports on it.
type StepRunReconciler struct {
	cluster
	runner   delivery
	warnings warnings
	recent   recent[v1alpha1.StepRun, *v1alpha1.StepRun]
}

func (r *StepRunReconciler) setup(mgr ctrl.Manager) error {
	subject := handler.TypedEnqueueRequestsFromMapFunc(r.stepRunOfEvent)
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.StepRun{}).
		Owns(&batchv1.Job{}).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(stepRunOf)).
		Watches(&v1alpha1.Workflow{}, handler.Funcs{UpdateFunc: r.wakeOnHalt}).
		WatchesRawSource(source.Kind(r.warnings.refusals, &corev1.Event{}, subject)).
		WatchesRawSource(source.Kind(r.warnings.mounts, &corev1.Event{}, subject)).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(r)
}

func stepRunOf(_ context.Context, child client.Object) []ctrl.Request {
	key := client.ObjectKey{Namespace: child.GetNamespace(), Name: child.GetLabels()[v1alpha1.StepRunLabel]}
	return []ctrl.Request{{NamespacedName: key}}
}

func (r *StepRunReconciler) stepRunOfEvent(ctx context.Context, event *corev1.Event) []ctrl.Request {
	var subject client.Object = &corev1.Pod{}
	if event.InvolvedObject.Kind == "Job" {
		subject = &batchv1.Job{}
	}
	if r.Get(ctx, client.ObjectKey{Namespace: event.Namespace, Name: event.InvolvedObject.Name}, subject) != nil {
		return nil // It is not ours, or its own arrival will bring a pass.
	}
	return stepRunOf(ctx, subject)
}

// Reconcile moves one StepRun on.
func (r *StepRunReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	sr, err := r.recent.get(ctx, r, req.NamespacedName)
	if err != nil || sr.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before := sr.DeepCopy()
	seen, err := r.gather(ctx, sr)
	if seen == nil {
		return ctrl.Result{}, err
	}
	var wake time.Time
	if !sr.Status.Phase.Final() {
		wake = judge(sr, seen)
	}
	if onlyAwaitsScheduler(&before.Status, &sr.Status) {
		before.Status.DeepCopyInto(&sr.Status)
	}
	// What happened is recorded before anything that shows it is stopped.
	if saved, saveErr := r.saveThenAnnounce(ctx, before, sr); !saved || err != nil {
		return ctrl.Result{}, errors.Join(err, saveErr)
	}
	todo := chores(sr, seen)
	if err := r.carryOut(ctx, seen.job, todo); err != nil {
		return ctrl.Result{}, err
	}
	retry, err := r.makeRoom(ctx, sr, seen)
	if err != nil {
		return ctrl.Result{}, err
	}
	return r.wakeAt(earliest(earliest(wake, retry), todo.wake)), nil
}

// onlyAwaitsScheduler reports whether all that is new is a first pod that no scheduler has looked at.
// That is not worth a write: its node, or the reason why it has none, follows within milliseconds.
func onlyAwaitsScheduler(before, after *v1alpha1.StepRunStatus) bool {
	return before.Reason == v1alpha1.ReasonStarting && after.Reason == v1alpha1.ReasonStarting && before.JobUID == after.JobUID &&
		before.WaitingSince.Equal(after.WaitingSince) &&
		len(after.Attempts) == 1 && after.Attempts[0].Node == "" && after.Attempts[0].Outcome == ""
}

// earliest ignores zero times.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
