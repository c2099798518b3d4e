package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/launch"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
	"github.com/roiergasias/roiergasias/internal/text/badutf8"
	"github.com/roiergasias/roiergasias/internal/text/units"
	"github.com/roiergasias/roiergasias/internal/workflow/load"
)

type submitOptions struct {
	launch.Options
	path          string
	watch, dryRun bool
}

func newSubmitCommand(a *app) *cobra.Command {
	var o submitOptions
	cmd := &cobra.Command{
		Use:   "submit [FILE]",
		Short: "Ship the code and run a workflow on the cluster",
		Long: `Ship the code and run the workflow on the cluster. It prints the run's name.
A CronWorkflow keeps its exact name, and is updated when it is submitted again.

The code is what .gitignore and .roiignore leave of the file's directory, or of root.
Up to 900 KiB compressed travels in a ConfigMap; more goes to the workflow's store,
with your own credentials.
So does the data of relative file:// downloads, except what the store has already.
The image of a step with cache is pinned to its digest, if its registry answers.

With --watch it prints the steps' output in place of the name, and ends with the run's
exit status. Ctrl-C then stops watching, not the run.`,
		Example: `  roiergasias submit --watch
  roiergasias submit examples/digits -n ml -p threshold=0.9
  roiergasias submit old-pipeline.yaml --image python:3.13
  roiergasias submit --dry-run | kubectl create -f -`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.submit(cmd.Context(), o) },
	}
	takesFile(cmd, &o.path)
	addLaunchFlags(cmd, &o.Options)
	cmd.Flags().StringVar(&o.Image, "image", "", "the `IMAGE` of the steps that name none, in place of spec.image")
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "show the run and its output until it ends")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "print the objects as YAML, and send nothing to the cluster")
	return cmd
}

// check refuses flags that do not go with each other, or with the file.
func (o *submitOptions) check(doc *load.Document) error {
	switch {
	case o.watch && o.dryRun:
		return badInputf("--watch cannot go with --dry-run")
	case o.watch && doc.Cron != nil:
		return badInputf("--watch needs a Workflow, and %s is a CronWorkflow; submit it without, or try it with run", doc.Path)
	case len(o.EnvFiles) > 0 && doc.Cron != nil:
		return badInputf("--env-file is for one run, and %s is a CronWorkflow; name a Secret in its envFrom, "+
			"and create that with: kubectl create secret generic NAME --from-env-file FILE", doc.Path)
	case badutf8.Check(o.Image) != nil:
		return badInputf("--image %q: %v", o.Image, badutf8.Check(o.Image))
	case doc.Bare && o.Image == "":
		return badInputf("%s is a version 0.1 file, which names no image; give one with --image", doc.Path)
	}
	return nil
}

func (a *app) submit(ctx context.Context, o submitOptions) error {
	doc, err := launch.LoadWith(o.path, &o.Options, a.reporter())
	if err == nil {
		err = o.check(doc)
	}
	if err != nil {
		return err
	}
	l, err := launch.New(doc, plan.Cluster, o.Options, a.reporter())
	if err != nil {
		return err
	}
	if err := a.adoptNamespace(doc); err != nil {
		return err
	}
	var remote runs.Source
	if !o.dryRun {
		if remote, err = a.openCluster(false); err != nil {
			return err
		}
		defer remote.Close()
	}
	if err := l.Pack(ctx); err != nil {
		return err
	}
	a.warnOfInputs(l.Plan, l.Workflow.Spec.Source)
	if o.dryRun && l.Data != nil {
		a.warnf("this leaves out the local data (%s), which only a real submit puts in the store; a step fails if it is not there", l.Data)
	}
	switch {
	case o.dryRun && doc.Cron != nil:
		return a.printObjects(&l.Code, l.Cron(o.Name))
	case o.dryRun:
		a.warnOfSecret(l)
		return a.printObjects(&l.Code, l.Workflow)
	case doc.Cron != nil:
		return a.submitCron(ctx, remote, l, l.Cron(o.Name))
	}
	return a.runOnCluster(ctx, remote, l, o.watch)
}

// adoptNamespace follows kubectl: the file's namespace counts, and -n may not contradict it.
func (a *app) adoptNamespace(doc *load.Document) error {
	var namespace string
	if doc.Cron != nil {
		namespace = doc.Cron.Namespace
	} else {
		namespace = doc.Workflow.Namespace
	}
	switch err := badutf8.Check(a.kube.Namespace); {
	case err != nil:
		return badInputf("-n %q: %v", a.kube.Namespace, err)
	case namespace == "":
	case a.kube.Namespace == "":
		a.kube.Namespace = namespace
	case a.kube.Namespace != namespace:
		return badInputf("%s is for namespace %q, and -n says %q; drop one of them", doc.Path, namespace, a.kube.Namespace)
	}
	return nil
}

func (a *app) printObjects(shipped *launch.Shipment, object metav1.Object) error {
	objects := []metav1.Object{object}
	if shipped.ConfigMap != nil {
		objects = []metav1.Object{shipped.ConfigMap, object}
	}
	if shipped.Large {
		a.warnf("this leaves out the code (%s), which only a real submit puts in the store", shipped)
	}
	for i, object := range objects {
		if object.SetNamespace(a.kube.Namespace); i > 0 {
			fmt.Fprintln(a.Out, "---")
		}
		if err := writeObject(a.Out, "yaml", object); err != nil {
			return err
		}
	}
	return nil
}

// runOnCluster submits a run, and watches it if asked.
func (a *app) runOnCluster(ctx context.Context, remote runs.Source, l *launch.Launch, watch bool) error {
	if err := l.Submit(ctx, remote); err != nil {
		return err
	}
	now := runs.Located{Source: remote, Run: runs.NewRun(l.Workflow, nil)}
	a.sayf("Submitted %s%s.", now.Title(), withCode(l))
	if watch {
		return a.watch(ctx, now, true)
	}
	a.sayf("To follow it: %s", a.command(now, "logs", "-f"))
	_, err := fmt.Fprintln(a.Out, now.Name())
	return err
}

func withCode(l *launch.Launch) string {
	var parts []string
	if len(l.Code.Tree) > 0 {
		parts = append(parts, fmt.Sprintf("its code (%s)", &l.Code))
	}
	switch data := l.Data; {
	case data == nil:
	case data.Sent == 0:
		parts = append(parts, fmt.Sprintf("its data (%s; nothing new to send)", data))
	default:
		parts = append(parts, fmt.Sprintf("its data (%s; sent %s)", data, units.Bytes(data.Sent)))
	}
	if len(parts) == 0 {
		return ""
	}
	return ", with " + strings.Join(parts, " and ")
}

func (a *app) submitCron(ctx context.Context, remote runs.Source, l *launch.Launch, cron *v1alpha1.CronWorkflow) error {
	before, err := l.SubmitCron(ctx, remote, cron)
	if err != nil {
		return err
	}
	verb := "Created"
	if before != nil {
		verb = "Updated"
	}
	a.sayf("%s CronWorkflow %s in namespace %s%s.", verb, cron.Name, cron.Namespace, withCode(l))
	if before != nil {
		a.sayChangedParams(launch.ChangedParams(before, cron))
	}
	if cron.Spec.Suspend {
		a.sayf("It is suspended; `%s resume %s` starts its schedule.", a.name, cron.Name)
	} else if schedule, err := cronspec.ParseSchedule(&cron.Spec); err == nil {
		next := "run"
		if len(cron.Spec.Changed) > 0 {
			next = "look for a change"
		}
		a.sayf("Its next %s is at %s.", next, schedule.Next(time.Now()).Format("2006-01-02 15:04 MST"))
	}
	_, err = fmt.Fprintln(a.Out, cron.Name)
	return err
}

// sayChangedParams shows a forgotten --params, which moves a schedule to other data.
func (a *app) sayChangedParams(changes []string) {
	for _, change := range changes {
		a.sayf("  changed: %s", change)
	}
	if len(changes) > 0 {
		a.sayf("A submit keeps no earlier -p or --params. If you did not mean a change, submit again with them.")
	}
}
