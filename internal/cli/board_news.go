package cli

import (
	"fmt"
	"strings"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/runs"
)

// sweepNews prints what the live view would show of a sweep that runs: each new leader and, if no notes
// will tell of them, the combinations that end without a result.
func (p *progress) sweepNews(run *runs.Run, summary *v1alpha1.StepSummary) {
	m := summary.Matrix
	if p.live != nil || m == nil || summary.Phase.Final() || run.Goal(summary.Name) == "" && !p.silent {
		return
	}
	if !p.isNew(summary.Name+" counts", fmt.Sprint(m.Succeeded, m.Failed, m.Stopped)) {
		return
	}
	b := boardOf(run, summary.Name, &p.axes)
	for i := range b.trials {
		trial := &b.trials[i]
		label, standing := trial.Step.String(), trial.Standing()
		switch {
		case trial.Leads && m.Succeeded > 1 && p.isNew(summary.Name+" leader", label):
			p.line(terminal.Cell{Text: "★", Style: terminal.Good}, label, joined("leads with "+b.score(trial), assignments(trial.Axes)))
		case p.silent && trial.KeptFrom == nil && (standing == runs.Stopped || standing == runs.Failed) && p.isNew(label, "ended"):
			row := stepRow{StepResult: trial.StepResult, allowed: b.allowed}
			p.line(row.mark(), label, strings.ToLower(stateCell(trial.State).Text)+": "+explanation(trial.StepResult))
		}
	}
}

// mayFail reports whether a step has maxFailures, so that one failure need not end the run.
func (p *progress) mayFail(step string) bool {
	definition := (&runs.Run{Workflow: p.workflow}).Definition(step)
	return definition != nil && definition.MaxFailures > 0
}

// addAllowedFailureHints says what to do about the first sweep whose failures maxFailures allowed.
func (a *app) addAllowedFailureHints(table *terminal.Table, l runs.Located) {
	allowed := l.Run.AllowedFailures()
	if len(allowed) == 0 {
		return
	}
	first := allowed[0]
	table.Add(faint("To compare them all:"), plain(a.command(l, "compare", "--step", first.Name)))
	table.Add(faint("To see why one failed:"), plain(a.command(l, "logs", stepWords(l.Run, first)...)))
	table.Add(faint("To debug it:"), plain(a.debugStepCommand(l, first)))
	if l.Run.Workflow.Status.Phase == v1alpha1.Succeeded {
		table.Add(faint("To retry the failed ones:"), plain(a.command(l, "retry")))
	}
}
