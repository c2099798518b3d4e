package runner

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/roiergasias/roiergasias/internal/text/units"
)

// The script's activity is looked at idleLooks times in each idleTimeout, within these bounds on the pause.
const (
	idleLooks    = 20
	minIdlePause = 10 * time.Millisecond
	maxIdlePause = time.Second
)

var errIdle = errors.New("was idle")

// activity changes whenever a script writes output or a value.
type activity struct{ output, valuesSize, valuesTime, others int64 }

func (s *stepRun) activity() (a activity) {
	a.output = s.out.written()
	if info, err := os.Stat(s.path(valuesFile)); err == nil {
		a.valuesSize, a.valuesTime = info.Size(), info.ModTime().UnixNano()
	}
	if s.link != nil {
		a.others = s.link.Activity()
	}
	return a
}

// watchIdle calls idle once nothing was written for the step's idleTimeout. In a group, rank 0 does that for all.
// It counts its looks and reads no clock, so time in which the process was paused, as by Ctrl-Z, does not count.
func (s *stepRun) watchIdle(ctx context.Context, idle context.CancelCauseFunc) (stop func()) {
	limit := s.step.IdleTimeout
	if limit == 0 {
		return func() {}
	}
	pause := min(max(limit/idleLooks, minIdlePause), maxIdlePause)
	last, quiet := s.activity(), time.Duration(0)
	return every(ctx, pause, func(context.Context) time.Duration {
		s.tellStarved()
		now := s.activity()
		switch quiet += pause; {
		case now != last && s.follows():
			s.link.Active()
		case now != last:
			quiet = 0
		case quiet >= limit && !s.follows():
			idle(errIdle)
		}
		last = now
		return pause
	})
}

// runWatched runs the script within its idleTimeout. For rank 0 of a group, that lasts until all scripts have ended.
func (s *stepRun) runWatched(ctx context.Context, env variables) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s.oomKillsBefore = s.countOOMKills()
	defer s.watchIdle(ctx, stop)()
	defer context.AfterFunc(ctx, func() { s.stopGroupFor(context.Cause(ctx)) })()
	err := s.runRefereed(ctx, env)
	if err == nil {
		err = s.finishTogether(ctx)
	} else {
		s.raiseAlarm(err)
	}
	if errors.Is(err, errStopped) && errors.Is(context.Cause(ctx), errIdle) {
		return errIdle
	}
	return err
}

// overTime words an error that comes from timeout or idleTimeout, and returns "" for any other.
func (s *stepRun) overTime(err error) string {
	switch {
	case errors.Is(err, errTimeout):
		return "timed out after " + units.Duration(s.step.Timeout) + s.stragglers()
	case !errors.Is(err, errIdle):
		return ""
	case s.link != nil:
		return "timed out: no rank wrote output or a value for " + units.Duration(s.step.IdleTimeout) + " (idleTimeout)" + s.starvation() + s.stragglers()
	}
	return "timed out: it wrote no output and no value for " + units.Duration(s.step.IdleTimeout) + " (idleTimeout)" + s.starvation()
}
