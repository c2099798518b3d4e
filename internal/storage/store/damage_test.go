package store

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func flipped(data []byte) []byte {
	data[len(data)-1] ^= 1
	return data
}

func TestDamageIsAMissOrAClearFailureAndHeals(t *testing.T) {
	f := files{"a": "one", "b": "two", "big": large(1)}
	harms := map[string]func(t *testing.T, s *Store, key string, data []byte) error{
		"deleted": func(t *testing.T, s *Store, key string, _ []byte) error { return s.remove(t.Context(), key) },
		"emptied": func(t *testing.T, s *Store, key string, _ []byte) error { return s.write(t.Context(), key, nil) },
		"cut": func(t *testing.T, s *Store, key string, d []byte) error {
			return s.write(t.Context(), key, d[:len(d)-1])
		},
		"altered": func(t *testing.T, s *Store, key string, d []byte) error { return s.write(t.Context(), key, flipped(d)) },
	}
	for _, dir := range []string{blobsDir, packsDir, manifestsDir} {
		for how, harm := range harms {
			t.Run(filepath.Base(dir)+" "+how, func(t *testing.T) {
				inEachStore(t, func(t *testing.T, s *Store) {
					ctx, run, cacheKey := t.Context(), begin(t, s, "run"), tree.DigestOf(nil)
					manifest, _ := f.put(t, run)
					testkit.Must(t, run.SaveCached(ctx, cacheKey, Result{Outputs: manifest}))
					key := got(s.keys(ctx, dir))(t)[0].key
					testkit.Must(t, harm(t, s, key, got(s.read(ctx, key))(t)))

					if _, err := run.Cached(ctx, cacheKey); !IsMiss(err) {
						t.Errorf("the cache gave %v", err)
					}
					out := t.TempDir()
					stored, err := s.Tree(ctx, manifest)
					if err == nil {
						err = s.Extract(ctx, stored, out, ExtractOptions{})
					}
					if damage, ok := errors.AsType[*DamagedError](err); !ok || damage.Key != key || damage.Missing != (how == "deleted") {
						t.Errorf("reading gave %v", err)
					}
					for _, left := range got(os.ReadDir(out))(t) {
						testkit.Alike(t, f[left.Name()], string(got(os.ReadFile(filepath.Join(out, left.Name())))(t)))
					}

					f.put(t, run)
					f.areStored(t, s, got(run.Cached(ctx, cacheKey))(t).Outputs)
					testkit.Alike(t, 0, len(got(s.keys(ctx, noticesDir))(t)))
				})
			})
		}
	}
}

func TestDamageUnderTheSealIsFoundByTheFirstReader(t *testing.T) {
	f := files{"big": large(1)}
	inEachStore(t, func(t *testing.T, s *Store) {
		ctx, run := t.Context(), begin(t, s, "run")
		manifest, stored := f.put(t, run)
		testkit.Must(t, s.writeSealed(ctx, contentKey(stored[0]), flipped([]byte(f["big"]))))

		body := got(s.OpenFile(ctx, stored[0]))(t)
		defer body.Close()
		data, err := io.ReadAll(body)
		says(t, err, `file "big" was altered`)
		if len(data) == len(f["big"]) {
			t.Error("all the wrong bytes were returned")
		}
		failsWith(t, s.Check(ctx, stored), ErrDamaged)
		f.put(t, run)
		f.areStored(t, s, manifest)
	})
}

func TestACopiedStoreIsStillSound(t *testing.T) {
	s := dirStore(t)
	_, stored := files{"a": "one", "b": "two", "c": "two", "d": "four", "big": large(1)}.put(t, begin(t, s, "run"))
	dir := t.TempDir()
	testkit.Must(t, os.CopyFS(dir, os.DirFS(s.String()))) // which loses the seals
	copied := got(OpenDir(dir))(t)
	testkit.Must(t, copied.Check(t.Context(), stored))
	testkit.Must(t, copied.Check(t.Context(), tree.Tree{stored[0], stored[4]}))
}

func TestAManifestThatLeadsOutsideIsRefused(t *testing.T) {
	s, outer := dirStore(t), t.TempDir()
	empty := `"kind":"file","digest":"` + string(tree.DigestOf(nil)) + `"}`
	for _, entries := range []string{
		`{"path":"../x",` + empty,
		`{"path":"` + outer + `/x",` + empty,
		`{"path":"l","kind":"symlink","target":".."},{"path":"l/x",` + empty,
	} {
		data := []byte(`{"version":1,"data":[` + entries + `]}`)
		testkit.Must(t, s.writeSealed(t.Context(), manifestKey(tree.DigestOf(data)), data))
		_, err := s.Tree(t.Context(), tree.DigestOf(data))
		says(t, err, "the workspace")
	}
	_, err := s.Tree(t.Context(), tree.Digest("sha256:"+strings.Repeat("../", 21)+"x"))
	says(t, err, "not a digest")

	escape := tree.Tree{{Path: "../x", Kind: tree.Dir}}
	says(t, s.Extract(t.Context(), escape, filepath.Join(outer, "in"), ExtractOptions{}), "stay inside")
	says(t, got(NewWorkspace(filepath.Join(outer, "in"), s))(t).Sync(t.Context(), escape, nil), "stay inside")
	files{"in/": ""}.areIn(t, outer)
}
