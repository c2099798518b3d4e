package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/notice"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// +kubebuilder:rbac:groups=roiergasias.io,resources=workflows,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=roiergasias.io,resources=workflows/status,verbs=patch
// +kubebuilder:rbac:groups=roiergasias.io,resources=workflows/finalizers,verbs=update
// +kubebuilder:rbac:groups=roiergasias.io,resources=stepruns,verbs=list;watch;create;patch

// startsPerReconcile keeps a reconcile short in a wide sweep. Each new StepRun triggers another one.
const startsPerReconcile = 25

// WorkflowReconciler plans a Workflow, creates a StepRun for each segment that is ready, and summarises them.
type WorkflowReconciler struct {
	clients
	runnerImage string
	plans       plans
	recent      recent[v1alpha1.Workflow, *v1alpha1.Workflow]
}

func (r *WorkflowReconciler) setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.Workflow{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&v1alpha1.Workflow{}, workflowChanges).
		Watches(&v1alpha1.StepRun{}, stepRunChanges).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(r)
}

// Reconcile starts and stops a Workflow's segments, and updates its status.
func (r *WorkflowReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	wf, err := r.recent.get(ctx, r, req.NamespacedName)
	if err != nil || wf.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if wf.Status.Phase.Final() {
		r.plans.forget(wf)
		return r.expire(ctx, wf)
	}
	p, ready, err := r.admit(ctx, wf)
	if !ready {
		return ctrl.Result{}, err
	}
	if proceed, err := r.readCacheLook(ctx, wf); !proceed {
		return ctrl.Result{}, err
	}
	before := wf.DeepCopy()
	requeue, advanceErr := r.advance(ctx, p, wf)
	if err := r.recordChange(ctx, wf); err != nil {
		return ctrl.Result{}, err
	}
	// Save after an error too, or the user cannot see why the run is stuck.
	if _, err := r.saveThenAnnounce(ctx, before, wf); err != nil || advanceErr != nil {
		return ctrl.Result{}, errors.Join(advanceErr, err)
	}
	return r.requeueAt(requeue), nil
}

func (r *WorkflowReconciler) advance(ctx context.Context, p *plan.Plan, wf *v1alpha1.Workflow) (time.Time, error) {
	now := r.clock.Now()
	stepRuns, err := r.cachedStepRuns(ctx, wf.Namespace, wf.UID)
	if err != nil {
		return time.Time{}, err
	}
	decision := p.NextAtMost(startsPerReconcile, wf, stepRuns, now)
	if decision.NeedsFreshRead {
		if stepRuns, err = r.uncachedStepRuns(ctx, wf); err != nil {
			return time.Time{}, err
		}
		decision = p.NextAtMost(startsPerReconcile, wf, stepRuns, now)
	}
	if err := r.dropHeld(ctx, &decision); err != nil {
		return time.Time{}, err
	}
	for i := range decision.Start {
		if err := r.start(ctx, wf, &decision.Start[i], stepRuns); err != nil {
			refusal := plan.Refusal{StepRun: &decision.Start[i], Cause: err, Lasting: rejected(err)}
			return r.refused(p, wf, slices.Concat(stepRuns, decision.Start[:i]), refusal)
		}
	}
	r.hold(ctx, wf, decision.Hold)
	wf.Status = decision.Status
	if len(decision.Start) == startsPerReconcile {
		decision.Wake = now // More may be ready.
	}
	again, err := r.driveCacheLook(ctx, wf, decision.Look)
	return earliest(decision.Wake, again), errors.Join(err, r.stop(ctx, wf, decision.Stop, decision.StopReason))
}

func (r *WorkflowReconciler) uncachedStepRuns(ctx context.Context, wf *v1alpha1.Workflow) ([]v1alpha1.StepRun, error) {
	var list v1alpha1.StepRunList
	err := r.uncached.List(ctx, &list, client.InNamespace(wf.Namespace), client.MatchingLabels{v1alpha1.WorkflowLabel: wf.Name})
	return slices.DeleteFunc(list.Items, func(sr v1alpha1.StepRun) bool { return !metav1.IsControlledBy(&sr, wf) }), err
}

// start creates a StepRun. Its name is fixed by the Workflow's UID, so a second try finds the first.
func (r *WorkflowReconciler) start(ctx context.Context, wf *v1alpha1.Workflow, sr *v1alpha1.StepRun, others []v1alpha1.StepRun) error {
	sr.OwnerReferences = ownedBy(wf, "Workflow")
	if queue, ok := wf.Labels[v1alpha1.QueueLabel]; ok {
		sr.Labels[v1alpha1.QueueLabel] = queue
	}
	err := r.createOrRelease(ctx, wf, sr, others)
	if err == nil {
		measureHandOff(wf, sr, others, r.clock.Now())
	}
	return client.IgnoreAlreadyExists(err)
}

// refused shows why a StepRun could not be created, and returns when to reconcile again.
func (r *WorkflowReconciler) refused(p *plan.Plan, wf *v1alpha1.Workflow, stepRuns []v1alpha1.StepRun, refusal plan.Refusal) (time.Time, error) {
	now := r.clock.Now()
	if !refusal.Lasting && !refusedForNow(refusal.Cause) {
		wf.Status = p.NextAtMost(0, wf, stepRuns, now).Status
		return time.Time{}, refusal.Cause
	}
	decision := p.Refused(refusal, wf, stepRuns, now)
	wf.Status = decision.Status
	if refusal.Lasting {
		return now, nil // finally may be ready.
	}
	return earliest(decision.Wake, now.Add(refusalRetryDelay)), nil
}

func (r *WorkflowReconciler) stop(ctx context.Context, wf *v1alpha1.Workflow, names []string, reason string) error {
	var errs []error
	for _, name := range names {
		sr := &v1alpha1.StepRun{ObjectMeta: metav1.ObjectMeta{Namespace: wf.Namespace, Name: name}}
		patch := fmt.Appendf(nil, `{"spec":{"stop":%q}}`, reason)
		errs = append(errs, client.IgnoreNotFound(r.Patch(ctx, sr, client.RawPatch(types.MergePatchType, patch))))
	}
	return errors.Join(errs...)
}

// expire deletes a finished Workflow once its ttlAfterFinished has passed and its notices have left.
func (r *WorkflowReconciler) expire(ctx context.Context, wf *v1alpha1.Workflow) (ctrl.Result, error) {
	var at time.Time // zero means never
	if ttl, err := units.ParseDuration(wf.Spec.TTLAfterFinished); err == nil && wf.Status.CompletionTime != nil && !notice.Sending(&wf.Status) {
		at = wf.Status.CompletionTime.Add(ttl)
	}
	if at.IsZero() || r.clock.Now().Before(at) {
		return r.requeueAt(at), nil
	}
	if again, err := r.mayExpireAt(ctx, wf); err != nil || !again.IsZero() {
		return r.requeueAt(again), err
	}
	// Check the version too, in case the user has just raised the TTL.
	return ctrl.Result{}, r.removeIf(ctx, wf, client.Preconditions{UID: &wf.UID, ResourceVersion: &wf.ResourceVersion})
}
