package runner

import (
	"fmt"
	"slices"
	"sync"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// maxWarnings is the most that one attempt records. It is more than a status shows.
const maxWarnings = 20

// warnings holds those of one attempt. A checkpoint's saves add to them while the script runs.
type warnings struct {
	mu    sync.Mutex
	texts []string
}

// add reports whether the text is new, and there was room for it.
func (w *warnings) add(text string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.texts) == maxWarnings || slices.Contains(w.texts, text) {
		return false
	}
	w.texts = append(w.texts, text)
	return true
}

func (w *warnings) all() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.texts)
}

// warn tells the user that the step may not do what its author thinks. The text gives the cause and the cure.
func (s *stepRun) warn(format string, args ...any) {
	text := clip.Head(fmt.Sprintf(format, args...), protocol.MaxWarning)
	if !s.warnings.add(text) {
		return
	}
	s.update(func(r *protocol.Report) { r.Steps[len(r.Steps)-1].Warnings = s.warnings.all() })
	s.emit(Event{Kind: Warning, Message: text})
}
