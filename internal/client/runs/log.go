package runs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/storage/store"
)

// pollInterval is how often a follower looks at what cannot be watched.
const pollInterval = 100 * time.Millisecond

// checkLog says whether a step can have the log that is asked for.
func (r *Run) checkLog(step Step, options LogOptions) error {
	summary, err := r.check(step)
	switch {
	case err != nil:
		return err
	case step.Index == nil && r.IsSweep(step.Name):
		return fail(ErrBadRequest, "step %q is a sweep, so each combination has its own log; choose one by its index, from 0", step.Name)
	case options.Attempt < 0:
		return fail(ErrBadRequest, "attempts count from 1")
	case summary.ReusedFrom != nil || (options.Follow && !r.over(step)):
		return nil
	case r.StepRun(step) == nil || summary.Phase == v1alpha1.Skipped:
		return noLog(r, step)
	}
	return nil
}

// over reports whether a step will write no more.
func (r *Run) over(step Step) bool {
	return r.Ended() || r.Status(step).Phase.Final() || r.Status(Step{Name: step.Name}).Phase.Final()
}

func noLog(run *Run, step Step) error {
	status := run.Status(step)
	switch {
	case !run.over(step):
		return fail(ErrNothingStored, "step %s of run %s has not started; follow its log to wait for it", step, run.Workflow.Name)
	case status.Phase == v1alpha1.Succeeded:
		return fail(ErrNothingStored, "the store has no log of step %s of run %s", step, run.Workflow.Name)
	default:
		return fail(ErrNothingStored, "step %s of run %s has no log, since its script did not start", step, run.Workflow.Name)
	}
}

func noAttempt(step Step, attempt, attempts int) error {
	return fail(ErrNotFound, "step %s has no attempt %d; its latest is %d", step, attempt, attempts)
}

// storedLog is the logs of a step's attempts in a store, and how far they have been read.
type storedLog struct {
	stored  *store.Run
	step    Step
	attempt int
	offset  int64
}

func newStoredLog(s *store.Store, run *Run, step Step) *storedLog {
	summary, _ := run.Summary(step.Name) // checkLog has found it.
	return &storedLog{stored: s.Run(run.storedUnder(summary)), step: step}
}

// latest returns the number of the last attempt that has a log, or 0.
func (l *storedLog) latest(ctx context.Context) (int, error) {
	logs, err := l.stored.Attempts(ctx, store.Step(l.step))
	if err != nil || len(logs) == 0 {
		return 0, err
	}
	return logs[len(logs)-1].Attempt, nil
}

// seek goes to the start of what options ask for.
func (l *storedLog) seek(ctx context.Context, run *Run, options LogOptions) error {
	latest, err := l.latest(ctx)
	switch {
	case err != nil:
		return err
	case latest == 0:
		return noLog(run, l.step)
	case options.Attempt > latest:
		return noAttempt(l.step, options.Attempt, latest)
	case options.Attempt > 0:
		l.attempt = options.Attempt
	default:
		l.attempt = latest
	}
	if options.Tail == NoLines {
		l.offset, err = l.stored.LogSize(ctx, store.Step(l.step), l.attempt)
	} else if options.Tail > 0 {
		l.offset, err = l.stored.TailOffset(ctx, store.Step(l.step), l.attempt, options.Tail)
	}
	return err
}

// seekPast goes to where another copy of the log broke off, after the bytes recent. position is how long
// that copy was, or -1 if that is not known. It reports whether it found the place.
func (l *storedLog) seekPast(ctx context.Context, recent []byte, position int64) bool {
	const window = 4 << 20
	size, err := l.stored.LogSize(ctx, store.Step(l.step), l.attempt)
	start, find := max(0, size-window), bytes.LastIndex
	if position >= 0 {
		start, find = position-int64(len(recent)), bytes.Index
	}
	if err != nil || start >= size {
		return false
	}
	part, err := l.stored.ReadLog(ctx, store.Step(l.step), l.attempt, start, min(window, size-start))
	if err != nil {
		return false
	}
	defer part.Close()
	text, err := io.ReadAll(part)
	// A container's runtime ends the line that it cut.
	for _, mark := range [][]byte{recent, bytes.TrimSuffix(recent, []byte("\n"))} {
		if at := find(text, mark); at >= 0 && err == nil {
			l.offset = start + int64(at+len(mark))
			return true
		}
	}
	// The copies may order stdout and stderr differently.
	l.offset = position
	return position >= 0
}

// drain copies what has been written since the last time.
func (l *storedLog) drain(ctx context.Context, w io.Writer) error {
	rest, err := l.stored.ReadLog(ctx, store.Step(l.step), l.attempt, l.offset, -1)
	if err != nil {
		return err
	}
	n, err := io.Copy(w, rest)
	l.offset += n
	return errors.Join(err, rest.Close())
}

func (l *storedLog) copy(ctx context.Context, run *Run, options LogOptions, w io.Writer) error {
	if err := l.seek(ctx, run, options); err != nil {
		return err
	}
	return l.drain(ctx, w)
}

// follow polls a log that grows in the store, as a laptop's does.
func (l *storedLog) follow(ctx context.Context, live *liveRun, options LogOptions, w io.Writer) error {
	for {
		// The state comes first: if it says that the step is over, the reads below see all of its log.
		run, err := live.now()
		if err != nil {
			return err
		}
		latest, err := l.latest(ctx)
		if err != nil {
			return err
		}
		over := run.over(l.step)
		if l.attempt == 0 && (over || latest >= max(1, options.Attempt)) {
			if err := l.seek(ctx, run, options); err != nil {
				return err
			}
		}
		for l.attempt > 0 {
			if err := l.drain(ctx, w); err != nil || (options.Attempt > 0 && latest > l.attempt) {
				return err
			}
			if latest <= l.attempt {
				break
			}
			l.attempt, l.offset = l.attempt+1, 0
		}
		if over {
			return nil
		}
		if l.attempt == 0 {
			options.Tail = 0 // All that comes is new.
		}
		if err := pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// liveRun is the latest state of a run that is being watched.
type liveRun struct {
	mu  sync.Mutex
	run *Run
	err error
}

// track watches a run until stop is called.
func track(ctx context.Context, source Source, run *Run) (live *liveRun, stop func()) {
	ctx, cancelWatch := context.WithCancel(ctx)
	live = &liveRun{run: run}
	var watching sync.WaitGroup
	watching.Go(func() {
		err := source.Watch(ctx, run, func(run *Run) error {
			live.mu.Lock()
			defer live.mu.Unlock()
			live.run = run
			return nil
		})
		live.mu.Lock()
		defer live.mu.Unlock()
		live.err = err
	})
	return live, func() {
		cancelWatch()
		watching.Wait()
	}
}

func (l *liveRun) now() (*Run, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.run, l.err
}
