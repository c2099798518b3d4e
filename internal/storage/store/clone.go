package store

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/roiergasias/roiergasias/internal/storage/clone"
	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// A store in a directory clones its large files, in and out, where the file system can. Whatever goes wrong
// with a clone, the file is then copied, and the copy reports the error.

// cloneFile is a variable so that tests do not depend on their file system.
var cloneFile = clone.File

// cloneChecked creates name in dir as a clone of from, if that has the bytes of e. It returns nil if it made none.
func (d *dirBackend) cloneChecked(ctx context.Context, from *os.File, dir *os.Root, name string, mode fs.FileMode, e tree.Entry, m *meter) *os.File {
	file, err := cloneFile(from, dir, name, mode)
	if err != nil {
		if clone.Unsupported(err) {
			d.noClones.Store(true)
		}
		return nil
	}
	// The clone is read, since the original may change.
	if !holds(ctx, file, e, m) {
		_, _ = file.Close(), dir.Remove(name)
		return nil
	}
	return file
}

// holds reads a file, and reports whether it has exactly the bytes of e.
func holds(ctx context.Context, file *os.File, e tree.Entry, m *meter) bool {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() != e.Size {
		return false
	}
	_, err = io.Copy(io.Discard, source{file: file, entry: e}.stream(ctx, m))
	return err == nil
}

// cloneIn stores a local file as a clone, and reports whether it could.
func (d *dirBackend) cloneIn(ctx context.Context, key string, from source) bool {
	original, isFile := from.file.(*os.File)
	if !isFile || d.noClones.Load() || from.entry.Size <= tree.MaxPacked {
		return false
	}
	var dir *os.Root
	name := rand.Text()
	err := d.inParent(d.path(tempDir+name), func() (err error) {
		dir, err = os.OpenRoot(d.path(tempDir))
		return err
	})
	if err != nil {
		return false
	}
	defer dir.Close()
	file := d.cloneChecked(ctx, original, dir, name, 0o666, from.entry, from.meter)
	if file == nil {
		return false
	}
	d.share(file)
	return d.complete(key, file, d.path(tempDir+name), nil, sealAs(key)) == nil
}

// cloneOut makes the file e as a clone of a store's object, and reports whether it could.
func (f *fetcher) cloneOut(ctx context.Context, cursor *scan.Cursor, s *Store, e tree.Entry) bool {
	d, isDir := s.backend.(*dirBackend)
	if !isDir || d.noClones.Load() || e.Size <= tree.MaxPacked {
		return false
	}
	original, err := os.Open(d.path(contentKey(e)))
	if err != nil {
		return false
	}
	defer original.Close()
	return nil == f.place(cursor, e, func(dir *os.Root, name string) error {
		file := d.cloneChecked(ctx, original, dir, name, modeOf(e), e, f.meter)
		if file == nil {
			return errors.ErrUnsupported
		}
		return f.complete(dir, name, file, e, nil)
	})
}
