package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/laptop"
	"github.com/roiergasias/roiergasias/internal/client/launch"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

func newRunCommand(a *app) *cobra.Command {
	var path string
	var options launch.Options
	cmd := &cobra.Command{
		Use:   "run [FILE]",
		Short: "Run a workflow on this machine",
		Long: `Run a workflow on this machine, with no cluster and no containers. Pod settings are ignored.
The run's logs, outputs and cache go to .roiergasias/ beside the file, or in the
directory that root names. Of a CronWorkflow, it runs the template once.

The steps' output goes to stdout and stderr as they wrote it, and progress to stderr.
A step with approval is asked about at the terminal. Ctrl-C stops the steps and runs
finally; a second Ctrl-C kills them. Closing the terminal acts as one Ctrl-C.
Ctrl-Z pauses the steps, until fg or bg.`,
		Example: `  roiergasias run
  roiergasias run examples/digits/workflow.yaml -p threshold=0.9
  roiergasias run --no-cache --approve publish`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.run(cmd.Context(), path, options) },
	}
	takesFile(cmd, &path)
	addLaunchFlags(cmd, &options)
	return cmd
}

func (a *app) run(ctx context.Context, path string, options launch.Options) error {
	doc, err := launch.LoadWith(path, &options, a.reporter())
	if err != nil {
		return err
	}
	l, err := launch.New(doc, plan.Laptop, options, a.reporter())
	if err != nil {
		return err
	}
	a.warnOfNearerRuns(doc)
	here, err := openLaptop(doc.Dir)
	if err != nil {
		return err
	}
	defer here.Close()
	return a.runHere(ctx, here, l)
}

// runHere drives a run on this machine to its end.
func (a *app) runHere(ctx context.Context, here *laptop.Source, l *launch.Launch) error {
	ctx, a, release := a.cancelOnClosedPipe(ctx)
	defer release()
	view := a.startProgress(here, l.Workflow)
	defer view.close()
	defer pauseOnCtrlZ(view.live)()
	var last *runs.Run
	options := laptop.Options{
		Kill:    a.kill,
		OnEvent: view.event,
		OnBar:   view.onBar(),
		OnStatus: func(workflow *v1alpha1.Workflow, stepRuns []v1alpha1.StepRun) {
			run := runs.NewRun(workflow, slices.Clone(stepRuns))
			if last == nil {
				view.introduce(ctx, runs.Located{Source: here, Run: run}, l)
			}
			last = run
			view.update(run)
		},
	}
	options.Stdout, options.Stderr = view.output()
	if view.asks = terminal.Is(a.In) && terminal.Is(a.Err); view.asks {
		options.Approve = newApprover(view).ask
	}
	stop := view.announceInterrupt(ctx)
	err := l.Run(ctx, here, options)
	stop()
	view.close()
	if err != nil {
		return err
	}
	if err = a.conclude(ctx, runs.Located{Source: here, Run: last}, view.live != nil); err != nil && ctx.Err() != nil {
		return exitQuietly(exitInterrupted)
	}
	return err
}

func (p *progress) introduce(ctx context.Context, now runs.Located, l *launch.Launch) {
	if l.Earlier != nil {
		var codeNow tree.Tree
		if files, err := now.Code(ctx, now.Run); err == nil {
			codeNow = files.Tree
		}
		p.explainRetry(ctx, l, now.Run.Workflow, codeNow)
	}
	p.warnOfInputs(l.Plan, now.Run.Workflow.Spec.Source)
	if ignored := podSettingsIn(&l.Workflow.Spec); len(ignored) > 0 {
		p.sayf("Running %s, ignoring the pod settings (%s).", now.Title(), clip.List(ignored, 5))
	} else {
		p.sayf("Running %s.", now.Title())
	}
	if wf := now.Run.Workflow; len(wf.Spec.Notify) > 0 && wf.Status.Notify == nil {
		p.sayf("It sends no notices, since %s is not set.", protocol.NotifyURLEnv)
	}
}

// podSettingsIn names the fields of a spec that only a cluster uses.
func podSettingsIn(spec *v1alpha1.WorkflowSpec) []string {
	var names []string
	for _, step := range slices.Concat([]v1alpha1.Step{{PodSettings: spec.PodSettings}}, spec.Steps, spec.Finally) {
		for name, set := range map[string]bool{
			"image": step.Image != "", "node": step.Node != "", "resources": step.Resources != nil,
			"envFrom": len(step.EnvFrom) > 0, "jobTemplate": step.JobTemplate != nil,
			"workspace": step.Workspace != nil, "entrypoint": step.Entrypoint != nil, "maxMemory": step.MaxMemory != "",
		} {
			if set {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// announceInterrupt says what a second Ctrl-C does, as soon as ctx ends. It prints nothing after stop returns.
func (a *app) announceInterrupt(ctx context.Context) (stop func()) {
	printed := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(printed)
		a.sayf("Stopping. Press Ctrl-C again to kill the steps and skip finally.")
	})
	return func() {
		if !cancel() {
			<-printed
		}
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
