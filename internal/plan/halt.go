package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// This file decides what a cancel and the run's timeout do.

// FinallyStartTimeout is how long a step of finally may wait to start after a cancel or the run's timeout.
const FinallyStartTimeout = 10 * time.Minute

// NoStartMessage explains the failure of a step that waited for FinallyStartTimeout.
func NoStartMessage(cause string) string {
	return fmt.Sprintf("it could not start for %.0f minutes after the run was cancelled or timed out: %s", FinallyStartTimeout.Minutes(), cause)
}

// noteStop records a cancel or a passed deadline. One that comes after the steps have ended does not change
// their outcome, but it limits how long finally may wait.
func (r *run) noteStop() {
	record := r.Status.Plan
	if r.ended(r.segments) {
		return
	}
	record.FinallyCancelled = record.FinallyCancelled || r.wf.Spec.CancelFinally
	cause := cmp.Or(record.Halt, r.haltCause())
	if cause == "" {
		return
	}
	record.HaltTime = cmp.Or(record.HaltTime, transition.Stamp(r.now))
	if record.Halt == "" && !r.ended(r.steps()) {
		if record.Halt = cause; cause == v1alpha1.ReasonTimeout {
			record.Stuck = r.stuckStep()
		}
	}
}

func (r *run) haltCause() string {
	deadline := r.Status.StartTime.Add(r.timeout)
	switch {
	case r.cancelled():
		return v1alpha1.ReasonCancelled
	case r.timeout == 0:
		return ""
	case r.now.Before(deadline):
		r.wakeBy(deadline)
		return ""
	}
	return v1alpha1.ReasonTimeout
}

func (r *run) cancelled() bool { return r.wf.Spec.Cancel || r.Status.Plan.FinallyCancelled }

// suspended is false after a cancel or the run's timeout, so that finally can run.
func (r *run) suspended() bool { return r.wf.Spec.Suspend && r.Status.Plan.HaltTime == nil }

// listStops names the StepRuns that must stop and have not been told yet.
func (r *run) listStops() {
	var segments []*liveSegment
	switch record := r.Status.Plan; {
	case record.FinallyCancelled:
		segments, r.StopReason = r.segments, v1alpha1.ReasonCancelled
	case record.Halt != "":
		segments, r.StopReason = r.steps(), record.Halt
	}
	for _, s := range segments {
		for _, sr := range s.stepRuns {
			if !sr.Status.Phase.Final() && sr.Spec.Stop == "" {
				r.Stop = append(r.Stop, sr.Name)
			}
		}
	}
	slices.Sort(r.Stop)
}

// hold notes why a step gets no StepRun. After a cancel or a timeout, a step of finally that is held for too long fails.
// The operator applies the same limit to a StepRun that gets no pod.
func (r *run) hold(step *Step, reason, message string) {
	summary := r.summary(step)
	summary.Reason, summary.Message = reason, clip.Head(message, v1alpha1.MaxMessage)
	if !step.Finally || r.Status.Plan.HaltTime == nil {
		return
	}
	summary.WaitingSince = cmp.Or(summary.WaitingSince, transition.Stamp(r.now))
	if deadline := summary.WaitingSince.Add(FinallyStartTimeout); r.now.Before(deadline) {
		r.wakeBy(deadline)
		return
	}
	if reason == v1alpha1.ReasonAwaitingApproval {
		message = "nobody approved it"
	}
	r.finish(step, v1alpha1.Failed, v1alpha1.ReasonTimeout, NoStartMessage(message))
}

func (r *run) wakeBy(t time.Time) {
	if r.Wake.IsZero() || t.Before(r.Wake) {
		r.Wake = t
	}
}
