package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// tally sums up the combinations of a sweep.
type tally struct {
	counts v1alpha1.MatrixSummary
	// failure is the first combination that failed, and waiting the first that is blocked.
	failure *v1alpha1.StepResult
	waiting *v1alpha1.State
	running bool
	ended   *metav1.MicroTime
}

func tallySweep(stepRuns []*v1alpha1.StepRun, name string) *tally {
	t := &tally{counts: v1alpha1.MatrixSummary{Started: count(len(stepRuns))}}
	for _, sr := range stepRuns {
		result := resultIn(sr, name)
		t.running = t.running || result.Phase != v1alpha1.Pending
		if end := result.CompletionTime; end != nil && (t.ended == nil || t.ended.Before(end)) {
			t.ended = end
		}
		explained := func() string {
			return clip.Head(describeCombination(sr)+": "+result.Message, v1alpha1.MaxMessage)
		}
		switch {
		case result.Phase == v1alpha1.Succeeded:
			t.counts.Succeeded++
		case result.Phase == v1alpha1.Failed:
			t.counts.Failed++
			if t.failure == nil {
				t.failure = new(result)
				t.failure.Message = explained()
			}
		case t.waiting == nil && NeedsAttention(result.State):
			t.waiting = new(result.State)
			t.waiting.Message = explained()
		}
	}
	return t
}

func (t *tally) progress(size int) v1alpha1.State {
	state := v1alpha1.State{Phase: v1alpha1.Pending, Message: fmt.Sprintf("%d of %d combinations done", t.counts.Succeeded, size)}
	if t.running {
		state.Phase = v1alpha1.Running
	}
	if t.waiting != nil {
		state.Reason, state.Message = t.waiting.Reason, t.waiting.Message
	}
	return state
}

func describeAxes(axes map[string]string) string {
	var pairs []string
	for _, name := range keys(axes) {
		pairs = append(pairs, name+"="+clip.Head(axes[name], 60))
	}
	return strings.Join(pairs, ", ")
}

// gather works out what a finished sweep passes on: the winner's values, or lists of all the values.
func (r *run) gather(step *Step, m *matrix, stepRuns []*v1alpha1.StepRun) {
	summary := r.summary(step)
	results, combinations := make([]v1alpha1.StepResult, len(stepRuns)), make([]map[string]string, len(stepRuns))
	for i, sr := range stepRuns {
		results[i], combinations[i] = resultIn(sr, step.Name), map[string]string{}
		maps.Copy(combinations[i], results[i].Values)
		maps.Copy(combinations[i], m.combination(i))
	}
	if !slices.ContainsFunc(results, func(result v1alpha1.StepResult) bool { return result.Reason != v1alpha1.ReasonCached }) {
		summary.Reason = v1alpha1.ReasonCached
	}
	if step.Best == nil {
		r.values[step.Index] = lists(combinations)
		summary.ValuesOmitted = slices.ContainsFunc(results, func(result v1alpha1.StepResult) bool { return result.ValuesOmitted })
		return
	}
	if lost := slices.IndexFunc(results, func(result v1alpha1.StepResult) bool { return result.Reason == v1alpha1.ReasonReportLost }); lost >= 0 {
		r.finish(step, v1alpha1.Failed, v1alpha1.ReasonReportLost, fmt.Sprintf("the best combination is unknown, because the values of combination %d are missing: %s", lost, results[lost].Message))
		return
	}
	best, unranked := step.winner(combinations)
	transition.Warn(&summary.StepResult, step.unrankedWarnings(m, combinations, unranked)...)
	if best < 0 {
		r.finish(step, v1alpha1.Failed, v1alpha1.ReasonBadValue, step.noWinner(results[0].Values))
		return
	}
	r.values[step.Index] = combinations[best]
	summary.Matrix.Best, summary.ValuesOmitted = new(count(best)), results[best].ValuesOmitted
	summary.Message = fmt.Sprintf("combination %d (%s) is best", best, describeAxes(m.combination(best)))
}

// lists returns, for each value that all combinations have, the list of them.
func lists(combinations []map[string]string) map[string]string {
	values := map[string]string{}
	for name := range combinations[0] {
		if list, missing := protocol.ValueList(name, combinations); missing < 0 {
			values[name] = list
		}
	}
	return values
}

// recallAxes adds the axes to the values of a sweep that is known only by its summary, which may have had
// no room for them. The store never has them.
func (r *run) recallAxes(step *Step) {
	summary := r.summary(step)
	if summary.Phase != v1alpha1.Succeeded || !summary.ValuesOmitted || summary.Matrix == nil {
		return
	}
	m, err := step.expandMatrix(r.lookup(step, nil))
	if err != nil || m.size == 0 {
		return // Whoever reads an axis fails, and says which.
	}
	combinations := make([]map[string]string, m.size)
	for i := range combinations {
		combinations[i] = m.combination(i)
	}
	values := lists(combinations)
	if best := summary.Matrix.Best; best != nil {
		values = m.combination(int(*best))
	}
	maps.Copy(values, summary.Values)
	r.values[step.Index] = values
}
