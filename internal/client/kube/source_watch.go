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
	// watchTimeout is how long Watch retries a cluster that does not answer.
	watchTimeout    = 5 * time.Minute
	watchRetryDelay = 500 * time.Millisecond
	// mergeDelay merges the changes of a wide sweep, which come in bursts.
	mergeDelay = 30 * time.Millisecond
	// replayTimeout limits the wait in lastState.
	replayTimeout = 10 * time.Second
)

// Watch reads the run again whenever one of its watches ends, whatever the cause.
func (c *source) Watch(ctx context.Context, run *runs.Run, changed func(*runs.Run) error) error {
	lastContact := time.Now()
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
			lastContact = time.Now()
			if ended {
				continue
			}
		}
		if err != nil && (!errors.Is(err, runs.ErrUnreachable) || time.Since(lastContact) > watchTimeout) {
			return err
		}
		if err := runs.Pause(ctx, watchRetryDelay); err != nil {
			return err
		}
	}
}

// lastState returns a deleted run as it was at its end, or else as it was last seen. With ttlAfterFinished: "0"
// a run can end and be deleted between two reads, but the API server can still replay its recent changes.
func (c *source) lastState(ctx context.Context, seen *runs.Run) *runs.Run {
	if seen.Ended() || seen.Workflow.ResourceVersion == "" {
		return seen
	}
	ctx, stop := context.WithTimeout(ctx, replayTimeout)
	defer stop()
	replay, err := c.watchFrom(ctx, &v1alpha1.WorkflowList{}, seen.Workflow.ResourceVersion, selectWorkflow(seen.Workflow))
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

// withEndedStepRuns adds back the StepRuns that had ended in an earlier view and were then deleted.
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

func selectWorkflow(workflow *v1alpha1.Workflow) []client.ListOption {
	return []client.ListOption{client.InNamespace(workflow.Namespace), client.MatchingFields{"metadata.name": workflow.Name}}
}

// snapshot lists the Workflow, since the version of an idle object is too old to watch from.
func (c *source) snapshot(ctx context.Context, run *runs.Run) (snapshot, error) {
	var list v1alpha1.WorkflowList
	if err := c.client.List(ctx, &list, selectWorkflow(run.Workflow)...); err != nil {
		return snapshot{}, c.explain(err, "list", "workflows", run.Workflow.Namespace)
	}
	if len(list.Items) == 0 || list.Items[0].UID != run.Workflow.UID {
		return snapshot{}, runs.Deleted(run)
	}
	setKind(&list.Items[0])
	now, version, err := c.withStepRuns(ctx, &list.Items[0])
	return snapshot{now, list.ResourceVersion, version}, err
}

// follow reports changes until a watch ends or the run does, and returns what it saw last. It does not
// report that last state. A new snapshot does, because events of the two watches can arrive in any order.
func (c *source) follow(ctx context.Context, from snapshot, changed func(*runs.Run) error) (last *runs.Run, ended bool, err error) {
	workflow, stepRuns := from.run.Workflow, slices.Clone(from.run.StepRuns)
	view := func() *runs.Run { return runs.NewRun(workflow, slices.Clone(stepRuns)) }
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	workflowWatch, err := c.watchFrom(ctx, &v1alpha1.WorkflowList{}, from.workflowVersion, selectWorkflow(workflow))
	if err != nil {
		return from.run, false, c.explainWatch(err, "workflows", workflow)
	}
	defer workflowWatch.Stop()
	stepRunWatch, err := c.watchFrom(ctx, &v1alpha1.StepRunList{}, from.stepRunsVersion, childrenOf(workflow))
	if err != nil {
		return from.run, false, c.explainWatch(err, "stepruns", workflow)
	}
	defer stepRunWatch.Stop()

	var merged <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return view(), false, ctx.Err()
		case <-merged:
			merged = nil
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
			// Keep a deleted StepRun that has ended. Its run may have ended too, and that event may come later.
			if (event.Type != watch.Deleted || next.Status.Phase.Final()) && metav1.IsControlledBy(next, workflow) {
				stepRuns = append(stepRuns, *next)
			}
		}
		if merged == nil {
			merged = time.After(mergeDelay)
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
