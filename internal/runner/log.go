package runner

import (
	"cmp"
	"context"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

const (
	tailInterval = time.Second
	// A bucket is sent the whole log each time, so the pause grows by a second for each logBytesPerSecond.
	logInterval       = 30 * time.Second
	logBytesPerSecond = 256 << 10
)

func (s *stepRun) openLog(ctx context.Context) (err error) {
	if s.stored == nil {
		return nil
	}
	if s.log, err = s.stored.Rank(s.Group.Rank).NewLogFrom(ctx, s.id, max(s.result.Attempt, 1), s.Scratch); err != nil {
		return err
	}
	s.out.log, s.result.Attempt = s.log, s.log.Attempt
	return nil
}

// closeLog fails no step: a result is worth more than its log.
func (s *stepRun) closeLog(ctx context.Context) {
	if s.log == nil {
		return
	}
	if err := cmp.Or(s.log.Close(ctx), s.out.logErr); err != nil {
		s.notice("its log was not stored whole: %v", err)
	}
	s.log = nil
}

// watchOutput keeps the report's tail and the stored log fresh, for when the pod dies without warning.
func (s *stepRun) watchOutput(ctx context.Context) (stop func()) {
	var seen int64
	stopTail := every(ctx, tailInterval, func(context.Context) time.Duration {
		if tail, size := s.out.tail(); size > seen {
			seen = size
			s.update(func(r *protocol.Report) { r.Tail = tail })
		}
		return tailInterval
	})
	if s.log == nil {
		return stopTail
	}
	stopLog := every(ctx, logInterval, func(ctx context.Context) time.Duration {
		_ = s.log.Flush(ctx) // Closing it tries again.
		_, size := s.out.tail()
		return logInterval + time.Duration(size/logBytesPerSecond)*time.Second
	})
	return func() { stopTail(); stopLog() }
}
