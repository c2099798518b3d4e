package runner

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

var errNotKnownYet = errors.New("a variable reads a value that is not known yet")

// Warm builds the Python environment of a segment's first step before its turn, from a draft of its Work. It runs no script
// and writes nothing to the store. Run finds the environment in the same scratch directory, and repeats whatever failed here.
func Warm(ctx context.Context, draft *protocol.Work, options Options) error {
	step := &draft.Steps[0]
	if step.Python == "" {
		return nil
	}
	if step.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, step.Timeout, errTimeout)
		defer cancel()
	}
	options.Stdout, options.Stderr, options.Events, options.Progress = io.Discard, nil, nil, nil
	s := &stepRun{segmentRun: newSegmentRun(draft, options), step: step, id: store.Step{Name: step.Name}}
	s.debugging, s.report.Steps = true, make([]protocol.StepReport, 1)
	err := s.warm(ctx)
	s.close()
	return errors.Join(err, os.RemoveAll(s.path(WorkspaceDir)), os.RemoveAll(s.path(storeDir)))
}

func (s *stepRun) warm(ctx context.Context) (err error) {
	known := func(r ref.Ref) (string, error) {
		if value, ok := s.work.Values[r.String()]; ok {
			return value, nil
		}
		return "", errNotKnownYet
	}
	// Any variable may steer uv, so nothing is installed without all of them.
	c := &call{env: variables{}}
	for name, text := range s.step.Env {
		if c.env[name], err = ref.Expand(text, known); err != nil {
			return err
		}
	}
	for _, stage := range []func(context.Context) error{s.begin, s.setUp, s.readPackages} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return s.installPackages(ctx, c)
}
