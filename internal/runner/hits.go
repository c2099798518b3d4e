package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/roiergasias/roiergasias/internal/parallel"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/text/indexes"
)

// This file leads a look for cache hits through the segments of its request.

const (
	// hitRetries is short, since a step's own pod waits for a store that is down, and says so.
	hitRetries = 3 * time.Second
	// missTime is how long a look may spend on misses, which only delay the run.
	missTime = 2 * time.Second
	// doneRoom is kept in the answer for the segments that are added last.
	doneRoom = 200
	// maxMiss is the most bytes that tell of a miss.
	maxMiss = 400
)

type hitSearch struct {
	options Options
	answer  protocol.HitAnswer
	// whole has the segments that hit entirely, and done those that get no other look.
	whole map[int]bool
	done  []int
	// room is how many more may miss.
	room   int
	wasted time.Duration
	began  time.Time
	// full means that another look should go on, since this one is out of room or time. broken means that none should.
	full, broken bool
	// latest is the latest work that was looked at.
	latest *protocol.Work
}

// FindHits commits the results that the cache has for the segments of a request, and returns the encoded answer.
// It runs no script. It says on options.Stdout what it finds.
func FindHits(ctx context.Context, request *protocol.HitRequest, options Options) string {
	if len(request.Recall) > 0 {
		return recall(ctx, request.Recall, options)
	}
	ctx, cancel := context.WithTimeout(bucket.WithRetryTimeout(ctx, hitRetries), protocol.HitsTime)
	defer cancel()
	h := &hitSearch{options: options, whole: map[int]bool{}, room: request.Room, began: time.Now()}
	for _, segment := range request.Segments {
		behind := slices.ContainsFunc(segment.After, func(number int) bool { return !h.whole[number] })
		switch {
		case h.full:
		case behind || h.room <= 0 || h.broken:
			if !segment.Again || h.broken && !behind {
				h.done = append(h.done, segment.Number)
			}
		default:
			h.search(ctx, &segment)
		}
	}
	if len(h.answer.Hits) == 0 && !h.broken {
		h.done = append(h.done, h.neverCached(ctx, request.Later)...)
	}
	slices.Sort(h.done)
	h.answer.Done = indexes.Of(slices.Compact(h.done))
	if len(h.answer.Encode()) > protocol.Room {
		h.answer.Miss = ""
	}
	if len(h.answer.Encode()) > protocol.Room {
		h.answer.Done = ""
	}
	return h.answer.Encode()
}

func (h *hitSearch) search(ctx context.Context, segment *protocol.HitSegment) {
	misses := 0
	for _, text := range segment.Works {
		if h.full = h.full || len(h.answer.Hits) > 0 && time.Since(h.began) > protocol.HitsTime/2; h.full {
			break
		}
		if misses >= segment.Room || h.room <= 0 || h.broken || misses > 0 && h.wasted > missTime {
			break
		}
		began := time.Now()
		if !h.take(ctx, segment.Number, text) && !h.full {
			misses, h.room, h.wasted = misses+1, h.room-1, h.wasted+time.Since(began)
		}
	}
	if misses > 0 {
		h.done = append(h.done, segment.Number)
	}
	h.whole[segment.Number] = misses == 0 && !h.full && !segment.Partial
	h.full = h.full || misses == 0 && segment.Partial
}

// take reports whether all steps of a work are hits, and the answer has them.
func (h *hitSearch) take(ctx context.Context, segment int, text []byte) bool {
	work, err := protocol.DecodeWork(text)
	if err != nil {
		fmt.Fprintf(h.options.Stdout, "%s%v\n", protocol.NotePrefix, err)
		h.broken = true
		return false
	}
	h.latest = work
	r := h.newRun(work)
	defer os.RemoveAll(r.Scratch)
	defer r.close()
	for i := range work.Steps {
		s := &stepRun{segmentRun: r, step: &work.Steps[i], id: store.Step{Name: work.Steps[i].Name, Index: work.Index}}
		if !s.run(ctx) {
			fmt.Fprintf(h.options.Stdout, "%s%s: no hit: %s\n", protocol.NotePrefix, s.id, r.report.Message)
			h.answer.Miss = cmp.Or(h.answer.Miss, clip.Head(fmt.Sprintf("step %s: %s", s.id, r.report.Message), maxMiss))
			h.broken = r.lineage == nil || ctx.Err() != nil // The store cannot be opened, or the time is up.
			return false
		}
		fmt.Fprintf(h.options.Stdout, "%s%s: hit\n", protocol.NotePrefix, s.id)
	}
	hit := protocol.Hit{Segment: segment, Report: string(r.report.Encode(work, true))}
	if work.Index != nil {
		hit.Index = *work.Index
	}
	more := protocol.HitAnswer{Hits: append(slices.Clip(h.answer.Hits), hit)}
	if len(more.Encode()) > protocol.Room-doneRoom {
		h.full = len(h.answer.Hits) > 0 // If it does not fit alone, its own pod reports it.
		return false
	}
	h.answer.Hits = more.Hits
	return true
}

func (h *hitSearch) newRun(work *protocol.Work) *segmentRun {
	options := h.options
	options.Scratch = filepath.Join(options.Scratch, "look")
	r := newSegmentRun(work, options)
	r.looking = true
	return r
}

// neverCached returns the segments whose steps have no earlier result in this pipeline. So a first run gets one look only.
func (h *hitSearch) neverCached(ctx context.Context, later map[int]protocol.LaterStep) (segments []int) {
	if h.latest == nil || len(later) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, missTime)
	defer cancel()
	r := h.newRun(h.latest)
	defer r.close()
	if r.begin(ctx) != nil || r.stored == nil {
		return nil
	}
	numbers := slices.Sorted(maps.Keys(later))
	unknown, _ := parallel.Read(ctx, len(numbers), func(ctx context.Context, i int) (bool, error) {
		step := later[numbers[i]]
		_, err := r.stored.LastKeyParts(ctx, r.work.Run.Pipeline, store.Step{Name: step.Name, Index: step.Index})
		return errors.Is(err, store.ErrNotFound), nil
	})
	for i, never := range unknown {
		if never {
			segments = append(segments, numbers[i])
		}
	}
	return segments
}
