package store

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func syncWithSpares(t *testing.T, s *Store, spares *Spares, files tree.Tree) *Workspace {
	w := got(NewWorkspace(t.TempDir(), s))(t)
	w.Spares = spares
	testkit.Must(t, w.Sync(t.Context(), files, nil))
	return w
}

func TestAWorkspaceTakesOnlyUntouchedFilesFromASpare(t *testing.T) {
	const size = minSpare
	content := files{"d/data": noise(1, size)}
	for name, c := range map[string]struct {
		fetched int64
		// script returns what it may still do once its step has ended.
		script func(t *testing.T, path string) (later func())
	}{
		"reads":  {0, func(*testing.T, string) func() { return nil }},
		"litter": {0, func(t *testing.T, path string) func() { files{"junk": "x"}.writeTo(t, filepath.Dir(path)); return nil }},
		"chmod":  {0, func(t *testing.T, path string) func() { testkit.Must(t, os.Chmod(path, 0o500)); return nil }},
		"rewrites, and puts the time back": {size, func(t *testing.T, path string) func() {
			before := got(os.Stat(path))(t).ModTime()
			testkit.Must(t, os.WriteFile(path, []byte(noise(2, size)), 0o644))
			testkit.Must(t, os.Chtimes(path, before, before))
			return nil
		}},
		"keeps it mapped": {size, func(t *testing.T, path string) func() {
			file := got(os.OpenFile(path, os.O_RDWR, 0))(t)
			defer file.Close()
			mapped := got(unix.Mmap(int(file.Fd()), 0, size, unix.PROT_WRITE, unix.MAP_SHARED))(t)
			return func() { mapped[0]++; testkit.Must(t, unix.Munmap(mapped)) }
		}},
		"keeps a hard link": {size, func(t *testing.T, path string) func() {
			other := filepath.Join(t.TempDir(), "other")
			testkit.Must(t, os.Link(path, other))
			return func() { testkit.Must(t, os.Truncate(other, 0)) }
		}},
		"links the directory to another's": {size, func(t *testing.T, path string) func() {
			other := content.writeTo(t, t.TempDir())
			testkit.Must(t, os.RemoveAll(filepath.Dir(path)))
			testkit.Must(t, os.Symlink(filepath.Join(other, "d"), filepath.Dir(path)))
			return func() { content.areIn(t, other) }
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s, spares := dirStore(t), NewSpares(t.TempDir())
			_, stored := content.put(t, begin(t, s, "run"))
			first := syncWithSpares(t, s, spares, stored)
			later := c.script(t, filepath.Join(first.Dir(), "d/data"))
			first.Retire()
			traffic := watch(s)
			second := syncWithSpares(t, s, spares, stored)
			if later != nil {
				later()
			}
			content.areIn(t, second.Dir())
			testkit.Equal(t, c.fetched, traffic.read.Load())
			testkit.Equal(t, os.FileMode(0o644), got(os.Stat(filepath.Join(second.Dir(), "d/data")))(t).Mode())
			files{}.areIn(t, spares.dir)
		})
	}
}

func TestEachWorkspaceUsesUpTheSpareThatSuitsItBest(t *testing.T) {
	s, spares := dirStore(t), NewSpares(t.TempDir())
	run, many := begin(t, s, "run"), smallFiles(20, minSpare/10)
	_, other := files{"other": noise(1, minSpare)}.put(t, run)
	_, wanted := many.put(t, run)
	for _, w := range []*Workspace{syncWithSpares(t, s, spares, other), syncWithSpares(t, s, spares, wanted)} {
		w.Retire()
	}
	traffic := watch(s)
	many.areIn(t, syncWithSpares(t, s, spares, wanted).Dir())
	testkit.Equal(t, int64(0), traffic.read.Load())
	testkit.Equal(t, 1, len(got(os.ReadDir(spares.dir))(t)))
	spares.Clear()
	files{}.areIn(t, spares.dir)
}
