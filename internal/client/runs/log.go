package runs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/storage/store"
)

// PollInterval is how often a follower looks at what cannot be watched.
const PollInterval = 100 * time.Millisecond

// CheckLog says whether a step can have the log that is asked for.
func (r *Run) CheckLog(step Step, options LogOptions) error {
	summary, err := r.check(step)
	switch {
	case err != nil:
		return err
	case step.Index == nil && r.IsSweep(step.Name):
		return Errorf(ErrBadRequest, "step %q is a sweep, so each combination has its own log; choose one by its index, from 0", step.Name)
	case options.Attempt < 0:
		return Errorf(ErrBadRequest, "attempts count from 1")
	case r.CheckRank(step, options.Rank) != nil:
		return r.CheckRank(step, options.Rank)
	case summary.ReusedFrom != nil || (options.Follow && !r.Over(step)):
		return nil
	case r.StepRun(step) == nil || summary.Phase == v1alpha1.Skipped:
		return NoLog(r, step)
	}
	return nil
}

// Over reports whether a step will write no more.
func (r *Run) Over(step Step) bool {
	return r.Ended() || r.Status(step).Phase.Final() || r.Status(Step{Name: step.Name}).Phase.Final()
}

// NoLog explains why a step has no log.
func NoLog(run *Run, step Step) error {
	status := run.Status(step)
	switch {
	case !run.Over(step):
		return Errorf(ErrNothingStored, "step %s of run %s has not started; follow its log to wait for it", step, run.Workflow.Name)
	case status.Phase == v1alpha1.Succeeded || plan.StoppedEarly(status.State):
		return Errorf(ErrNothingStored, "the store has no log of step %s of run %s", step, run.Workflow.Name)
	default:
		return Errorf(ErrNothingStored, "step %s of run %s has no log, since its script did not start", step, run.Workflow.Name)
	}
}

// NoAttempt is the error for an attempt that a step has not had.
func NoAttempt(step Step, attempt, attempts int) error {
	return Errorf(ErrNotFound, "step %s has no attempt %d; its latest is %d", step, attempt, attempts)
}

// StoredLog is the logs of a step's attempts in a store, and how far they have been read.
type StoredLog struct {
	stored  *store.Run
	step    Step
	rank    int
	attempt int
	offset  int64
}

// NewStoredLog returns the logs of a step that CheckLog has accepted.
func NewStoredLog(s *store.Store, run *Run, step Step) *StoredLog {
	summary, _ := run.Summary(step.Name) // CheckLog has found it.
	return &StoredLog{stored: s.Run(run.storedUnder(summary, step.Index)), step: step}
}

// latest returns the number of the last attempt that has a log, or 0.
func (l *StoredLog) latest(ctx context.Context) (int, error) {
	logs, err := l.stored.Attempts(ctx, l.step)
	if l.rank > 0 && len(logs) > 0 { // An attempt may end before each rank has begun its log.
		logs, err = l.stored.Rank(0).Attempts(ctx, l.step)
	}
	if err != nil || len(logs) == 0 {
		return 0, err
	}
	return logs[len(logs)-1].Attempt, nil
}

func (l *StoredLog) chooseRank(rank int) { l.rank, l.stored = rank, l.stored.Rank(rank) }

// unlessUnwritten takes the log that a rank did not begin in an attempt as empty.
func (l *StoredLog) unlessUnwritten(err error) error {
	if l.rank > 0 && errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// Start goes to the start of what options ask for.
func (l *StoredLog) Start(ctx context.Context, run *Run, options LogOptions) error {
	l.chooseRank(options.Rank)
	latest, err := l.latest(ctx)
	switch {
	case err != nil:
		return err
	case latest == 0 && l.rank > 0 && run.Over(l.step):
		return Errorf(ErrNothingStored, "the store has no log of rank %d of step %s of run %s", l.rank, l.step, run.Workflow.Name)
	case latest == 0:
		return NoLog(run, l.step)
	case options.Attempt > latest:
		return NoAttempt(l.step, options.Attempt, latest)
	case options.Attempt > 0:
		l.attempt = options.Attempt
	default:
		l.attempt = latest
	}
	if options.Tail == NoLines {
		l.offset, err = l.stored.LogSize(ctx, l.step, l.attempt)
	} else if options.Tail > 0 {
		l.offset, err = l.stored.TailOffset(ctx, l.step, l.attempt, options.Tail)
	}
	return l.unlessUnwritten(err)
}

// SeekPast goes to where another copy of the log broke off, after the bytes recent. position is how long
// that copy was, or -1 if that is not known. It reports whether it found the place.
func (l *StoredLog) SeekPast(ctx context.Context, recent []byte, position int64) bool {
	const window = 4 << 20
	size, err := l.stored.LogSize(ctx, l.step, l.attempt)
	start, find := max(0, size-window), bytes.LastIndex
	if position >= 0 {
		start, find = position-int64(len(recent)), bytes.Index
	}
	if err != nil || start >= size {
		return false
	}
	part, err := l.stored.ReadLog(ctx, l.step, l.attempt, start, min(window, size-start))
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

// Drain copies what has been written since the last time.
func (l *StoredLog) Drain(ctx context.Context, w io.Writer) error {
	rest, err := l.stored.ReadLog(ctx, l.step, l.attempt, l.offset, -1)
	if err != nil {
		return l.unlessUnwritten(err)
	}
	n, err := io.Copy(w, rest)
	l.offset += n
	return errors.Join(err, rest.Close())
}

// Copy writes the part of the log that options ask for.
func (l *StoredLog) Copy(ctx context.Context, run *Run, options LogOptions, w io.Writer) error {
	if err := l.Start(ctx, run, options); err != nil {
		return err
	}
	return l.Drain(ctx, w)
}

// Follow polls a log that grows in the store, as a laptop's does.
func (l *StoredLog) Follow(ctx context.Context, live *LiveRun, options LogOptions, w io.Writer) error {
	l.chooseRank(options.Rank)
	for {
		// The state comes first: if it says that the step is over, the reads below see all of its log.
		run, err := live.ForRank(l.step, l.rank)
		if err != nil {
			return err
		}
		latest, err := l.latest(ctx)
		if err != nil {
			return err
		}
		over := run.Over(l.step)
		if l.attempt == 0 && (over || latest >= max(1, options.Attempt)) {
			if err := l.Start(ctx, run, options); err != nil {
				return err
			}
		}
		for l.attempt > 0 {
			if err := l.Drain(ctx, w); err != nil || (options.Attempt > 0 && latest > l.attempt) {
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
		if err := Pause(ctx, PollInterval); err != nil {
			return err
		}
	}
}

// LiveRun is the latest state of a run that is being watched.
type LiveRun struct {
	mu  sync.Mutex
	run *Run
	err error
}

// Track watches a run until stop is called.
func Track(ctx context.Context, source Source, run *Run) (live *LiveRun, stop func()) {
	ctx, cancelWatch := context.WithCancel(ctx)
	live = &LiveRun{run: run}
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

// Now returns the latest state, and the error that ended the watch, if any.
func (l *LiveRun) Now() (*Run, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.run, l.err
}

// ForRank is Now, but also fails once a group has started and turns out not to have a rank.
func (l *LiveRun) ForRank(step Step, rank int) (*Run, error) {
	run, err := l.Now()
	if err == nil {
		err = run.CheckRank(step, rank)
	}
	return run, err
}

// Pause waits for a time, or until the context ends.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
