package store

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// countClones stands in for a file system that clones, unless this one does.
func countClones(t *testing.T) *atomic.Int32 {
	count, system := new(atomic.Int32), cloneFile
	t.Cleanup(func() { cloneFile = system })
	cloneFile = func(from *os.File, dir *os.Root, name string, mode fs.FileMode) (*os.File, error) {
		count.Add(1)
		if file, err := system(from, dir, name, mode); err == nil {
			return file, nil
		}
		file, err := dir.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
		if err == nil {
			_, err = io.Copy(file, from)
		}
		return file, err
	}
	return count
}

func TestLargeFilesAreClonedAndStillVerified(t *testing.T) {
	clones, s := countClones(t), dirStore(t)
	run, content := begin(t, s, "run"), files{"a": large(1), "d/same*": large(1), "small": "x"}
	manifest, stored := content.put(t, run)
	testkit.Equal(t, int32(1), clones.Swap(0))
	w := got(NewWorkspace(t.TempDir(), s))(t)
	testkit.Must(t, w.Sync(t.Context(), stored, nil))
	content.areIn(t, w.Dir())
	testkit.Equal(t, int32(2), clones.Swap(0))

	// A step's write stays in its own file.
	testkit.Must(t, os.WriteFile(filepath.Join(w.Dir(), "a"), []byte(large(2)), 0o644))
	content.areStored(t, s, manifest)

	scanned := got(scan.All(t.Context(), w.Dir(), nil))(t)
	testkit.Must(t, os.WriteFile(filepath.Join(w.Dir(), "a"), []byte(large(3)), 0o644))
	_, _, err := run.Put(t.Context(), w.Dir(), scanned, nil)
	failsWith(t, err, scan.ErrChanged)

	testkit.Must(t, os.WriteFile(s.backend.(*dirBackend).path(contentKey(stored[0])), []byte(large(4)), 0o644))
	failsWith(t, w.Sync(t.Context(), stored, nil), ErrDamaged)
}
