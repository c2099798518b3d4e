package controllers

import (
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/operator/notes"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
)

// +kubebuilder:rbac:groups=roiergasias.io,resources=stepruns,verbs=get;list;watch
// +kubebuilder:rbac:groups=roiergasias.io,resources=stepruns/status,verbs=patch
// +kubebuilder:rbac:groups=roiergasias.io,resources=stepruns/finalizers,verbs=update

// StepRunReconciler runs one segment as a ConfigMap and a Job, and reports on it.
type StepRunReconciler struct {
	clients
	runner   runnerDelivery
	warnings warnings
	notes    *notes.Follower
	kueue    deactivations
	recent   recent[v1alpha1.StepRun, *v1alpha1.StepRun]
}

func (r *StepRunReconciler) setup(mgr ctrl.Manager) error {
	subject := handler.TypedEnqueueRequestsFromMapFunc(r.stepRunOfEvent)
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.StepRun{}).
		Owns(&batchv1.Job{}).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(stepRunOf)).
		Watches(&v1alpha1.Workflow{}, handler.Funcs{UpdateFunc: r.enqueueOnHalt}).
		Watches(&v1alpha1.StepRun{}, handler.Funcs{UpdateFunc: r.enqueueHeld}).
		WatchesRawSource(source.Kind(r.warnings.refusals, &corev1.Event{}, subject)).
		WatchesRawSource(source.Kind(r.warnings.mounts, &corev1.Event{}, subject)).
		WatchesRawSource(r.notes).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(r)
}

func stepRunOf(_ context.Context, child client.Object) []ctrl.Request {
	key := client.ObjectKey{Namespace: child.GetNamespace(), Name: child.GetLabels()[v1alpha1.StepRunLabel]}
	return []ctrl.Request{{NamespacedName: key}}
}

func (r *StepRunReconciler) stepRunOfEvent(ctx context.Context, e *corev1.Event) []ctrl.Request {
	var subject client.Object = &corev1.Pod{}
	if e.InvolvedObject.Kind == "Job" {
		subject = &batchv1.Job{}
	}
	if r.Get(ctx, client.ObjectKey{Namespace: e.Namespace, Name: e.InvolvedObject.Name}, subject) != nil {
		return nil // It is not ours, or it triggers a reconcile itself when it reaches the cache.
	}
	return stepRunOf(ctx, subject)
}

// enqueueOnHalt reconciles a run's StepRuns when it is cancelled or times out, which starts the deadline of finally.
// It also does so when the run ends, in case it has left a pod held.
func (r *StepRunReconciler) enqueueOnHalt(ctx context.Context, e event.UpdateEvent, q queue) {
	if (halted(e.ObjectOld) || !halted(e.ObjectNew)) && (runEnded(e.ObjectOld) || !runEnded(e.ObjectNew)) {
		return
	}
	stepRuns, err := r.cachedStepRuns(ctx, e.ObjectNew.GetNamespace(), e.ObjectNew.GetUID())
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not list the StepRuns of a halted run")
	}
	for i := range stepRuns {
		if sr := &stepRuns[i]; !sr.Status.Phase.Final() {
			q.Add(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(sr)})
		}
	}
}

func runEnded(object client.Object) bool {
	wf, ok := object.(*v1alpha1.Workflow)
	return ok && wf.Status.Phase.Final()
}

func halted(object client.Object) bool {
	wf, ok := object.(*v1alpha1.Workflow)
	return ok && wf.Status.Plan != nil && wf.Status.Plan.HaltTime != nil
}

// Reconcile starts a StepRun's workload, records its state, and stops what must no longer run.
func (r *StepRunReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	sr, err := r.recent.get(ctx, r, req.NamespacedName)
	if err != nil || sr.DeletionTimestamp != nil {
		r.notes.Forget(req.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if transition.NeedsNoJob(sr) {
		return ctrl.Result{}, r.settleKept(ctx, sr)
	}
	wf, err := r.workflowOf(ctx, sr)
	if wf == nil || sr.Status.Phase.Final() {
		r.notes.Forget(req.NamespacedName)
	}
	if wf == nil {
		return ctrl.Result{}, err
	}
	if sr.Spec.Settings == nil {
		// Release 0.2.0 created this StepRun. Its settings are filled in here, in memory only.
		sr.Spec.Settings = plan.SegmentSettings(&wf.Spec, sr.Spec.Steps)
	}
	if proceed, err := r.reconcileAhead(ctx, wf, sr); !proceed {
		return ctrl.Result{}, err
	}
	before, now := sr.DeepCopy(), r.clock.Now()
	work := r.workloadOf(sr, now)
	if proceed, err := work.build(ctx, wf.Spec.Files); !proceed {
		return ctrl.Result{}, err
	}
	seen, err := work.observe(ctx)
	if err != nil {
		return ctrl.Result{}, err
	}
	if wait, err := r.recallReport(ctx, sr, seen); err != nil {
		return ctrl.Result{}, err
	} else if wait {
		return r.requeueAt(now.Add(recallPoll)), nil
	}
	var requeue time.Time
	if !sr.Status.Phase.Final() {
		requeue = earliest(judge(sr, seen, halted(wf), now), seen.recheck)
		trackLive(sr, seen)
	}
	if onlyAwaitsScheduler(&before.Status, &sr.Status) {
		before.Status.DeepCopyInto(&sr.Status)
	}
	// Save first: the clean-up may destroy the evidence of what happened.
	if saved, err := r.saveThenAnnounce(ctx, before, sr); !saved {
		return ctrl.Result{}, err
	}
	sr.Spec.Settings = before.Spec.Settings // Saving replaced sr with the stored object.
	next, err := work.cleanUp(ctx)
	if err != nil {
		return ctrl.Result{}, err
	}
	return r.requeueAt(earliest(requeue, next)), nil
}

func (r *StepRunReconciler) workloadOf(sr *v1alpha1.StepRun, now time.Time) workload {
	job := jobWorkload{clients: r.clients, runner: r.runner, warnings: r.warnings, notes: r.notes, kueue: &r.kueue, sr: sr, now: now}
	if hasJobPerAttempt(sr) {
		return &attemptWorkload{jobWorkload: job}
	}
	return &job
}

// workflowOf returns the StepRun's owner, or nil if that is being deleted, and the StepRun with it.
func (r *StepRunReconciler) workflowOf(ctx context.Context, sr *v1alpha1.StepRun) (*v1alpha1.Workflow, error) {
	owner := metav1.GetControllerOf(sr)
	if owner == nil {
		return &v1alpha1.Workflow{}, nil
	}
	wf, key := &v1alpha1.Workflow{}, client.ObjectKey{Namespace: sr.Namespace, Name: owner.Name}
	err := r.Get(ctx, key, wf, client.UnsafeDisableDeepCopy)
	needsSpec := sr.Spec.Settings == nil || sr.Spec.Settings.InlineFiles && sr.Status.JobUID == ""
	if err == nil && needsSpec && wf.Status.Phase.Final() && !sr.Status.Phase.Final() {
		wf = &v1alpha1.Workflow{}
		err = r.uncached.Get(ctx, key, wf) // The cache drops the spec of a finished run.
	}
	if err != nil || wf.UID != owner.UID || wf.DeletionTimestamp != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return wf, nil
}

// onlyAwaitsScheduler reports whether the only change is a first pod that the scheduler has not seen yet.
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
