package plan

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/text/indexes"
)

// This file counts how a sweep's combinations ended, and decides whether their failures fail the step.

// tally sums up the combinations of a sweep.
type tally struct {
	counts v1alpha1.MatrixSummary
	// failure is the first combination that failed, and waiting the first that is blocked.
	failure *v1alpha1.StepResult
	waiting *v1alpha1.State
	running bool
	// abandoned says that the process that ran the sweep died. That is no failure of a combination, so maxFailures does not cover it.
	abandoned bool
	ended     *metav1.MicroTime
	// looked is when a look began with the first of its hits, which was before any had a StepRun.
	looked *metav1.MicroTime
}

func tallySweep(stepRuns []*v1alpha1.StepRun, name string, stored *storedList) *tally {
	t := &tally{counts: v1alpha1.MatrixSummary{Started: count(len(stepRuns)), Kept: keptByRun(stepRuns)}}
	var failed, stopped []int
	for _, sr := range stepRuns {
		result := resultIn(sr, name)
		t.running = t.running || result.Phase != v1alpha1.Pending && sr.Spec.Kept == nil
		if t.looked == nil && sr.Spec.Hit != "" {
			t.looked = result.StartTime
		}
		if end := result.CompletionTime; end != nil && (t.ended == nil || t.ended.Before(end)) {
			t.ended = end
		}
		explained := func() string {
			axes := stored.describe(sr.Spec.Matrix, result.Values)
			return clip.Head(fmt.Sprintf("combination %d (%s): %s", index(sr), axes, result.Message), v1alpha1.MaxMessage)
		}
		switch {
		case result.Phase == v1alpha1.Succeeded:
			t.counts.Succeeded++
		case StoppedEarly(result.State):
			stopped = append(stopped, index(sr))
		case result.Phase == v1alpha1.Failed:
			failed, t.abandoned = append(failed, index(sr)), t.abandoned || result.Reason == v1alpha1.ReasonAbandoned
			if t.failure == nil {
				t.failure = new(result)
				t.failure.Message = explained()
			}
		case t.waiting == nil && NeedsAttention(result.State):
			t.waiting = new(result.State)
			t.waiting.Message = explained()
		}
	}
	t.counts.Failed, t.counts.FailedIndexes = count(len(failed)), string(indexes.Of(failed))
	t.counts.Stopped, t.counts.StoppedIndexes = count(len(stopped)), string(indexes.Of(stopped))
	return t
}

// keptByRun groups the kept combinations by the run that made them.
func keptByRun(stepRuns []*v1alpha1.StepRun) (groups []v1alpha1.KeptCombinations) {
	var members [][]int
	for _, sr := range stepRuns {
		if sr.Spec.Kept == nil {
			continue
		}
		from := sr.Spec.Kept.From
		at := slices.IndexFunc(groups, func(group v1alpha1.KeptCombinations) bool { return group.From.UID == from.UID })
		if at < 0 {
			at, groups, members = len(groups), append(groups, v1alpha1.KeptCombinations{From: from}), append(members, nil)
		}
		members[at] = append(members[at], index(sr))
	}
	for i := range groups {
		groups[i].Indexes = string(indexes.Of(members[i]))
	}
	return groups
}

// done counts the combinations that have an outcome. A cancelled one has none.
func done(m *v1alpha1.MatrixSummary) int32 { return m.Succeeded + m.Failed + m.Stopped }

// fatal returns the result of a sweep that can no longer succeed, or nil.
func (t *tally) fatal(step *Step) *v1alpha1.StepResult {
	counts, cause := &t.counts, ""
	switch {
	case counts.Failed > 0 && step.MaxFailures == 0, t.abandoned:
	case counts.Failed > step.MaxFailures:
		cause = fmt.Sprintf("%d combinations failed, and maxFailures is %d; the first was ", counts.Failed, step.MaxFailures)
	case counts.Succeeded > 0 || done(counts) < counts.Total:
		return nil
	case counts.Failed == 0:
		return &v1alpha1.StepResult{Name: step.Name, State: v1alpha1.State{
			Phase: v1alpha1.Failed, Reason: v1alpha1.ReasonStepFailed, CompletionTime: t.ended,
			Message: "every combination was stopped early; raise best.stopAfter, or leave it out",
		}}
	default:
		cause = "no combination succeeded; the first to fail was "
	}
	result := *t.failure
	result.Message = clip.Head(cause+result.Message, v1alpha1.MaxMessage)
	result.Warnings, result.Values, result.ValuesOmitted = nil, nil, false
	return &result
}

func (t *tally) progress() v1alpha1.State {
	state := v1alpha1.State{Phase: v1alpha1.Pending, Message: fmt.Sprintf("%d of %d combinations done", done(&t.counts), t.counts.Total)}
	if text := losses(&t.counts); text != "" {
		state.Message += " (" + text + ")"
	}
	if t.running {
		state.Phase = v1alpha1.Running
	}
	if t.waiting != nil {
		state.Reason, state.Message = t.waiting.Reason, t.waiting.Message
	}
	return state
}

// losses counts the combinations that pass nothing on, as in "2 failed, 5 stopped early".
func losses(m *v1alpha1.MatrixSummary) string {
	var parts []string
	if m.Failed > 0 {
		parts = append(parts, fmt.Sprintf("%d failed", m.Failed))
	}
	if m.Stopped > 0 {
		parts = append(parts, fmt.Sprintf("%d stopped early", m.Stopped))
	}
	return strings.Join(parts, ", ")
}

// allowedFailures says, for a run that succeeded, which sweeps had failures.
func (r *run) allowedFailures() (texts []string) {
	for _, step := range r.Steps {
		if m := r.summary(step).Matrix; m != nil && m.Failed > 0 {
			texts = append(texts, fmt.Sprintf("%d of %d combinations of %s failed", m.Failed, m.Total, step.Name))
		}
	}
	return texts
}

// checkSweepControls checks maxFailures and the step's parallelism.
func (c *compiler) checkSweepControls(step *Step) {
	at := step.path
	switch n := step.MaxFailures; {
	case n < 0 || n > MaxCombinations:
		c.Fail(at.To("maxFailures"), "maxFailures is from 0 to %d, not %d", MaxCombinations, n)
	case n > 0 && !step.Sweep():
		c.FailKey(at.To("maxFailures"), "maxFailures counts combinations, and step %q has none; give it a matrix, or use retries", step.Name)
	}
	switch n := step.Parallelism; {
	case n == nil:
	case *n < 1 || *n > MaxCombinations:
		c.Fail(at.To("parallelism"), "a step's parallelism is from 1 to %d, not %d", MaxCombinations, *n)
	case !step.Sweep():
		c.FailKey(at.To("parallelism"), "a step's parallelism limits its combinations, and step %q has none; to limit all steps, move it to spec", step.Name)
	}
}
