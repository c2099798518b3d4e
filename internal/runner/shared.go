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
	// overlaps has, for the name of a step with a stored list, how the uploads of its combinations compare.
	overlaps sync.Map

	mu sync.Mutex
	// ancestors has, by name, those whose files were read.
	ancestors map[string]*ancestor
}

// NewShared keeps the workspaces of ended segments in dir, which is beside their Scratch. The caller removes it.
func NewShared(dir string) *Shared {
	return &Shared{spares: store.NewSpares(dir), ancestors: map[string]*ancestor{}}
}

// Idle frees disk space, for a time in which no segment runs.
func (s *Shared) Idle() { s.spares.Clear() }

// recallFiles fills in the files of the ancestors that another segment has read, and returns the others.
// A step's result never changes within a run.
func (s *Shared) recallFiles(ancestors []*ancestor) (unread []*ancestor) {
	if s == nil {
		return ancestors
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range ancestors {
		if known := s.ancestors[a.Name]; known != nil && known.Run == a.Run {
			a.results, a.files, a.removed, a.unchanged, a.filesRead = known.results, known.files, known.removed, known.unchanged, true
		} else {
			unread = append(unread, a)
		}
	}
	return unread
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
		s.mu.Lock()
		defer s.mu.Unlock()
		s.ancestors[a.Name] = new(*a)
	}
}
