package runs

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/text/suggest"
)

// Run is a run at one moment.
type Run struct {
	Workflow *v1alpha1.Workflow
	// StepRuns are in the order of their segments, then of their indexes.
	StepRuns []v1alpha1.StepRun
}

// Step names a step of a run, or with Index one combination of a sweep.
type Step = store.Step

// NewRun puts a Workflow and its StepRuns together.
func NewRun(workflow *v1alpha1.Workflow, stepRuns []v1alpha1.StepRun) *Run {
	// The step of a held StepRun has not started.
	stepRuns = slices.DeleteFunc(stepRuns, func(sr v1alpha1.StepRun) bool { return sr.Spec.Held })
	slices.SortFunc(stepRuns, func(a, b v1alpha1.StepRun) int {
		return cmp.Or(cmp.Compare(a.Spec.Segment, b.Spec.Segment), cmp.Compare(indexOf(&a), indexOf(&b)))
	})
	for i := range stepRuns {
		if transition.NeedsNoJob(&stepRuns[i]) {
			stepRuns[i] = *transition.Settled(&stepRuns[i])
		}
	}
	return &Run{Workflow: workflow, StepRuns: stepRuns}
}

// indexOf is -1 for a StepRun that is not a combination.
func indexOf(stepRun *v1alpha1.StepRun) int { return int(ptr.Deref(stepRun.Spec.Index, -1)) }

// Ended reports whether the run has reached a final phase.
func (r *Run) Ended() bool { return r.Workflow.Status.Phase.Final() }

// StepNames lists the run's steps, those of finally last.
func (r *Run) StepNames() []string {
	var names []string
	for _, step := range r.Workflow.Status.Steps {
		names = append(names, step.Name)
	}
	if names == nil {
		for _, step := range slices.Concat(r.Workflow.Spec.Steps, r.Workflow.Spec.Finally) {
			names = append(names, step.Name)
		}
	}
	return names
}

// Summary returns a step's entry in the status, or an ErrNotFound with the nearest name.
func (r *Run) Summary(step string) (*v1alpha1.StepSummary, error) {
	steps := r.Workflow.Status.Steps
	if i := slices.IndexFunc(steps, func(s v1alpha1.StepSummary) bool { return s.Name == step }); i >= 0 {
		return &steps[i], nil
	}
	names := r.StepNames()
	if slices.Contains(names, step) {
		return &v1alpha1.StepSummary{StepResult: v1alpha1.StepResult{Name: step, State: v1alpha1.State{Phase: v1alpha1.Pending}}}, nil
	}
	if steps := r.Call(step); len(steps) > 0 {
		return nil, Errorf(ErrNotFound, "%q has uses, so name one of its steps: %s", step, clip.List(steps, 8))
	}
	hint := suggest.Hint(step, names)
	if hint == "" && len(names) > 0 {
		hint = "; its steps are " + clip.List(names, 8)
	}
	return nil, Errorf(ErrNotFound, "run %s has no step %q%s", r.Workflow.Name, step, hint)
}

// Definition returns a step as the spec declares it, or nil for a task of a version 0.1 file.
func (r *Run) Definition(step string) *v1alpha1.Step {
	for _, steps := range [][]v1alpha1.Step{r.Workflow.Spec.Steps, r.Workflow.Spec.Finally} {
		if i := slices.IndexFunc(steps, func(s v1alpha1.Step) bool { return s.Name == step }); i >= 0 {
			return &steps[i]
		}
	}
	return nil
}

// StepsWhere lists the steps whose definitions match.
func (r *Run) StepsWhere(match func(*v1alpha1.Step) bool) []string {
	return slices.DeleteFunc(r.StepNames(), func(name string) bool {
		definition := r.Definition(name)
		return definition == nil || !match(definition)
	})
}

// IsSweep reports whether a step runs once for each combination of some axes.
func (r *Run) IsSweep(step string) bool {
	definition := r.Definition(step)
	return definition != nil && definition.Sweep()
}

// StepRun returns the StepRun that runs a step or a combination, or nil if there is none.
func (r *Run) StepRun(step Step) *v1alpha1.StepRun {
	index := ptr.Deref(step.Index, -1)
	// A segment may have a thousand StepRuns, which all name the same steps.
	for rest := r.StepRuns; len(rest) > 0; {
		segment := rest[:sort.Search(len(rest), func(i int) bool { return rest[i].Spec.Segment > rest[0].Spec.Segment })]
		if rest = rest[len(segment):]; !slices.Contains(segment[0].Spec.Steps, step.Name) {
			continue
		}
		if i, found := sort.Find(len(segment), func(i int) int { return index - indexOf(&segment[i]) }); found {
			return &segment[i]
		}
	}
	return nil
}

// Detail returns a step's entry in its StepRun's status, or nil if there is none yet.
func (r *Run) Detail(step Step) *v1alpha1.StepDetail {
	details := transition.Shown(cmp.Or(r.StepRun(step), &v1alpha1.StepRun{}))
	if i := slices.IndexFunc(details, func(d v1alpha1.StepDetail) bool { return d.Name == step.Name }); i >= 0 {
		return &details[i]
	}
	return nil
}

// Status returns the state and the values of a step or a combination, as far as the run records them.
func (r *Run) Status(step Step) v1alpha1.StepResult {
	status := v1alpha1.StepResult{Name: step.Name, State: v1alpha1.State{Phase: v1alpha1.Pending}}
	summary, err := r.Summary(step.Name)
	stepRun := r.StepRun(step)
	switch {
	case err != nil:
	case step.Index == nil:
		status = summary.StepResult
	case stepRun == nil && summary.ReusedFrom != nil:
		status.Phase, status.Reason, status.ValuesOmitted = summary.Phase, summary.Reason, true
	case stepRun != nil:
		// A detail is that of the latest attempt that ended, which another may have followed.
		// The StepRun of a combination that was stopped early has succeeded.
		phase := stepRun.Status.Phase
		if detail := r.Detail(step); detail != nil && (detail.Phase == phase || phase == v1alpha1.Succeeded && plan.StoppedEarly(detail.State)) {
			return detail.StepResult
		}
		status.State = stepRun.Status.State
		status.Phase = cmp.Or(status.Phase, v1alpha1.Pending)
	}
	return status
}

// Instances lists what has started of a step, and so may have a log: the step itself, or each
// combination of a sweep. It includes what a reused step did in its own run.
func (r *Run) Instances(step string) []Step {
	summary, err := r.Summary(step)
	if err != nil {
		return nil
	}
	if !r.IsSweep(step) {
		if summary.ReusedFrom == nil && (r.StepRun(Step{Name: step}) == nil || summary.Phase == v1alpha1.Skipped) {
			return nil
		}
		return []Step{{Name: step}}
	}
	var instances []Step
	if summary.ReusedFrom != nil && summary.Matrix != nil {
		for index := range int(summary.Matrix.Total) {
			instances = append(instances, Step{Name: step, Index: &index})
		}
		return instances
	}
	for i := range r.StepRuns {
		if stepRun := &r.StepRuns[i]; slices.Contains(stepRun.Spec.Steps, step) {
			instances = append(instances, Step{Name: step, Index: new(indexOf(stepRun))})
		}
	}
	return instances
}

// check returns the summary of a step, if the run has that step and that combination.
func (r *Run) check(step Step) (*v1alpha1.StepSummary, error) {
	summary, err := r.Summary(step.Name)
	switch {
	case err != nil || step.Index == nil:
		return summary, err
	case !r.IsSweep(step.Name):
		return nil, Errorf(ErrNotFound, "step %q is not a sweep, so it takes no index", step.Name)
	case *step.Index < 0:
		return nil, Errorf(ErrNotFound, "step %q has no combination %d; indexes start at 0", step.Name, *step.Index)
	case summary.Matrix != nil && *step.Index >= int(summary.Matrix.Total):
		return nil, Errorf(ErrNotFound, "step %q has no combination %d; it has %d, and indexes start at 0",
			step.Name, *step.Index, summary.Matrix.Total)
	}
	return summary, nil
}

// storedUnder returns the UID under which the store keeps what a step left, or with an index a combination.
func (r *Run) storedUnder(summary *v1alpha1.StepSummary, index *int) string {
	if from := plan.KeptFrom(summary, index); from != nil {
		return from.UID
	}
	return string(r.Workflow.UID)
}

// Took returns how long something ran, or has run by now. It is 0 before the start.
func Took(state v1alpha1.State, now time.Time) time.Duration {
	if state.StartTime == nil {
		return 0
	}
	if state.CompletionTime != nil {
		now = state.CompletionTime.Time
	}
	return max(0, now.Sub(state.StartTime.Time))
}

// Created is when a run was made. It prefers the start, which is finer than the creation time's whole seconds.
func Created(workflow *v1alpha1.Workflow) time.Time {
	at := workflow.CreationTimestamp.Time
	if start := workflow.Status.StartTime; start != nil && start.Sub(at) < 2*time.Second {
		return start.Time
	}
	return at.Add(time.Second)
}

// SortNewestFirst sorts by Created.
func SortNewestFirst(workflows []v1alpha1.Workflow) {
	slices.SortFunc(workflows, func(a, b v1alpha1.Workflow) int {
		return cmp.Or(Created(&b).Compare(Created(&a)), cmp.Compare(a.Name, b.Name))
	})
}

// ErrNearMiss is an ErrNotFound for a name that is close to that of a known run.
var ErrNearMiss = fmt.Errorf("%w, but a similar name exists", ErrNotFound)

// ErrNoRuns is an ErrNotFound from a place that has no runs at all.
var ErrNoRuns = fmt.Errorf("%w, and there are no others", ErrNotFound)

// UnknownRun explains a name that none of the known runs has.
func UnknownRun(source, name string, known []v1alpha1.Workflow) error {
	if len(known) == 0 {
		return Errorf(ErrNoRuns, "there are no runs %s; start one with `roiergasias run` or `roiergasias submit`", source)
	}
	names := make([]string, len(known))
	for i := range known {
		names[i] = known[i].Name
	}
	nearest, found := suggest.Nearest(name, names)
	// People type the name in the workflow file, or the start of a run's.
	if i := slices.IndexFunc(names, func(n string) bool { return name != "" && strings.HasPrefix(n, name) }); i >= 0 {
		nearest, found = names[i], true
	}
	if found {
		return Errorf(ErrNearMiss, "there is no run %q %s; did you mean %q?", name, source, nearest)
	}
	return Errorf(ErrNotFound, "there is no run %q %s; `roiergasias list` shows them all", name, source)
}
