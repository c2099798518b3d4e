package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/roiergasias/roiergasias/internal/store"
)

// maxUndeclared is how many undeclared files a result names, for the hints of later failures.
const maxUndeclared = 50

var errNoOutput = errors.New("wrote nothing that matches")

// collect reads the values and stores the outputs of a script that succeeded.
func (s *stepRun) collect(ctx context.Context) error {
	values, err := readValues(s.path(valuesFile))
	if err != nil {
		return fmt.Errorf("wrote a bad value: %w", err)
	}
	s.result.Values, s.result.Series = values.values, values.series()

	outputs, unmatched, err := s.workspace.Scan(ctx, s.step.Outputs)
	if err != nil {
		return fmt.Errorf("could not pass on its outputs: %w", err)
	}
	undeclared, _ := s.workspace.Undeclared(ctx, outputs) // They serve only as hints.
	s.result.Undeclared = notable(undeclared)
	if len(unmatched) > 0 {
		err := fmt.Errorf("%w its output %s", errNoOutput, list(quoted(unmatched)))
		if len(s.result.Undeclared) > 0 {
			err = fmt.Errorf("%w; it wrote %s", err, list(s.result.Undeclared))
		}
		return err
	}
	if s.stored == nil && s.step == &s.work.Steps[len(s.work.Steps)-1] {
		return nil // Nobody can read them.
	}
	s.result.Outputs, s.outputs, err = s.passing.Put(ctx, s.workspace.Dir(), outputs, s.meter("storing outputs"))
	if err != nil {
		return fmt.Errorf("could not store its outputs: %w", err)
	}
	return nil
}

// notable returns the files that a user most likely meant to pass on: those nearest the top.
func notable(paths []string) []string {
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.Contains(path, "__pycache__/") })
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")) })
	return slices.Clone(paths[:min(len(paths), maxUndeclared)])
}

func (s *stepRun) commit(ctx context.Context) error {
	s.result.Finished = time.Now()
	if !s.scriptEnd.IsZero() {
		s.result.Storing = s.result.Finished.Sub(s.scriptEnd)
	}
	if s.stored == nil {
		return nil
	}
	standing, err := s.stored.Commit(ctx, s.id, s.result)
	if err == nil && !s.step.Legacy {
		err = s.adopt(ctx, standing)
	}
	if err != nil {
		return fmt.Errorf("could not store its result: %w", err)
	}
	s.checkpoint.drop(ctx)
	return nil
}

// adoptCommitted takes the result that an earlier attempt committed, if there is one.
func (s *stepRun) adoptCommitted(ctx context.Context) (bool, error) {
	result, err := s.stored.Result(ctx, s.id)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	if err == nil {
		err = s.adopt(ctx, result)
	}
	if err != nil {
		return false, fmt.Errorf("could not read its earlier result: %w", err)
	}
	s.notice("it finished in an earlier attempt, and does not run again")
	return true, nil
}

// adopt makes a stored result the step's own. It may be that of a pod which was given up for lost.
func (s *stepRun) adopt(ctx context.Context, result store.Result) (err error) {
	if result.Outputs != s.result.Outputs {
		if s.outputs, err = s.stored.Store().Tree(ctx, result.Outputs); err != nil {
			return err
		}
	}
	s.result = result
	return nil
}
