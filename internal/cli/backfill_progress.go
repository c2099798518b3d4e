package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/backfill"
)

// backfillProgress prints a line when a time's run starts, waits for long, or ends.
type backfillProgress struct {
	*app
	schedule schedule
	all      *backfill.Backfill
	told     map[*backfill.Time]*toldOf
}

// toldOf is what has been said of an active run.
type toldOf struct {
	run types.UID
	// wait is why it has been waiting since then. It is printed once.
	wait    string
	since   time.Time
	printed bool
}

func (p *backfillProgress) Unreachable(err error) { p.warnf("%v; trying again", err) }

func (p *backfillProgress) Seen(t *backfill.Time) {
	if t.State == backfill.Active {
		p.active(t)
		return
	}
	delete(p.told, t)
	total := len(p.all.Times) - p.all.Count(backfill.Skipped)
	ended := fmt.Sprintf("(%d of %d)", p.all.Count(backfill.Succeeded)+p.all.Count(backfill.Failed), total)
	if t.State == backfill.Succeeded {
		p.line(t, "succeeded", ended)
	} else {
		p.line(t, "failed", ended)
	}
}

func (p *backfillProgress) active(t *backfill.Time) {
	told := p.told[t]
	if told == nil || told.run != t.Run.UID {
		told = &toldOf{run: t.Run.UID}
		if p.told[t] = told; t.Own {
			p.line(t, "started", "")
		} else {
			p.line(t, "took over", "")
		}
	}
	if wait := waitOf(t.Run); wait != told.wait {
		told.wait, told.since, told.printed = wait, time.Now(), false
	} else if wait != "" && !told.printed && time.Since(told.since) > pickUpTimeout {
		told.printed = true
		p.line(t, "waits", wait)
	}
}

// waitOf says why a run does not get on, or returns "".
func waitOf(wf *v1alpha1.Workflow) string {
	switch {
	case wf.Status.Phase == "":
		return notPickedUp
	case wf.Status.Reason != "":
		return firstLine(wf.Status.Message)
	}
	return ""
}

func (p *backfillProgress) line(t *backfill.Time, what, detail string) {
	p.sayf("%s", terminal.Line(strings.TrimSpace(fmt.Sprintf("%s  %-9s  %s  %s", timeText(t.At), what, runNameOf(t), detail))))
}

func runNameOf(t *backfill.Time) string {
	if t.Run == nil {
		return ""
	}
	return t.Run.Name
}

// tally counts the times by their state.
func tally(b *backfill.Backfill) string {
	var parts []string
	for _, kind := range []struct {
		state backfill.State
		text  string
	}{
		{backfill.Succeeded, "succeeded"}, {backfill.Failed, "failed"}, {backfill.Skipped, "had succeeded before"},
		{backfill.Active, "active"}, {backfill.Pending, "to run"},
	} {
		if n := b.Count(kind.state); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, kind.text))
		}
	}
	return strings.Join(parts, ", ")
}

// concludeBackfill says how a backfill ended, and what to type next. err is what stopped it early.
func (a *app) concludeBackfill(s schedule, b *backfill.Backfill, o backfillOptions, err error) error {
	if b.Count(backfill.Skipped) == len(b.Times) {
		a.sayf("There is nothing to run. --rerun runs them again.")
		return err
	}
	if err != nil {
		a.sayf("\nStopped: %s.", tally(b))
	} else {
		a.sayf("\nDone: %s.", tally(b))
	}
	a.listFailedTimes(s, b)
	if b.Count(backfill.Succeeded)+b.Count(backfill.Skipped) == len(b.Times) {
		return err
	}
	if b.Count(backfill.Active) > 0 {
		a.sayf("The active runs go on.")
	}
	for _, flags := range flagsForTheRest(b, o) {
		if o.parallel != defaultParallel {
			flags = append(flags, "--parallel", fmt.Sprint(o.parallel))
		}
		a.sayf("To run the rest: %s", a.scheduleCommand(s, "backfill", flags...))
	}
	return cmp.Or(err, exitQuietly(exitFailed))
}

// flagsForTheRest returns the flags of the commands that finish a backfill. --rerun skips nothing,
// so it needs a command for each stretch of times that have not succeeded now.
func flagsForTheRest(b *backfill.Backfill, o backfillOptions) (commands [][]string) {
	if !o.Rerun {
		return [][]string{{"--from", o.from, "--to", o.to}}
	}
	for first := 0; first < len(b.Times); first++ {
		end := first
		for end < len(b.Times) && b.Times[end].State != backfill.Succeeded {
			end++
		}
		if end > first {
			commands = append(commands, []string{"--from", timeText(b.Times[first].At), "--to", timeText(b.Times[end-1].At), "--rerun"})
		}
		first = end
	}
	return commands
}

func (a *app) listFailedTimes(s schedule, b *backfill.Backfill) {
	table := &terminal.Table{Fixed: 2}
	var example *v1alpha1.Workflow
	for i := range b.Times {
		t := &b.Times[i]
		if t.State != backfill.Failed {
			continue
		}
		why := t.Problem
		if why == "" {
			why, example = cmp.Or(firstLine(t.Run.Status.Message), string(t.Run.Status.Phase)), cmp.Or(example, t.Run)
		}
		table.Add(terminal.Cell{Text: timeText(t.At), Style: terminal.Bad}, plain(runNameOf(t)), plain(why))
	}
	_ = writeLines(a.Err, tableLines(a.Err, table, "  ")) // The exit status matters more.
	if example != nil {
		a.sayf("To see why: %s", a.command(s.locate(example), "get"))
	}
}
