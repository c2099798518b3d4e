package kube

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
)

const (
	// watchPatience is how long a Watch outlasts a cluster that does not answer.
	watchPatience = 5 * time.Minute
	rewatchPause  = 500 * time.Millisecond
	// settleTime merges the changes of a wide sweep, which come in bursts.
	settleTime = 30 * time.Millisecond
	// replayTime is the most that lastState waits.
	replayTime = 10 * time.Second
)

// Watch reads the run afresh whenever its watches end, so it does not matter why they did.
func (c *source) Watch(ctx context.Context, run *runs.Run, changed func(*runs.Run) error) error {
	reached := time.Now()
	for {
		snapshot, err := c.snapshot(ctx, run)
		if errors.Is(err, runs.ErrNotFound) {
			if last := c.lastState(ctx, run); last.Ended() {
				return changed(last)
			}
		}
		if err == nil {
			if snapshot.run.Ended() {
				return changed(withEndedStepRuns(snapshot.run, run))
			}
			if err := changed(snapshot.run); err != nil {
				return err
			}
			var ended bool
			run, ended, err = c.follow(ctx, snapshot, changed)
			reached = time.Now()
			if ended {
				continue
			}
		}
		if err != nil && (!errors.Is(err, runs.ErrUnreachable) || time.Since(reached) > watchPatience) {
			return err
		}
		if err := runs.Pause(ctx, rewatchPause); err != nil {
			return err
		}
	}
}

// lastState returns a deleted run as it was at its end, or else as it was last seen. With ttlAfterFinished: "0"
// a run can end and go between two reads, but the API server can still replay its recent changes.
func (c *source) lastState(ctx context.Context, seen *runs.Run) *runs.Run {
	if seen.Ended() || seen.Workflow.ResourceVersion == "" {
		return seen
	}
	ctx, stop := context.WithTimeout(ctx, replayTime)
	defer stop()
	replay, err := c.watchFrom(ctx, &v1alpha1.WorkflowList{}, seen.Workflow.ResourceVersion, itself(seen.Workflow))
	if err != nil {
		return seen
	}
	defer replay.Stop()
	for event := range replay.ResultChan() {
		workflow, ok := event.Object.(*v1alpha1.Workflow)
		if !ok || workflow.UID != seen.Workflow.UID {
			break
		}
		if event.Type == watch.Deleted || workflow.Status.Phase.Final() {
			setKind(workflow)
			return runs.NewRun(workflow, slices.Clone(seen.StepRuns))
		}
	}
	return seen
}

// withEndedStepRuns adds to a run the ended StepRuns of an earlier view that have been deleted since.
func withEndedStepRuns(run, earlier *runs.Run) *runs.Run {
	present := map[types.UID]bool{}
	for i := range run.StepRuns {
		present[run.StepRuns[i].UID] = true
	}
	gone := slices.DeleteFunc(slices.Clone(earlier.StepRuns), func(s v1alpha1.StepRun) bool { return present[s.UID] || !s.Status.Phase.Final() })
	return runs.NewRun(run.Workflow, slices.Concat(run.StepRuns, gone))
}

// snapshot is a run, and the versions from which to watch it.
type snapshot struct {
	run                              *runs.Run
	workflowVersion, stepRunsVersion string
}

func itself(workflow *v1alpha1.Workflow) []client.ListOption {
	return []client.ListOption{client.InNamespace(workflow.Namespace), client.MatchingFields{"metadata.name": workflow.Name}}
}

// snapshot lists the Workflow, since the version of an idle object is too old to watch from.
func (c *source) snapshot(ctx context.Context, run *runs.Run) (snapshot, error) {
	var list v1alpha1.WorkflowList
	if err := c.client.List(ctx, &list, itself(run.Workflow)...); err != nil {
		return snapshot{}, c.explain(err, "list", "workflows", run.Workflow.Namespace)
	}
	if len(list.Items) == 0 || list.Items[0].UID != run.Workflow.UID {
		return snapshot{}, runs.Deleted(run)
	}
	setKind(&list.Items[0])
	now, version, err := c.withStepRuns(ctx, &list.Items[0])
	return snapshot{now, list.ResourceVersion, version}, err
}

// follow reports changes until a watch ends or the run does, and returns what it saw last. It leaves
// the report of that to a new snapshot, since the two watches keep no order between them.
func (c *source) follow(ctx context.Context, from snapshot, changed func(*runs.Run) error) (last *runs.Run, ended bool, err error) {
	workflow, stepRuns := from.run.Workflow, slices.Clone(from.run.StepRuns)
	view := func() *runs.Run { return runs.NewRun(workflow, slices.Clone(stepRuns)) }
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	workflowWatch, err := c.watchFrom(ctx, &v1alpha1.WorkflowList{}, from.workflowVersion, itself(workflow))
	if err != nil {
		return from.run, false, c.explainWatch(err, "workflows", workflow)
	}
	defer workflowWatch.Stop()
	stepRunWatch, err := c.watchFrom(ctx, &v1alpha1.StepRunList{}, from.stepRunsVersion, childrenOf(workflow))
	if err != nil {
		return from.run, false, c.explainWatch(err, "stepruns", workflow)
	}
	defer stepRunWatch.Stop()

	var settled <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return view(), false, ctx.Err()
		case <-settled:
			settled = nil
			if err := changed(view()); err != nil {
				return view(), false, err
			}
			continue
		case event := <-workflowWatch.ResultChan():
			next, ok := event.Object.(*v1alpha1.Workflow)
			if !ok {
				return view(), false, nil
			}
			setKind(next)
			if workflow = next; event.Type == watch.Deleted || next.Status.Phase.Final() {
				return view(), true, nil
			}
		case event := <-stepRunWatch.ResultChan():
			next, ok := event.Object.(*v1alpha1.StepRun)
			if !ok {
				return view(), false, nil
			}
			stepRuns = slices.DeleteFunc(stepRuns, func(s v1alpha1.StepRun) bool { return s.UID == next.UID })
			// One that has ended may be going with its run, whose own end has yet to be read.
			if (event.Type != watch.Deleted || next.Status.Phase.Final()) && metav1.IsControlledBy(next, workflow) {
				stepRuns = append(stepRuns, *next)
			}
		}
		if settled == nil {
			settled = time.After(settleTime)
		}
	}
}

func (c *source) watchFrom(ctx context.Context, list client.ObjectList, version string, options []client.ListOption) (watch.Interface, error) {
	from := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: version}}
	return c.client.watcher.Watch(ctx, list, append(options, from)...)
}

func (c *source) explainWatch(err error, resource string, workflow *v1alpha1.Workflow) error {
	if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
		return nil
	}
	return c.explain(err, "watch", resource, workflow.Namespace)
}
