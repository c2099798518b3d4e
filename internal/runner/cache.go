package runner

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/roiergasias/roiergasias/internal/store"
	"github.com/roiergasias/roiergasias/internal/tree"
)

const missPrefix = "cache miss: "

// cacheEntry is a step's place in the cache.
type cacheEntry struct {
	key       tree.Digest
	parts     store.KeyParts
	downloads []source
	// stale means that the script did not read what the key describes.
	stale bool
}

// consultCache finds the step's place in the cache, and takes its result from there if it can.
func (s *stepRun) consultCache(ctx context.Context, c *call) (*cacheEntry, error) {
	downloads, err := s.describeDownloads(ctx, c)
	if err != nil {
		return nil, err
	}
	entry := &cacheEntry{downloads: downloads, parts: s.keyParts(c, downloads)}
	entry.key = keyOf(entry.parts)
	if s.step.Rerun {
		s.miss("it was asked to run again")
		return entry, nil
	}
	cached, err := s.stored.Cached(ctx, entry.key)
	if err == nil {
		err = s.takeCached(ctx, cached)
	}
	switch {
	case err == nil:
		s.emit(Event{Kind: CacheHit})
	case errors.Is(err, store.ErrNotFound):
		s.miss(s.explainMiss(ctx, entry.parts))
	case errors.Is(err, store.ErrDamaged):
		s.miss("its stored files were deleted or altered")
	case store.IsMiss(err):
		s.miss("a newer release wrote its cache entry")
	default:
		return nil, fmt.Errorf("could not read the cache: %w", err)
	}
	return entry, nil
}

func (s *stepRun) miss(why string) {
	s.cacheNote = missPrefix + why
	s.emit(Event{Kind: CacheMiss, Message: why})
}

// takeCached fetches only the files that the step uploads.
func (s *stepRun) takeCached(ctx context.Context, cached store.Result) error {
	if len(s.step.Upload) > 0 {
		uploads, err := s.stored.Store().Tree(ctx, cached.Uploads)
		if err != nil {
			return err
		}
		if err := s.workspace.Sync(ctx, uploads, s.meter("fetching what it uploads")); err != nil {
			return err
		}
	}
	cached.Cached, cached.Step, cached.Attempt = true, s.id, s.result.Attempt
	cached.Started, cached.Fetching = s.result.Started, time.Since(s.result.Started)
	return s.adopt(ctx, cached)
}

// remember records a result and what it came from. If that fails, the step only runs again next time.
func (s *stepRun) remember(ctx context.Context, c *call, entry *cacheEntry) {
	var err error
	switch {
	case entry.stale:
		err = errors.New("a download changed while it was read")
	case !s.result.Cached:
		if s.result.Uploads, err = s.storeUploads(ctx, c); err == nil {
			err = s.stored.SaveCached(ctx, entry.key, s.result)
		}
	}
	if err == nil {
		err = s.stored.SaveKeyParts(ctx, s.work.Run.Pipeline, s.id, entry.parts)
	}
	if err != nil {
		s.notice("its result was not cached: %v", err)
	}
}

var globSyntax = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`, `!`, `\!`)

// storeUploads keeps the files that a later hit must upload.
func (s *stepRun) storeUploads(ctx context.Context, c *call) (tree.Digest, error) {
	var patterns []string
	for _, t := range c.upload {
		patterns = append(patterns, globSyntax.Replace(path.Clean(t.Path)))
	}
	files, unmatched, err := s.workspace.Scan(ctx, patterns)
	if len(unmatched) > 0 || slices.ContainsFunc(files, func(e tree.Entry) bool { return e.Kind == tree.Symlink }) {
		// An upload follows symlinks, which may lead anywhere in the workspace.
		files, _, err = s.workspace.Scan(ctx, []string{"."})
	}
	if err != nil {
		return "", err
	}
	manifest, _, err := s.stored.Put(ctx, s.workspace.Dir(), files, s.meter("storing uploads"))
	return manifest, err
}
