package launch

import (
	"cmp"
	"context"
	"slices"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/text/steplabel"
	"github.com/roiergasias/roiergasias/internal/text/suggest"
)

// This file tells the planner what a retry must run although it has a result.

// parseFrom checks the steps and combinations of --from.
func (l *Launch) parseFrom(labels []string, earlier *runs.Run) (from []runs.Step, _ error) {
	for _, label := range labels {
		name, index := steplabel.Parse(label)
		step := l.Plan.Step(name)
		if called := l.Plan.Named(name); step == nil && len(called) > 0 {
			if index != nil {
				return nil, badRequestf("--from: %q has uses, so it takes no index; name one of its steps, such as %s", name, called[0].Name)
			}
			for _, member := range called {
				from = append(from, runs.Step{Name: member.Name})
			}
			continue
		}
		if step == nil {
			names := l.stepNames(func(*plan.Step) bool { return true })
			return nil, badRequestf("--from: there is no step %q%s", name, cmp.Or(suggest.Hint(name, names), "; the steps are "+clip.List(names, 5)))
		}
		if index != nil && !step.Sweep() {
			return nil, badRequestf("--from: step %q is not a sweep, so it takes no index", name)
		}
		if summary, err := earlier.Summary(name); err == nil && index != nil && summary.Matrix != nil && *index >= int(summary.Matrix.Total) {
			return nil, badRequestf("--from: step %q has no combination %d; it has %d, and indexes start at 0", name, *index, summary.Matrix.Total)
		}
		from = append(from, runs.Step{Name: name, Index: index})
	}
	return from, nil
}

// setReruns names in the spec what the user asked for, and what has lost its outputs.
func (l *Launch) setReruns(ctx context.Context, from []runs.Step) {
	l.lost = slices.DeleteFunc(lostOutputs(ctx, *l.Earlier, from, l.report), func(lost runs.Step) bool {
		step := l.Plan.Step(lost.Name)
		return step == nil || lost.Index != nil && !step.Sweep()
	})
	addReruns(&l.Workflow.Spec, slices.Concat(from, l.lost))
}

// addReruns runs a whole sweep again if the spec has no room for its combinations.
func addReruns(spec *v1alpha1.WorkflowSpec, steps []runs.Step) {
	var whole []string
	for _, step := range steps {
		if step.Index == nil || len(spec.RerunCombinations) >= plan.MaxCombinations {
			whole = append(whole, step.Name)
		} else {
			spec.RerunCombinations = append(spec.RerunCombinations, step.String())
		}
	}
	spec.Rerun, spec.RerunCombinations = union(spec.Rerun, whole), union(spec.RerunCombinations)
}

// aboutLost returns the reason why a step is kept or not, corrected for lost outputs. The planner takes those for the user's wish.
func (l *Launch) aboutLost(kept plan.Kept) string {
	var labels []string
	for _, step := range l.lost {
		if step.Name == kept.Step && step.Index == nil {
			return "its stored outputs are gone or altered"
		} else if step.Name == kept.Step {
			labels = append(labels, step.String())
		}
	}
	if len(labels) > 0 {
		return kept.Why + "; the stored outputs of " + clip.List(labels, 3) + " are gone or altered"
	}
	return kept.Why
}
