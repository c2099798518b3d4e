package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// children are the objects that carry one Workflow's label.
type children struct {
	stepRuns   v1alpha1.StepRunList
	configMaps corev1.ConfigMapList
	jobs       batchv1.JobList
	pods       corev1.PodList
}

func (c *cluster) children(ctx context.Context, wf *v1alpha1.Workflow) (*children, error) {
	var ch children
	for _, list := range []client.ObjectList{&ch.stepRuns, &ch.configMaps, &ch.jobs, &ch.pods} {
		if err := c.List(ctx, list, client.MatchingLabels{v1alpha1.WorkflowLabel: wf.Name}); err != nil {
			return nil, err
		}
	}
	return &ch, nil
}

// count checks that there are n of each kind.
func (ch *children) count(n int) error {
	stepRuns, configMaps, jobs, pods := len(ch.stepRuns.Items), len(ch.configMaps.Items), len(ch.jobs.Items), len(ch.pods.Items)
	if stepRuns != n || configMaps != n || jobs != n || pods != n {
		return fmt.Errorf("there are %d StepRuns, %d ConfigMaps, %d Jobs and %d pods, want %d of each", stepRuns, configMaps, jobs, pods, n)
	}
	return nil
}

// inOrder checks that each segment's ConfigMap and Job came after the previous Job was complete.
func (ch *children) inOrder() error {
	slices.SortFunc(ch.stepRuns.Items, func(a, b v1alpha1.StepRun) int { return int(a.Spec.Segment - b.Spec.Segment) })
	var previous *metav1.Time
	for _, sr := range ch.stepRuns.Items {
		i := slices.IndexFunc(ch.configMaps.Items, func(cm corev1.ConfigMap) bool { return metav1.IsControlledBy(&cm, &sr) })
		j := slices.IndexFunc(ch.jobs.Items, func(job batchv1.Job) bool { return metav1.IsControlledBy(&job, &sr) })
		if i < 0 || j < 0 {
			return fmt.Errorf("segment %d does not own a ConfigMap and a Job", sr.Spec.Segment)
		}
		configMap, job := ch.configMaps.Items[i], ch.jobs.Items[j]
		switch {
		case configMap.CreationTimestamp.Before(previous):
			return fmt.Errorf("segment %d started before the previous Job was complete", sr.Spec.Segment)
		case job.CreationTimestamp.Before(&configMap.CreationTimestamp):
			return fmt.Errorf("segment %d got its Job before its ConfigMap", sr.Spec.Segment)
		case job.Status.CompletionTime == nil:
			return fmt.Errorf("the Job of segment %d is not complete", sr.Spec.Segment)
		}
		previous = job.Status.CompletionTime
	}
	return nil
}

// runSegments runs the scripts, and checks that the given number of segments started.
func (c *cluster) runSegments(ctx context.Context, want v1alpha1.Phase, started int, scripts ...string) (*v1alpha1.Workflow, *children, error) {
	wf, err := c.run(ctx, want, scripts...)
	if err != nil {
		return nil, nil, err
	}
	ch, err := c.children(ctx, wf)
	if err != nil {
		return nil, nil, err
	}
	return wf, ch, ch.count(started)
}

func splitsInOrder(ctx context.Context, c *cluster) error {
	// Timestamps are whole seconds: shorter steps could overlap unseen.
	_, ch, err := c.runSegments(ctx, v1alpha1.Succeeded, 3, "sleep 2", "sleep 2", "true")
	if err != nil {
		return err
	}
	return ch.inOrder()
}

func reportsFailure(ctx context.Context, c *cluster) error {
	wf, _, err := c.runSegments(ctx, v1alpha1.Failed, 1, "echo the data is missing; exit 7", "echo never")
	if err != nil {
		return err
	}
	if !meta.IsStatusConditionTrue(wf.Status.Conditions, v1alpha1.ConditionFailed) {
		return fmt.Errorf("the condition Failed is not true: %v", wf.Status.Conditions)
	}
	if !slices.ContainsFunc(wf.Status.Steps, func(step v1alpha1.StepSummary) bool {
		return step.Name == wf.Spec.Steps[0].Name && step.ExitCode != nil && *step.ExitCode == 7 &&
			strings.Contains(step.LastLines, "the data is missing")
	}) {
		return fmt.Errorf("the status lacks the failed step's exit code or last lines: %+v", wf.Status.Steps)
	}
	return nil
}

func removesChildren(ctx context.Context, c *cluster) error {
	wf, _, err := c.runSegments(ctx, v1alpha1.Succeeded, 1, "true")
	if err != nil {
		return err
	}
	if err := c.Delete(ctx, wf); err != nil {
		return err
	}
	var left error
	if err := poll(ctx, func(ctx context.Context) (bool, error) {
		ch, err := c.children(ctx, wf)
		if err != nil {
			return false, err
		}
		left = ch.count(0)
		return left == nil, nil
	}); err != nil {
		return errors.Join(left, err)
	}
	return nil
}

// runsAGroup passes only if the operator may create a Service, and the ranks reach each other.
func runsAGroup(ctx context.Context, c *cluster) error {
	spec := c.spec(`test "$ROI_REPLICAS" = 2`)
	spec.Steps[0].Replicas = "2"
	wf, err := c.runSpec(ctx, v1alpha1.Succeeded, spec)
	if err != nil {
		return err
	}
	ch, err := c.children(ctx, wf)
	if err != nil {
		return err
	}
	if jobs, pods := len(ch.jobs.Items), len(ch.pods.Items); jobs != 1 || pods != 2 {
		return fmt.Errorf("a group of two has %d Jobs and %d pods", jobs, pods)
	}
	return nil
}

func runsOnSchedule(ctx context.Context, c *cluster) error {
	cron := &v1alpha1.CronWorkflow{Spec: v1alpha1.CronWorkflowSpec{
		Schedule:          "* * * * *",
		ConcurrencyPolicy: v1alpha1.ForbidConcurrent,
		WorkflowTemplate:  v1alpha1.WorkflowTemplate{Spec: c.spec("true")},
	}}
	if err := c.submit(ctx, cron, func() bool { return len(cron.Status.Conditions) > 0 }); err != nil {
		return err
	}
	if err := c.await(ctx, cron, func() bool { return cron.Status.LastSuccessfulTime != nil }); err != nil {
		return fmt.Errorf("no scheduled run succeeded: %w", err)
	}
	return nil
}
