package store

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/roiergasias/roiergasias/internal/parallel"
	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// minSpare is the fewest bytes for which a workspace is worth keeping.
const minSpare = 1 << 20

// Spares keeps the workspaces of segments that have ended, so that a new one can move files in instead of writing them again.
// Each new workspace uses up one spare, so there are never more of both together than were once in use.
// A nil one keeps nothing.
type Spares struct {
	dir string

	mu   sync.Mutex
	kept []spare
}

type spare struct {
	dir string
	// files says where each content probably is. A script may have done anything to it since.
	files map[tree.Digest][]string
}

// NewSpares keeps them in dir, which must be on the workspaces' file system. The caller removes it.
func NewSpares(dir string) *Spares { return &Spares{dir: dir} }

// Clear frees the disk space of all spares.
func (s *Spares) Clear() {
	for old, ok := s.take(nil); ok; old, ok = s.take(nil) {
		old.remove()
	}
}

func (s spare) remove() { _ = (&Workspace{dir: s.dir}).Remove() } // The owner of the directory tries again.

// Retire gives the workspace's directory to its Spares, if that is worthwhile. No step may use it afterwards.
func (w *Workspace) Retire() {
	if w == nil || w.Spares == nil || !canReuse {
		return
	}
	files := tree.Overlay(w.synced, w.scanned)
	if info, err := os.Lstat(w.dir); err != nil || !info.IsDir() || files.Size() < minSpare {
		return
	}
	old := spare{dir: filepath.Join(w.Spares.dir, rand.Text()), files: map[tree.Digest][]string{}}
	for _, e := range files {
		if e.Size > 0 {
			old.files[e.Digest] = append(old.files[e.Digest], e.Path)
		}
	}
	if os.MkdirAll(w.Spares.dir, 0o777) == nil && os.Rename(w.dir, old.dir) == nil {
		w.Spares.mu.Lock()
		defer w.Spares.mu.Unlock()
		w.Spares.kept = append(w.Spares.kept, old)
	}
}

// take hands over the spare that has the most bytes of wanted, and of equal ones the oldest.
func (s *Spares) take(wanted tree.Tree) (spare, bool) {
	if s == nil {
		return spare{}, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	best, most := -1, int64(-1)
	for i, old := range s.kept {
		var size int64
		for _, e := range wanted {
			if len(old.files[e.Digest]) > 0 {
				size += e.Size
			}
		}
		if size > most {
			best, most = i, size
		}
	}
	if best < 0 {
		return spare{}, false
	}
	old := s.kept[best]
	s.kept = slices.Delete(s.kept, best, best+1)
	return old, true
}

// reuse moves in the files that a spare has, removes the spare, and returns the entries that are still missing.
func (f *fetcher) reuse(ctx context.Context, entries tree.Tree) tree.Tree {
	old, ok := f.spares.take(entries)
	if !ok {
		return entries
	}
	defer old.remove()
	root, err := os.OpenRoot(old.dir)
	if err != nil {
		return entries
	}
	defer root.Close()
	from, moved := make([]string, len(entries)), make([]bool, len(entries))
	for i, e := range entries {
		if paths := old.files[e.Digest]; len(paths) > 0 {
			from[i], old.files[e.Digest] = paths[0], paths[1:]
		}
	}
	_ = parallel.Times(ctx, min(runtime.GOMAXPROCS(0), transfersAtOnce), len(entries), func(ctx context.Context, i int) error {
		moved[i] = from[i] != "" && f.moveIn(ctx, root, from[i], entries[i]) == nil
		return nil
	})
	var missing tree.Tree
	for i, e := range entries {
		if !moved[i] {
			missing = append(missing, e)
		}
	}
	return missing
}

var errUnfit = errors.New("the file cannot be used again")

// moveIn makes a spare's file the entry e. It is checked once it is here, where its old path no longer leads to it.
func (f *fetcher) moveIn(ctx context.Context, old *os.Root, from string, e tree.Entry) error {
	source, target := scan.NewCursor(old), scan.NewCursor(f.root)
	defer source.Close()
	defer target.Close()
	oldDir, oldName, err := source.Parent(from)
	if err != nil {
		return err
	}
	before, err := oldDir.Lstat(oldName)
	if err != nil || !before.Mode().IsRegular() || before.Size() != e.Size {
		return errUnfit
	}
	return f.place(target, e, func(dir *os.Root, name string) error {
		if err := move(oldDir, oldName, dir, name); err != nil {
			return err
		}
		file, err := target.Open(e.Path)
		if err != nil {
			return errors.Join(err, dir.RemoveAll(name))
		}
		if !isStill(dir, name, before) || !isPrivate(file) || file.Chmod(modeOf(e)) != nil || !holds(ctx, file, e, f.meter) {
			err = errUnfit
		}
		return f.complete(dir, name, file, e, err)
	})
}

func isStill(dir *os.Root, name string, before fs.FileInfo) bool {
	now, err := dir.Lstat(name)
	return err == nil && os.SameFile(before, now)
}

// move renames between two roots. A root above both would let a link in one workspace reach into another.
func move(fromDir *os.Root, from string, toDir *os.Root, to string) error {
	source, err := fromDir.Open(".")
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := toDir.Open(".")
	if err != nil {
		return err
	}
	defer target.Close()
	return unix.Renameat(int(source.Fd()), from, int(target.Fd()), to)
}
