package plan

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/problem"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// refusedFields compiles n steps, each as change leaves it, and returns the places of the problems.
func refusedFields(spec v1alpha1.WorkflowSpec, n int, change func(i int, step *v1alpha1.Step)) (fields []string) {
	for i := range n {
		spec.Steps = append(spec.Steps, v1alpha1.Step{Name: fmt.Sprint("s", i), Run: "true"})
		change(i, &spec.Steps[i])
	}
	_, err := Compile(&spec, Options{})
	problems, _ := errors.AsType[problem.List](err)
	for _, p := range problems {
		fields = append(fields, p.Field())
	}
	return fields
}

func TestOnlyConditionsThatDifferCountTowardsTheirLimit(t *testing.T) {
	testkit.Equal(t, 8, conditionSize(`_0000 == "a b" || !_0001`))
	long := "1 in [" + strings.Repeat("1,", 2000)
	testkit.Equal(t, nil, refusedFields(v1alpha1.WorkflowSpec{}, 20, func(_ int, s *v1alpha1.Step) { s.When = long + "2]" }))
	testkit.Equal(t, []string{"spec.steps[1].when"},
		refusedFields(v1alpha1.WorkflowSpec{}, 20, func(i int, s *v1alpha1.Step) { s.When = fmt.Sprint(long, i, "]") }))
}

func TestConditionsOfOneFormKeepTheirOwnReferences(t *testing.T) {
	p, err := Compile(&v1alpha1.WorkflowSpec{Params: map[string]string{"a": "1.0", "b": "2"}, Steps: []v1alpha1.Step{
		{Name: "a", Run: "true", When: "params.a == 1"}, {Name: "b", Run: "true", When: "params.b == 1"},
	}}, Options{})
	testkit.Must(t, err)
	for i, want := range []bool{true, false} {
		holds, err := p.Steps[i].condition.holds((&compiler{Plan: p}).beforeRun)
		testkit.Must(t, err)
		testkit.Equal(t, want, holds)
	}
}

func TestOnlyListsThatMeetCountTowardsTheLimitOfMerging(t *testing.T) {
	template := func(field string, n int) *runtime.RawExtension {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(`{"name": "n%d"}`, i)
		}
		return &runtime.RawExtension{Raw: fmt.Appendf(nil, `{"spec": {"template": {"spec": {%q: [%s]}}}}`, field, strings.Join(items, ","))}
	}
	var spec v1alpha1.WorkflowSpec
	spec.JobTemplate = template("volumes", 5000)
	testkit.Equal(t, nil, refusedFields(spec, 2, func(_ int, s *v1alpha1.Step) { s.JobTemplate = template("initContainers", 1) }))
	testkit.Equal(t, []string{"spec.steps[0]"}, refusedFields(spec, 2, func(_ int, s *v1alpha1.Step) { s.JobTemplate = template("volumes", 1) }))
	spec.JobTemplate = template("containers", 5000)
	testkit.Equal(t, []string{"spec.steps[0]"}, refusedFields(spec, 2, func(int, *v1alpha1.Step) {}))
}
