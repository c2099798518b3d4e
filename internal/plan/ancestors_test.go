package plan_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
)

func TestTheWorkOfASegmentDoesNotGrowWithTheChainBeforeIt(t *testing.T) {
	spec := &v1alpha1.WorkflowSpec{}
	for i := range 200 {
		spec.Steps = append(spec.Steps, v1alpha1.Step{Name: fmt.Sprint("s", 100+i), Run: "v=1", Isolate: true})
	}
	s := start(t, spec, plan.Laptop, nil).finish()
	if early, late := len(s.stepRuns[30].Spec.Work), len(s.stepRuns[198].Spec.Work); late != early {
		t.Errorf("it grew from %d to %d bytes", early, late)
	}
}

// descent holds the ancestors of each step.
type descent map[string]map[string]bool

func (d descent) add(name string, needs []string) {
	d[name] = map[string]bool{}
	for _, need := range needs {
		d[name][need] = true
		maps.Copy(d[name], d[need])
	}
}

func TestASegmentIsToldOfTheAncestorsItUsesAndHowTheyAreRelated(t *testing.T) {
	leftOut := 0
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 3))
		spec, truth := &v1alpha1.WorkflowSpec{}, descent{}
		reads := map[string]string{}
		for i := range 80 {
			step := v1alpha1.Step{Name: fmt.Sprint("s", i), Run: "v=1", Needs: []string{}}
			for range min(i, 1+r.IntN(2)) {
				step.Needs = append(step.Needs, fmt.Sprint("s", i-1-r.IntN(min(i, 3))))
			}
			truth.add(step.Name, step.Needs)
			if r.IntN(6) == 0 {
				step.Outputs = []string{"f"}
			}
			if writer := fmt.Sprint("s", r.IntN(80)); truth[step.Name][writer] {
				step.Run, reads[step.Name] = step.Run+" ${{ steps."+writer+".v }}", writer
			}
			spec.Steps = append(spec.Steps, step)
		}
		s := start(t, spec, plan.Laptop, nil).finish()
		for i := range s.stepRuns {
			steps, told := s.stepRuns[i].Spec.Steps, descent{}
			for _, a := range s.work(&s.stepRuns[i]).Ancestors {
				told.add(a.Name, a.Needs)
			}
			for name := range truth[steps[0]] {
				read := slices.ContainsFunc(steps, func(step string) bool { return reads[step] == name })
				if told[name] == nil && (read || len(s.plan.Step(name).Outputs) > 0) {
					t.Fatalf("seed %d: %s is not told of %s", seed, steps[0], name)
				}
			}
			for a := range told {
				for b := range told {
					if !truth[steps[0]][a] || told[a][b] != truth[a][b] {
						t.Fatalf("seed %d: %s is told wrongly of %s and %s", seed, steps[0], a, b)
					}
				}
			}
			leftOut += len(truth[steps[0]]) - len(told)
		}
	}
	if leftOut == 0 {
		t.Error("no ancestor was left out")
	}
}
