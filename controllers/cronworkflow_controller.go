package controllers

import (
	"context"
	"errors"
	"time"

	libhandler "github.com/operator-framework/operator-lib/handler"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
	"github.com/roiergasias/roiergasias/internal/plan/problem"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// +kubebuilder:rbac:groups=roiergasias.io,resources=cronworkflows,verbs=get;list;watch
// +kubebuilder:rbac:groups=roiergasias.io,resources=cronworkflows/status,verbs=patch
// +kubebuilder:rbac:groups=roiergasias.io,resources=cronworkflows/finalizers,verbs=update
// +kubebuilder:rbac:groups=roiergasias.io,resources=workflows,verbs=list;watch;create;delete

// CronWorkflowReconciler starts Workflows on a schedule and keeps their history short.
type CronWorkflowReconciler struct {
	clients
	runnerImage string
}

func (r *CronWorkflowReconciler) setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		Named("cronworkflow").
		// This handler exports a series for each object, which suits schedules but not runs.
		Watches(&v1alpha1.CronWorkflow{}, &libhandler.InstrumentedEnqueueRequestForObject[client.Object]{}).
		Watches(&v1alpha1.Workflow{},
			handler.EnqueueRequestForOwner(mgr.GetScheme(), mgr.GetRESTMapper(), &v1alpha1.CronWorkflow{}, handler.OnlyControllerOwner())).
		Watches(&v1alpha1.Workflow{}, handler.EnqueueRequestsFromMapFunc(r.cronOfRetry)).
		Complete(r)
}

// Reconcile starts a CronWorkflow's run if one is due.
func (r *CronWorkflowReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	cron := &v1alpha1.CronWorkflow{}
	if err := r.Get(ctx, req.NamespacedName, cron); err != nil || cron.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	// Trouble with an alert must not stop the schedule.
	again, alertErr := r.sendAlert(ctx, cron)
	requeue, err := r.advance(ctx, cron)
	if err = errors.Join(alertErr, err); err != nil {
		return ctrl.Result{}, err
	}
	return r.requeueAt(earliest(requeue, again)), nil
}

// advance follows the schedule and prunes the history. It returns when to do so again.
func (r *CronWorkflowReconciler) advance(ctx context.Context, cron *v1alpha1.CronWorkflow) (time.Time, error) {
	before := cron.DeepCopy()
	var runs v1alpha1.WorkflowList
	if err := r.List(ctx, &runs, client.InNamespace(cron.Namespace), client.MatchingFields{byOwner: string(cron.UID)}); err != nil {
		return time.Time{}, err
	}
	if err := r.rememberSuccesses(ctx, cron, runs.Items); err != nil {
		return time.Time{}, err
	}
	runHistory := updateHistory(cron, runs.Items)
	if err := r.tidyLook(ctx, cron); err != nil {
		return time.Time{}, err
	}
	requeue, scheduleErr := r.schedule(ctx, cron, runHistory)
	// Save first, so that the status has a run's time and success before the run is deleted.
	if saved, err := r.saveStatus(ctx, before, cron); !saved {
		return time.Time{}, errors.Join(scheduleErr, err)
	}
	previous, ready := meta.FindStatusCondition(before.Status.Conditions, v1alpha1.ConditionReady), meta.FindStatusCondition(cron.Status.Conditions, v1alpha1.ConditionReady)
	if ready.Reason != reasonScheduled && ready.Reason != v1alpha1.ReasonSuspended && (previous == nil || previous.Message != ready.Message) {
		r.warn(cron, ready.Reason, ready.Message)
	}
	for _, wf := range runHistory.overLimit(&cron.Spec) {
		scheduleErr = errors.Join(scheduleErr, r.remove(ctx, wf))
	}
	pruneAgain, err := r.pruneRequested(ctx, cron, runs.Items)
	return earliest(requeue, pruneAgain), errors.Join(scheduleErr, err)
}

// Reasons of the Ready condition, besides Invalid and Suspended.
const (
	reasonScheduled    = "Scheduled"
	reasonMissed       = "MissedSchedule"
	reasonFailedCreate = "FailedCreate"
)

// schedule starts what is due, sets the Ready condition, and returns the next time.
func (r *CronWorkflowReconciler) schedule(ctx context.Context, cron *v1alpha1.CronWorkflow, runHistory history) (time.Time, error) {
	schedule, err := checkCron(&cron.Spec)
	if err != nil {
		r.setReady(cron, metav1.ConditionFalse, v1alpha1.ReasonInvalid, err.Error())
		return time.Time{}, nil
	}
	if cron.Spec.Suspend {
		r.setReady(cron, metav1.ConditionFalse, v1alpha1.ReasonSuspended, "suspended")
		return time.Time{}, nil
	}
	if len(cron.Spec.Changed) > 0 {
		return r.scheduleLook(ctx, cron, schedule, runHistory)
	}
	t := nextAction(cron, schedule, runHistory.active, r.clock.Now())
	if !t.start.IsZero() {
		if t, err = r.startDue(ctx, cron, schedule); err != nil {
			r.setReady(cron, metav1.ConditionFalse, reasonFailedCreate, err.Error())
			return time.Time{}, err
		}
	}
	if t.missed != "" {
		r.setReady(cron, metav1.ConditionTrue, reasonMissed, t.missed)
	} else {
		r.setReady(cron, metav1.ConditionTrue, reasonScheduled, "next run at "+t.next.Format(time.RFC3339))
	}
	return t.next, nil
}

func checkCron(spec *v1alpha1.CronWorkflowSpec) (*cronspec.Schedule, error) {
	problems := cronspec.Check(spec, plan.Cluster)
	_, err := plan.Compile(&spec.WorkflowTemplate.Spec, plan.Options{Target: plan.Cluster, Scheduled: true})
	if inTemplate := problem.List(nil); errors.As(err, &inTemplate) {
		for _, p := range inTemplate {
			p.Path = problem.Path{"workflowTemplate", "spec"}.To(p.Path...)
			problems = append(problems, p)
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return cronspec.ParseSchedule(spec)
}

// startDue decides again from uncached reads. A stale cache could hide an active run, or the run for this time.
func (r *CronWorkflowReconciler) startDue(ctx context.Context, cron *v1alpha1.CronWorkflow, schedule *cronspec.Schedule) (cronAction, error) {
	if current, err := isCurrent(ctx, r.uncached, cron); !current {
		return cronAction{}, err // Saving the status will conflict, and the watch triggers another reconcile.
	}
	var runs v1alpha1.WorkflowList
	if err := r.uncached.List(ctx, &runs, client.InNamespace(cron.Namespace), client.MatchingLabels{v1alpha1.CronWorkflowLabel: cron.Name}); err != nil {
		return cronAction{}, err
	}
	t := nextAction(cron, schedule, updateHistory(cron, runs.Items).active, r.clock.Now())
	if t.start.IsZero() {
		return t, nil
	}
	return t, r.startRun(ctx, cron, t, cronspec.NewRun(cron, t.start))
}

func (r *CronWorkflowReconciler) startRun(ctx context.Context, cron *v1alpha1.CronWorkflow, t cronAction, wf *v1alpha1.Workflow) error {
	for _, old := range t.replace {
		if err := r.remove(ctx, old); err != nil {
			return err
		}
		r.inform(cron, "Replaced", "deleted Workflow "+old.Name)
	}
	if err := client.IgnoreAlreadyExists(r.Create(ctx, wf)); err != nil {
		return err
	}
	cron.Status.LastScheduleTime = later(cron.Status.LastScheduleTime, t.start)
	r.inform(cron, "Started", "created Workflow "+wf.Name)
	return nil
}

func (r *CronWorkflowReconciler) setReady(cron *v1alpha1.CronWorkflow, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&cron.Status.Conditions, metav1.Condition{
		Type: v1alpha1.ConditionReady, Status: status, Reason: reason, Message: clip.Head(message, v1alpha1.MaxMessage),
		ObservedGeneration: cron.Generation, LastTransitionTime: metav1.NewTime(r.clock.Now()).Rfc3339Copy(),
	})
}
