package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// pinRecord lists objects that a run refers to, or is about to.
type pinRecord struct {
	Keys []string `json:"keys"`
}

// deletionNotice lists objects that a GC may be deleting.
type deletionNotice struct {
	Keys []string `json:"keys"`
	// Lease is the longest that the GC can keep deleting after it wrote this.
	Lease time.Duration `json:"lease"`
}

// pin is the writer's half of the protocol with GC. It records the keys, then waits for any GC that has
// announced the deletion of one of them. After that, GC deletes none of these keys.
func (r *Run) pin(ctx context.Context, manifest tree.Digest, keys []string) (suspects, error) {
	if !r.begun {
		return nil, errors.New("a run must Begin before it stores files")
	}
	if err := r.store.save(ctx, r.dir(pinsDir)+manifest.Hex()+".json", pinRecord{keys}); err != nil {
		return nil, err
	}
	notices, err := r.store.keys(ctx, noticesDir)
	if err != nil {
		return nil, err
	}
	for _, notice := range notices {
		if strings.HasPrefix(notice.key, deletingPrefix) {
			if err := r.store.awaitGC(ctx, notice.key, keys); err != nil {
				return nil, err
			}
		}
	}
	return suspectsIn(notices), nil
}

func (s *Store) awaitGC(ctx context.Context, notice string, keys []string) error {
	c, err := load[deletionNotice](ctx, s, notice)
	if err != nil {
		// A notice is only damaged if its machine lost power, and then its GC has ended.
		return ignore(err, ErrNotFound, ErrDamaged)
	}
	slices.Sort(c.Keys)
	if !slices.ContainsFunc(keys, func(key string) bool { _, found := slices.BinarySearch(c.Keys, key); return found }) {
		return nil
	}
	// The lease counts from now, so the clocks of the two machines need not agree.
	for pause, end := 5*time.Millisecond, time.Now().Add(c.Lease); time.Now().Before(end); pause = min(2*pause, time.Second) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
		if _, err := s.stat(ctx, notice); err != nil {
			return s.failed("reading", notice, ignore(err, ErrNotFound))
		}
	}
	_ = s.remove(ctx, notice) // Its GC died. Now the next writer need not wait.
	return nil
}
