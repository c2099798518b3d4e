package runner

import (
	"context"
	"fmt"
	"strings"

	"github.com/roiergasias/roiergasias/internal/text/units"
)

// largeFetch is the most that a step without inputs fetches without a note.
const largeFetch = 1 << 30

// fetchInputs makes the workspace hold what the step starts with.
func (s *stepRun) fetchInputs(ctx context.Context) error {
	if err := s.workspace.Sync(ctx, s.inputs.files, s.meter("fetching inputs")); err != nil {
		return fmt.Errorf("could not get its inputs: %w", err)
	}
	s.fetchNote = fetchNote(s.step.Inputs, s.workspace.Fetched())
	if s.fetchNote != "" && (s.work.Index == nil || *s.work.Index == 0) { // Once is enough for a sweep.
		s.notice("%s", s.fetchNote)
	}
	return nil
}

func fetchNote(inputs []string, fetched int64) string {
	if inputs != nil || fetched <= largeFetch {
		return ""
	}
	return "it fetched " + units.Bytes(fetched) + ", as it has no inputs; list the files that it reads, or write inputs: []"
}

// note is the message of a step that has no trouble to report.
func (s *stepRun) note() string { return strings.Trim(s.cacheNote+"; "+s.fetchNote, "; ") }
