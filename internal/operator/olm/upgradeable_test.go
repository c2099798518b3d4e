package olm

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/operator-framework/operator-lib/conditions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// memoryCondition stands in for OLM; test/olm checks the real OperatorCondition.
type memoryCondition struct {
	status metav1.ConditionStatus
	writes int
}

func (c *memoryCondition) Get(context.Context) (*metav1.Condition, error) {
	if c.status == "" {
		return nil, errors.New("not set")
	}
	return &metav1.Condition{Status: c.status}, nil
}

func (c *memoryCondition) Set(_ context.Context, status metav1.ConditionStatus, _ ...conditions.Option) error {
	c.status = status
	c.writes++
	return nil
}

func TestOnlyANewWorkflowWithoutAPlanHoldsAnUpgrade(t *testing.T) {
	plan := &v1alpha1.RecordedPlan{Version: 1, Segments: []int32{1}}
	for name, c := range map[string]struct {
		age   time.Duration
		phase v1alpha1.Phase
		plan  *v1alpha1.RecordedPlan
		want  metav1.ConditionStatus
		wake  time.Duration
	}{
		"new":            {age: 10 * time.Second, want: metav1.ConditionFalse, wake: 50 * time.Second},
		"never planned":  {age: time.Minute, want: metav1.ConditionTrue},
		"just planned":   {phase: v1alpha1.Pending, plan: plan, want: metav1.ConditionTrue},
		"days of work":   {age: 72 * time.Hour, phase: v1alpha1.Running, plan: plan, want: metav1.ConditionTrue},
		"invalid, ended": {phase: v1alpha1.Failed, want: metav1.ConditionTrue},
	} {
		t.Run(name, func(t *testing.T) {
			wf := &v1alpha1.Workflow{}
			wf.Name, wf.CreationTimestamp = "run", metav1.NewTime(now.Add(-c.age))
			wf.Status.Phase, wf.Status.Plan = c.phase, c.plan
			scheme := runtime.NewScheme()
			if err := v1alpha1.AddToScheme(scheme); err != nil {
				t.Fatal(err)
			}
			condition := &memoryCondition{}
			r := &reconciler{
				workflows: fake.NewClientBuilder().WithScheme(scheme).WithObjects(wf).Build(),
				condition: condition,
				now:       func() time.Time { return now },
			}
			for range 2 {
				result, err := r.Reconcile(t.Context(), ctrl.Request{})
				if err != nil {
					t.Fatal(err)
				}
				if condition.status != c.want || result.RequeueAfter != c.wake {
					t.Errorf("Upgradeable is %s and looked at again in %s, want %s and %s", condition.status, result.RequeueAfter, c.want, c.wake)
				}
			}
			if condition.writes != 1 {
				t.Errorf("the condition was written %d times, want once", condition.writes)
			}
		})
	}
}
