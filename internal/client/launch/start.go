package launch

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/kube"
	"github.com/roiergasias/roiergasias/internal/client/laptop"
	"github.com/roiergasias/roiergasias/internal/client/runs"
)

// Run runs the launch on this machine, and returns when it has ended. A run that fails is no error.
func (l *Launch) Run(ctx context.Context, here *laptop.Source, options laptop.Options) error {
	if l.variables != nil {
		if options.Environ == nil {
			options.Environ = os.Environ()
		}
		options.Environ = l.variables.Environ(options.Environ)
	}
	_, err := here.Project.Run(ctx, l.Workflow, options)
	switch {
	case errors.Is(err, laptop.ErrExists):
		return badRequestf("there is already a run %q on this machine; choose another --name, or delete it first", l.Workflow.Name)
	case errors.Is(err, laptop.ErrNotFound), errors.Is(err, laptop.ErrCode) && ctx.Err() == nil:
		return badRequestf("%v", err)
	}
	return err
}

// Submit creates the run on a cluster, with the code that Pack has read.
func (l *Launch) Submit(ctx context.Context, cluster runs.Source) error {
	client := kube.ClientOf(cluster, l.Workflow.Namespace)
	return l.ship(ctx, client, l.Workflow, &l.Workflow.Spec, func() error {
		return client.SubmitWithSecret(ctx, l.Workflow, l.Code.ConfigMap, l.secret)
	})
}

// SubmitCron is Submit for the result of Cron. It returns the CronWorkflow that it replaced, or nil.
func (l *Launch) SubmitCron(ctx context.Context, cluster runs.Source, cron *v1alpha1.CronWorkflow) (before *v1alpha1.CronWorkflow, err error) {
	client := kube.ClientOf(cluster, "")
	l.warnOfSchedule(ctx, client, &cron.Spec)
	err = l.ship(ctx, client, cron, &cron.Spec.WorkflowTemplate.Spec, func() (err error) {
		before, err = client.SubmitCron(ctx, cron, l.Code.ConfigMap)
		return err
	})
	return before, err
}

// Cron returns the file's CronWorkflow, with the launch as its template.
func (l *Launch) Cron(name string) *v1alpha1.CronWorkflow {
	file := l.Doc.Cron
	cron := &v1alpha1.CronWorkflow{
		ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(name, file.Name), Labels: file.Labels, Annotations: file.Annotations},
		Spec:       file.Spec,
	}
	cron.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("CronWorkflow"))
	cron.Spec.WorkflowTemplate = v1alpha1.WorkflowTemplate{
		Metadata: v1alpha1.TemplateMetadata{Labels: l.Workflow.Labels, Annotations: maps.Clone(l.Workflow.Annotations)},
		Spec:     l.Workflow.Spec,
	}
	delete(cron.Spec.WorkflowTemplate.Metadata.Annotations, v1alpha1.ScheduledTimeAnnotation)
	return cron
}

// Start starts the run in either place, and returns as soon as it exists. A run on this machine continues in
// the background, without output, until it ends; ctx cancels it, and kill kills it. Start always calls done,
// once this process has no more work to do for the run.
func (l *Launch) Start(ctx context.Context, place runs.Source, kill <-chan struct{}, done func()) error {
	here, ok := place.(*laptop.Source)
	if !ok {
		defer done()
		return l.Submit(ctx, place)
	}
	result := make(chan error, 2) // The first one counts.
	started := sync.OnceFunc(func() { result <- nil })
	options := laptop.Options{Kill: kill, OnStatus: func(*v1alpha1.Workflow, []v1alpha1.StepRun) { started() }}
	go func() {
		defer done()
		result <- l.Run(ctx, here, options)
	}()
	return <-result
}
