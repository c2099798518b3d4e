package cli

import (
	"context"
	"errors"
	"time"

	"github.com/roiergasias/roiergasias/internal/client/kube"
	"github.com/roiergasias/roiergasias/internal/client/podlog"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
)

// pickUpTimeout is far more than a working operator needs to give a new Workflow its first status.
const pickUpTimeout = 10 * time.Second

const notPickedUp = "no operator has picked the run up; `roiergasias doctor` may show why"

// watch shows a run that something else drives until it ends, with the output of its pods if asked.
// An interrupt leaves the run alone.
func (a *app) watch(ctx context.Context, l runs.Located, withOutput bool) error {
	view := a.startProgress(l.Source, l.Run.Workflow)
	defer view.close()
	view.silent = !withOutput
	changed := func(*runs.Run) {}
	finish := func() {}
	if withOutput {
		merged := newInterleaver(nil, view.overlaps)
		merged.out, _ = view.output()
		merged.onBar = view.onBar()
		following, stop := context.WithCancel(ctx)
		defer stop()
		follower := kube.ClientOf(l.Source, l.Run.Workflow.Namespace).Follow(following, l.Name(), podListener{merged, view, l})
		changed = follower.Sync
		finish = func() {
			follower.Finish()
			if err := merged.flush(); err != nil {
				view.warnf("some output is not shown: %v", err)
			}
		}
	}
	pickUpTimer := time.AfterFunc(pickUpTimeout, func() { view.warnf("%s", notPickedUp) })
	defer pickUpTimer.Stop()
	err := l.Watch(ctx, l.Run, func(run *runs.Run) error {
		if l.Run = run; run.Workflow.Status.Phase != "" {
			pickUpTimer.Stop()
		}
		changed(run)
		view.update(run)
		return nil
	})
	if err == nil {
		finish()
	}
	view.close()
	switch {
	case ctx.Err() != nil && !l.Run.Ended():
		a.sayf("\nStopped watching; %s is still running.\n  To follow it: %s\n  To cancel it: %s", l.Name(), a.command(l, "logs", "-f"), a.command(l, "cancel"))
		return ctx.Err()
	case err != nil:
		return err
	}
	return a.conclude(ctx, l, view.live != nil)
}

// podListener sends the pods' output to the user, and the runner's own lines to the progress.
type podListener struct {
	*interleaver
	*progress
	watched runs.Located
}

func (l podListener) Missed(err error) {
	var gap podlog.Gap
	if errors.As(err, &gap) {
		l.warnOfGap(l.watched)(gap)
		return
	}
	l.warnf("some output is not shown: %v", err)
}

// warnOfGap returns a function that warns of missing lines, and says where to find them.
func (a *app) warnOfGap(l runs.Located) func(podlog.Gap) { return a.warnOfRankGap(l, 0) }

func (a *app) warnOfRankGap(l runs.Located, rank int) func(podlog.Gap) {
	return func(gap podlog.Gap) {
		advice := "set store.url to keep whole logs"
		if store := plan.StoreOf(&l.Run.Workflow.Spec); store != nil && store.URL != "" {
			advice = "once the step has ended, this prints all of it: " + a.command(l, "logs", withRank(gap.Label, rank)...)
		}
		a.warnf("some output is not shown: %v; %s", gap, advice)
	}
}
