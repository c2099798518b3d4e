package plan

import (
	"math"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// Decision is what to do now.
type Decision struct {
	// Status is the run's status once Start is done. Its steps share their times and value maps with
	// the arguments of Next. Replace those; never modify them in place.
	Status v1alpha1.WorkflowStatus
	// Start lists the StepRuns to create.
	Start []v1alpha1.StepRun
	// Hold lists the StepRuns to create ahead of their turn. When that comes, Start has one of the same name.
	// Drop lists the held ones to delete.
	Hold []v1alpha1.StepRun
	Drop []*v1alpha1.StepRun
	// Look describes the pod to create for the current look in the cache, if that has none yet.
	Look *CacheLook
	// Stop names the StepRuns to terminate, and StopReason says why: Cancelled or Timeout.
	Stop       []string
	StopReason string
	// Wake is when to decide again even if nothing changes. It is zero for never.
	Wake time.Time
	// NeedsFreshRead says that the decision fails or cancels a step, or reopens a finished one.
	// The caller must then decide again from an uncached list of StepRuns.
	NeedsFreshRead bool
}

// Next is the scheduler. It takes a Workflow whose status came from Begin, and all of its StepRuns,
// and decides what may start now. It does not modify its arguments.
func (p *Plan) Next(wf *v1alpha1.Workflow, stepRuns []v1alpha1.StepRun, now time.Time) Decision {
	return p.NextAtMost(math.MaxInt, wf, stepRuns, now)
}

// NextAtMost is Next, starting no more than limit StepRuns.
func (p *Plan) NextAtMost(limit int, wf *v1alpha1.Workflow, stepRuns []v1alpha1.StepRun, now time.Time) Decision {
	if wf.Status.Phase.Final() {
		return Decision{Status: *wf.Status.DeepCopy()}
	}
	r := p.observe(wf, stepRuns, now)
	r.maxStarts = limit
	return r.decide()
}

// Refusal says that one of a Decision's StepRuns could not be created.
type Refusal struct {
	StepRun *v1alpha1.StepRun
	Cause   error
	// Lasting says that a retry would be refused too.
	Lasting bool
}

// Refused replaces a Decision when one of its StepRuns could not be created. It starts nothing.
// A lasting refusal fails the step. Any other refusal makes the step wait.
func (p *Plan) Refused(refusal Refusal, wf *v1alpha1.Workflow, stepRuns []v1alpha1.StepRun, now time.Time) Decision {
	r := p.observe(wf, stepRuns, now)
	r.noteStop()
	step, message := r.byName[refusal.StepRun.Spec.Steps[0]], "its StepRun was refused: "+refusal.Cause.Error()
	if refusal.Lasting {
		r.finish(step, v1alpha1.Failed, v1alpha1.ReasonInvalid, message)
	} else {
		r.hold(step, v1alpha1.ReasonJobRefused, message)
	}
	return r.decide()
}

func (r *run) decide() Decision {
	r.room = math.MaxInt
	if r.wf.Spec.Parallelism != nil {
		r.room = int(*r.wf.Spec.Parallelism) - r.active(r.segments)
	}
	r.noteStop()
	r.listStops()
	r.advanceSteps()
	r.advanceFinally()
	r.commit()
	r.planLook()
	r.lookAhead()
	r.summarize()
	return r.Decision
}

// advanceSteps starts what is ready. It starts nothing after a failure, including one that it finds itself.
func (r *run) advanceSteps() {
	for _, s := range r.steps() {
		if r.stopping() {
			break
		}
		r.advance(s)
	}
	if !r.stopping() {
		return
	}
	r.room += len(r.Start)
	r.Start = nil
	for _, s := range r.steps() {
		r.abandon(s)
	}
}

// advanceFinally starts finally once the steps have ended, unless it was cancelled too.
func (r *run) advanceFinally() {
	switch {
	case r.Status.Plan.FinallyCancelled:
		for _, s := range r.finally() {
			r.abandon(s)
		}
	case r.ended(r.steps()):
		for _, s := range r.finally() {
			r.advance(s)
		}
	}
}

func (r *run) stopping() bool { return r.stepsFailed || r.Status.Plan.Halt != "" }

// abandon ends the steps of a segment that have not started.
func (r *run) abandon(s *liveSegment) {
	for _, step := range r.open(s) {
		summary := r.summary(step)
		switch {
		case !s.begun():
			r.finish(step, v1alpha1.Skipped, v1alpha1.ReasonNotReached, "")
		case s.active() > 0:
		case r.StopReason != "":
			r.finish(step, v1alpha1.Cancelled, r.StopReason, transition.StopMessage(r.StopReason))
		default:
			r.finish(step, v1alpha1.Cancelled, v1alpha1.ReasonNotReached, "another step failed before all combinations had run")
		}
		r.NeedsFreshRead = r.NeedsFreshRead || summary.Phase.Final()
	}
}

// advance starts a segment, or more of its combinations, if it is ready.
func (r *run) advance(s *liveSegment) {
	if !r.hasOpen(s) || !r.ready(s) {
		return
	}
	first := s.steps[0]
	if !s.begun() {
		r.skipUnwanted(s)
		if r.failUnusable(s) {
			return
		}
	} else if !first.Sweep() || s.failed {
		return
	}
	steps := r.open(s)
	if len(steps) == 0 {
		return
	}
	if first.Sweep() {
		r.advanceSweep(s, first)
	} else if r.admit(s, steps[0]) {
		r.launch(s, steps, nil, nil)
	}
}

// ready reports whether all that a segment waits for has ended, Jobs included.
func (r *run) ready(s *liveSegment) bool {
	for _, parent := range s.steps[0].Parents {
		// A parent that was skipped is final at once, while the steps before it in its segment are not.
		if !r.ended([]*liveSegment{r.segmentOf(r.Steps[parent])}) {
			return false
		}
	}
	return true
}

// skipUnwanted skips the steps that read a skipped step's values, or whose condition is false.
func (r *run) skipUnwanted(s *liveSegment) {
	for _, step := range r.open(s) {
		if i := slices.IndexFunc(step.reads, r.skipped); i >= 0 && !step.Finally {
			r.finish(step, v1alpha1.Skipped, v1alpha1.ReasonValueSkipped, "it reads "+step.reads[i].String()+", and that step was skipped")
			continue
		}
		if step.condition == nil {
			continue
		}
		if holds, err := step.condition.holds(r.lookup(step, nil)); err != nil {
			r.finish(step, v1alpha1.Failed, v1alpha1.ReasonBadValue, "its condition cannot be evaluated: "+err.Error())
		} else if !holds {
			r.finish(step, v1alpha1.Skipped, v1alpha1.ReasonConditionFalse, step.When+" is false")
			transition.Warn(&r.summary(step).StepResult, step.condition.nanWarnings(r.lookup(step, nil))...)
		}
	}
}

func (r *run) skipped(value ref.Ref) bool {
	return value.Kind == ref.Steps && r.summary(r.byName[value.Step]).Phase == v1alpha1.Skipped
}

func (r *run) advanceSweep(s *liveSegment, step *Step) {
	m, err := step.expandMatrix(r.lookup(step, nil))
	if err != nil {
		r.failLaunch(s, step, err)
		return
	}
	summary := r.summary(step)
	if summary.Matrix == nil {
		summary.Matrix = &v1alpha1.MatrixSummary{}
	}
	summary.Matrix.Total = count(m.size)
	if m.size == 0 {
		r.finish(step, v1alpha1.Skipped, v1alpha1.ReasonEmptyMatrix, m.whyEmpty())
	} else if !s.begun() && len(s.stepRuns) == m.size {
		r.gatherKept(s, step)
		return
	}
	// A refusal comes before any wait for approval. Later decisions compare the uploads only if they start a combination.
	room := int(ptr.Deref(step.Parallelism, MaxCombinations)) - s.active()
	if len(s.stepRuns) < m.size && (!s.begun() || min(room, r.room) > 0) {
		if err := r.compareUploads(s, step, m); err != nil {
			r.failLaunch(s, step, err)
		}
	}
	for n, index := range s.unstarted(m.size) {
		if n >= room || s.failed || slices.Contains(r.hits.waiting, s) || !r.admit(s, step) {
			break
		}
		r.launch(s, []*Step{step}, new(count(index)), m.combination(index))
	}
}

// admit reports whether one more StepRun may start, and otherwise records the reason on the step.
func (r *run) admit(s *liveSegment, step *Step) bool {
	var reason, message string
	switch {
	case step.Approval && !s.begun() && !slices.Contains(r.wf.Spec.Approved, step.Name):
		r.hold(step, v1alpha1.ReasonAwaitingApproval, "approve it with: roiergasias approve "+r.wf.Name+" "+step.Name)
		return false
	case r.suspended():
		reason, message = v1alpha1.ReasonSuspended, "resume it with: roiergasias resume "+r.wf.Name
	case r.room <= 0:
		reason, message = v1alpha1.ReasonAwaitingTurn, "parallelism allows no more segments at once"
	case len(r.Start) >= r.maxStarts:
		return false // The next decision starts it.
	default:
		return true
	}
	if s.active() == 0 {
		summary := r.summary(step)
		summary.Reason, summary.Message = reason, message
	}
	return false
}

func (r *run) launch(s *liveSegment, steps []*Step, index *int32, axes map[string]string) {
	sr, err := r.buildStepRun(s, steps, index, axes)
	if err != nil {
		r.failLaunch(s, steps[0], err)
		return
	}
	if r.awaitsLook(s, &sr) {
		return
	}
	r.room--
	r.Start = append(r.Start, sr)
}

// failLaunch fails a step that cannot start. Combinations that already run finish first.
func (r *run) failLaunch(s *liveSegment, step *Step, err error) {
	r.Start = slices.DeleteFunc(r.Start, func(sr v1alpha1.StepRun) bool { return int(sr.Spec.Segment) == s.number })
	r.finish(step, v1alpha1.Failed, v1alpha1.ReasonBadValue, err.Error())
}

// commit makes the status show the StepRuns that are about to start.
func (r *run) commit() {
	var started []*liveSegment
	for i := range r.Start {
		s := r.segments[r.Start[i].Spec.Segment-1]
		s.stepRuns = append(s.stepRuns, &r.Start[i])
		r.summary(s.steps[0]).WaitingSince = nil
		started = append(started, s)
	}
	for _, s := range slices.Compact(started) {
		slices.SortFunc(s.stepRuns, byIndex)
		r.read(s)
	}
}
