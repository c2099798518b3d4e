package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/text/suggest"
	"github.com/roiergasias/roiergasias/internal/workflow/load"
)

type retryOptions struct {
	placeFlags
	launchFlags
	path    string
	from    []string
	watch   bool
	resume  bool
	started func(name string)
}

func newRetryCommand(a *app) *cobra.Command {
	var o retryOptions
	cmd := &cobra.Command{
		Use:   "retry NAME",
		Short: "Run again what failed or changed, and keep the rest",
		Long: `Start a new run in the same place, from the file and the code as they are now. It keeps
each step that succeeded and whose definition, ancestors and declared inputs are unchanged,
and lists what it keeps and why. Params that were given with -p carry over.

A step without inputs is kept even if code changed; --from runs it again.
A step that was cut short goes on from its checkpoint, if it and the code are unchanged.
One whose script finished before an upload failed only does its uploads.
If the run's file is not on this machine, its stored spec is used.`,
		Example: `  roiergasias retry @latest
  roiergasias retry digits-x7k2p --from train --watch
  roiergasias retry @latest --local -p threshold=0.9`,
		Args:              takesArgs(1, 1),
		ValidArgsFunction: a.completeRunThenStep(&o.placeFlags, nil),
		RunE: a.onRun(&o.placeFlags, func(ctx context.Context, earlier located, _ []string) error {
			return a.retry(ctx, earlier, o)
		}),
	}
	o.placeFlags.addTo(cmd)
	o.launchFlags.addTo(cmd)
	addFileFlag(cmd, &o.path, "the workflow `FILE` (default: the one that the run came from)")
	cmd.Flags().StringSliceVar(&o.from, "from", nil, "run this `STEP` again too, and all that follow it; may be repeated")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("from", a.completeSteps(&o.placeFlags, (*runs.Run).StepNames)))
	cmd.Flags().BoolVar(&o.resume, "resume", false, "give unfinished steps their checkpoints even if they or the code changed")
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "on the cluster, show the run and its output until it ends")
	return cmd
}

func (a *app) retry(ctx context.Context, earlier located, o retryOptions) error {
	if !earlier.run.Ended() {
		return badInputf("run %s has not ended; wait for it, or stop it with `%s`", earlier.name(), a.command(earlier, "cancel"))
	}
	l, err := a.relaunch(earlier, o)
	if err != nil {
		return err
	}
	l.lost = a.lostOutputs(ctx, earlier)
	l.workflow.Spec.Rerun = union(l.workflow.Spec.Rerun, l.stepNames(func(step *plan.Step) bool { return slices.Contains(l.lost, step.Name) }))
	if earlier.project != nil {
		if l.doc != nil && l.doc.Dir != earlier.project.Dir() {
			return badInputf("run %s belongs to %s, so its file must lie there", earlier.name(), earlier.project.Dir())
		}
		return a.runHere(ctx, earlier.place, l)
	}
	client := *earlier.client
	client.Namespace = earlier.run.Workflow.Namespace
	shipped := &shipment{}
	if l.doc != nil {
		shipped, err = a.pack(ctx, l)
	} else if shipped.configMap, err = client.ShippedCode(ctx, &l.workflow.Spec); shipped.configMap != nil {
		l.workflow.Spec.Source.ConfigMapName = shipped.configMap.Name
	}
	if err != nil {
		return client.Explain(err)
	}
	// The operator compares the images as they were pinned.
	if l.plan, err = plan.ForWorkflow(l.workflow); err != nil {
		return badInput(err)
	}
	a.explainRetry(ctx, l, l.workflow, shipped.tree)
	return a.runThere(ctx, &place{Source: earlier.Source, client: &client}, l, shipped, o.watch)
}

// relaunch prepares the run that follows earlier.
func (a *app) relaunch(earlier located, o retryOptions) (l *launch, err error) {
	was := earlier.run.Workflow
	target := plan.Cluster
	if earlier.project != nil {
		target = plan.Laptop
	}
	if path := cmp.Or(o.path, fileOf(earlier)); path != "" {
		l, err = a.launchFromFile(workflowFile(path), was, target, o.launchFlags)
	} else {
		l, err = launchFromSpec(was, target, o.launchFlags)
	}
	if err != nil {
		return nil, err
	}
	steps := l.stepNames(func(*plan.Step) bool { return true })
	for _, step := range o.from {
		if !slices.Contains(steps, step) {
			return nil, badInputf("--from: there is no step %q%s", step, cmp.Or(suggest.Hint(step, steps), "; the steps are "+clip.List(steps, 5)))
		}
	}
	if scheduled, ok := was.Annotations[v1alpha1.ScheduledTimeAnnotation]; ok {
		metav1.SetMetaDataAnnotation(&l.workflow.ObjectMeta, v1alpha1.ScheduledTimeAnnotation, scheduled)
	}
	l.earlier, l.started, l.workflow.Spec.Resume = &earlier, o.started, o.resume
	l.workflow.Spec.Reuse, l.workflow.Spec.Rerun = was.Name, union(l.workflow.Spec.Rerun, o.from)
	return l, nil
}

// fileOf returns the file that a run came from, or "" if it is not here. The annotation of a cluster's run
// may be a colleague's, so there it counts only if the file has the run's pipeline name.
func fileOf(l located) string {
	recorded := l.run.Workflow.Annotations[v1alpha1.FileAnnotation]
	if recorded == "" {
		return ""
	}
	if l.project != nil {
		path := filepath.Join(l.project.Dir(), filepath.Base(recorded)) // The project may have moved.
		if _, err := os.Stat(path); err != nil {
			return ""
		}
		return shortPath(path)
	}
	for _, path := range []string{recorded, filepath.Base(recorded)} {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		// A file that an edit has broken must be reported, not passed over.
		doc, err := load.File(path)
		if _, broken := errors.AsType[load.Errors](err); broken && path == recorded || err == nil && doc.Name() == l.run.Workflow.Labels[v1alpha1.PipelineLabel] {
			return shortPath(path)
		}
	}
	return ""
}

func (a *app) launchFromFile(path string, was *v1alpha1.Workflow, target plan.Target, flags launchFlags) (*launch, error) {
	doc, err := a.loadWorkflow(path, nil)
	if err != nil {
		return nil, err
	}
	flags.params = append(carriedParams(was, doc.Spec()), flags.params...)
	if err := doc.SetParams(flags.params); err != nil {
		return nil, badInput(err)
	}
	if image := was.Annotations[imageAnnotation]; image != "" {
		doc.Spec().Image = image
	}
	p, err := a.checkWorkflow(doc, target)
	if err != nil {
		return nil, err
	}
	l, err := newLaunch(doc, p, flags)
	if err == nil {
		l.rememberImage(was.Annotations[imageAnnotation])
	}
	return l, err
}

func launchFromSpec(was *v1alpha1.Workflow, target plan.Target, flags launchFlags) (*launch, error) {
	workflow := &v1alpha1.Workflow{Spec: *was.Spec.DeepCopy()}
	workflow.Labels, workflow.Annotations = maps.Clone(was.Labels), maps.Clone(was.Annotations)
	delete(workflow.Labels, v1alpha1.CronWorkflowLabel)
	delete(workflow.Annotations, corev1.LastAppliedConfigAnnotation)
	metav1.SetMetaDataLabel(&workflow.ObjectMeta, v1alpha1.PipelineLabel, cmp.Or(was.Labels[v1alpha1.PipelineLabel], was.Name))
	spec := &workflow.Spec
	spec.Cancel, spec.CancelFinally, spec.Suspend, spec.Approved, spec.Rerun = false, false, false, nil, nil
	if err := (&load.Document{Path: "run " + was.Name, Workflow: workflow}).SetParams(flags.params); err != nil {
		return nil, badInput(err)
	}
	flags.params = append(carriedParams(was, spec), flags.params...)
	p, err := plan.ForRun(workflow, target)
	if err != nil {
		return nil, badInputf("the spec of run %s is invalid; give a mended file with -f: %v", was.Name, err)
	}
	l := &launch{workflow: workflow, plan: p}
	return l, l.apply(flags)
}

// carriedParams returns a run's -p flags, less those for params that spec no longer has.
func carriedParams(was *v1alpha1.Workflow, spec *v1alpha1.WorkflowSpec) []string {
	var carried []string
	for name := range strings.SplitSeq(was.Annotations[v1alpha1.ParamsAnnotation], ",") {
		if _, declared := spec.Params[name]; declared {
			carried = append(carried, name+"="+was.Spec.Params[name])
		}
	}
	return carried
}

// retryUnattended is retry for the web page. It prints and asks nothing, and tells started the new run's name
// as soon as there is one. On this machine it returns when that run ends; only a failure to start is an error.
func (a *app) retryUnattended(ctx context.Context, earlier located, started func(name string)) error {
	said := &preamble{}
	quiet := *a
	quiet.Streams = Streams{Out: io.Discard, Err: said}
	err := quiet.retry(ctx, earlier, retryOptions{started: func(name string) {
		said.end()
		started(name)
	}})
	text, ended := said.end()
	if ended {
		return nil
	}
	if exit, ok := errors.AsType[*exitError](err); ok && exit.cause == nil {
		return badInputf("%s", strings.TrimSpace(text))
	}
	return err
}

// preamble keeps what is written to it until it ends.
type preamble struct {
	mu    sync.Mutex
	text  []byte
	ended bool
}

func (p *preamble) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.ended {
		p.text = append(p.text, text...)
	}
	return len(text), nil
}

func (p *preamble) end() (text string, already bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	already, p.ended = p.ended, true
	return string(p.text), already
}
