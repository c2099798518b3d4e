package plan

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
)

// read brings the summaries of a segment's steps up to date with its StepRuns.
func (r *run) read(s *liveSegment) {
	for _, step := range s.steps {
		summary := r.summary(step)
		switch {
		case step.Sweep():
			r.readSweep(s, step)
		case len(s.stepRuns) > 0 && slices.Contains(s.stepRuns[0].Spec.Steps, step.Name):
			r.readStep(s.stepRuns[0], summary)
			r.values[step.Index] = summary.Values
		default:
			r.readAbsent(step, summary.StartTime != nil)
		}
		if summary.Phase == v1alpha1.Failed {
			r.noteFailure(step)
		}
	}
}

// readAbsent handles a step without its StepRuns. If it had started, they were deleted, and it never
// starts again. It keeps a final result that the status has, and otherwise it fails.
func (r *run) readAbsent(step *Step, started bool) {
	summary := r.summary(step)
	switch {
	case summary.Phase.Final():
		r.values[step.Index] = summary.Values
	case !started:
		summary.Reason, summary.Message = "", ""
	case r.segmentOf(step).failed && !step.Sweep():
		r.finish(step, v1alpha1.Skipped, v1alpha1.ReasonNotReached, "")
	default:
		r.NeedsFreshRead = true
		r.finish(step, v1alpha1.Failed, v1alpha1.ReasonStepRunDeleted, "its StepRun was deleted")
	}
}

func (r *run) readStep(sr *v1alpha1.StepRun, summary *v1alpha1.StepSummary) {
	result := resultIn(sr, summary.Name)
	r.NeedsFreshRead = r.NeedsFreshRead || summary.Phase.Final() && !result.Phase.Final()
	summary.StepResult = result
	if summary.StartTime == nil && !summary.Phase.Final() {
		// A start time is also the record that the StepRun exists.
		summary.StartTime = cmp.Or(sr.Status.StartTime, r.wf.Status.Steps[r.byName[summary.Name].Index].StartTime, transition.Stamp(r.now))
	}
	if summary.Phase != v1alpha1.Skipped {
		summary.Node = sr.Status.Node
	}
	if attempts := len(sr.Status.Attempts); attempts > 1 {
		summary.Attempts = count(attempts)
	}
}

// resultIn returns a step's state in a StepRun. While the StepRun is active, only a success is final.
// That starts nothing, because whatever follows a segment waits for its StepRun to end.
func resultIn(sr *v1alpha1.StepRun, name string) v1alpha1.StepResult {
	result := v1alpha1.StepResult{Name: name}
	shown := transition.Shown(sr)
	position, reached := slices.Index(sr.Spec.Steps, name), len(shown)
	if position >= 0 && position < reached {
		result = shown[position].StepResult
	}
	switch {
	case result.Phase == v1alpha1.Succeeded, sr.Status.Phase.Final() && result.Phase.Final():
		return result
	case sr.Status.Phase.Final():
		result.State = v1alpha1.State{Phase: v1alpha1.Skipped, Reason: v1alpha1.ReasonNotReached}
		return result
	}
	state := v1alpha1.State{
		Phase: cmp.Or(sr.Status.Phase, v1alpha1.Pending), Reason: sr.Status.Reason, Message: sr.Status.Message,
		StartTime: result.StartTime,
	}
	// If nothing is known of a running pod's steps, they all show as running.
	if reached > 0 && position >= reached && state.Phase == v1alpha1.Running {
		state = v1alpha1.State{Phase: v1alpha1.Pending}
	}
	return v1alpha1.StepResult{Name: name, State: state, Warnings: result.Warnings}
}

func (r *run) readSweep(s *liveSegment, step *Step) {
	summary := r.summary(step)
	lost := s.hasGap() || summary.Matrix != nil && int(summary.Matrix.Started) > len(s.stepRuns)
	// A sweep whose combinations are all kept starts none. Its start time says that its turn has come.
	begun := s.begun() || len(s.stepRuns) > 0 && summary.StartTime != nil
	if !begun || lost {
		r.readAbsent(step, lost)
		r.recallAxes(step)
		return
	}
	m, err := step.expandMatrix(r.lookup(step, nil))
	if err != nil {
		if !summary.Phase.Final() {
			r.finish(step, v1alpha1.Failed, v1alpha1.ReasonBadValue, err.Error())
		}
		return
	}
	tally := tallySweep(s.stepRuns, step.Name, m.stored)
	tally.counts.Total = count(m.size)
	tally.counts.UploadWarning = ptr.Deref(summary.Matrix, v1alpha1.MatrixSummary{}).UploadWarning
	summary.Matrix = &tally.counts
	if summary.Phase.Final() && summary.Phase != v1alpha1.Succeeded && summary.Phase != v1alpha1.Skipped {
		return
	}
	started := cmp.Or(summary.StartTime, transition.Stamp(r.now))
	if tally.looked.Before(started) {
		started = tally.looked
	}
	warnings := slices.Concat(m.warnings(), staleWarnings(step, summary.Matrix), sweepWarnings(s.stepRuns, step.Name))
	if text := summary.Matrix.UploadWarning; text != "" {
		warnings = slices.Insert(warnings, 0, text)
	}
	summary.StepResult = v1alpha1.StepResult{Name: step.Name}
	defer transition.Warn(&summary.StepResult, warnings...)
	failure := tally.fatal(step)
	switch {
	case failure != nil && s.active() == 0:
		summary.StepResult = *failure
	case int(done(summary.Matrix)) == m.size && s.active() == 0:
		summary.Phase, summary.CompletionTime = v1alpha1.Succeeded, cmp.Or(tally.ended, started)
		r.gather(step, m, s.stepRuns)
	default:
		summary.State = tally.progress()
	}
	summary.StartTime, summary.Usage = started, sweepUsage(s.stepRuns, step.Name)
	if failure != nil {
		r.noteFailure(step)
	}
}
