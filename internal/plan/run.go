package plan

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// run holds the state of one call to Next.
type run struct {
	*Plan
	Decision
	wf  *v1alpha1.Workflow
	now time.Time
	// segments come from the recorded plan, even if this release would split the steps differently.
	segments []*liveSegment
	// held are the StepRuns that were created ahead of their turn. No segment lists them.
	held []*v1alpha1.StepRun
	// values holds what is known of each step's values, which can be more than its summary has room for.
	values      []map[string]string
	stepsFailed bool
	hits        hitState
	// room is how many more StepRuns parallelism allows, and maxStarts how many this decision may start.
	room, maxStarts int
}

// liveSegment is a segment with its StepRuns: one, or for a sweep one for each started or kept index, in order.
type liveSegment struct {
	number   int
	steps    []*Step
	stepRuns []*v1alpha1.StepRun
	failed   bool
	// sharedUploads is set before a decision starts combinations.
	sharedUploads map[int]string
}

func (s *liveSegment) active() int {
	n := 0
	for _, sr := range s.stepRuns {
		if !sr.Status.Phase.Final() {
			n++
		}
	}
	return n
}

// begun reports whether this run has started any of the segment. Kept combinations do not count.
func (s *liveSegment) begun() bool {
	return slices.ContainsFunc(s.stepRuns, func(sr *v1alpha1.StepRun) bool { return sr.Spec.Kept == nil })
}

// unstarted lists the indexes of a sweep that have no StepRun.
func (s *liveSegment) unstarted(size int) (rest []int) {
	for at, next := 0, 0; at < size; at++ {
		if next < len(s.stepRuns) && index(s.stepRuns[next]) == at {
			next++
		} else {
			rest = append(rest, at)
		}
	}
	return rest
}

// hasGap reports whether a StepRun is missing before one that was started. They start in the order of their indexes.
func (s *liveSegment) hasGap() bool {
	for position, sr := range slices.Backward(s.stepRuns) {
		if sr.Spec.Kept == nil {
			return index(sr) != position
		}
	}
	return false
}

func (s *liveSegment) isFinally() bool { return len(s.steps) > 0 && s.steps[0].Finally }

func (p *Plan) observe(wf *v1alpha1.Workflow, stepRuns []v1alpha1.StepRun, now time.Time) *run {
	r := &run{Plan: p, wf: wf, now: now, values: make([]map[string]string, len(p.Steps))}
	r.Status = editable(wf.Status)
	segments := make([]liveSegment, slices.Max(r.Status.Plan.Segments))
	r.segments = make([]*liveSegment, len(segments))
	// Most segments of a long run have one step and one StepRun, so these share one allocation.
	firstSteps, firstStepRuns := make([]*Step, len(segments)), make([]*v1alpha1.StepRun, len(segments))
	for i := range segments {
		segments[i] = liveSegment{number: i + 1, steps: firstSteps[i : i : i+1], stepRuns: firstStepRuns[i : i : i+1]}
		r.segments[i] = &segments[i]
	}
	for _, step := range p.order {
		s := r.segmentOf(step)
		s.steps = append(s.steps, step)
	}
	for i := range stepRuns {
		switch number := int(stepRuns[i].Spec.Segment); {
		case number < 1 || number > len(r.segments):
		case stepRuns[i].Spec.Held:
			r.held = append(r.held, &stepRuns[i])
		default:
			r.segments[number-1].stepRuns = append(r.segments[number-1].stepRuns, transition.Settled(&stepRuns[i]))
		}
	}
	for _, s := range r.segments {
		slices.SortFunc(s.stepRuns, byIndex)
		if len(s.steps) > 0 {
			r.read(s)
		}
	}
	return r
}

// editable copies what a decision writes to. It shares each step's times and values, since copying them would be slow.
func editable(status v1alpha1.WorkflowStatus) v1alpha1.WorkflowStatus {
	steps := slices.Clone(status.Steps)
	for i := range steps {
		steps[i].Matrix = steps[i].Matrix.DeepCopy()
	}
	status.Steps = nil
	status = *status.DeepCopy()
	status.Steps = steps
	return status
}

func index(sr *v1alpha1.StepRun) int { return int(ptr.Deref(sr.Spec.Index, 0)) }

func byIndex(a, b *v1alpha1.StepRun) int { return cmp.Compare(index(a), index(b)) }

func (r *run) segmentOf(step *Step) *liveSegment {
	return r.segments[r.Status.Plan.Segments[step.Index]-1]
}

func (r *run) summary(step *Step) *v1alpha1.StepSummary { return &r.Status.Steps[step.Index] }

// steps returns the segments of spec.steps, and finally those of spec.finally.
func (r *run) steps() []*liveSegment   { return r.segments[:r.firstFinally()] }
func (r *run) finally() []*liveSegment { return r.segments[r.firstFinally():] }

func (r *run) firstFinally() int {
	if i := slices.IndexFunc(r.segments, (*liveSegment).isFinally); i >= 0 {
		return i
	}
	return len(r.segments)
}

// open returns the segment's steps that have no final phase. The caller must not change the list.
func (r *run) open(s *liveSegment) []*Step {
	final := func(step *Step) bool { return r.summary(step).Phase.Final() }
	if !slices.ContainsFunc(s.steps, final) {
		return s.steps
	}
	return slices.DeleteFunc(slices.Clone(s.steps), final)
}

func (r *run) hasOpen(s *liveSegment) bool {
	return slices.ContainsFunc(s.steps, func(step *Step) bool { return !r.summary(step).Phase.Final() })
}

func (r *run) active(segments []*liveSegment) int {
	n := 0
	for _, s := range segments {
		n += s.active()
	}
	return n
}

func (r *run) ended(segments []*liveSegment) bool {
	return !slices.ContainsFunc(segments, func(s *liveSegment) bool { return s.active() > 0 || r.hasOpen(s) })
}

// finish gives a step a final phase that no StepRun reports.
func (r *run) finish(step *Step, phase v1alpha1.Phase, reason, message string) {
	summary := r.summary(step)
	summary.Phase, summary.Reason, summary.Message = phase, reason, clip.Head(message, v1alpha1.MaxMessage)
	if phase == v1alpha1.Skipped {
		summary.StartTime = nil
	} else {
		summary.CompletionTime = transition.Stamp(r.now)
	}
	if phase == v1alpha1.Failed {
		r.noteFailure(step)
	}
}

func (r *run) noteFailure(step *Step) {
	r.segmentOf(step).failed = true
	r.stepsFailed = r.stepsFailed || !step.Finally
}

// endedWell reports whether a step ended without failing or being stopped.
func endedWell(state *v1alpha1.State) bool {
	return state.Phase == v1alpha1.Succeeded || state.Phase == v1alpha1.Skipped && state.Reason != v1alpha1.ReasonNotReached
}
