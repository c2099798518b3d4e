// Package scan reads a directory into a tree.Tree, and remembers the digests of files that have not changed.
package scan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// MatchingWithTimes returns what the patterns select in dir, as Select would, with each entry's modification time.
// It also returns the patterns that matched nothing. It follows no symlink, and leaves out sockets,
// pipes and devices. hashes may be nil.
func MatchingWithTimes(ctx context.Context, dir string, patterns []string, hashes *HashCache) (t tree.Tree, unmatched []string, err error) {
	return scanPatterns(ctx, dir, patterns, func(ctx context.Context, cursor *Cursor, f Found) (tree.Entry, error) {
		e, err := hashes.Describe(ctx, cursor, f)
		e.Modified = max(f.Info.ModTime().UnixNano(), 1)
		return e, err
	})
}

func scanPatterns(ctx context.Context, dir string, patterns []string, describe describer) (t tree.Tree, unmatched []string, err error) {
	globs, err := tree.Compile(patterns)
	if err != nil || len(patterns) == 0 {
		return nil, nil, err
	}
	t, err = scan(ctx, dir, describe, func(root *os.Root) ([]Found, error) { return Find(ctx, root, globs) })
	return t, globs.Unmatched(), err
}

// Find lists what the patterns match in root, directories included. It reads no file.
func Find(ctx context.Context, root *os.Root, p *tree.Patterns) (found []Found, err error) {
	err = Walk(root, func(f Found) (bool, error) {
		if f.Kind() != "" && p.Match(f.Path) {
			found = append(found, f)
		}
		return f.Info.IsDir() && p.Reach(f.Path), ctx.Err()
	})
	return found, err
}

// All returns everything in dir, without modification times. hashes may be nil.
func All(ctx context.Context, dir string, hashes *HashCache) (tree.Tree, error) {
	t, _, err := scanPatterns(ctx, dir, []string{"."}, hashes.Describe)
	return t, err
}

// Paths returns exactly the given paths in dir: a directory among them
// does not bring its contents. hashes may be nil.
func Paths(ctx context.Context, dir string, paths []string, hashes *HashCache) (tree.Tree, error) {
	return scan(ctx, dir, hashes.Describe, func(root *os.Root) ([]Found, error) { return lookUp(root, paths, false) })
}

func lookUp(root *os.Root, paths []string, skipMissing bool) (found []Found, _ error) {
	cursor := NewCursor(root)
	defer cursor.Close()
	for _, name := range paths {
		f := Found{Path: path.Clean(name)}
		parent, base, err := cursor.Parent(f.Path)
		if err == nil {
			f.Info, err = parent.Lstat(base)
		}
		switch {
		case skipMissing && errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, fmt.Errorf("reading %s: %w", name, err)
		case f.Kind() != "":
			found = append(found, f)
		}
	}
	return found, nil
}

// describer returns the Entry for what was found, or an empty one to leave it out.
type describer func(context.Context, *Cursor, Found) (tree.Entry, error)

func scan(ctx context.Context, dir string, describe describer, find func(*os.Root) ([]Found, error)) (tree.Tree, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	found, err := find(root)
	if err == nil {
		err = checkLimits(found)
	}
	if err != nil {
		return nil, err
	}
	entries := make([]tree.Entry, len(found))
	group, ctx := errgroup.WithContext(ctx)
	workers := min(runtime.GOMAXPROCS(0), 8)
	group.SetLimit(workers)
	batch := min(len(found)/(4*workers)+1, 256)
	for start := 0; start < len(found); start += batch {
		group.Go(func() (err error) {
			cursor := NewCursor(root)
			defer cursor.Close()
			for i := start; i < min(start+batch, len(found)) && err == nil; i++ {
				entries[i], err = describe(ctx, cursor, found[i])
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return tree.New(slices.DeleteFunc(entries, func(e tree.Entry) bool { return e.Path == "" }))
}

// checkLimits applies the limits of Validate early, before hours are spent on hashing.
func checkLimits(found []Found) error {
	files := 0
	for _, f := range found {
		if f.Info.Size() > tree.MaxFileSize {
			return fmt.Errorf("%.200q is larger than the limit of %d TiB", f.Path, tree.MaxFileSize>>40)
		}
		if !f.Info.IsDir() {
			files++
		}
	}
	return tree.CheckCount(files)
}

// Found is something in a directory that has not been read yet.
type Found struct {
	Path string
	Info fs.FileInfo // as from Lstat
}

// Kind is empty for what a Tree cannot hold.
func (f Found) Kind() tree.Kind {
	switch f.Info.Mode().Type() {
	case 0:
		return tree.File
	case fs.ModeDir:
		return tree.Dir
	case fs.ModeSymlink:
		return tree.Symlink
	}
	return ""
}
