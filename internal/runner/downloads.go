package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/runner/transfer"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// source is what a download would put into the workspace, which a cache key must know beforehand.
type source struct {
	files  tree.Tree
	record store.Download
	// staged is the directory under Scratch that holds the files, if they had to be fetched to be known.
	staged string
}

// download puts the step's downloads into the workspace, and records what they gave. entry, if not nil, has fetched some already.
func (s *stepRun) download(ctx context.Context, c *call, entry *cacheEntry) error {
	var records []store.Download
	for i, t := range c.download {
		if entry != nil && entry.downloads[i].staged != "" {
			if err := s.unstage(entry.downloads[i], WorkspaceDir); err != nil {
				return err
			}
			records = append(records, entry.downloads[i].record)
			continue
		}
		data, err := s.downloadTo(ctx, c, WorkspaceDir, t)
		if err != nil {
			return err
		}
		records = append(records, recordOf(t, data))
		if entry != nil && !entry.downloads[i].describes(data, t.Path) {
			entry.stale = errors.New("a download changed while it was read")
			entry.downloads[i].files, _ = data.At(t.Path) // A checkpoint records what the script really got.
		}
	}
	if s.result.Provenance.Downloads = records; len(records) > 0 {
		s.downloaded = s.workspace.Added()
	}
	return nil
}

// downloadTo fetches a download into the directory of Scratch that is named dir, and checks what it gave.
func (s *stepRun) downloadTo(ctx context.Context, c *call, dir string, t protocol.Transfer) (transfer.Data, error) {
	if s.isShipped(t) {
		return s.fetchShipped(ctx, dir, t)
	}
	result, err := transfer.Download(ctx, s.path(dir), t.URL, t.Path, s.beginTransfer(c, "downloading", t.URL))
	if s.warnIfAmbiguous(t, result); err == nil {
		s.rememberDownload(ctx, t, result)
	}
	if result.Surprise != "" && tree.Digest(t.SHA256) != result.Data.Digest() {
		s.warn("%s: %s", location.Redact(t.URL), result.Surprise)
	}
	return s.accept(t, result.Data, err)
}

// accept applies optional and sha256 to the outcome of a download.
func (s *stepRun) accept(t protocol.Transfer, data transfer.Data, err error) (transfer.Data, error) {
	switch {
	case t.Optional && errors.Is(err, transfer.ErrMissing):
		s.notice("its optional download %s is missing, and is left out", location.Redact(t.URL))
		return transfer.Data{}, nil
	case err != nil:
		return transfer.Data{}, err
	}
	if err := data.Verify(tree.Digest(t.SHA256)); err != nil {
		return transfer.Data{}, fmt.Errorf("got the wrong data from %s: %w", location.Redact(t.URL), err)
	}
	return data, nil
}

func recordOf(t protocol.Transfer, data transfer.Data) store.Download {
	totals := data.Totals()
	return store.Download{
		URL: location.Redact(t.URL), Path: t.Path, Digest: data.Digest(), Files: totals.Files, Bytes: totals.Bytes, Version: data.Version,
	}
}

func (from source) describes(data transfer.Data, name string) bool {
	files, err := data.At(name)
	return err == nil && files.Digest() == from.files.Digest()
}

// describeDownloads finds out what the downloads give. It fetches those that cannot be known otherwise.
func (s *stepRun) describeDownloads(ctx context.Context, c *call) ([]source, error) {
	if err := os.RemoveAll(s.path(downloadsDir)); err != nil {
		return nil, err
	}
	sources := make([]source, len(c.download))
	for i, t := range c.download {
		data, err := s.describeInPlace(ctx, c, t)
		if errors.Is(err, errNotInPlace) && s.looking {
			return nil, fmt.Errorf("%w to download %s", errNoHit, location.Redact(t.URL))
		} else if errors.Is(err, errNotInPlace) {
			sources[i].staged = path.Join(downloadsDir, strconv.Itoa(i))
			if err = os.MkdirAll(s.path(sources[i].staged), 0o777); err == nil {
				data, err = s.downloadTo(ctx, c, sources[i].staged, t)
			}
		}
		if err == nil {
			sources[i].record = recordOf(t, data)
			sources[i].files, err = data.At(t.Path)
		}
		if err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// records describes the downloads of a cache hit. They have the bytes that the script once got, but maybe from other URLs.
func (e *cacheEntry) records(cached []store.Download) (records []store.Download) {
	for _, d := range e.downloads {
		// The size of a web address with a sha256 is known only from the run that fetched it.
		if i := slices.IndexFunc(cached, func(was store.Download) bool { return was.Digest == d.record.Digest }); i >= 0 {
			d.record.Bytes = cached[i].Bytes
		}
		records = append(records, d.record)
	}
	return records
}

// basis returns what the step's checkpoints record. entry is nil for a step that is not cached.
func (s *stepRun) basis(entry *cacheEntry) store.Basis {
	downloads := s.result.Provenance.Downloads
	if entry != nil || len(downloads) == 0 {
		basis := entry.basis()
		if entry != nil && entry.stale != nil {
			// No later attempt may take this work for that of the key.
			basis.Key = tree.Digest(digest(string(basis.Key), string(basis.Downloads)))
		}
		return basis
	}
	var texts []string
	for _, d := range downloads {
		texts = append(texts, d.Path, string(d.Digest))
	}
	return store.Basis{Downloads: tree.Digest(digest(texts...))}
}

func (s *stepRun) unstage(from source, dir string) error {
	scratch, err := os.OpenRoot(s.Scratch)
	if err != nil {
		return err
	}
	defer scratch.Close()
	for _, e := range from.files {
		target := path.Join(dir, e.Path)
		if e.Kind == tree.Dir {
			err = scratch.MkdirAll(target, 0o777)
		} else if err = scratch.MkdirAll(path.Dir(target), 0o777); err == nil {
			err = scratch.Rename(path.Join(from.staged, e.Path), target)
		}
		if err != nil {
			return fmt.Errorf("could not download to %s: %w", e.Path, err)
		}
	}
	return nil
}

var errNotInPlace = errors.New("it cannot be read in place")

// describeInPlace describes a download without fetching it, so that a cache hit fetches nothing.
func (s *stepRun) describeInPlace(ctx context.Context, c *call, t protocol.Transfer) (data transfer.Data, err error) {
	switch url, _ := location.ParseDownload(t.URL); { // It was checked with the step's references.
	case s.isShipped(t):
		data, err = s.describeShipped(ctx, t)
	case location.IsWeb(t.URL) && t.SHA256 != "" && !t.Optional && url.CheckPath(t.Path) == nil:
		data = transfer.WebData(url, tree.Digest(t.SHA256))
	case url.Scheme == location.File && s.BaseDir != "":
		var local transfer.Local
		local, err = transfer.Describe(ctx, url, transfer.Options{BaseDir: s.BaseDir, Hashes: s.Hashes}, nil)
		data = local.Data
	case url.Scheme == location.S3, url.Scheme == location.GCS, url.Scheme == location.Azure:
		if data, err = s.recallDownload(ctx, c, t); bucket.GaveUp(err) {
			return data, fmt.Errorf("could not download %s: %w", location.Redact(t.URL), err)
		} else if t.Optional && errors.Is(err, transfer.ErrMissing) {
			return s.accept(t, data, err)
		}
	default:
		err = errNotInPlace
	}
	if err != nil { // The download gives the best error, and knows what to do if the data is missing.
		return transfer.Data{}, errNotInPlace
	}
	return s.accept(t, data, nil)
}
