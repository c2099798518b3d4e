package runner

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/roiergasias/roiergasias/internal/runner/group"
	"github.com/roiergasias/roiergasias/internal/runner/process"
)

// This file notices a process that was killed for memory when the script does not fail for it, but hangs or succeeds.

const oomKillText = "the kernel killed a process for lack of memory"

type oomWatch struct {
	// oomKillsBefore is the count when the script started.
	oomKillsBefore int
	// toldStarved says that rank 0 knows of a kill in this rank.
	toldStarved bool
}

func (s *stepRun) countOOMKills() int {
	if s.OOMKills != nil {
		return s.OOMKills()
	}
	return process.OOMKills()
}

// starved reports whether a process was killed for memory since the script started.
func (s *stepRun) starved() bool { return s.countOOMKills() > s.oomKillsBefore }

// warnOfOOMKill is for a script that succeeded.
func (s *stepRun) warnOfOOMKill() {
	if s.starved() {
		s.warn("%s while its script ran, and the script still succeeded; check that its results are whole, and give it more memory", oomKillText)
	}
}

// tellStarved tells rank 0, which keeps idleTimeout, of a kill in another rank.
func (s *stepRun) tellStarved() {
	if s.follows() && !s.toldStarved && s.starved() {
		s.link.Post(starvedStage, s.memoryFigures())
		s.toldStarved = true
	}
}

// starvation goes on the message of an idleTimeout. It is empty if no process was killed.
func (s *stepRun) starvation() string {
	figures := map[int]string{}
	if s.link != nil {
		figures = group.Arrived[string](s.link, starvedStage)
	}
	if s.starved() {
		figures[0] = s.memoryFigures()
	}
	switch {
	case len(figures) == 0:
		return ""
	case s.link == nil:
		return ", after " + oomKillText + figures[0]
	}
	rank := slices.Min(slices.Collect(maps.Keys(figures)))
	return fmt.Sprintf(", after the kernel killed a process of rank %d for lack of memory%s", rank, figures[rank])
}

// hungForMemory reports whether more memory may end a hang. A pool of workers often waits for ever for one that was killed.
func (s *stepRun) hungForMemory(err error) bool {
	return s.step.MemoryGrows && errors.Is(err, errIdle) && s.starvation() != ""
}
