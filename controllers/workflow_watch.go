package controllers

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// This file decides when a Workflow is reconciled. Only a new spec or the end of a StepRun can make a step ready,
// so those trigger a reconcile at once. Other changes only affect the status, and are batched.

// batchDelay is how long those other changes wait. A starting pod changes its StepRun several times in that time.
const batchDelay = 200 * time.Millisecond

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

var workflowChanges = handler.Funcs{
	UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
		q.AddAfter(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(e.ObjectNew)}, batchDelay)
	},
}

var stepRunChanges = handler.Funcs{
	CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { enqueueOwner(q, e.Object, ended(e.Object)) },
	UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
		enqueueOwner(q, e.ObjectOld, ended(e.ObjectNew) || gotNode(e.ObjectOld, e.ObjectNew))
	},
	DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { enqueueOwner(q, e.Object, true) },
}

func ended(object client.Object) bool {
	sr, ok := object.(*v1alpha1.StepRun)
	return ok && sr.Status.Phase.Final()
}

func enqueueOwner(q queue, sr client.Object, atOnce bool) {
	owner := metav1.GetControllerOf(sr)
	if owner == nil {
		return
	}
	request := ctrl.Request{NamespacedName: client.ObjectKey{Namespace: sr.GetNamespace(), Name: owner.Name}}
	if atOnce {
		q.Add(request)
	} else {
		q.AddAfter(request, batchDelay)
	}
}
