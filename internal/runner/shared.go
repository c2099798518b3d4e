package runner

import (
	"sync"

	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/workflow/sweep"
)

// Shared is what the segments of one run share when they run in one process, so that none repeats the work of another.
// A nil one shares nothing.
type Shared struct {
	spares *store.Spares
	// ancestors has, by name, those whose files were read.
	ancestors sync.Map
	// overlaps has, for the name of a step with a stored list, how the uploads of its combinations compare.
	overlaps sync.Map
}

// NewShared keeps the workspaces of ended segments in dir, which is beside their Scratch. The caller removes it.
func NewShared(dir string) *Shared { return &Shared{spares: store.NewSpares(dir)} }

// Idle frees disk space, for a time in which no segment runs.
func (s *Shared) Idle() { s.spares.Clear() }

// recallFiles fills in the files of an ancestor that another segment has read. A step's result never changes within a run.
func (s *Shared) recallFiles(a *ancestor) bool {
	if s == nil {
		return false
	}
	value, ok := s.ancestors.Load(a.Name)
	if !ok {
		return false
	}
	known := value.(*ancestor)
	if known.Run != a.Run {
		return false
	}
	a.results, a.files, a.removed, a.unchanged, a.filesRead = known.results, known.files, known.removed, known.unchanged, true
	return true
}

// overlapsOf returns what find gave for an earlier combination of the step, or else calls it.
func (s *Shared) overlapsOf(step string, find func() (sweep.Overlaps, error)) (sweep.Overlaps, error) {
	if s == nil {
		return find()
	}
	if known, ok := s.overlaps.Load(step); ok {
		return known.(sweep.Overlaps), nil
	}
	found, err := find()
	if err == nil {
		s.overlaps.Store(step, found)
	}
	return found, err
}

func (s *Shared) rememberFiles(a *ancestor) {
	if s != nil {
		s.ancestors.Store(a.Name, new(*a))
	}
}
