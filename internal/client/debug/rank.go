package debug

import (
	"strconv"

	"github.com/roiergasias/roiergasias/internal/text/units"
)

// pickRank makes the session stand for one rank of a group: the one asked for, or else the one that failed first.
// The runner starts it as a group of one, so that torchrun waits for no peer. Only our own variables name the rank.
func (s *Session) pickRank() error {
	rank, count := s.Run.FailedRank(s.Step), s.request.Work.Steps[0].Replicas
	if s.options.Rank != nil {
		rank = *s.options.Rank
	}
	switch {
	case count == 0 && s.options.Rank != nil:
		return badRequestf("step %s has no replicas; leave out --rank", s.Step)
	case count == 0:
		return nil
	case rank >= count:
		return badRequestf("step %s has no rank %d; it has %s, and they count from 0", s.Step, rank, units.Count(count, "rank"))
	}
	s.request.Environ = append(s.request.Environ, "ROI_RANK="+strconv.Itoa(rank), "ROI_REPLICAS="+strconv.Itoa(count))
	if count > 1 {
		s.notef("This is rank %d of %d, as ROI_RANK and ROI_REPLICAS say. It runs alone: for torchrun, and in RANK and WORLD_SIZE, it is rank 0 of 1.", rank, count)
	}
	return nil
}
