package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// This file makes the rows under a sweep. With best they are a leader board.

const (
	// A sweep of up to wholeBoard combinations shows them all.
	wholeBoard = 12
	// liveLeaders is how many of the best the live view shows.
	liveLeaders = 3
	// longestVerdict keeps a long cause from pushing every row's axes out of view.
	longestVerdict = 28
)

// boardRoom is how many combinations of each standing a larger sweep shows.
var boardRoom = map[runs.Standing]int{runs.Ranked: 5, runs.Underway: 6, runs.Stopped: 2, runs.Failed: 3, runs.Cancelled: 2}

// board is the combinations of a sweep, or some of them.
type board struct {
	run    *runs.Run
	goal   string
	trials []runs.Trial
	// allowed says that maxFailures covers the failures.
	allowed bool
}

// boardOf has the combinations that have a StepRun: by rank, or without best by index.
func boardOf(run *runs.Run, step string, axes *runs.StoredAxes) board {
	b := board{run: run, goal: run.Goal(step), allowed: run.AllowsFailures(step)}
	b.trials = slices.DeleteFunc(run.Trials(step, axes), func(t runs.Trial) bool { return run.StepRun(t.Step) == nil })
	if b.goal != "" {
		runs.SortByRank(b.trials)
	}
	return b
}

// first keeps the first few of each standing, and each that waits for the user. It counts the rest by standing.
func (b board) first(room map[runs.Standing]int) (_ board, hidden map[runs.Standing]int) {
	all, seen, hidden := b.trials, map[runs.Standing]int{}, map[runs.Standing]int{}
	b.trials = nil
	for i := range all {
		standing := all[i].Standing()
		if seen[standing]++; seen[standing] <= room[standing] || plan.NeedsAttention(all[i].State) && len(b.trials) < wholeBoard {
			b.trials = append(b.trials, all[i])
		} else {
			hidden[standing]++
		}
	}
	return b, hidden
}

// compact shortens a large sweep, and says what it left out.
func (b board) compact() (_ board, rest string) {
	if len(b.trials) <= wholeBoard {
		return b, ""
	}
	short, hidden := b.first(boardRoom)
	if len(hidden) == 0 {
		return b, ""
	}
	return short, fmt.Sprintf("%d more: %s", len(b.trials)-len(short.trials), outcomes(hidden))
}

// live keeps the leaders, all that run, and the failures that end the sweep.
func (b board) live() board {
	room := map[runs.Standing]int{runs.Ranked: liveLeaders, runs.Underway: len(b.trials)}
	if !b.allowed {
		room[runs.Failed] = boardRoom[runs.Failed]
	}
	b, _ = b.first(room)
	return b
}

// outcomes counts combinations, as in "18 succeeded, 9 stopped early, 3 failed".
func outcomes(counts map[runs.Standing]int) string {
	var parts []string
	for _, part := range []struct {
		count int
		words string
	}{
		{counts[runs.Ranked] + counts[runs.Unranked], "succeeded"}, {counts[runs.Underway], "running"},
		{counts[runs.Stopped], "stopped early"}, {counts[runs.Failed], "failed"}, {counts[runs.Cancelled], "cancelled"},
	} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.count, part.words))
		}
	}
	return strings.Join(parts, ", ")
}

// sweepCounts says how far a sweep is.
func sweepCounts(run *runs.Run, summary *v1alpha1.StepSummary) string {
	m := summary.Matrix
	if m.Failed+m.Stopped == 0 {
		return fmt.Sprintf("%d of %s done", m.Succeeded, units.Count(m.Total, "combination"))
	}
	text := units.Count(m.Total, "combination") + ": " +
		outcomes(map[runs.Standing]int{runs.Unranked: int(m.Succeeded), runs.Stopped: int(m.Stopped), runs.Failed: int(m.Failed)})
	if run.AllowsFailures(summary.Name) {
		text += fmt.Sprintf(" (maxFailures is %d)", run.Definition(summary.Name).MaxFailures)
	}
	return text
}

// rows lines up the verdicts and the curves, which are by label.
func (b board) rows(curves map[string]string) []stepRow {
	verdicts, drawn := make([]string, len(b.trials)), make([]string, len(b.trials))
	remarks := make([]string, len(b.trials))
	for i := range b.trials {
		verdicts[i], remarks[i] = b.verdict(&b.trials[i])
		drawn[i] = curves[b.trials[i].Step.String()]
	}
	pad(verdicts)
	pad(drawn)
	rows := make([]stepRow, len(b.trials))
	for i := range b.trials {
		trial := &b.trials[i]
		status := &b.run.StepRun(trial.Step).Status
		after := []string{remarks[i], attemptRemark(len(status.Attempts)), b.otherValues(trial)}
		if trial.Phase == v1alpha1.Succeeded && trial.KeptFrom == nil {
			slices.Reverse(after) // Its values say more than why the cache had none.
		}
		rows[i] = stepRow{
			step: trial.Step, StepResult: trial.StepResult, node: cmp.Or(b.run.Nodes(trial.Step), status.Node), rank: trial.Rank, allowed: b.allowed,
			detail: verdicts[i] + drawn[i] + joined(assignments(trial.Axes), joined(after...)),
		}
	}
	return rows
}

// pad makes a column of texts, unless all are empty.
func pad(texts []string) {
	width := 0
	for _, text := range texts {
		width = max(width, terminal.Width(text))
	}
	for i, text := range texts {
		if width > 0 {
			texts[i] += strings.Repeat(" ", width-terminal.Width(text)+2)
		}
	}
}

// verdict returns what goes before a combination's axes, and what follows them. Only a result goes before as a number.
func (b board) verdict(trial *runs.Trial) (verdict, remark string) {
	remark = explanation(trial.StepResult)
	if trial.KeptFrom != nil {
		remark = "kept from " + trial.KeptFrom.Name
	}
	switch standing := trial.Standing(); {
	case standing == runs.Ranked:
		return fmt.Sprintf("%-4s %s", place(trial), b.score(trial)), remark
	case standing == runs.Stopped:
		return "stopped early", remark
	case standing == runs.Failed && b.goal != "" && terminal.Width(remark) <= longestVerdict:
		return terminal.Line(remark), clip.LastLine(trial.LastLines)
	case standing == runs.Failed && b.goal != "":
		return "failed", joined(remark, clip.LastLine(trial.LastLines))
	case standing == runs.Failed && b.allowed:
		return "", joined(remark, clip.LastLine(trial.LastLines))
	case standing == runs.Unranked && b.goal != "":
		return "not ranked", remark
	}
	return "", remark
}

func (b board) score(trial *runs.Trial) string {
	value, wrote := trial.Values[b.goal]
	if !wrote {
		value = trial.Axes[b.goal]
	}
	return terminal.Line(b.goal + "=" + clip.Head(value, longestVerdict))
}

func (b board) otherValues(trial *runs.Trial) string {
	values := maps.Clone(trial.Values)
	if trial.Rank > 0 {
		delete(values, b.goal)
	}
	if len(values) > 0 && trial.Phase != v1alpha1.Succeeded {
		return "last wrote " + assignments(values)
	}
	return assignments(values)
}

// place calls only a sweep's winner the best.
func place(trial *runs.Trial) string {
	suffix := "th"
	switch ones, teen := trial.Rank%10, trial.Rank/10%10 == 1; {
	case trial.Best:
		return "best"
	case !teen && ones >= 1 && ones <= 3:
		suffix = []string{"st", "nd", "rd"}[ones-1]
	}
	return fmt.Sprintf("%d%s", trial.Rank, suffix)
}
