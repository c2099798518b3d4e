package runner

import (
	"context"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/runner/transfer"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/storage/store"
)

// A cache key holds the digests of a step's downloads. The store remembers those of each version of the
// objects in a bucket, so that they are hashed once.

// recallDownload describes a download from a bucket, if the store knows the versions that its objects have now.
func (s *stepRun) recallDownload(ctx context.Context, c *call, t protocol.Transfer) (transfer.Data, error) {
	if s.step.Rerun {
		return transfer.Data{}, errNotInPlace
	}
	seen, err := transfer.Look(ctx, t.URL, transfer.Options{Credentials: s.credentialsFor(c, t.URL)})
	if err != nil {
		return transfer.Data{}, err
	}
	if seen.Fingerprint == "" {
		return transfer.Data{}, errNotInPlace
	}
	known, err := s.stored.KnownDownload(ctx, t.URL, seen.Fingerprint)
	if err != nil {
		return transfer.Data{}, errNotInPlace
	}
	s.warnIfAmbiguous(t, seen)
	return transfer.Data{Entries: known.Entries, Single: known.Single, Version: known.Version}, nil
}

// rememberDownload records what a cached step's download gave. If that fails, the next run only downloads it again.
func (s *stepRun) rememberDownload(ctx context.Context, t protocol.Transfer, got transfer.Result) {
	if got.Fingerprint == "" || !s.step.Cache || s.stored == nil {
		return
	}
	known := store.KnownDownload{Entries: got.Data.Entries, Single: got.Data.Single, Version: got.Data.Version}
	if err := s.stored.SaveDownload(ctx, t.URL, got.Fingerprint, known); err != nil {
		s.notice("the next run will download %s again: %v", location.Redact(t.URL), err)
	}
}
