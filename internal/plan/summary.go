package plan

import (
	"fmt"
	"slices"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// The room for values and messages in a Workflow's status, which must stay far from etcd's limit.
const (
	stepValuesRoom = protocol.Room
	runValuesRoom  = 128 << 10
	runTextRoom    = 64 << 10
	shortMessage   = 100
)

// summarize sets the run's own phase from those of its steps.
func (r *run) summarize() {
	succeeded, room := 0, runValuesRoom
	for _, step := range r.Steps {
		if r.summary(step).Phase == v1alpha1.Succeeded {
			succeeded++
			room -= r.showValues(step, min(room, stepValuesRoom))
		}
	}
	// A step that failed or was cancelled shows its values too, in the room that is left.
	for _, step := range r.Steps {
		if summary := r.summary(step); summary.Phase != v1alpha1.Succeeded && len(summary.Values) > 0 {
			room -= r.showValues(step, min(room, stepValuesRoom))
		}
	}
	r.Status.Progress = fmt.Sprintf("%d/%d", succeeded, len(r.Steps))
	state := r.progressState()
	if r.ended(r.segments) {
		state = r.outcome(r.Steps)
	}
	transition.SetState(&r.Status.State, &r.Status.Conditions, state.Phase, state.Reason, state.Message, r.now)
	r.showWarnings()
	r.warnOfIdleReruns()
	r.shortenTexts()
}

// shortenTexts keeps hundreds of failures from filling the status. Their StepRuns have the whole texts.
func (r *run) shortenTexts() {
	room, warningRoom := runTextRoom, runTextRoom
	for i := range r.Status.Steps {
		summary := &r.Status.Steps[i]
		if room -= len(summary.Message) + len(summary.LastLines); room < 0 {
			summary.Message, summary.LastLines = clip.Head(summary.Message, shortMessage), ""
		}
		for _, text := range summary.Warnings {
			warningRoom -= len(text)
		}
		if warningRoom < 0 && len(summary.Warnings) > 0 {
			summary.Warnings = []string{transition.MoreWarnings}
		}
	}
}

// showValues puts into a summary the values that fit, the shortest first, and returns their size.
// Those that the scheduler reads are kept if at all possible, as reuse needs them.
func (r *run) showValues(step *Step, room int) int {
	summary, values := r.summary(step), r.values[step.Index]
	total := 0
	for name, value := range values {
		total += len(name) + len(value)
	}
	if 0 < total && total <= room {
		summary.Values = values
		return total
	}
	names := keys(values)
	slices.SortStableFunc(names, func(a, b string) int { return len(values[a]) - len(values[b]) })
	summary.Values = nil
	used := 0
	for _, name := range names {
		size := len(name) + len(values[name])
		if used+size > room && (!slices.Contains(step.decisive, name) || size > protocol.DecisiveRoom) {
			summary.ValuesOmitted = true
			continue
		}
		if summary.Values == nil {
			summary.Values = map[string]string{}
		}
		summary.Values[name] = values[name]
		used += size
	}
	return used
}

// outcome is the result of steps that have all ended. The earliest failure gives the message.
func (r *run) outcome(steps []*Step) v1alpha1.State {
	var failure *v1alpha1.StepSummary
	cutOff, finallyCutOff := false, false
	for _, step := range steps {
		summary := r.summary(step)
		if summary.Phase == v1alpha1.Failed && (failure == nil || summary.CompletionTime.Before(failure.CompletionTime)) {
			failure = summary
		}
		cutOff = cutOff || !step.Finally && !endedWell(&summary.State)
		finallyCutOff = finallyCutOff || step.Finally && !endedWell(&summary.State)
	}
	timedOut := r.timeoutMessage()
	switch {
	case failure != nil && !r.stepsFailed && cutOff && r.Status.Plan.Halt == v1alpha1.ReasonTimeout:
		return v1alpha1.State{Phase: v1alpha1.Failed, Reason: v1alpha1.ReasonTimeout, Message: timedOut + "; then " + transition.FailureMessage(&failure.StepResult)}
	case failure != nil:
		return v1alpha1.State{Phase: v1alpha1.Failed, Reason: failure.Reason, Message: transition.FailureMessage(&failure.StepResult)}
	case !cutOff && !finallyCutOff:
		return v1alpha1.State{Phase: v1alpha1.Succeeded, Message: r.successMessage()}
	case r.Status.Plan.Halt == v1alpha1.ReasonTimeout:
		return v1alpha1.State{Phase: v1alpha1.Failed, Reason: v1alpha1.ReasonTimeout, Message: timedOut}
	case finallyCutOff:
		return v1alpha1.State{Phase: v1alpha1.Cancelled, Reason: v1alpha1.ReasonCancelled, Message: "the run was cancelled, and finally did not run to its end"}
	}
	return v1alpha1.State{Phase: v1alpha1.Cancelled, Reason: v1alpha1.ReasonCancelled, Message: transition.StopMessage(v1alpha1.ReasonCancelled)}
}

// progressState says what an active run is waiting for, or else what is running.
func (r *run) progressState() v1alpha1.State {
	state := v1alpha1.State{Phase: v1alpha1.Pending}
	var held *v1alpha1.StepSummary
	var running, starting []string
	for _, step := range r.order {
		summary := r.summary(step)
		if summary.Phase != v1alpha1.Pending && summary.ReusedFrom == nil && summary.Reason != v1alpha1.ReasonNotRequested {
			state.Phase = v1alpha1.Running
		}
		switch {
		case held == nil && NeedsAttention(summary.State):
			held = summary
		case summary.Phase == v1alpha1.Running && summary.Matrix != nil:
			running = append(running, fmt.Sprintf("%s (%d of %d done)", summary.Name, done(summary.Matrix), summary.Matrix.Total))
		case summary.Phase == v1alpha1.Running:
			running = append(running, summary.Name)
		case summary.Phase == v1alpha1.Pending && summary.StartTime != nil:
			starting = append(starting, summary.Name)
		}
	}
	switch {
	case r.Status.Plan.FinallyCancelled, r.Status.Plan.Halt != "" && !r.ended(r.steps()):
		state.Reason, state.Message = v1alpha1.ReasonStopping, transition.StopMessage(r.StopReason)+"; its steps are stopping"
		return state
	case r.suspended() && r.active(r.segments) == 0:
		state.Phase, state.Reason = v1alpha1.Suspended, v1alpha1.ReasonSuspended
		state.Message = "resume it with: roiergasias resume " + r.wf.Name
	case held != nil:
		state.Reason, state.Message = held.Reason, "step "+held.Name+": "+held.Message
	case len(running) > 0:
		state.Message = "running " + enumerate(running)
	case len(starting) > 0:
		state.Message = "starting " + enumerate(starting)
	case r.active(r.segments) > 0:
		state.Message = "waiting for the Job to complete"
	}
	state.Message += r.finallyRemark()
	return state
}

// finallyRemark says why a cancelled run has not ended.
func (r *run) finallyRemark() string {
	if !r.cancelled() {
		return ""
	}
	return " (finally still runs after a cancel; to stop it: roiergasias cancel --force " + r.wf.Name + ")"
}

// NeedsAttention reports whether a step waits for something that the user may have to fix.
func NeedsAttention(state v1alpha1.State) bool {
	usual := []string{"", v1alpha1.ReasonStarting, v1alpha1.ReasonAwaitingTurn, v1alpha1.ReasonHeld}
	return !state.Phase.Final() && !slices.Contains(usual, state.Reason)
}

func enumerate(names []string) string { return clip.List(names, 3) }
