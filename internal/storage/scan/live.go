package scan

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// Live is Paths for a directory that other programs may be writing to. It leaves out files that are gone.
// If a file changes while it is read, Live describes the bytes that it read, up to the old size.
// That stays correct for a file that only grows, such as a log.
func Live(ctx context.Context, dir string, paths []string, hashes *HashCache) (tree.Tree, error) {
	describe := func(ctx context.Context, cursor *Cursor, f Found) (tree.Entry, error) {
		e, err := hashes.Describe(ctx, cursor, f)
		if errors.Is(err, ErrChanged) {
			e, err = describeStart(ctx, cursor, f)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return tree.Entry{}, nil
		}
		return e, err
	}
	return scan(ctx, dir, describe, func(root *os.Root) ([]Found, error) { return lookUp(root, paths, true) })
}

func describeStart(ctx context.Context, cursor *Cursor, f Found) (tree.Entry, error) {
	file, err := cursor.Open(f.Path)
	if err != nil {
		return tree.Entry{}, err
	}
	defer file.Close()
	start := &io.LimitedReader{R: file, N: f.Info.Size()}
	digest, err := hashAll(ctx, start)
	return tree.Entry{Path: f.Path, Kind: tree.File, Executable: f.Info.Mode()&0o100 != 0, Size: f.Info.Size() - start.N, Digest: digest}, err
}
