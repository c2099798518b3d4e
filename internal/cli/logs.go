package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/text/steplabel"
)

type logsOptions struct {
	placeFlags
	runs.LogOptions
	index int
	rank  rankFlag
}

func newLogsCommand(a *app) *cobra.Command {
	o := logsOptions{rank: rankFlag{allowsAll: true}}
	cmd := &cobra.Command{
		Use:   "logs NAME [STEP]",
		Short: "Print what a run's steps wrote",
		Long: `Print what a step wrote, or without STEP what each did. With a store, the logs of a run
on the cluster remain after its pods are gone. Of a cached or kept step, it prints the log
of the run that made the result.

One log is printed exactly as it was written. With several logs, a step that could
run at the same time as others has its name before each line.

Of a step with replicas it prints rank 0. --rank chooses another, or all with labels.`,
		Example: `  roiergasias logs @latest -f
  roiergasias logs digits-x7k2p train --tail 20
  roiergasias logs digits-x7k2p train --index 2 --attempt 1
  roiergasias logs digits-x7k2p train --rank all -f`,
		Args:              takesArgs(1, 2),
		ValidArgsFunction: a.completeRunThenStep(&o.placeFlags, (*runs.Run).StepNames),
		RunE: a.onRun(&o.placeFlags, func(ctx context.Context, l runs.Located, rest []string) error {
			return a.logs(ctx, l, rest, o)
		}),
	}
	o.addTo(cmd)
	cmd.Flags().BoolVarP(&o.Follow, "follow", "f", false, "keep printing until the step or the run ends")
	cmd.Flags().IntVar(&o.Tail, "tail", -1, "print only the last `N` lines of each log; -1 prints all")
	cmd.Flags().IntVar(&o.Attempt, "attempt", 0, "the `N`th attempt, from 1 (default: the latest)")
	cmd.Flags().Var(&o.rank, "rank", "the rank `N` of a step with replicas, from 0, or all (default: 0)")
	addIndexFlag(cmd, &o.index)
	return cmd
}

func addIndexFlag(cmd *cobra.Command, index *int) {
	cmd.Flags().IntVar(index, "index", -1, "the combination `N` of a sweep, from 0; STEP[N] says the same")
	cmd.Flags().Lookup("index").DefValue = "0" // Hides the default of -1, which means none, from the help.
}

// stepOf reads STEP or STEP[N], and the value of --index.
func stepOf(text string, indexFlag int) runs.Step {
	name, index := steplabel.Parse(text)
	if index == nil && indexFlag != -1 {
		index = &indexFlag
	}
	return runs.Step{Name: name, Index: index}
}

// sayWhich says where the run is, unless a flag chose the place.
func (a *app) sayWhich(l runs.Located, flags placeFlags) {
	if !flags.local && !flags.remote && !a.kube.Chosen() {
		a.sayf("Run %s:", l.Title())
	}
}

func (a *app) sayOrigin(step runs.Step, origin *runs.Origin) {
	a.sayf("Step %s is %s; this is its log from that run.", step, terminal.Line(origin.String()))
}

func (a *app) logs(ctx context.Context, l runs.Located, rest []string, o logsOptions) error {
	if len(rest) == 0 && o.rank.set {
		group, err := onlyGroup(l.Run)
		if err != nil {
			return err
		}
		rest = []string{group}
	}
	if len(rest) == 0 && (o.index != -1 || o.Attempt != 0) {
		return badInputf("--index and --attempt need a STEP: one of %s", clip.List(l.Run.StepNames(), 5))
	}
	if o.Tail == 0 {
		o.Tail = runs.NoLines
	} else {
		o.Tail = max(o.Tail, 0)
	}
	o.Rank, o.Missed = o.rank.number, a.warnOfRankGap(l, o.rank.number)
	printer := &logPrinter{app: a, Located: l, options: o.LogOptions, allRanks: o.rank.all, started: map[string]chan struct{}{}}
	printer.merged = newInterleaver(a.Out, overlappingIn(l.Run.Workflow))
	step, err := printer.choose(rest, o)
	if err != nil {
		return err
	}
	a.sayWhich(l, o.placeFlags)
	err = printer.printChosen(ctx, step)
	if err == nil && !o.rank.set && o.Attempt == 0 {
		a.pointToFailedRank(ctx, l, printer.steps, o.Follow)
	}
	return err
}

// logPrinter prints several logs: those that have ended one after another, and the others as they grow.
type logPrinter struct {
	*app
	runs.Located
	options runs.LogOptions
	// only has the sweep or the steps of a call to print. It is nil for every step.
	only     []string
	allRanks bool
	merged   *interleaver
	// started has a channel for each log that was started, which is closed when the log has been printed.
	started map[string]chan struct{}
	steps   []runs.Step
}

// choose reads the argument STEP, if there is one. For a step with uses it sets only, and returns no step.
func (p *logPrinter) choose(rest []string, o logsOptions) (runs.Step, error) {
	if len(rest) == 0 {
		return runs.Step{}, nil
	}
	step := stepOf(rest[0], o.index)
	if step.Index == nil && o.Attempt == 0 && !o.rank.set {
		if p.only = p.Run.Call(step.Name); p.only != nil {
			return runs.Step{}, nil
		}
	}
	_, err := p.Run.Summary(step.Name)
	if err != nil && len(p.Run.Workflow.Status.Steps) > 0 {
		return step, err
	}
	if err == nil && o.rank.set && !p.Run.IsGroup(step.Name) {
		return step, badInputf("step %s has no replicas; leave out --rank", step.Name)
	}
	return step, nil
}

var errStepEnded = errors.New("the step has ended")

// printChosen prints one step or combination, one sweep, or for a step without a name the whole run.
func (p *logPrinter) printChosen(ctx context.Context, step runs.Step) error {
	switch {
	case step.Name == "":
		return p.print(ctx)
	case step.Index == nil && p.Run.IsSweep(step.Name):
		p.only = []string{step.Name}
		return p.print(ctx)
	case p.allRanks:
		return p.printGroup(ctx, step)
	}
	p.steps = []runs.Step{step}
	return runs.ScriptLog(ctx, p.Located, step, p.options, p.Out, func(origin *runs.Origin) { p.sayOrigin(step, origin) })
}

func (p *logPrinter) print(ctx context.Context) error {
	following, ctx := errgroup.WithContext(ctx)
	following.Go(func() error {
		if !p.options.Follow {
			return p.catchUp(ctx, following, p.Run)
		}
		err := p.Watch(ctx, p.Run, func(run *runs.Run) error {
			unfinished := func(name string) bool { return !run.Status(runs.Step{Name: name}).Phase.Final() }
			if err := p.catchUp(ctx, following, run); err != nil || p.only == nil || slices.ContainsFunc(p.only, unfinished) {
				return err
			}
			return errStepEnded
		})
		if errors.Is(err, errStepEnded) {
			return nil
		}
		return err
	})
	if err := errors.Join(following.Wait(), p.merged.flush()); err != nil {
		return err
	}
	switch {
	case len(p.started) > 0:
	case len(p.only) == 1 && p.Run.IsSweep(p.only[0]):
		p.sayf("Step %s has no log, since none of its combinations has started.", p.only[0])
	case p.only != nil:
		p.sayf("None of these steps has started: %s.", clip.List(p.only, 5))
	default:
		p.sayf("No step has started.")
	}
	return nil
}

func (p *logPrinter) catchUp(ctx context.Context, following *errgroup.Group, run *runs.Run) error {
	for _, step := range p.newSteps(run) {
		// Wait for the steps that have ended, and for those that cannot run at the same time as this one.
		var before []chan struct{}
		for _, other := range p.steps {
			if !p.merged.overlaps.has(step.Name) || !p.merged.overlaps.has(other.Name) || run.Status(other).Phase.Final() {
				before = append(before, p.started[other.String()])
			}
		}
		done, options := make(chan struct{}), p.options
		p.started[step.String()], p.steps = done, append(p.steps, step)
		printLog := func() error {
			defer close(done)
			for _, printed := range before {
				<-printed
			}
			return p.printOne(ctx, run, step, options)
		}
		if options.Follow {
			following.Go(printLog)
		} else if err := printLog(); err != nil {
			return err
		}
	}
	p.options.Tail = 0 // All that starts from here on is new.
	return nil
}

// newSteps returns the steps that have a log by now, in the order in which they started.
func (p *logPrinter) newSteps(run *runs.Run) []runs.Step {
	var steps []runs.Step
	for _, summary := range run.Workflow.Status.Steps {
		if p.only == nil || slices.Contains(p.only, summary.Name) {
			steps = append(steps, run.Instances(summary.Name)...)
		}
	}
	steps = slices.DeleteFunc(steps, func(step runs.Step) bool { return p.started[step.String()] != nil })
	segmentOf := func(step runs.Step) int {
		if stepRun := run.StepRun(step); stepRun != nil {
			return int(stepRun.Spec.Segment)
		}
		return 0
	}
	slices.SortStableFunc(steps, func(a, b runs.Step) int { return segmentOf(a) - segmentOf(b) })
	return steps
}

func (p *logPrinter) printOne(ctx context.Context, run *runs.Run, step runs.Step, options runs.LogOptions) error {
	var err error
	switch {
	case p.allRanks:
		err = p.printRanks(ctx, run, step, options)
	case run.CheckRank(step, options.Rank) != nil: // Combinations may differ in size.
		p.warnf("%v", run.CheckRank(step, options.Rank))
	default:
		err = p.printTitled(ctx, run, step, options)
	}
	if !errors.Is(err, runs.ErrNothingStored) {
		return err
	}
	if run.Status(step).Phase == v1alpha1.Succeeded {
		p.warnf("%v", err)
	}
	return nil
}

func (p *logPrinter) printTitled(ctx context.Context, run *runs.Run, step runs.Step, options runs.LogOptions) error {
	out := &titledWriter{Writer: stepWriter{p.merged, step.String()}}
	if !p.merged.overlaps.has(step.Name) {
		palette := terminal.PaletteFor(p.Err)
		out.first = func() {
			p.merged.endLine(p.Err)
			fmt.Fprintln(p.Err, palette.Paint(terminal.Active, "▸"), palette.Paint(terminal.Bold, terminal.Line(step.String())))
		}
	}
	return runs.ScriptLog(ctx, runs.Located{Source: p.Source, Run: run}, step, options, out, func(origin *runs.Origin) {
		out.begin()
		p.sayOrigin(step, origin)
	})
}

// titledWriter calls first before its first write.
type titledWriter struct {
	io.Writer
	first func()
}

func (w *titledWriter) begin() {
	if first := w.first; first != nil {
		w.first = nil
		first()
	}
}

func (w *titledWriter) Write(text []byte) (int, error) {
	if len(text) > 0 {
		w.begin()
	}
	return w.Writer.Write(text)
}
