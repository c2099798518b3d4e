package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/store"
)

// recall answers a look for the report of a segment that has succeeded. The answer has no hit unless the store has every step.
func recall(ctx context.Context, text []byte, options Options) string {
	ctx, cancel := context.WithTimeout(ctx, protocol.HitsTime)
	defer cancel()
	var answer protocol.HitAnswer
	if report, err := storedReport(ctx, text, options); err != nil {
		fmt.Fprintf(options.Stdout, "%s%v\n", protocol.NotePrefix, err)
	} else {
		answer.Hits = []protocol.Hit{{Report: string(report)}}
	}
	return answer.Encode()
}

// storedReport returns the termination message that a segment's own pod has left.
func storedReport(ctx context.Context, text []byte, options Options) ([]byte, error) {
	work, err := protocol.DecodeWork(text)
	if err != nil {
		return nil, err
	}
	r := newSegmentRun(work, options)
	r.debugging = true // It leaves no trace in the store.
	defer r.close()
	if err := r.openStore(ctx); err != nil {
		return nil, err
	}
	if r.stored == nil {
		return nil, errors.New("the run has no store")
	}
	report := &protocol.Report{}
	for _, step := range work.Steps {
		id := store.Step{Name: step.Name, Index: work.Index}
		result, err := r.stored.Result(ctx, id)
		if errors.Is(err, store.ErrNotFound) && step.Stopping != nil {
			if stopped := StoppedReport(ctx, r.stored, id); stopped != nil {
				return stopped.Encode(work, true), nil
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", id, err)
		}
		report.Steps = append(report.Steps, Account(result, ""))
	}
	return report.Encode(work, true), nil
}
