package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// Workspace is the runner's working directory, in which steps run one after another. It is not storage:
// it is in this package because it shares the code that fetches files with Extract.
// It touches nothing outside that directory, whatever a step leaves in it. No step may run during Sync.
type Workspace struct {
	// Spares, if set, supplies files to the first Sync, and gets the directory from Retire.
	Spares *Spares

	dir    string
	stores []*Store
	hashes scan.HashCache
	synced tree.Tree
	// scanned is what Scan has seen since Sync, and fetched the bytes that Sync had to bring in.
	scanned tree.Tree
	fetched int64
	begun   bool
}

// NewWorkspace creates dir if needed. Sync may delete anything in it. Files
// come from the first of the stores that holds them; a nil store is left out.
func NewWorkspace(dir string, stores ...*Store) (*Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	return &Workspace{dir: dir, stores: slices.DeleteFunc(slices.Clone(stores), func(s *Store) bool { return s == nil })}, nil
}

// Dir returns the workspace's absolute path.
func (w *Workspace) Dir() string { return w.dir }

// Stores returns those that its files come from, in the order in which they are tried.
func (w *Workspace) Stores() []*Store { return slices.Clone(w.stores) }

// Sync makes the directory equal to t. It keeps each file that has the right
// bytes, removes all else, and fetches what is then missing.
func (w *Workspace) Sync(ctx context.Context, t tree.Tree, progress Progress) error {
	if err := t.Validate(); err != nil {
		return err
	}
	root, err := w.Open()
	if err != nil {
		return err
	}
	defer root.Close()
	f := &fetcher{root: root, stores: w.stores}
	if !w.begun {
		f.spares, w.begun = w.Spares, true
	}
	kept, err := w.prune(ctx, f, t)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(t), func(e tree.Entry) bool { return kept[e.Path] })
	w.synced, w.scanned, w.fetched = t, nil, missing.Size()
	err = f.fetch(ctx, missing, progress)
	setLinkAndDirTimes(root, t)
	for _, file := range f.written {
		w.hashes.Remember(file.info, file.digest)
	}
	return err
}

// Fetched returns the size of the files that the last Sync had to bring in.
func (w *Workspace) Fetched() int64 { return w.fetched }

// Open opens the directory. It first undoes what a step may have done to the directory itself.
func (w *Workspace) Open() (*os.Root, error) {
	info, err := os.Lstat(w.dir)
	switch {
	case err != nil:
		err = os.MkdirAll(w.dir, 0o777)
	case !info.IsDir():
		err = errors.Join(os.Remove(w.dir), os.Mkdir(w.dir, 0o777))
	case info.Mode()&0o700 != 0o700:
		err = os.Chmod(w.dir, 0o755)
	}
	if err != nil {
		return nil, err
	}
	return os.OpenRoot(w.dir)
}

// prune removes what does not belong to t, and returns the paths that stay.
func (w *Workspace) prune(ctx context.Context, f *fetcher, t tree.Tree) (kept map[string]bool, err error) {
	cursor := scan.NewCursor(f.root)
	defer cursor.Close()
	dirs := dirsOf(t)
	kept = map[string]bool{}
	var emptied []string
	err = scan.Walk(f.root, func(found scan.Found) (bool, error) {
		if found.Info.IsDir() {
			if kept[found.Path] = dirs[found.Path]; !dirs[found.Path] {
				emptied = append(emptied, found.Path)
			}
			if found.Info.Mode()&0o700 != 0o700 {
				return true, f.root.Chmod(found.Path, 0o755)
			}
			return true, nil
		}
		if e, ok := t.Find(found.Path); ok && w.keep(ctx, f, cursor, found, e) {
			kept[found.Path] = true
			return false, nil
		}
		dir, name, err := cursor.Parent(found.Path)
		if err != nil || ctx.Err() != nil {
			return false, errors.Join(err, context.Cause(ctx))
		}
		return false, ignore(dir.Remove(name), fs.ErrNotExist)
	})
	for _, dir := range slices.Backward(emptied) {
		if err == nil {
			err = f.root.Remove(dir)
		}
	}
	return kept, err
}

// keep reports whether found can serve as e, and corrects its mode and time if so.
func (w *Workspace) keep(ctx context.Context, f *fetcher, cursor *scan.Cursor, found scan.Found, e tree.Entry) bool {
	// Through a hard link, the next step or our chmod would change another file too.
	if found.Info.Sys().(*syscall.Stat_t).Nlink > 1 || !hasContent(ctx, &w.hashes, cursor, found, e) {
		return false
	}
	rightTime := e.Modified == 0 || e.Modified == found.Info.ModTime().UnixNano()
	if e.Kind != tree.File || found.Info.Mode() == modeOf(e) && rightTime {
		return true
	}
	setTime(f.root, e.Path, e.Modified)
	file, err := cursor.Open(e.Path)
	return err == nil && errors.Join(f.finish(file, e), file.Close()) == nil
}

// Scan returns what the patterns select, ready for Put, and the patterns that
// matched nothing. Put does not upload a file that Sync fetched, and the
// next Sync neither fetches nor reads a file that Scan saw.
func (w *Workspace) Scan(ctx context.Context, patterns []string) (t tree.Tree, unmatched []string, err error) {
	if len(patterns) == 0 {
		return nil, nil, nil
	}
	root, err := w.Open()
	if err != nil {
		return nil, nil, err
	}
	_ = root.Close()
	t, unmatched, err = scan.MatchingWithTimes(ctx, w.dir, patterns, &w.hashes)
	places := map[tree.Digest]tree.Entry{}
	for _, e := range w.synced {
		places[e.Digest] = e
	}
	for i, e := range t {
		t[i].Pack, t[i].Offset = places[e.Digest].Pack, places[e.Digest].Offset
	}
	if w.Spares != nil {
		w.scanned = tree.Overlay(w.scanned, t)
	}
	return t, unmatched, err
}

// Added returns the paths that were made since Sync. It reads no file, and skips directories it cannot read.
func (w *Workspace) Added() map[string]bool {
	added := map[string]bool{}
	_ = fs.WalkDir(os.DirFS(w.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if _, synced := w.synced.Find(name); err == nil && !synced && !entry.IsDir() {
			added[name] = true
		}
		return nil
	})
	return added
}

// Undeclared returns, sorted, the files and symlinks that were made or changed
// since Sync and are not in declared. It skips directories it cannot read.
func (w *Workspace) Undeclared(ctx context.Context, declared tree.Tree) ([]string, error) {
	root, err := w.Open()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	cursor := scan.NewCursor(root)
	defer cursor.Close()
	var names []string
	err = scan.Walk(root, func(found scan.Found) (bool, error) {
		if _, ok := declared.Find(found.Path); ok || found.Info.IsDir() {
			return found.Info.Mode()&0o500 == 0o500, nil
		}
		if e, ok := w.synced.Find(found.Path); !ok || !hasContent(ctx, &w.hashes, cursor, found, e) {
			names = append(names, found.Path)
		}
		return false, context.Cause(ctx)
	})
	slices.Sort(names)
	return names, err
}

// Remove deletes the workspace, read-only directories included.
func (w *Workspace) Remove() error {
	if err := w.Sync(context.Background(), nil, nil); err != nil {
		return err
	}
	return os.Remove(w.dir)
}
