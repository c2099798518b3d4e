package runner

import (
	"context"
	"errors"
	"sync"

	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/store"
)

// inBackground starts requests early, so that their round trips overlap others. They are not retried, and their
// errors are ignored: the code that needs a result repeats the request.
func inBackground(ctx context.Context, requests ...func(context.Context)) (wait func()) {
	ctx = bucket.WithRetryTimeout(ctx, 0)
	var group sync.WaitGroup
	for _, request := range requests {
		group.Go(func() { request(ctx) })
	}
	return group.Wait
}

// readAhead reads the records that the first step to run will ask for.
func (s *stepRun) readAhead(ctx context.Context) (wait func()) {
	return inBackground(ctx,
		func(ctx context.Context) { s.code, _ = s.storedCode(ctx) },
		func(ctx context.Context) {
			if s.step.Inputs == nil || len(s.step.Inputs) > 0 {
				_, _ = s.lineage.withFiles(ctx)
			}
		},
		func(ctx context.Context) {
			_, err := s.stored.Checkpoint(ctx, s.id)
			s.noCheckpoint = errors.Is(err, store.ErrNotFound)
		})
}
