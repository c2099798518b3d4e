package code

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// maxTries is how often the code is read before files that keep changing make it fail.
const maxTries = 8

// Put stores files that lie in dir, as store.Run.Put does.
type Put func(dir string, files tree.Tree) (manifest tree.Digest, stored tree.Tree, err error)

// Store stores the code that scan.Live found in dir. A file that was rewritten since is stored
// as it is now, and one that is gone is left out, so the tree that it returns may differ from files.
func Store(ctx context.Context, dir string, files tree.Tree, hashes *scan.HashCache, put Put) (tree.Digest, tree.Tree, error) {
	manifest, stored, err := put(dir, files)
	changing := map[string]bool{}
	for try := 1; errors.Is(err, scan.ErrChanged); try++ {
		if try == maxTries {
			return "", nil, fmt.Errorf("%w; if it is not code, add it to .roiignore", err)
		}
		before := files
		if files, err = scan.Live(ctx, dir, before.Paths(), hashes); err != nil {
			return "", nil, err
		}
		for _, name := range tree.Diff(before, files).Changed {
			changing[name] = true
		}
		manifest, stored, err = storeFromCopies(ctx, dir, files, changing, put)
	}
	return manifest, stored, err
}

// storeFromCopies stores copies of the files that keep changing. It copies the small files too,
// since the store packs those together and reads a whole pack from one directory.
func storeFromCopies(ctx context.Context, dir string, files tree.Tree, changing map[string]bool, put Put) (tree.Digest, tree.Tree, error) {
	temporary, err := os.MkdirTemp("", "roiergasias-code-")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(temporary)
	var unchanging tree.Tree
	for _, e := range files {
		if e.Kind != tree.File || e.Size > tree.MaxPacked && !changing[e.Path] {
			unchanging = append(unchanging, e)
		} else if err := copyFile(path.Join(dir, e.Path), path.Join(temporary, e.Path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", nil, fmt.Errorf("copying %s: %w", e.Path, err)
		}
	}
	copies, err := scan.Live(ctx, temporary, files.Paths(), nil)
	if err == nil {
		_, unchanging, err = put(dir, unchanging)
	}
	if err != nil {
		return "", nil, err
	}
	return put(temporary, tree.Overlay(unchanging, copies))
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(path.Dir(to), 0o700); err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, io.LimitReader(source, info.Size()))
	return errors.Join(err, target.Close())
}
