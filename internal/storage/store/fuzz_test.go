package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func addSeeds(f *testing.F, pattern string) {
	for _, name := range got(filepath.Glob(filepath.Join(released, pattern)))(f) {
		f.Add(got(os.ReadFile(name))(f))
	}
	for _, seed := range []string{"", "null", `{"version":2}`, `{"version":1,"data":[{}]}`} {
		f.Add([]byte(seed))
	}
}

// Whatever manifest is accepted, writing it out stays inside its directory, and so do its symlinks.
func FuzzManifest(f *testing.F) {
	addSeeds(f, manifestsDir+"*")
	f.Add([]byte(`{"version":1,"data":[{"path":"d/l","kind":"symlink","target":".."},{"path":"x","kind":"symlink","target":"d/l/.."}]}`))
	f.Add([]byte(`{"version":1,"data":[{"path":"../x","kind":"dir"}]}`))
	s := releasedStore(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		accepted, err := decode[tree.Tree](data)
		if err != nil {
			return
		}
		testkit.Alike(t, accepted, got(decode[tree.Tree](got(encode(accepted))(t)))(t))
		outer := t.TempDir()
		w := got(NewWorkspace(filepath.Join(outer, "ws"), s))(t)
		if w.Sync(t.Context(), accepted, nil) == nil {
			testkit.Alike(t, accepted.Digest(), got(scan.All(t.Context(), w.Dir(), nil))(t).Digest())
		}
		testkit.Alike(t, 1, len(got(os.ReadDir(outer))(t)))
		_ = filepath.WalkDir(w.Dir(), func(path string, _ fs.DirEntry, _ error) error {
			if target, err := filepath.EvalSymlinks(path); err == nil && !strings.HasPrefix(target+"/", w.Dir()+"/") {
				t.Errorf("%s leads to %s", path, target)
			}
			return nil
		})
	})
}

// Whatever record is accepted can be written again, and then stays as it is.
func FuzzRecord(f *testing.F) {
	addSeeds(f, "v1/*/*.json")
	addSeeds(f, "v1/*/*/*.json")
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, check := range []func(*testing.T, []byte){
			stable[RunRecord], stable[Result], stable[Checkpoint], stable[cacheEntry],
			stable[keyRecord], stable[pinRecord], stable[deletionNotice],
		} {
			check(t, data)
		}
	})
}

func stable[T any](t *testing.T, data []byte) {
	record, err := decode[T](data)
	if err != nil {
		return
	}
	written, err := encode(record)
	if err != nil && strings.Contains(err.Error(), "Time.MarshalJSON") {
		return // Go reads some time zones that it will not write.
	}
	testkit.Must(t, err)
	testkit.Alike(t, string(written), string(got(encode(got(decode[T](written))(t)))(t)))
}
