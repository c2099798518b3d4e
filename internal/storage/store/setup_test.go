package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/roiergasias/roiergasias/internal/storage/bucket/buckettest"
	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// got unwraps a result, as in got(f())(t).
func got[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		testkit.Must(tb, err)
		return value
	}
}

func failsWith(tb testing.TB, err, want error) {
	tb.Helper()
	if !errors.Is(err, want) {
		tb.Fatalf("got error %v, want %v", err, want)
	}
}

func says(tb testing.TB, err error, want string) {
	tb.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		tb.Fatalf("got error %v, want one with %q", err, want)
	}
}

func dirStore(tb testing.TB) *Store { return got(OpenDir(filepath.Join(tb.TempDir(), "store")))(tb) }

func s3Store(tb testing.TB) (*Store, *buckettest.S3) {
	server := buckettest.StartS3(tb)
	s := got(Open(tb.Context(), "s3://test/prefix", server.Credentials))(tb)
	tb.Cleanup(func() { _ = s.Close() })
	return s, server
}

func inEachStore(t *testing.T, test func(*testing.T, *Store)) {
	t.Run("dir", func(t *testing.T) { test(t, dirStore(t)) })
	t.Run("s3", func(t *testing.T) { s, _ := s3Store(t); test(t, s) })
}

func begin(tb testing.TB, s *Store, uid string, reuses ...string) *Run {
	return got(s.Begin(tb.Context(), RunRecord{UID: uid, Origin: "here", Reuses: reuses}))(tb)
}

// files maps paths to contents. A path that ends in / is a directory, and in *
// an executable; content that starts with -> is a symlink's target.
type files map[string]string

func (f files) writeTo(tb testing.TB, dir string) string {
	for name, content := range f {
		base, executable := strings.CutSuffix(name, "*")
		path := filepath.Join(dir, base)
		testkit.Must(tb, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "->"); ok {
			testkit.Must(tb, os.Symlink(target, path))
		} else if strings.HasSuffix(name, "/") {
			testkit.Must(tb, os.Mkdir(path, 0o755))
		} else {
			testkit.Must(tb, os.WriteFile(path, []byte(content), modeOf(tree.Entry{Executable: executable})))
		}
	}
	return dir
}

func (f files) put(tb testing.TB, run *Run) (tree.Digest, tree.Tree) {
	tb.Helper()
	dir := f.writeTo(tb, tb.TempDir())
	manifest, stored, err := run.Put(tb.Context(), dir, got(scan.All(tb.Context(), dir, nil))(tb), nil)
	testkit.Must(tb, err)
	return manifest, stored
}

// areIn checks a directory without the code under test.
func (f files) areIn(tb testing.TB, dir string) {
	tb.Helper()
	found := files{}
	testkit.Must(tb, filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		switch name := strings.TrimPrefix(path, dir+"/"); {
		case err != nil || path == dir:
		case info.IsDir() && len(got(os.ReadDir(path))(tb)) == 0:
			found[name+"/"] = ""
		case info.IsDir():
		case info.Mode()&os.ModeSymlink != 0:
			found[name] = "->" + got(os.Readlink(path))(tb)
		case info.Mode()&0o100 != 0:
			found[name+"*"] = string(got(os.ReadFile(path))(tb))
		default:
			found[name] = string(got(os.ReadFile(path))(tb))
		}
		return err
	}))
	for name, want := range f {
		if content, ok := found[name]; !ok || content != want {
			tb.Fatalf("%s: found %v with %.40q, want %.40q", name, ok, content, want)
		}
		delete(found, name)
	}
	for name := range found {
		tb.Fatalf("%s should not be there", name)
	}
}

func (f files) areStored(tb testing.TB, s *Store, manifest tree.Digest) {
	tb.Helper()
	w := got(NewWorkspace(tb.TempDir(), s))(tb)
	testkit.Must(tb, w.Sync(tb.Context(), got(s.Tree(tb.Context(), manifest))(tb), nil))
	f.areIn(tb, w.Dir())
}

func noise(seed, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data)
	return "." + string(data[1:]) // never the start of a symlink
}

// large is stored alone, and not in a pack.
func large(seed int) string { return noise(seed, tree.MaxPacked+1) }

func smallFiles(count, size int) files {
	f := files{}
	for i := range count {
		f[fmt.Sprintf("data/%03d/%d", i/500, i)] = noise(i, size)
	}
	return f
}

// traffic counts the bytes of files that go to and from a store.
type traffic struct {
	backend
	sent, read atomic.Int64
}

func watch(s *Store) *traffic {
	t := &traffic{backend: s.backend}
	s.backend = t
	return t
}

func isContent(key string) bool {
	return strings.HasPrefix(key, blobsDir) || strings.HasPrefix(key, packsDir)
}

func (t *traffic) open(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	if isContent(key) {
		t.read.Add(length)
	}
	return t.backend.open(ctx, key, offset, length)
}

func (t *traffic) writeSealed(ctx context.Context, key string, data []byte) error {
	if isContent(key) {
		t.sent.Add(int64(len(data)))
	}
	return t.backend.writeSealed(ctx, key, data)
}

func (t *traffic) writeFile(ctx context.Context, key string, file source) error {
	t.sent.Add(file.entry.Size)
	return t.backend.writeFile(ctx, key, file)
}
