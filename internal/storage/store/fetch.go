package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/roiergasias/roiergasias/internal/parallel"
	"github.com/roiergasias/roiergasias/internal/storage/atomicfile"
	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// fetcher writes entries into a directory, from the first store that has each.
type fetcher struct {
	root   *os.Root
	stores []*Store
	// forUser means that the directory is not ours: a file appears there whole or
	// not at all, replaces what was in its place, and obeys the umask.
	forUser bool
	meter   *meter
	spares  *Spares

	mu      sync.Mutex
	written []writtenFile
}

type writtenFile struct {
	info   fs.FileInfo
	digest tree.Digest
}

func (f *fetcher) fetch(ctx context.Context, entries tree.Tree, progress Progress) error {
	if err := f.layOut(entries); err != nil {
		return err
	}
	f.meter = newMeter(progress, entries.Size())
	var jobs []object
	for _, o := range objectsOf(f.reuse(ctx, entries)) {
		jobs = append(jobs, o.ranges()...)
	}
	return parallel.Each(ctx, transfersAtOnce, jobs, func(ctx context.Context, o object) error {
		cursor := scan.NewCursor(f.root)
		defer cursor.Close()
		if o.packed() {
			return f.fetchRange(ctx, cursor, o)
		}
		return f.fetchBlob(ctx, cursor, o)
	})
}

// layOut creates the entries that have no bytes in the store: directories, symlinks and empty files.
func (f *fetcher) layOut(entries tree.Tree) error {
	for _, dir := range slices.Sorted(maps.Keys(dirsOf(entries))) {
		if err := ignore(f.root.Mkdir(dir, 0o777), fs.ErrExist); err != nil {
			return err
		}
	}
	cursor := scan.NewCursor(f.root)
	defer cursor.Close()
	for _, e := range entries {
		var err error
		if e.Kind == tree.Symlink {
			err = f.place(cursor, e, func(dir *os.Root, name string) error { return dir.Symlink(e.Target, name) })
		} else if e.Kind == tree.File && e.Size == 0 {
			err = f.write(cursor, e, bytes.NewReader(nil))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *fetcher) fetchRange(ctx context.Context, cursor *scan.Cursor, o object) error {
	buffer := packBuffers.Get().(*[maxPack]byte)
	defer packBuffers.Put(buffer)
	data := buffer[:o.end()-o.start()]
	if err := f.fromAny(o, func(s *Store) error { return s.readRange(ctx, o, data) }); err != nil {
		return err
	}
	for _, e := range o.files {
		if err := f.write(cursor, e, bytes.NewReader(data[e.Offset-o.start():][:e.Size])); err != nil {
			return err
		}
		f.meter.add(e.Size)
	}
	return nil
}

func (f *fetcher) fetchBlob(ctx context.Context, cursor *scan.Cursor, o object) error {
	first := o.files[0]
	err := f.fromAny(o, func(s *Store) error {
		if f.cloneOut(ctx, cursor, s, first) {
			return nil
		}
		body, err := s.openFile(ctx, first, f.meter)
		if err != nil {
			return err
		}
		return errors.Join(f.write(cursor, first, body), body.Close())
	})
	for _, duplicate := range o.files[1:] {
		if err == nil && !f.cloneOut(ctx, cursor, f.stores[len(f.stores)-1], duplicate) {
			err = f.copy(ctx, cursor, first.Path, duplicate)
		}
	}
	return err
}

// copy makes a file from one just written that has the same bytes.
func (f *fetcher) copy(ctx context.Context, cursor *scan.Cursor, from string, e tree.Entry) error {
	file, err := cursor.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	return f.write(cursor, e, source{file: file, entry: e}.stream(ctx, f.meter))
}

// fromAny tries each store in turn, until one has the object undamaged.
func (f *fetcher) fromAny(o object, read func(*Store) error) error {
	if len(f.stores) == 0 {
		return fmt.Errorf("there is no store to fetch %s from", o.files[0].Path)
	}
	var failure *DamagedError
	for _, s := range f.stores {
		err := read(s)
		damage, ok := errors.AsType[*DamagedError](err)
		if !ok {
			return err
		}
		if failure == nil || !damage.Missing || failure.Missing {
			failure = damage // Prefer "altered" to "missing": it is the more useful message.
		}
	}
	return failure
}

func (f *fetcher) write(cursor *scan.Cursor, e tree.Entry, content io.Reader) error {
	return f.place(cursor, e, func(dir *os.Root, name string) error {
		// O_NONBLOCK means nothing for a file, but saves Go four system calls.
		file, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, modeOf(e))
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return f.complete(dir, name, file, e, err)
	})
}

// complete gives a new file the time and mode of e, and closes it. If filling it ended with err, it removes it instead.
func (f *fetcher) complete(dir *os.Root, name string, file *os.File, e tree.Entry, err error) error {
	if err == nil {
		setTime(dir, name, e.Modified)
	}
	if err == nil && !f.forUser {
		err = f.finish(file, e)
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = dir.Remove(name)
	}
	return err
}

func (f *fetcher) place(cursor *scan.Cursor, e tree.Entry, create func(dir *os.Root, name string) error) error {
	dir, name, err := cursor.Parent(e.Path)
	switch {
	case err != nil:
	case !f.forUser:
		err = create(dir, name)
	default:
		err = atomicfile.Replace(dir, name, func(temp string) error { return create(dir, temp) })
	}
	if err != nil {
		return fmt.Errorf("fetching %s: %w", e.Path, err)
	}
	return nil
}

// finish sets the exact mode of a workspace's file, and records the file for the hash cache.
func (f *fetcher) finish(file *os.File, e tree.Entry) error {
	info, err := file.Stat()
	if err == nil && info.Mode() != modeOf(e) && file.Chmod(modeOf(e)) == nil {
		info, err = file.Stat()
	}
	if err == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.written = append(f.written, writtenFile{info, e.Digest})
	}
	return err
}

func modeOf(e tree.Entry) fs.FileMode {
	if e.Executable {
		return 0o755
	}
	return 0o644
}
