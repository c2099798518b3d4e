package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
	"github.com/roiergasias/roiergasias/internal/text/badutf8"
	"github.com/roiergasias/roiergasias/internal/workflow/load"
)

type submitOptions struct {
	launchFlags
	path, image   string
	watch, dryRun bool
}

func newSubmitCommand(a *app) *cobra.Command {
	var o submitOptions
	cmd := &cobra.Command{
		Use:   "submit [FILE]",
		Short: "Ship the code and run a workflow on the cluster",
		Long: `Ship the file's directory and run the workflow on the cluster. It prints the run's name.
A CronWorkflow keeps its exact name, and is updated when it is submitted again.

The code is what .gitignore and .roiignore leave of the directory. Up to 900 KiB compressed
travels in a ConfigMap; more goes to the workflow's store, with your own credentials.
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
	o.addTo(cmd)
	cmd.Flags().StringVar(&o.image, "image", "", "the `IMAGE` of the steps that name none, in place of spec.image")
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "show the run and its output until it ends")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "print the objects as YAML, and send nothing to the cluster")
	return cmd
}

func (a *app) submit(ctx context.Context, o submitOptions) error {
	doc, err := a.loadWorkflow(o.path, o.params)
	switch {
	case err != nil:
		return err
	case o.watch && o.dryRun:
		return badInputf("--watch cannot go with --dry-run")
	case o.watch && doc.Cron != nil:
		return badInputf("--watch needs a Workflow, and %s is a CronWorkflow; submit it without, or try it with run", doc.Path)
	case badutf8.Check(o.image) != nil:
		return badInputf("--image %q: %v", o.image, badutf8.Check(o.image))
	case o.image != "":
		doc.Spec().Image = o.image
	case doc.Bare:
		return badInputf("%s is a version 0.1 file, which names no image; give one with --image", doc.Path)
	}
	p, err := a.checkWorkflow(doc, plan.Cluster)
	if err != nil {
		return err
	}
	l, err := newLaunch(doc, p, o.launchFlags)
	if err != nil {
		return err
	}
	l.rememberImage(o.image)
	if err := a.adoptNamespace(doc); err != nil {
		return err
	}
	var remote *place
	if !o.dryRun {
		if remote, err = a.openCluster(false); err != nil {
			return err
		}
		defer remote.Close()
	}
	shipped, err := a.pack(ctx, l)
	if err != nil {
		return err
	}
	var cron *v1alpha1.CronWorkflow
	if doc.Cron != nil {
		cron = scheduleOf(l, o.name)
	}
	switch {
	case o.dryRun && cron != nil:
		return a.printObjects(shipped, cron)
	case o.dryRun:
		return a.printObjects(shipped, l.workflow)
	case cron != nil:
		return a.submitCron(ctx, remote, cron, shipped)
	}
	return a.runThere(ctx, remote, l, shipped, o.watch)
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

// scheduleOf returns the file's CronWorkflow, with the launch as its template.
func scheduleOf(l *launch, name string) *v1alpha1.CronWorkflow {
	file := l.doc.Cron
	cron := &v1alpha1.CronWorkflow{
		ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(name, file.Name), Labels: file.Labels, Annotations: file.Annotations},
		Spec:       file.Spec,
	}
	cron.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("CronWorkflow"))
	cron.Spec.WorkflowTemplate = v1alpha1.WorkflowTemplate{
		Metadata: v1alpha1.TemplateMetadata{Labels: l.workflow.Labels, Annotations: maps.Clone(l.workflow.Annotations)},
		Spec:     l.workflow.Spec,
	}
	delete(cron.Spec.WorkflowTemplate.Metadata.Annotations, v1alpha1.ScheduledTimeAnnotation)
	return cron
}

func (a *app) printObjects(shipped *shipment, object metav1.Object) error {
	objects := []metav1.Object{object}
	if shipped.configMap != nil {
		objects = []metav1.Object{shipped.configMap, object}
	}
	if shipped.large {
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

// runThere starts a run on the cluster, and watches it if asked.
func (a *app) runThere(ctx context.Context, remote *place, l *launch, shipped *shipment, watch bool) error {
	workflow := l.workflow
	err := a.ship(ctx, remote.client, shipped, workflow, &workflow.Spec, func() error {
		return remote.client.Submit(ctx, workflow, shipped.configMap)
	})
	if err != nil {
		return err
	}
	now := located{remote, runs.NewRun(workflow, nil)}
	a.sayf("Submitted %s%s.", now.title(), shipped.remark())
	l.announce()
	if watch {
		return a.watch(ctx, now, true)
	}
	a.sayf("To follow it: %s", a.command(now, "logs", "-f"))
	_, err = fmt.Fprintln(a.Out, workflow.Name)
	return err
}

func (a *app) submitCron(ctx context.Context, remote *place, cron *v1alpha1.CronWorkflow, shipped *shipment) error {
	updated := false
	err := a.ship(ctx, remote.client, shipped, cron, &cron.Spec.WorkflowTemplate.Spec, func() (err error) {
		updated, err = remote.client.SubmitCron(ctx, cron, shipped.configMap)
		return err
	})
	if err != nil {
		return err
	}
	verb := "Created"
	if updated {
		verb = "Updated"
	}
	a.sayf("%s CronWorkflow %s in namespace %s%s.", verb, cron.Name, cron.Namespace, shipped.remark())
	if cron.Spec.Suspend {
		a.sayf("It is suspended; `%s resume %s` starts its schedule.", a.name, cron.Name)
	} else if schedule, err := cronspec.ParseSchedule(&cron.Spec); err == nil {
		a.sayf("Its next run is at %s.", schedule.Next(time.Now()).Format("2006-01-02 15:04 MST"))
	}
	_, err = fmt.Fprintln(a.Out, cron.Name)
	return err
}
