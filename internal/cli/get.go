package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
)

type getOptions struct {
	placeFlags
	watch  bool
	format format
}

func newGetCommand(a *app) *cobra.Command {
	var o getOptions
	cmd := &cobra.Command{
		Use:   "get NAME",
		Short: "Show a run: its steps, values and failures",
		Long: `Show a run: each step with its state, node and time, why it waits or failed, and the values.
It also shows the commit, the data, and the runs that made cached and kept results.
For a step with replicas or maxMemory it lists the attempts, with their nodes and memory limits.

With -o it prints the Workflow itself, for a run on this machine too.
Given a CronWorkflow's name, it shows that schedule and its runs.`,
		Example: `  roiergasias get @latest
  roiergasias get digits-x7k2p --watch
  roiergasias get @latest --local -o yaml`,
		Args:              takesArgs(1, 1),
		ValidArgsFunction: a.completeRunThenStep(&o.placeFlags, nil),
		RunE: a.onRun(&o.placeFlags, func(ctx context.Context, l runs.Located, _ []string) error {
			switch {
			case o.watch && o.format.chosen != "":
				return badInputf("--watch cannot go with --output")
			case o.watch:
				return a.watch(ctx, l, false)
			case o.format.chosen != "":
				return writeObject(a.Out, o.format.chosen, l.Run.Workflow)
			}
			return writeLines(a.Out, a.describe(ctx, l, time.Now()))
		}),
	}
	cmd.RunE = a.orSchedule(&o, cmd.RunE)
	o.addTo(cmd)
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "show the steps until the run ends, and end with its exit status")
	addFormatFlag(cmd, &o.format, "json", "yaml")
	return cmd
}

func (a *app) describe(ctx context.Context, l runs.Located, now time.Time) []string {
	workflow, palette := l.Run.Workflow, terminal.PaletteFor(a.Out)
	lines := []string{
		headline(l.Run, palette, now, false),
		palette.Paint(terminal.Faint, terminal.Line(fmt.Sprintf("Created %s ago %s",
			duration.HumanDuration(max(now.Sub(workflow.CreationTimestamp.Time), 0)), l.Where(l.Run)))),
	}
	if message := runMessage(l.Run, now); message != "" {
		lines = append(lines, terminal.Text(message))
	}
	params := &terminal.Table{Fixed: 1}
	for _, name := range slices.Sorted(maps.Keys(workflow.Spec.Params)) {
		params.Add(plain(name), plain(workflow.Spec.Params[name]))
	}
	section := func(title string, table *terminal.Table) {
		if len(table.Rows) > 0 {
			lines = slices.Concat(lines, []string{"", palette.Paint(terminal.Bold, title)}, tableLines(a.Out, table, "  "))
		}
	}
	section("Labels", labelsTable(workflow))
	section("Params", params)
	section("Steps", stepsTable(ctx, l, now, true, everyStep))
	section("Attempts", attemptsTable(l.Run))
	section("Values", valuesTable(l.Run))
	section("Lineage", lineageTable(ctx, l))
	section("Usage", usageTable(l.Run))
	section("Notices", noticesTable(workflow))
	return slices.Concat(lines, warningLines(l.Run, palette), failureLines(l.Run, palette), a.nextSteps(l, palette))
}

// labelsTable has the labels that the user gave a run.
func labelsTable(workflow *v1alpha1.Workflow) *terminal.Table {
	table := &terminal.Table{Fixed: 1}
	for _, key := range slices.Sorted(maps.Keys(workflow.Labels)) {
		if !strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/") {
			table.Add(plain(key), plain(workflow.Labels[key]))
		}
	}
	return table
}

// headline gives a run's name, phase, progress and time.
func headline(run *runs.Run, palette terminal.Palette, now time.Time, live bool) string {
	status := run.Workflow.Status
	mark, phase := marks[phaseOf(status.Phase)], runPhaseCell(run)
	if live && !run.Ended() && status.Phase != v1alpha1.Suspended {
		mark.Text = terminal.Spinner(now)
	}
	steps := ""
	if status.Progress != "" {
		steps = terminal.Line(status.Progress) + " steps"
	}
	return palette.Paint(mark.Style, mark.Text) + " " + joined(palette.Paint(terminal.Bold, terminal.Line(run.Workflow.Name)),
		palette.Paint(phase.Style, terminal.Line(phase.Text)), steps, took(status.State, now))
}

// runMessage returns the run's own message, unless that only repeats the message of a step.
func runMessage(run *runs.Run, now time.Time) string {
	status := run.Workflow.Status
	if status.Phase == "" && now.Sub(run.Workflow.CreationTimestamp.Time) > pickUpTimeout {
		return notPickedUp
	}
	if status.Phase == v1alpha1.Failed && !failedByStep(&status) || stopping(&status) {
		return status.Message
	}
	if suspending(run) {
		return run.NotHeld()
	}
	return ""
}

// failedByStep reports whether a run failed because a step did. Otherwise the cause concerns the whole
// run: it was invalid, it timed out, or its process died.
func failedByStep(status *v1alpha1.WorkflowStatus) bool {
	timedOut := status.Reason == v1alpha1.ReasonTimeout && status.Plan != nil && status.Plan.Halt == v1alpha1.ReasonTimeout
	if timedOut || status.Reason == v1alpha1.ReasonAbandoned {
		return false
	}
	return slices.ContainsFunc(status.Steps, func(step v1alpha1.StepSummary) bool {
		return step.Phase == v1alpha1.Failed && step.Reason == status.Reason
	})
}

// stepsTable has the wanted steps, and under a sweep its combinations: of a large one, only a few of each kind.
func stepsTable(ctx context.Context, l runs.Located, now time.Time, withPhase bool, wanted func(*v1alpha1.StepSummary) bool) *terminal.Table {
	table := &terminal.Table{Fixed: 5}
	var axes runs.StoredAxes
	_, _ = axes.Read(ctx, l) // Without the store, a combination shows the axes that the status has.
	for i := range l.Run.Workflow.Status.Steps {
		summary := &l.Run.Workflow.Status.Steps[i]
		if !wanted(summary) {
			continue
		}
		table.Add(summaryRow(l.Run, summary).cells(now, withPhase)...)
		shown, rest := boardOf(l.Run, summary.Name, &axes).compact()
		var steps []runs.Step
		for i := range shown.trials {
			steps = append(steps, shown.trials[i].Step)
		}
		for _, row := range shown.rows(trialCurves(ctx, l, summary.Name, steps)) {
			table.Add(row.cells(now, withPhase)...)
		}
		if rest != "" {
			table.Add(plain(""), faint("  …"), plain(""), plain(""), plain(""), faint(rest+"; compare shows them all"))
		}
	}
	return table
}

func everyStep(*v1alpha1.StepSummary) bool { return true }

// isSearch reports whether a step is a sweep that ran, and has a winner or combinations without a result.
func isSearch(summary *v1alpha1.StepSummary) bool {
	m := summary.Matrix
	return m != nil && summary.ReusedFrom == nil && (m.Best != nil || m.Failed+m.Stopped > 0)
}

// nextSteps suggests the commands that are useful for a run in this state.
func (a *app) nextSteps(l runs.Located, palette terminal.Palette) []string {
	table := &terminal.Table{}
	status := l.Run.Workflow.Status
	for _, step := range l.Run.AwaitingApproval() {
		table.Add(faint("To approve:"), plain(a.command(l, "approve", step)))
	}
	if status.Phase == v1alpha1.Suspended {
		table.Add(faint("To resume:"), plain(a.command(l, "resume")))
	}
	if failed := failedSteps(l.Run); len(failed) > 0 {
		table.Add(faint("To see the log:"), plain(a.command(l, "logs", stepWords(l.Run, stepOf(failed[0], -1))...)))
	}
	if status.Phase == v1alpha1.Cancelled || status.Phase == v1alpha1.Failed && status.Reason != v1alpha1.ReasonInvalid {
		table.Add(faint("To try again:"), plain(a.command(l, "retry")))
	}
	if status.Phase == v1alpha1.Succeeded && len(plan.LeftOut(&status)) > 0 {
		table.Add(faint("To run the rest:"), plain(a.command(l, "retry")))
	}
	if command := a.fetchCommand(l); command != "" {
		table.Add(faint("To get the outputs:"), plain(command))
	}
	if command := a.debugCommand(l); command != "" {
		table.Add(faint("To debug it:"), plain(command))
	} else {
		a.addAllowedFailureHints(table, l)
	}
	if len(table.Rows) == 0 {
		return nil
	}
	return append([]string{""}, table.Lines(palette, 0)...)
}
