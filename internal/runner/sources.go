package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/runner/transfer"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// source is what a download would put into the workspace, which a cache key must know beforehand.
type source struct {
	files tree.Tree
	// staged is the directory under Scratch that holds the files, if they had to be fetched to be known.
	staged string
}

func (s *stepRun) describeDownloads(ctx context.Context, c *call) ([]source, error) {
	if err := os.RemoveAll(s.path(downloadsDir)); err != nil {
		return nil, err
	}
	sources := make([]source, len(c.download))
	for i, t := range c.download {
		if files, err := s.describeInPlace(ctx, t); err == nil {
			sources[i].files = files
			continue
		}
		// If it cannot be read in place, the download gives the best error.
		sources[i].staged = path.Join(downloadsDir, strconv.Itoa(i))
		dir := s.path(sources[i].staged)
		err := os.MkdirAll(dir, 0o777)
		if err == nil {
			err = s.downloadTo(ctx, c, dir, t)
		}
		if err == nil {
			sources[i].files, err = scan.All(ctx, dir, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// sourcesChanged reports whether a file:// download is no longer what the cache key says.
func (s *stepRun) sourcesChanged(ctx context.Context, c *call, sources []source) bool {
	for i, before := range sources {
		if before.staged != "" {
			continue
		}
		if now, err := s.describeInPlace(ctx, c.download[i]); err != nil || now.Digest() != before.files.Digest() {
			return true
		}
	}
	return false
}

func (s *stepRun) unstage(from source) error {
	scratch, err := os.OpenRoot(s.Scratch)
	if err != nil {
		return err
	}
	defer scratch.Close()
	for _, e := range from.files {
		target := path.Join(WorkspaceDir, e.Path)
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

// describeInPlace describes a file:// download without copying it, and without reading what Hashes knows.
func (s *stepRun) describeInPlace(ctx context.Context, t protocol.Transfer) (tree.Tree, error) {
	url, err := location.Parse(t.URL)
	if err != nil || url.Scheme != location.File || s.BaseDir == "" {
		return nil, errNotInPlace
	}
	copies, err := transfer.ListLocal(url, t.Path, s.BaseDir)
	var entries []tree.Entry
	for i := 0; i < len(copies) && err == nil; i++ {
		entry := tree.Entry{Kind: tree.Dir}
		if !copies[i].Info.IsDir() {
			entry, err = s.describeFile(ctx, copies[i].From, copies[i].Info)
		}
		if entry.Path = copies[i].To; entry.Path != "." {
			entries = append(entries, entry)
		}
	}
	if err != nil {
		return nil, err
	}
	return tree.New(entries)
}

func (s *stepRun) describeFile(ctx context.Context, name string, info fs.FileInfo) (tree.Entry, error) {
	name, err := filepath.EvalSymlinks(name)
	if err != nil {
		return tree.Entry{}, err
	}
	dir, err := os.OpenRoot(filepath.Dir(name))
	if err != nil {
		return tree.Entry{}, err
	}
	defer dir.Close()
	cursor := scan.NewCursor(dir)
	defer cursor.Close()
	return s.Hashes.Describe(ctx, cursor, scan.Found{Path: filepath.Base(name), Info: info})
}
