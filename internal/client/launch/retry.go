package launch

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/kube"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
	"github.com/roiergasias/roiergasias/internal/workflow/load"
)

// ErrNotEnded is the runs.ErrBadRequest for a retry of a run that has not ended.
var ErrNotEnded = fmt.Errorf("%w: the run has not ended", runs.ErrBadRequest)

// RetryOptions are what a user can set for a retry. The Image is always that of the earlier run.
type RetryOptions struct {
	Options
	// Path is the workflow file. The default is the file that the earlier run came from.
	Path string
	// From names steps, or combinations such as train[3], to run again, with all that follow them.
	From []string
	// Resume gives unfinished steps their checkpoints even if they or the code changed.
	Resume bool
}

// Retry prepares the run that follows earlier, in the same place. For a cluster, that includes Pack.
func Retry(ctx context.Context, earlier runs.Located, options RetryOptions, report Reporter) (l *Launch, err error) {
	was, place := earlier.Run.Workflow, earlier.Source
	if !earlier.Run.Ended() {
		return nil, runs.Errorf(ErrNotEnded, "run %s has not ended", was.Name)
	}
	envFiles := options.EnvFiles
	options.EnvFiles = nil // They are read once, by retryVariables, since one may be a pipe.
	options.Labels = append(carriedLabels(was), options.Labels...)
	if path := cmp.Or(options.Path, place.WorkflowFile(earlier.Run)); path != "" {
		l, err = retryFile(path, was, place.Target(), options.Options, report)
	} else {
		l, err = retrySpec(was, place.Target(), options.Options, report)
	}
	if err != nil {
		return nil, err
	}
	from, err := l.parseFrom(options.From, earlier.Run)
	if err != nil {
		return nil, err
	}
	if dir := place.Dir(); dir != "" && l.Doc != nil && !load.SameDir(l.Doc.Dir, dir) {
		return nil, badRequestf("run %s belongs to %s, but the code of %s is in %s; if you changed root, start a new run with run", was.Name, dir, l.Doc.Path, l.Doc.Dir)
	}
	if scheduled, ok := was.Annotations[v1alpha1.ScheduledTimeAnnotation]; ok {
		metav1.SetMetaDataAnnotation(&l.Workflow.ObjectMeta, v1alpha1.ScheduledTimeAnnotation, scheduled)
	}
	if cron, _, ok := cronspec.TimeOf(was); ok && maps.Equal(l.Workflow.Spec.Params, was.Spec.Params) {
		metav1.SetMetaDataLabel(&l.Workflow.ObjectMeta, v1alpha1.RetryForLabel, string(cron))
	}
	l.carryChange(was)
	l.Earlier, l.Workflow.Namespace = &earlier, was.Namespace
	l.carryParamFiles(was)
	if err := l.retryVariables(envFiles); err != nil {
		return nil, err
	}
	l.setReruns(ctx, from)
	spec := &l.Workflow.Spec
	spec.Reuse, spec.Resume = was.Name, options.Resume
	spec.Until = cmp.Or(options.Until, l.carriedUntil(was))
	if client := kube.ClientOf(place, was.Namespace); client != nil {
		if err := l.repack(ctx, client); err != nil {
			return l, err
		}
	}
	return l, l.compareDownloads(ctx)
}

// carryChange lets a retry stand for the change that started the earlier run. With other params it may read
// other data, so it does not.
func (l *Launch) carryChange(was *v1alpha1.Workflow) {
	if change, ok := was.Annotations[v1alpha1.ChangeAnnotation]; ok && maps.Equal(was.Spec.Params, l.Workflow.Spec.Params) {
		metav1.SetMetaDataAnnotation(&l.Workflow.ObjectMeta, v1alpha1.ChangeAnnotation, change)
	}
}

// carriedUntil returns the step at which a retry stops. It goes further only once a run has got that far.
func (l *Launch) carriedUntil(was *v1alpha1.Workflow) string {
	if was.Status.Phase == v1alpha1.Succeeded || l.Plan.CheckUntil(was.Spec.Until) != nil {
		return ""
	}
	return was.Spec.Until
}

// repack is Pack for a retry. Without a file, it takes the code of the earlier run.
func (l *Launch) repack(ctx context.Context, client *kube.Client) (err error) {
	if l.Doc != nil {
		err = l.Pack(ctx)
	} else if l.Code.ConfigMap, err = client.ShippedCode(ctx, &l.Workflow.Spec); l.Code.ConfigMap != nil {
		l.Workflow.Spec.Source.ConfigMapName = l.Code.ConfigMap.Name
	}
	if err == nil && l.Doc == nil {
		err = l.packVariables()
	}
	if err != nil {
		return client.Explain(err)
	}
	// Plan again, since the operator compares the images as they were pinned.
	if l.Plan, err = plan.ForRun(l.Workflow, plan.Cluster); err != nil {
		return badRequestf("%v", err)
	}
	if l.Doc == nil {
		return l.checkSentBefore()
	}
	return nil
}

func retryFile(path string, was *v1alpha1.Workflow, target plan.Target, options Options, report Reporter) (*Launch, error) {
	doc, err := Load(path, nil, report)
	if err != nil {
		return nil, err
	}
	options.Image = was.Annotations[imageAnnotation]
	if err := options.setParams(doc, carriedParams(was, doc.Spec()), report); err != nil {
		return nil, err
	}
	return New(doc, target, options, report)
}

func retrySpec(was *v1alpha1.Workflow, target plan.Target, options Options, report Reporter) (*Launch, error) {
	workflow := &v1alpha1.Workflow{Spec: *was.Spec.DeepCopy()}
	workflow.Labels, workflow.Annotations = maps.Clone(was.Labels), maps.Clone(was.Annotations)
	cronspec.Detach(&workflow.ObjectMeta)
	delete(workflow.Annotations, corev1.LastAppliedConfigAnnotation)
	metav1.SetMetaDataLabel(&workflow.ObjectMeta, v1alpha1.PipelineLabel, cmp.Or(was.Labels[v1alpha1.PipelineLabel], was.Name))
	spec := &workflow.Spec
	spec.Cancel, spec.CancelFinally, spec.Suspend, spec.Approved, spec.Rerun, spec.Until = false, false, false, nil, nil, ""
	spec.RerunCombinations = nil
	if err := options.setParams(&load.Document{Path: "run " + was.Name, Workflow: workflow}, carriedParams(was, spec), report); err != nil {
		return nil, err
	}
	p, err := plan.ForRun(workflow, target)
	if err != nil {
		return nil, badRequestf("the spec of run %s is invalid; give a fixed file with -f: %v", was.Name, err)
	}
	if err := refitSource(spec, &was.Spec, target); err != nil {
		return nil, err
	}
	l := &Launch{Workflow: workflow, Plan: p, report: report}
	return l, l.apply(options)
}
