package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// This file takes a step's result from the cache in a pod that is not the step's own. It goes the way of any
// attempt, and stops where that would need the step's image, volumes or disk.

// maxHitUpload is the most bytes that such a pod uploads for one step.
const maxHitUpload = 1 << 30

// errNoHit leaves a step to its own pod.
var errNoHit = errors.New("it needs its own pod")

// attemptHit is attempt for a look. A miss leaves no trace in the run, so the log is opened last.
func (s *stepRun) attemptHit(ctx, finishing context.Context) error {
	if err := s.begin(ctx); err != nil {
		return err
	}
	if s.stored == nil || !s.step.Cache || s.step.Rerun || s.step.Legacy || len(s.step.UploadsFrom) > 0 {
		return errNoHit
	}
	if err := s.checkReach(ctx); err != nil {
		return err
	}
	// An earlier look may have had no time or no room to tell of its hit.
	if done, err := s.adoptCommitted(ctx); err != nil {
		return err
	} else if done {
		return s.publish(ctx, finishing, nil)
	}
	c, err := s.produce(ctx, finishing, false, func() {})
	if err != nil {
		return err
	}
	if err := s.openLog(ctx); err != nil {
		return err
	}
	s.closeLog(ctx)
	if err := s.commit(ctx); err != nil {
		return err
	}
	return s.publish(ctx, finishing, c)
}

// checkReach refuses a step that uploads to a path, which is on a volume of its own pod.
func (s *stepRun) checkReach(ctx context.Context) error {
	if err := s.readCombination(ctx); err != nil {
		return fmt.Errorf("%w: %w", errNoHit, err)
	}
	c, err := s.resolve(ctx)
	if err != nil {
		return fmt.Errorf("%w: %w", errNoHit, err)
	}
	if slices.ContainsFunc(c.upload, func(t protocol.Transfer) bool {
		url, _ := location.Parse(t.URL) // resolve has checked it.
		return url.Scheme == location.File
	}) {
		return fmt.Errorf("%w to upload to a volume", errNoHit)
	}
	return nil
}

// checkUploadSize keeps a look from fetching more than a small pod should.
func (s *stepRun) checkUploadSize(files tree.Tree) error {
	var size int64
	for _, e := range files {
		size += e.Size
	}
	if s.looking && size > maxHitUpload {
		return fmt.Errorf("%w to upload %d bytes", errNoHit, size)
	}
	return nil
}
