package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/laptop"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

func newRunCommand(a *app) *cobra.Command {
	var path string
	var flags launchFlags
	cmd := &cobra.Command{
		Use:   "run [FILE]",
		Short: "Run a workflow on this machine",
		Long: `Run a workflow on this machine, with no cluster and no containers. Pod settings are ignored.
The run's logs, outputs and cache go to .roiergasias/ beside the file. Of a CronWorkflow,
it runs the template once.

The steps' output goes to stdout and stderr as they wrote it, and progress to stderr.
A step with approval is asked about at the terminal. Ctrl-C stops the steps and runs
finally; a second Ctrl-C kills them. Closing the terminal acts as one Ctrl-C.
Ctrl-Z pauses the steps, until fg or bg.`,
		Example: `  roiergasias run
  roiergasias run examples/digits/workflow.yaml -p threshold=0.9
  roiergasias run --no-cache --approve publish`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.run(cmd.Context(), path, flags) },
	}
	takesFile(cmd, &path)
	flags.addTo(cmd)
	return cmd
}

func (a *app) run(ctx context.Context, path string, flags launchFlags) error {
	doc, err := a.loadWorkflow(path, flags.params)
	if err != nil {
		return err
	}
	p, err := a.checkWorkflow(doc, plan.Laptop)
	if err != nil {
		return err
	}
	l, err := newLaunch(doc, p, flags)
	if err != nil {
		return err
	}
	here, err := openLaptop(doc.Dir)
	if err != nil {
		return err
	}
	defer here.Close()
	return a.runHere(ctx, here, l)
}

// runHere drives a run on this machine to its end.
func (a *app) runHere(ctx context.Context, here *place, l *launch) error {
	ctx, a, release := a.outlastReader(ctx)
	defer release()
	view := a.startProgress(here, l.workflow)
	defer view.close()
	defer pauseOnCtrlZ(view.live)()
	var last *runs.Run
	options := laptop.Options{
		OnEvent: view.event,
		OnStatus: func(workflow *v1alpha1.Workflow, stepRuns []v1alpha1.StepRun) {
			run := runs.NewRun(workflow, slices.Clone(stepRuns))
			if last == nil {
				view.introduce(ctx, located{here, run}, l)
			}
			last = run
			view.update(run)
		},
	}
	options.Stdout, options.Stderr = view.output()
	if view.asks = terminal.Is(a.In) && terminal.Is(a.Err); view.asks {
		options.Approve = newApprover(view).ask
	}
	var stopRelay func()
	options.Interrupts, stopRelay = view.relayInterrupts(ctx)
	_, err := here.project.Run(context.WithoutCancel(ctx), l.workflow, options)
	stopRelay()
	view.close()
	switch {
	case errors.Is(err, laptop.ErrExists):
		return badInputf("there is already a run %q on this machine; choose another --name, or delete it first", l.workflow.Name)
	case errors.Is(err, laptop.ErrNotFound), errors.Is(err, laptop.ErrCode) && ctx.Err() == nil:
		return badInput(err)
	case err != nil:
		return err
	}
	if err = a.conclude(located{here, last}, view.live != nil); err != nil && ctx.Err() != nil {
		return exitQuietly(exitInterrupted)
	}
	return err
}

func (p *progress) introduce(ctx context.Context, now located, l *launch) {
	if l.earlier != nil {
		var codeNow tree.Tree
		if files, err := now.Code(ctx, now.run); err == nil {
			codeNow = files.Tree
		}
		p.explainRetry(ctx, l, now.run.Workflow, codeNow)
	}
	p.warnOfInputs(l.plan, now.run.Workflow.Spec.Source)
	if ignored := podSettingsIn(&l.workflow.Spec); len(ignored) > 0 {
		p.sayf("Running %s, ignoring the pod settings (%s).", now.title(), clip.List(ignored, 5))
	} else {
		p.sayf("Running %s.", now.title())
	}
	l.announce()
}

// podSettingsIn names the fields of a spec that only a cluster heeds.
func podSettingsIn(spec *v1alpha1.WorkflowSpec) []string {
	var names []string
	for _, step := range slices.Concat([]v1alpha1.Step{{PodSettings: spec.PodSettings}}, spec.Steps, spec.Finally) {
		for name, set := range map[string]bool{
			"image": step.Image != "", "node": step.Node != "", "resources": step.Resources != nil,
			"envFrom": len(step.EnvFrom) > 0, "jobTemplate": step.JobTemplate != nil,
		} {
			if set {
				names = append(names, name)
			}
		}
	}
	return union(names, nil)
}

// relayInterrupts passes the first and the second Ctrl-C on to a run, which must outlive ctx to run finally.
func (p *progress) relayInterrupts(ctx context.Context) (interrupts <-chan os.Signal, stop func()) {
	signals, done := make(chan os.Signal, 2), make(chan struct{})
	var relay sync.WaitGroup
	relay.Go(func() {
		for i, signal := range []<-chan struct{}{ctx.Done(), p.kill} {
			select {
			case <-signal:
				signals <- os.Interrupt
			case <-done:
				return
			}
			if i == 0 {
				p.sayf("Stopping. Press Ctrl-C again to kill the steps and skip finally.")
			}
		}
	})
	return signals, func() {
		close(done)
		relay.Wait()
	}
}

// event takes an event of a runner on this machine.
func (p *progress) event(e runner.Event) {
	switch note, ok := e.Note(); {
	case e.Kind == runner.Transferring:
		p.transferring(e.Label(), e.Message, e.Bytes, e.Total)
	case e.Kind == runner.Running:
		p.transferring(e.Label(), "", 0, 0)
	case e.Step == "":
		p.warnf("%s", e.Message)
	case ok:
		p.Note(note)
	}
}
