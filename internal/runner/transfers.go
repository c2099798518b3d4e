package runner

import (
	"context"
	"fmt"

	"github.com/roiergasias/roiergasias/internal/bucket"
	"github.com/roiergasias/roiergasias/internal/segment"
	"github.com/roiergasias/roiergasias/internal/transfer"
)

// download puts the step's downloads into the workspace. entry, if not nil, has fetched some already.
func (s *stepRun) download(ctx context.Context, c *call, entry *cacheEntry) error {
	for i, t := range c.download {
		var err error
		if entry != nil && entry.downloads[i].staged != "" {
			err = s.unstage(entry.downloads[i])
		} else {
			err = s.downloadTo(ctx, c, s.workspace.Dir(), t)
		}
		if err != nil {
			return err
		}
	}
	if entry != nil {
		entry.stale = s.sourcesChanged(ctx, c, entry.downloads)
	}
	return nil
}

func (s *stepRun) downloadTo(ctx context.Context, c *call, dir string, t segment.Transfer) error {
	if _, err := transfer.Download(ctx, dir, t.URL, t.Path, s.beginTransfer(c, "downloading", t.URL)); err != nil {
		return fmt.Errorf("could not %w", err)
	}
	return nil
}

func (s *stepRun) upload(ctx context.Context, c *call) error {
	for _, t := range c.upload {
		if _, err := transfer.Upload(ctx, s.workspace.Dir(), t.Path, t.URL, s.beginTransfer(c, "uploading", t.URL)); err != nil {
			return fmt.Errorf("could not %w", err)
		}
	}
	return nil
}

// beginTransfer announces a transfer and returns its options.
func (s *stepRun) beginTransfer(c *call, verb, url string) transfer.Options {
	credentials := bucket.Credentials(s.ownEnvironment(c))
	if !credentials.Has(url) && s.storeEnv.Has(url) {
		credentials = s.storeEnv
	}
	meter := s.meter(verb + " " + bucket.Redact(url))
	meter(0, 0)
	return transfer.Options{
		Credentials: credentials, BaseDir: s.BaseDir,
		Progress: func(done transfer.Totals) { meter(done.Bytes, 0) },
	}
}
