package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/text/natural"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// marks gives each phase a sign, so that the output is clear without colour.
var marks = map[v1alpha1.Phase]terminal.Cell{
	v1alpha1.Pending:   {Text: "·", Style: terminal.Faint},
	v1alpha1.Running:   {Text: "●", Style: terminal.Active},
	v1alpha1.Suspended: {Text: "‖", Style: terminal.Warning},
	v1alpha1.Succeeded: {Text: "✓", Style: terminal.Good},
	v1alpha1.Failed:    {Text: "✗", Style: terminal.Bad},
	v1alpha1.Cancelled: {Text: "⊘", Style: terminal.Warning},
	v1alpha1.Skipped:   {Text: "-", Style: terminal.Faint},
}

// stoppedMark is for a combination that was stopped early.
var stoppedMark = terminal.Cell{Text: "■", Style: terminal.Faint}

func phaseOf(phase v1alpha1.Phase) v1alpha1.Phase { return cmp.Or(phase, v1alpha1.Pending) }

func phaseCell(phase v1alpha1.Phase) terminal.Cell {
	return terminal.Cell{Text: string(phaseOf(phase)), Style: marks[phaseOf(phase)].Style}
}

// stateCell is phaseCell, except that a combination which was stopped early did more than Skipped says.
func stateCell(state v1alpha1.State) terminal.Cell {
	if plan.StoppedEarly(state) {
		return terminal.Cell{Text: "Stopped", Style: stoppedMark.Style}
	}
	return phaseCell(state.Phase)
}

// suspending reports whether a run was told to suspend, and has not yet come to rest.
func suspending(run *runs.Run) bool {
	status := run.Workflow.Status
	return run.Workflow.Spec.Suspend && status.Phase == v1alpha1.Running && !stopping(&status)
}

// stopping reports whether the whole run is being stopped. A run also has that reason while one attempt of a step stops.
func stopping(status *v1alpha1.WorkflowStatus) bool {
	halted := status.Plan != nil && (status.Plan.Halt != "" || status.Plan.FinallyCancelled)
	ofStep := slices.ContainsFunc(status.Steps, func(s v1alpha1.StepSummary) bool { return s.Reason == v1alpha1.ReasonStopping })
	return status.Reason == v1alpha1.ReasonStopping && (halted || !ofStep)
}

func runPhaseCell(run *runs.Run) terminal.Cell {
	if suspending(run) {
		return terminal.Cell{Text: "Suspending", Style: terminal.Warning}
	}
	return phaseCell(run.Workflow.Status.Phase)
}

// took is empty for a step or run that has not started, or was skipped or reused.
func took(state v1alpha1.State, now time.Time) string {
	skipped := state.Phase == v1alpha1.Skipped && !plan.StoppedEarly(state)
	if state.StartTime == nil || skipped || state.Reason == v1alpha1.ReasonReused || state.StartTime.Equal(state.CompletionTime) {
		return ""
	}
	return units.Duration(runs.Took(state, now))
}

// stepRow is one line about a step, or about a combination of a sweep.
type stepRow struct {
	step runs.Step
	v1alpha1.StepResult
	node, detail string
	// rank is a combination's place, or 0. allowed says that maxFailures covers its failure.
	rank    int
	allowed bool
}

func (r stepRow) mark() terminal.Cell {
	mark := marks[phaseOf(r.Phase)]
	switch {
	case plan.StoppedEarly(r.State):
		return stoppedMark
	case r.Phase == v1alpha1.Failed && r.allowed:
		mark.Style = terminal.Warning
	}
	return mark
}

func (r stepRow) cells(now time.Time, withPhase bool) []terminal.Cell {
	mark, name, detail := r.mark(), plain(r.step.Name), faint(r.detail)
	if !withPhase && r.Phase == v1alpha1.Running {
		mark.Text = terminal.Spinner(now)
	}
	if r.step.Index != nil {
		name = plain(fmt.Sprintf("  [%d]", *r.step.Index))
	}
	switch {
	case r.Phase == v1alpha1.Failed && !r.allowed:
		detail.Style = terminal.Bad
	case r.rank == 1:
		detail.Style = terminal.Plain
	case plan.NeedsAttention(r.State):
		detail.Style = terminal.Warning
	}
	phase := terminal.Cell{Text: stateCell(r.State).Text, Style: mark.Style}
	if !withPhase {
		phase.Text = ""
	}
	spent := took(r.State, now)
	if phaseOf(r.Phase) == v1alpha1.Pending {
		spent = "" // Its start time is that of its segment.
	}
	return []terminal.Cell{mark, name, phase, faint(r.node), plain(spent), detail}
}

func summaryRow(run *runs.Run, summary *v1alpha1.StepSummary) stepRow {
	parts := []string{explanation(summary.StepResult)}
	switch matrix := summary.Matrix; {
	case summary.ReusedFrom != nil:
		parts[0] = "kept " + summary.Message
	case matrix == nil || matrix.Total == 0:
	case summary.Reason != "" || summary.Message == "":
		// Otherwise the message counts them, or names the winner.
		parts = slices.Insert(parts, 0, sweepCounts(run, summary))
	case summary.Phase == v1alpha1.Succeeded && matrix.Failed+matrix.Stopped > 0:
		parts[0] = sweepCounts(run, summary)
	}
	attempts := int(summary.Attempts)
	if stepRun := run.StepRun(runs.Step{Name: summary.Name}); stepRun != nil && len(stepRun.Spec.Steps) > 1 {
		attempts = len(run.Attempts(runs.Step{Name: summary.Name})) // The status counts those of the whole pod.
	}
	parts = append(parts, ranksRemark(run, runs.Step{Name: summary.Name}), attemptRemark(attempts))
	row := stepRow{step: runs.Step{Name: summary.Name}, StepResult: summary.StepResult, detail: joined(parts...)}
	if summary.Matrix == nil {
		row.node = cmp.Or(run.Nodes(row.step), summary.Node)
	}
	return row
}

func attemptRemark(attempts int) string {
	if attempts < 2 {
		return ""
	}
	return fmt.Sprintf("attempt %d", attempts)
}

// explanation says in one line why a step waits, or how it ended, if its phase does not say it all.
func explanation(result v1alpha1.StepResult) string {
	switch result.Reason {
	case v1alpha1.ReasonCached:
		return strings.TrimSpace("cached " + result.Message)
	case v1alpha1.ReasonNotReached:
		return "not reached"
	case v1alpha1.ReasonAwaitingApproval:
		return "waits for approval"
	case v1alpha1.ReasonSuspended:
		return "the run is suspended"
	}
	return cmp.Or(firstLine(result.Message), result.Reason)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func joined(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

func assignments(values map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, name+"="+values[name])
	}
	return strings.Join(pairs, " ")
}

// valuesTable lists what the steps wrote, by the names under which later steps read it.
func valuesTable(run *runs.Run) *terminal.Table {
	table := &terminal.Table{Fixed: 1}
	for _, step := range run.Workflow.Status.Steps {
		for _, name := range slices.SortedFunc(maps.Keys(step.Values), natural.Compare) {
			table.Add(plain(step.Name+"."+name), terminal.Cell{Text: step.Values[name], Style: terminal.Bold})
		}
		if step.ValuesOmitted {
			table.Add(faint(step.Name+".…"), faint("more than the status has room for; compare shows them all"))
		}
	}
	return table
}

// warningLines gives the warnings of every step.
func warningLines(run *runs.Run, palette terminal.Palette) []string {
	var lines []string
	for _, step := range run.Workflow.Status.Steps {
		for _, text := range step.Warnings {
			warning := plan.Warning{Step: step.Name, Text: text}
			lines = append(lines, palette.Paint(terminal.Warning, "warning:")+" "+terminal.Line(warning.String()))
		}
	}
	lines = append(lines, noticeWarnings(run.Workflow, palette)...)
	if len(lines) == 0 {
		return nil
	}
	return append([]string{""}, lines...)
}

// failureLines names each step that failed, with its cause and its last lines.
func failureLines(run *runs.Run, palette terminal.Palette) []string {
	var lines []string
	for _, step := range run.Workflow.Status.Steps {
		if step.Phase != v1alpha1.Failed {
			continue
		}
		message := fmt.Sprintf("step %s failed: %s", step.Name, cmp.Or(step.Message, step.Reason))
		lines = append(lines, "")
		for line := range strings.SplitSeq(terminal.Text(message), "\n") {
			lines = append(lines, palette.Paint(terminal.Bad, line))
		}
		for line := range strings.Lines(step.LastLines) {
			lines = append(lines, palette.Paint(terminal.Faint, "  │ ")+terminal.Visible(line))
		}
	}
	return lines
}

// failedSteps lists the steps that failed, and of a sweep its first such combination.
func failedSteps(run *runs.Run) []string {
	var labels []string
	for _, step := range run.Workflow.Status.Steps {
		if step.Phase != v1alpha1.Failed {
			continue
		}
		if first, found := run.FirstFailed(step.Name); found {
			labels = append(labels, first.String())
		} else {
			labels = append(labels, step.Name)
		}
	}
	return labels
}
