package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// A step's result is committed before its uploads, with their files. If an upload fails, a later
// attempt or a retry can then finish it without running the script again.

var errNoUpload = errors.New("the step left no such file or directory")

// storeUploads keeps the files that the step is to upload.
func (s *stepRun) storeUploads(ctx context.Context, c *call) error {
	if len(c.upload) == 0 {
		return nil
	}
	patterns, err := s.prepareUploads(ctx, c)
	if err != nil || s.stored == nil && len(c.upload) == 1 {
		return err
	}
	files, _, err := s.workspace.Scan(ctx, patterns)
	if err != nil {
		return fmt.Errorf("could not store what it uploads: %w", err)
	}
	if s.warnOfCollision(c.upload, files); s.stored == nil {
		return nil
	}
	// Files that are outputs too are in the store already, in the packs of the outputs.
	for i, e := range files {
		if stored, ok := s.outputs.Find(e.Path); ok && stored.Same(e) {
			files[i].Pack, files[i].Offset = stored.Pack, stored.Offset
		}
	}
	if s.result.Uploads = s.result.Outputs; !slices.Equal(files, s.outputs) {
		s.result.Uploads, _, err = s.stored.Put(ctx, s.workspace.Dir(), files, s.meter("storing uploads"))
	}
	if err != nil {
		return fmt.Errorf("could not store what it uploads: %w", err)
	}
	s.uploadsInPlace = s.result.Uploads
	return nil
}

// prepareUploads replaces the links among the uploads with their bytes, and returns patterns that select
// the uploads. It fails if there is nothing to upload, which only running the script again can change.
func (s *stepRun) prepareUploads(ctx context.Context, c *call) ([]string, error) {
	root, err := s.workspace.Open()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var patterns, reach []string
	for _, t := range c.upload {
		patterns = append(patterns, tree.Literal(path.Clean(t.Path)))
		reach = append(reach, tree.Literal(firstLink(root, path.Clean(t.Path))))
	}
	globs, err := tree.Compile(reach)
	if err != nil {
		return nil, err
	}
	links := &linker{root: root, travels: func(string) bool { return false }}
	found, err := scan.Find(ctx, root, globs)
	if err == nil {
		err = links.rewrite(ctx, found, false)
	}
	if err != nil {
		return nil, fmt.Errorf("could not read what it uploads: %w", err)
	}
	if s.warnOfLinks(links, "uploads"); s.link != nil {
		return patterns, nil // Another rank may have written them.
	}
	for _, t := range c.upload {
		if err := holdsFile(root, path.Clean(t.Path)); err != nil {
			return nil, fmt.Errorf("could not upload %s: %w", t.Path, err)
		}
	}
	return patterns, nil
}

// firstLink returns the outermost symlink on the way to name, or else name.
func firstLink(root *os.Root, name string) string {
	at := ""
	for part := range strings.SplitSeq(name, "/") {
		at = path.Join(at, part)
		if info, err := root.Lstat(at); err == nil && info.Mode().Type() == fs.ModeSymlink {
			break
		}
	}
	return at
}

func holdsFile(root *os.Root, name string) error {
	problem := errors.New("the directory holds no file")
	err := fs.WalkDir(root.FS(), name, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			problem, err = nil, fs.SkipAll
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return errNoUpload
	} else if err != nil {
		return err
	}
	return problem
}

// fetchUploads puts the stored files that a result uploads into the workspace, unless they are there.
func (s *stepRun) fetchUploads(ctx context.Context, manifest tree.Digest) error {
	if manifest == s.uploadsInPlace {
		return nil
	}
	files, err := s.stored.Store().Tree(ctx, manifest)
	if err == nil {
		err = s.checkUploadSize(files)
	}
	if err == nil {
		err = s.workspace.Sync(ctx, files, s.meter("fetching what it uploads"))
	}
	if err == nil {
		s.uploadsInPlace = manifest
	}
	return err
}

// publish does the pending uploads of a committed result, and records that. c is nil if an earlier attempt committed it.
func (s *stepRun) publish(ctx, finishing context.Context, c *call) (err error) {
	if len(s.result.Pending) == 0 {
		return nil
	}
	if c == nil {
		if c, err = s.resolve(ctx); err != nil {
			return err
		}
		if err := s.setUp(ctx); err != nil {
			return fmt.Errorf("could not start: %w", err)
		}
	}
	if err := s.fetchUploads(ctx, s.result.Uploads); err != nil {
		return fmt.Errorf("could not fetch what it uploads: %w", err)
	}
	err = s.upload(ctx, c)
	if s.stored == nil {
		return err
	}
	if err != nil {
		return fmt.Errorf("%w; its result is kept, so retry will only do the uploads", err)
	}
	s.stamp()
	s.result.Warnings = s.warnings.all()
	if err := s.stored.Uploaded(finishing, s.result); err != nil {
		return fmt.Errorf("could not record its uploads: %w", err)
	}
	return nil
}

// takePending takes over the result of an earlier run that did not finish its uploads, if there is one.
func (s *stepRun) takePending(ctx context.Context) (bool, error) {
	for _, uid := range s.step.UploadsFrom {
		earlier, err := s.stored.Store().Run(uid).Result(ctx, s.id)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err == nil && len(earlier.Pending) == 0 {
			return false, nil
		}
		if err == nil {
			err = s.stored.KeepResult(ctx, earlier)
		}
		if err == nil {
			err = s.takeOver(ctx, earlier)
		}
		switch {
		case store.IsMiss(err):
			s.notice("it runs again, since its earlier result cannot be used: %v", err)
			return false, nil
		case err != nil:
			return false, fmt.Errorf("could not read its earlier result: %w", err)
		}
		s.notice("its script finished in %s, so only its uploads are left", s.runName(ctx, uid))
		return true, nil
	}
	return false, nil
}

// takeOver makes another run's result this attempt's own. It fetches only the files that the step uploads.
func (s *stepRun) takeOver(ctx context.Context, result store.Result) error {
	if len(s.step.Upload) > 0 {
		if err := s.fetchUploads(ctx, result.Uploads); err != nil {
			return err
		}
	}
	result.Step, result.Attempt = s.id, s.result.Attempt
	result.Started, result.Fetching = s.result.Started, time.Since(s.result.Started)
	return s.adopt(ctx, result)
}

// runName names another run of the store, for a message.
func (s *stepRun) runName(ctx context.Context, uid string) string {
	if record, err := s.stored.Store().Run(uid).Record(ctx); err == nil && record.Name != "" {
		return "run " + record.Name
	}
	return "an earlier run"
}
