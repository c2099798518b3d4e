package controllers

import (
	"context"
	"errors"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/notice"
)

// NoticeReconciler sends the notices that a Workflow's status lists, each with a Job, and records how that went.
// Those Jobs are few and short-lived, so it polls them and keeps none in the cache.
type NoticeReconciler struct {
	clients
	runnerImage string
}

// addNotices runs before a Workflow's status is saved. The first status records the receivers, also if the run is invalid.
func addNotices(before, wf *v1alpha1.Workflow, now time.Time) {
	if before.Status.Phase == "" && len(wf.Spec.Notify) > 0 {
		wf.Status.Notify = &v1alpha1.NotifyStatus{Receivers: plan.Receivers(&wf.Spec)}
	}
	notice.AddDue(&wf.Status, now)
}

func (r *NoticeReconciler) setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		Named("notice").
		For(&v1alpha1.Workflow{}, builder.WithPredicates(predicate.Funcs{
			CreateFunc: func(e event.CreateEvent) bool { return len(noticesOf(e.Object)) > 0 },
			UpdateFunc: func(e event.UpdateEvent) bool {
				return len(noticesOf(e.ObjectNew)) != len(noticesOf(e.ObjectOld)) || e.ObjectNew.GetUID() != e.ObjectOld.GetUID()
			},
		})).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(r)
}

// Reconcile moves each of a Workflow's notices on. It changes nothing in the status but them.
func (r *NoticeReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	wf := &v1alpha1.Workflow{}
	if err := r.Get(ctx, req.NamespacedName, wf); err != nil || wf.DeletionTimestamp != nil || !notice.Sending(&wf.Status) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	requeue, err := r.send(ctx, wf, "Workflow", wf, func(position int) (*notice.Body, error) { return r.compose(ctx, wf, position) })
	if err != nil {
		return ctrl.Result{}, err
	}
	return r.requeueAt(requeue), nil
}

// noticesOf returns the notices in the status of a Workflow or a CronWorkflow. It does not copy them.
func noticesOf(object client.Object) []v1alpha1.Notice {
	switch object := object.(type) {
	case *v1alpha1.Workflow:
		return notice.All(&object.Status)
	case *v1alpha1.CronWorkflow:
		if changed := object.Status.Changed; changed != nil && changed.Alert != nil {
			return changed.Alert.Notices
		}
	}
	return nil
}

// send moves on the notices of an object of that kind, and saves them. wf is the run that they are about.
// It returns when to do so again.
func (r *NoticeReconciler) send(ctx context.Context, object client.Object, kind string, wf *v1alpha1.Workflow, compose composer) (time.Time, error) {
	before, _ := object.DeepCopyObject().(client.Object)
	requeue, spent, err := r.deliverAll(ctx, wf, noticesOf(object), compose)
	err = errors.Join(err, r.ownSpent(ctx, spent, ownedBy(object, kind)))
	saved, saveErr := r.saveStatus(ctx, before, object)
	errs := []error{err, saveErr}
	if saved {
		r.announceNotices(object, noticesOf(before), noticesOf(object))
		for _, job := range spent {
			errs = append(errs, r.remove(ctx, job))
		}
	}
	return requeue, errors.Join(errs...)
}

// compose reads the run again. The cache has only a part of a finished run, and may not show yet that the notice was sent.
func (r *NoticeReconciler) compose(ctx context.Context, wf *v1alpha1.Workflow, position int) (*notice.Body, error) {
	whole := &v1alpha1.Workflow{}
	if err := r.uncached.Get(ctx, client.ObjectKeyFromObject(wf), whole); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	now := notice.All(&whole.Status)
	if whole.UID != wf.UID || position >= len(now) || now[position].Delivery != v1alpha1.Sending {
		return nil, nil
	}
	return notice.Compose(whole, now[position], ""), nil
}

func (c clients) announceNotices(object client.Object, before, after []v1alpha1.Notice) {
	for i, was := range before {
		switch n := after[i]; {
		case n.Delivery == v1alpha1.Sent && was.Delivery != n.Delivery:
			c.inform(object, "NoticeSent", "sent the notice \""+notice.Subject(n)+"\" to the URL in the Secret "+n.SecretName)
		case n.Delivery == v1alpha1.NotSent && was.Delivery != n.Delivery:
			c.warn(object, "NoticeNotSent", notice.Warning(n))
		case n.Message != "" && was.Message == "":
			c.warn(object, "NoticeDelayed", notice.Warning(n))
		}
	}
}
