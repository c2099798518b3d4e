package cli

import (
	"context"
	"time"

	"github.com/roiergasias/roiergasias/internal/client/kube"
	"github.com/roiergasias/roiergasias/internal/client/runs"
)

// pickUpTimeout is far more than a working operator needs to give a new Workflow its first status.
const pickUpTimeout = 10 * time.Second

const notPickedUp = "no operator has picked the run up; `roiergasias doctor` may show why"

// watch shows a run that something else drives until it ends, with the output of its pods if asked.
// An interrupt leaves the run alone.
func (a *app) watch(ctx context.Context, l located, withOutput bool) error {
	view := a.startProgress(l.Source, l.run.Workflow)
	defer view.close()
	view.silent = !withOutput
	changed := func(*runs.Run) {}
	finish := func() {}
	if withOutput {
		merged := &interleaver{overlaps: view.overlaps}
		merged.out, _ = view.output()
		following, stop := context.WithCancel(ctx)
		defer stop()
		follower := kube.ClientOf(l.Source, l.run.Workflow.Namespace).Follow(following, l.name(), podListener{merged, view, l})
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
	err := l.Watch(ctx, l.run, func(run *runs.Run) error {
		if l.run = run; run.Workflow.Status.Phase != "" {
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
	case ctx.Err() != nil && !l.run.Ended():
		a.sayf("\nStopped watching; %s is still running.\n  To follow it: %s\n  To cancel it: %s", l.name(), a.command(l, "logs", "-f"), a.command(l, "cancel"))
		return ctx.Err()
	case err != nil:
		return err
	}
	return a.conclude(l, view.live != nil)
}
