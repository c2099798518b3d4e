// Package olm tells the Operator Lifecycle Manager when the operator may be upgraded.
//
// A run with a recorded plan keeps its segments under any later release, and its Jobs do not need
// the operator, so running work never delays an upgrade. Only a new Workflow does, until its plan
// is recorded, and for a minute at most.
package olm

import (
	"context"
	"fmt"
	"os"
	"time"

	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	"github.com/operator-framework/operator-lib/conditions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// longestHold limits the wait for one plan, because the upgrade may be the fix for an operator that cannot plan.
const longestHold = time.Minute

// Setup keeps the Upgradeable condition current. Outside OLM, and under OLM v1, there is no such
// condition and it does nothing.
func Setup(mgr ctrl.Manager) error {
	if os.Getenv("OPERATOR_CONDITION_NAME") == "" {
		return nil
	}
	condition, err := newCondition(mgr)
	if err != nil {
		return fmt.Errorf("find the OperatorCondition: %w", err)
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named("upgradeable").
		Watches(&v1alpha1.Workflow{}, handler.EnqueueRequestsFromMapFunc(requestIfUnplanned)).
		WatchesRawSource(source.Func(func(_ context.Context, q workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			q.Add(ctrl.Request{}) // An earlier leader may have left the condition false.
			return nil
		})).
		Complete(&reconciler{workflows: mgr.GetCache(), condition: condition, now: time.Now})
}

// newCondition reads without the cache, since OLM lets us get our one OperatorCondition but not list them.
func newCondition(mgr ctrl.Manager) (conditions.Condition, error) {
	scheme := runtime.NewScheme()
	if err := operatorsv2.AddToScheme(scheme); err != nil {
		return nil, err
	}
	direct, err := client.New(mgr.GetConfig(), client.Options{Scheme: scheme, HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return nil, err
	}
	return conditions.InClusterFactory{Client: direct}.NewCondition(operatorsv2.ConditionType(operatorsv2.Upgradeable))
}

// requestIfUnplanned asks for a reconcile when a Workflow without a plan is created, changed or deleted.
func requestIfUnplanned(_ context.Context, obj client.Object) []ctrl.Request {
	if wf, ok := obj.(*v1alpha1.Workflow); ok && unplanned(wf) {
		return []ctrl.Request{{}}
	}
	return nil
}

func unplanned(wf *v1alpha1.Workflow) bool {
	return wf.Status.Plan == nil && !wf.Status.Phase.Final()
}

// hold returns how much longer the workflows may delay an upgrade.
func hold(workflows []v1alpha1.Workflow, now time.Time) time.Duration {
	var longest time.Duration
	for i := range workflows {
		if wf := &workflows[i]; unplanned(wf) {
			longest = max(longest, wf.CreationTimestamp.Add(longestHold).Sub(now))
		}
	}
	return longest
}

type reconciler struct {
	workflows client.Reader
	condition conditions.Condition
	now       func() time.Time
}

func (r *reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	var list v1alpha1.WorkflowList
	if err := r.workflows.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return ctrl.Result{}, err
	}
	wait := hold(list.Items, r.now())
	status, reason, message := metav1.ConditionTrue, "PlansRecorded", "Started runs continue across an upgrade."
	if wait > 0 {
		status, reason, message = metav1.ConditionFalse, "Planning", "A new Workflow has no recorded plan yet."
	}
	// An error here usually means that the condition was never set. Set reports any other error.
	if current, err := r.condition.Get(ctx); err != nil || current.Status != status {
		if err := r.condition.Set(ctx, status, conditions.WithReason(reason), conditions.WithMessage(message)); err != nil {
			return ctrl.Result{}, fmt.Errorf("set the Upgradeable condition: %w", err)
		}
	}
	return ctrl.Result{RequeueAfter: wait}, nil
}
