package backfill

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/kube"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
)

// MaxParallel is how many runs a backfill may have active.
const MaxParallel = 100

const (
	pollEvery = time.Second
	// freshFor is how long after a read runs may be started. It is well under the time for which
	// another backfill's run stays after its end, so that run is either seen or in the way.
	freshFor = 3 * time.Second
	// patience is how long a cluster may fail to answer.
	patience = 5 * time.Minute
)

// Listener hears how a backfill goes.
type Listener interface {
	// Seen is called after each look at a time that is active, and once when it has ended.
	Seen(t *Time)
	// Unreachable is called when the cluster stops answering.
	Unreachable(err error)
}

// Run starts the pending times in order, and returns when every time has ended. A time that fails is no error.
// If it returns early, the active runs go on.
func (b *Backfill) Run(ctx context.Context, parallel int, listener Listener) error {
	var lost time.Time
	for {
		switch err := b.Step(ctx, parallel, listener); {
		case err == nil && b.Count(Pending)+b.Count(Active) == 0:
			return nil
		case err == nil:
			lost = time.Time{}
		case ctx.Err() != nil || !errors.Is(err, runs.ErrUnreachable):
			return err
		case lost.IsZero():
			lost = time.Now()
			listener.Unreachable(err)
		case time.Since(lost) > patience:
			return err
		}
		if err := runs.Pause(ctx, pollEvery); err != nil {
			return err
		}
	}
}

// Step looks at the cluster once, and starts as many runs as there is room for.
func (b *Backfill) Step(ctx context.Context, parallel int, listener Listener) error {
	byTime, err := b.read(ctx)
	if err != nil {
		return err
	}
	read, memory := time.Now(), cronspec.MemoryOf(b.Cron)
	for i := range b.Times {
		t := &b.Times[i]
		if t.State > Active {
			continue
		}
		if b.update(t, byTime[t.At.Unix()], memory); t.State != Pending {
			listener.Seen(t)
		}
	}
	room := parallel - b.Count(Active)
	for i := 0; i < len(b.Times) && room > 0 && time.Since(read) < freshFor; i++ {
		if t := &b.Times[i]; t.State == Pending {
			if err := b.start(ctx, t, listener); err != nil {
				return err
			}
			room--
		}
	}
	b.release(ctx, byTime)
	return nil
}

func (b *Backfill) start(ctx context.Context, t *Time, listener Listener) error {
	if t.earlier != nil {
		if err := b.client.Runs(b.Cron.Namespace).Delete(ctx, &runs.Run{Workflow: t.earlier}); err != nil {
			return err
		}
	}
	name := cronspec.RunName(b.Cron, t.At)
	wf, err := b.client.StartCronRun(ctx, b.Cron, kube.CronRun{Name: name, Time: t.At, By: v1alpha1.StartedByBackfill, Followed: true})
	switch {
	case errors.Is(err, kube.ErrStarted):
		return nil // The next look finds it.
	case errors.Is(err, kube.ErrNameTaken):
		t.State, t.Problem = Failed, fmt.Sprintf("it cannot start as %s: %v", name, err)
	case err != nil:
		return err
	default:
		t.State, t.Run, t.Own = Active, wf, true
	}
	listener.Seen(t)
	return nil
}

// release lets go of the runs that have succeeded, also those of a backfill that was killed. Failed runs stay, for their logs.
func (b *Backfill) release(ctx context.Context, byTime map[int64][]*v1alpha1.Workflow) {
	for i := range b.Times {
		for _, wf := range byTime[b.Times[i].At.Unix()] {
			if wf.Status.Phase == v1alpha1.Succeeded {
				b.client.Seen(ctx, wf)
			}
		}
	}
}
