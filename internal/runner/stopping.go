package runner

import (
	"context"
	"errors"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/curve"
	"github.com/roiergasias/roiergasias/internal/storage/store"
)

// standingPatience is how long a step's end waits for its last standing to be stored.
const standingPatience = 5 * time.Second

// stopState is what an attempt knows of early stopping.
type stopState struct {
	// stopped says why the combination was stopped, if it was. earlierStop is set if that was in an earlier attempt.
	stopped     string
	earlierStop *protocol.Report
	// stopReferee, if set, waits until the referee has ended.
	stopReferee func()
}

// stoppedEarly says why a combination was stopped for being behind the others.
type stoppedEarly string

func (e stoppedEarly) Error() string { return string(e) }

func (s *stepRun) mayStopEarly() bool {
	return s.step.Stopping != nil && s.stored != nil && s.id.Index != nil && !s.follows()
}

// runRefereed runs the script, and stops it if it falls behind. A script that ends before the signal is sent
// keeps its result, and one that gets the signal is stopped whatever its exit code.
func (s *stepRun) runRefereed(ctx context.Context, env variables) error {
	if !s.mayStopEarly() {
		return s.runScript(ctx, env)
	}
	ctx, stopScript := context.WithCancelCause(ctx)
	defer stopScript(nil)
	s.stopReferee = s.watchScore(ctx, func(why error) { s.stopGroupFor(why); stopScript(why) })
	err := s.runScript(ctx, env)
	if why, behind := errors.AsType[stoppedEarly](context.Cause(ctx)); behind && errors.Is(err, errStopped) {
		s.stopped = string(why)
	}
	return err
}

// warnOfSingleWrite is for a script that writes its value only at its end.
func (s *stepRun) warnOfSingleWrite() {
	if s.mayStopEarly() && s.step.Stopping.After > 1 && s.finalScore().Writes == 1 {
		s.warn("it wrote %s only once, so stopAfter can never stop it; add a line to $ROI_VALUES after each epoch, with >>", s.step.Stopping.Value)
	}
}

// finalScore is the score of the values in the result, which may come from the cache.
func (s *stepRun) finalScore() curve.Score {
	rule := s.step.Stopping
	score := curve.Decode(s.result.Series, s.result.Places)[rule.Value].Score(rule.Least)
	if value, wrote := s.result.Values[rule.Value]; wrote && score.Writes == 0 {
		score.Add(value)
	}
	return score
}

// saveStanding tells the other combinations how this one ended. One that failed or diverged cannot win, so it must stop no other.
func (s *stepRun) saveStanding(ctx context.Context) {
	if !s.mayStopEarly() {
		return
	}
	state := s.report.Steps[len(s.report.Steps)-1].State
	standing := store.Standing{Stopped: s.stopped}
	_, ranked := curve.Rank(s.result.Values[s.step.Stopping.Value])
	if ranked && (state.Finished() || state == protocol.StoppedEarly) {
		standing.Score = s.finalScore()
	}
	ctx, cancel := context.WithTimeout(bucket.WithRetryTimeout(ctx, 0), standingPatience)
	defer cancel()
	// A write to a volume may never return.
	go func() {
		defer cancel()
		if s.stopReferee != nil {
			s.stopReferee()
		}
		if state != protocol.Interrupted && s.earlierStop == nil {
			_ = s.stored.SaveStanding(ctx, s.id, standing)
		}
	}()
	<-ctx.Done()
}

// endStopped reports a stop, and keeps the values and the log to be looked at.
func (s *stepRun) endStopped(ctx context.Context) {
	if s.earlierStop != nil {
		s.update(func(r *protocol.Report) { r.Steps[len(r.Steps)-1], r.Message = s.earlierStop.Steps[0], s.stopped })
		return
	}
	s.readValues()
	s.stamp()
	s.result.Axes, s.result.Warnings, s.result.After = s.axes, s.warnings.all(), s.lineage.parents()
	s.update(func(r *protocol.Report) {
		r.Steps[len(r.Steps)-1], r.Message, r.Tail = stoppedAccount(s.result), s.stopped, ""
	})
	s.closeLog(ctx)
	if err := s.stored.SaveUnfinished(ctx, s.id, s.result); err != nil {
		s.notice("its values were not stored: %v", err)
	}
	s.checkpoint.drop(ctx)
}

func stoppedAccount(left store.Result) protocol.StepReport {
	account := Account(left, "")
	account.State = protocol.StoppedEarly
	return account
}

// StoppedReport returns the report of a combination that the store has as stopped early, or else nil.
func StoppedReport(ctx context.Context, run *store.Run, step store.Step) *protocol.Report {
	standing, err := run.Standing(ctx, step)
	if err != nil || standing.Stopped == "" {
		return nil
	}
	left, err := run.Unfinished(ctx, step)
	if err != nil {
		return nil
	}
	return &protocol.Report{Steps: []protocol.StepReport{stoppedAccount(left)}, Message: standing.Stopped}
}

// adoptStop reports whether an earlier attempt was stopped early. If the store does not say, the script runs again.
func (s *stepRun) adoptStop(ctx context.Context) bool {
	if !s.mayStopEarly() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, standingPatience)
	defer cancel()
	if s.earlierStop = StoppedReport(ctx, s.stored, s.id); s.earlierStop == nil {
		return false
	}
	s.stopped = s.earlierStop.Message
	s.notice("it was stopped early in an earlier attempt, and does not run again")
	return true
}
