package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/debug"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/storage/store"
)

type debugOptions struct {
	placeFlags
	debug.Options
	index int
	rank  rankFlag
}

func newDebugCommand(a *app) *cobra.Command {
	var o debugOptions
	cmd := &cobra.Command{
		Use:   "debug NAME [STEP] [-- COMMAND...]",
		Short: "Open a shell in a step's workspace, or run the step at the terminal",
		Long: `Rebuild the workspace, variables and values of a step on this machine, and open a shell there.
The run may be of this machine or of the cluster. Without STEP it is the step that failed.

With --run it runs the step's script at the terminal, with the code as it is now, so that
breakpoint() works. With -- COMMAND it runs that. It ends with the exit status of what it ran.
--pod does any of these in a new pod like the step's, which is deleted when you leave.
Of a step with replicas it runs one rank, alone: torchrun sees a group of one.

Nothing is committed, cached or uploaded, and the workspace is removed at the end.`,
		Example: `  roiergasias debug @latest
  roiergasias debug digits-x7k2p train --run
  roiergasias debug digits-x7k2p 'train[2]' -- python -m pdb train.py
  roiergasias debug digits-x7k2p train --pod`,
		ValidArgsFunction: a.completeRunThenStep(&o.placeFlags, (*runs.Run).StepNames),
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				if args, o.Command = args[:dash], args[dash:]; len(o.Command) == 0 {
					return usagef(cmd, "missing COMMAND after --")
				}
			}
			switch {
			case o.Script && len(o.Command) > 0:
				return usagef(cmd, "--run cannot go with a COMMAND")
			case len(args) > 2:
				return usagef(cmd, "unexpected argument %q; a COMMAND goes after --", args[2])
			}
			return takesArgs(1, 2)(cmd, args)
		},
		RunE: a.onRun(&o.placeFlags, func(ctx context.Context, l runs.Located, rest []string) error {
			return a.debugStep(ctx, l, rest[:len(rest)-len(o.Command)], o)
		}),
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if cmd.Flags().NArg() > 2 {
			return usagef(cmd, "%v; a COMMAND goes after --", err)
		}
		return usagef(cmd, "%v", err)
	})
	o.addTo(cmd)
	cmd.Flags().BoolVar(&o.Script, "run", false, "run the step's script at the terminal, with the code as it is now")
	cmd.Flags().BoolVar(&o.Pod, "pod", false, "use a new pod with the step's settings, not this machine")
	cmd.Flags().Var(&o.rank, "rank", "the rank `N` of a step with replicas, from 0 (default: the one that failed first, or 0)")
	addIndexFlag(cmd, &o.index)
	addEnvFileFlag(cmd, &o.EnvFiles)
	return cmd
}

func (a *app) debugStep(ctx context.Context, l runs.Located, named []string, o debugOptions) (err error) {
	var step runs.Step
	switch {
	case len(named) > 0:
		step = stepOf(named[0], o.index)
	case o.index != -1:
		return badInputf("--index needs a STEP")
	default:
		if step, err = debug.OnlyStep(l.Run); err != nil {
			return err
		}
	}
	if o.rank.set {
		o.Rank = &o.rank.number
	}
	session, err := debug.Prepare(ctx, l, step, o.Options, a.reporter())
	if err != nil {
		return err
	}
	a.sayf("Debugging step %s of %s. Nothing is kept.", session.Step, session.Title())
	for _, note := range session.Notes {
		a.sayf("%s", terminal.Line(note))
	}
	view := &setUpView{app: a}
	status, err := session.Start(ctx, debug.Streams{In: a.In, Out: a.Out, Err: a.Err, Event: view.event, Sayf: a.sayf})
	view.endBar()
	switch {
	case errors.Is(err, context.Canceled):
		return exitQuietly(exitInterrupted)
	case err != nil && status != exitFailed:
		return &exitError{status: status, cause: err}
	case err == nil && status != exitOK:
		return exitQuietly(status)
	}
	return err
}

// setUpView shows how a debug session's workspace is built on this machine.
type setUpView struct {
	*app
	// transfer is what the bar shows.
	transfer string
	update   store.Progress
	stop     func()
}

func (v *setUpView) event(e runner.Event) {
	if e.Kind != runner.Transferring || e.Message != v.transfer {
		v.endBar()
	}
	switch note, ok := e.Note(); {
	case e.Kind == runner.Transferring:
		if v.stop == nil {
			v.transfer = e.Message
			v.update, v.stop = v.startBar(terminal.Line(e.Message))
		}
		if v.update != nil {
			v.update(e.Bytes, e.Total)
		}
	case e.Kind == runner.Warning:
		v.warnf("step %s: %s", e.Label(), terminal.Line(note.Text))
	case ok:
		v.sayf("%s: %s", e.Label(), terminal.Line(note.Text))
	}
}

func (v *setUpView) endBar() {
	if v.stop != nil {
		v.stop()
	}
	v.transfer, v.update, v.stop = "", nil, nil
}
