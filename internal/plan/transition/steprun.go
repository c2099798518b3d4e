package transition

import (
	"cmp"
	"fmt"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// Record replaces a StepRun's step results with those of a report, which may come from an attempt that is still running.
func Record(sr *v1alpha1.StepRun, report *protocol.Report) {
	sr.Status.Steps = Details(sr, report)
}

// Details returns the steps of a report as a StepRun's status has them.
func Details(sr *v1alpha1.StepRun, report *protocol.Report) (details []v1alpha1.StepDetail) {
	for i, step := range report.Steps[:min(len(report.Steps), len(sr.Spec.Steps))] {
		detail := v1alpha1.StepDetail{FetchMillis: step.Fetch.Milliseconds(), StoreMillis: step.Store.Milliseconds()}
		detail.StepResult = stepResult(step, report)
		detail.Name = sr.Spec.Steps[i]
		details = append(details, detail)
	}
	return details
}

// Shown returns the most that is known of a StepRun's steps, which includes what a running pod has told of them.
func Shown(sr *v1alpha1.StepRun) []v1alpha1.StepDetail {
	if live := sr.Status.Live; live != nil && !sr.Status.Phase.Final() {
		return live.Steps
	}
	return sr.Status.Steps
}

func stepResult(step protocol.StepReport, report *protocol.Report) v1alpha1.StepResult {
	result := v1alpha1.StepResult{Values: step.Values, ValuesOmitted: step.Omitted, Usage: usageOf(step.Usage)}
	for _, list := range step.Lists {
		result.Lists = append(result.Lists, v1alpha1.ListSummary(list))
	}
	Warn(&result, step.Warnings...)
	if step.WarningsOmitted {
		Warn(&result, MoreWarnings)
	}
	result.StartTime, result.CompletionTime = Stamp(step.Start), Stamp(step.Start.Add(step.Took))
	switch step.State {
	case protocol.Succeeded:
		result.Phase, result.Message = v1alpha1.Succeeded, step.Note
		return result
	case protocol.Cached:
		result.Phase, result.Reason, result.Message = v1alpha1.Succeeded, v1alpha1.ReasonCached, step.Note
		return result
	case protocol.StoppedEarly:
		result.Phase, result.Reason, result.Message = v1alpha1.Skipped, v1alpha1.ReasonStoppedEarly, report.Message
		return result
	case protocol.Started, protocol.Interrupted:
		result.Phase, result.CompletionTime = v1alpha1.Running, nil
	case protocol.TimedOut:
		result.Phase, result.Reason, result.Message = v1alpha1.Failed, v1alpha1.ReasonTimeout, report.Message
	default:
		result.Phase, result.Reason, result.Message = v1alpha1.Failed, v1alpha1.ReasonStepFailed, report.Message
		if report.OutOfMemory {
			result.Reason = v1alpha1.ReasonOutOfMemory
		}
		if report.Cause != nil {
			result.FailedRank = new(int32(report.Cause.Rank))
		}
		if report.ExitCode != 0 {
			result.ExitCode = new(int32(report.ExitCode))
		}
	}
	result.LastLines = report.Tail
	return result
}

// Current returns the result of the first step that has not succeeded, adding one if the segment did not
// reach it. It returns nil if all steps succeeded, or the combination was stopped early.
func Current(sr *v1alpha1.StepRun) *v1alpha1.StepResult {
	for i, name := range sr.Spec.Steps {
		if i == len(sr.Status.Steps) {
			sr.Status.Steps = append(sr.Status.Steps, v1alpha1.StepDetail{StepResult: v1alpha1.StepResult{Name: name}})
		}
		if step := &sr.Status.Steps[i].StepResult; !done(step) {
			return step
		}
	}
	return nil
}

// done reports whether a step needs no other attempt.
func done(step *v1alpha1.StepResult) bool {
	return step.Phase == v1alpha1.Succeeded || step.Reason == v1alpha1.ReasonStoppedEarly
}

// Finished reports whether every step of the segment has succeeded, or the combination was stopped early.
func Finished(sr *v1alpha1.StepRun) bool {
	steps := sr.Status.Steps
	return len(steps) >= len(sr.Spec.Steps) && len(steps) > 0 && done(&steps[len(steps)-1].StepResult)
}

// FailCurrent fails the current step for a cause that is in no report. It returns that step, or nil.
func FailCurrent(sr *v1alpha1.StepRun, reason, message string, now time.Time) *v1alpha1.StepResult {
	step := Current(sr)
	if step != nil {
		step.Phase, step.Reason, step.Message = v1alpha1.Failed, reason, clip.Head(message, v1alpha1.MaxMessage)
		step.ExitCode, step.CompletionTime = nil, Stamp(now)
	}
	return step
}

// Conclude gives a StepRun its final phase, once its last attempt has ended.
func Conclude(sr *v1alpha1.StepRun, now time.Time) {
	status := &sr.Status
	status.BlockedSince, status.WaitingSince = nil, nil
	step := Current(sr)
	switch {
	case step == nil && len(status.Steps) == 1 && status.Steps[0].Reason == v1alpha1.ReasonStoppedEarly:
		SetState(&status.State, &status.Conditions, v1alpha1.Succeeded, v1alpha1.ReasonStoppedEarly, status.Steps[0].Message, now)
	case step == nil:
		SetState(&status.State, &status.Conditions, v1alpha1.Succeeded, "", "", now)
	case sr.Spec.Stop != "":
		step.Phase, step.Reason, step.Message = v1alpha1.Cancelled, sr.Spec.Stop, StopMessage(sr.Spec.Stop)
		step.ExitCode, step.CompletionTime = nil, Stamp(now)
		SetState(&status.State, &status.Conditions, v1alpha1.Cancelled, step.Reason, step.Message, now)
	default:
		if step.Phase != v1alpha1.Failed {
			FailCurrent(sr, v1alpha1.ReasonStepFailed, "was interrupted", now)
		}
		SetState(&status.State, &status.Conditions, v1alpha1.Failed, step.Reason, FailureMessage(step), now)
	}
}

// StopMessage says why a run is being stopped.
func StopMessage(reason string) string {
	if reason == v1alpha1.ReasonTimeout {
		return "the run timed out"
	}
	return "the run was cancelled"
}

// FailureMessage names the step, the cause and the last line of output, on one line for kubectl get.
func FailureMessage(step *v1alpha1.StepResult) string {
	message := fmt.Sprintf("step %s failed: %s", step.Name, cmp.Or(step.Message, step.Reason))
	if line := clip.LastLine(step.LastLines); line != "" {
		message += fmt.Sprintf(" (last line: %s)", line)
	}
	return message
}
