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

func TestManyLongConditionsAreValid(t *testing.T) {
	long := func(i int, s *v1alpha1.Step) { s.When = fmt.Sprint(strings.Repeat("1==1||", 600), "1==", i) }
	testkit.Equal(t, nil, refusedFields(v1alpha1.WorkflowSpec{}, 8, long))
	// The budget starts at the first mistake, so one that comes after any amount of work is found.
	testkit.Equal(t, []string{"spec.steps[6].when", "spec.steps[7].when"}, refusedFields(v1alpha1.WorkflowSpec{}, 8, func(i int, s *v1alpha1.Step) {
		if long(i, s); i >= 6 {
			s.When += "||2"
		}
	}))
}

func TestTheSearchForMoreMistakesHasABudget(t *testing.T) {
	fields := refusedFields(v1alpha1.WorkflowSpec{}, 20, func(_ int, s *v1alpha1.Step) { s.When = "'" + strings.Repeat("x", 4000) + "'" })
	testkit.Equal(t, 2+conditionBudget/4002, len(fields))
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

func TestLongListsAreValid(t *testing.T) {
	template := func(field string, n int) *runtime.RawExtension {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(`{"name": "n%d"}`, i)
		}
		return &runtime.RawExtension{Raw: fmt.Appendf(nil, `{"spec": {"template": {"spec": {%q: [%s]}}}}`, field, strings.Join(items, ","))}
	}
	var spec v1alpha1.WorkflowSpec
	spec.JobTemplate = template("volumes", 5000)
	testkit.Equal(t, nil, refusedFields(spec, 2, func(_ int, s *v1alpha1.Step) { s.JobTemplate = template("volumes", 5000) }))
	spec.JobTemplate = template("containers", 5000)
	testkit.Equal(t, nil, refusedFields(spec, 2, func(int, *v1alpha1.Step) {}))
}
