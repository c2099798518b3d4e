package store

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestFilesArriveAsTheyWere(t *testing.T) {
	f := files{
		"empty": "", "empty dir/": "", "bin/run*": "#!/bin/sh", "link": "->bin/run", "bin/up": "->../empty",
		"naïve 模型 %41?#\\\n.txt": "text", "twin": "text", "big": large(1), "copy/big*": large(1),
		"parts": noise(2, 17<<20), "largest packed": noise(3, tree.MaxPacked),
	}
	inEachStore(t, func(t *testing.T, s *Store) {
		manifest, stored := f.put(t, begin(t, s, "run"))
		f.areStored(t, s, manifest)
		for _, name := range []string{"empty", "twin", "big"} {
			e, _ := stored.Find(name)
			body := got(s.OpenFile(t.Context(), e))(t)
			testkit.Alike(t, f[name], string(got(io.ReadAll(body))(t)))
			testkit.Must(t, body.Close())
		}
	})
}

func TestFiftyThousandFilesAreAFewObjects(t *testing.T) {
	// An ext4 without a journal takes minutes to create files where many were just deleted.
	var memory syscall.Statfs_t
	if syscall.Statfs("/dev/shm", &memory) == nil && memory.Bavail*uint64(memory.Bsize) > 1<<30 {
		t.Setenv("GOTMPDIR", "/dev/shm")
	}
	s, f := dirStore(t), smallFiles(50_000, 100)
	manifest, stored := f.put(t, begin(t, s, "run"))
	f.areStored(t, s, manifest)
	if n := len(objectsOf(stored)); n > 5 {
		t.Errorf("%d objects", n)
	}
}

func TestAnEmptyTreeStoresNothing(t *testing.T) {
	s := dirStore(t)
	manifest, _ := files{}.put(t, begin(t, s, "run"))
	testkit.Alike(t, "", manifest)
	files{}.areStored(t, s, manifest)
	testkit.Alike(t, 0, len(got(s.keys(t.Context(), pinsDir))(t)))
}

func TestWhatTheStoreHoldsIsNotSentAgain(t *testing.T) {
	inEachStore(t, func(t *testing.T, s *Store) {
		f := smallFiles(200, 64<<10)
		f["big"] = large(1)
		f.put(t, begin(t, s, "first"))
		moved := watch(s)
		f.put(t, begin(t, s, "second"))
		testkit.Alike(t, 0, moved.sent.Load()+moved.read.Load())

		f["data/000/0-new"] = "moves all the others along"
		manifest, _ := f.put(t, begin(t, s, "third"))
		if sent := moved.sent.Load(); sent == 0 || sent > maxPack {
			t.Errorf("one new small file sent %d bytes", sent)
		}
		f.areStored(t, s, manifest)
	})
}

func TestAFileThatChangesIsNotStored(t *testing.T) {
	for name, content := range map[string]string{"packed": "small", "alone": large(1)} {
		for how, change := range map[string]func(string) error{
			"rewritten": func(path string) error { return os.WriteFile(path, []byte(noise(9, len(content))), 0o644) },
			"cut":       func(path string) error { return os.Truncate(path, 2) },
			"removed":   os.Remove,
		} {
			t.Run(name+" "+how, func(t *testing.T) {
				inEachStore(t, func(t *testing.T, s *Store) {
					dir := files{"f": content, "other": "x"}.writeTo(t, t.TempDir())
					scanned := got(scan.All(t.Context(), dir, nil))(t)
					testkit.Must(t, change(filepath.Join(dir, "f")))
					_, _, err := begin(t, s, "run").Put(t.Context(), dir, scanned, nil)
					failsWith(t, err, scan.ErrChanged)
					placed, _ := pack(scanned)
					_, err = s.stat(t.Context(), contentKey(placed[0]))
					failsWith(t, err, ErrNotFound)
					testkit.Alike(t, 0, len(got(s.keys(t.Context(), manifestsDir))(t)))
				})
			})
		}
	}
}

func TestTwoRunsWriteTheSameContentAtOnce(t *testing.T) {
	f := files{"a": "1", "b": "2", "big": noise(1, 2<<20)}
	inEachStore(t, func(t *testing.T, s *Store) {
		dir := f.writeTo(t, t.TempDir())
		scanned := got(scan.All(t.Context(), dir, nil))(t)
		var group sync.WaitGroup
		for i := range 6 {
			run, out := begin(t, s, fmt.Sprint(i)), t.TempDir()
			group.Go(func() {
				_, stored, err := run.Put(t.Context(), dir, scanned, nil)
				if err == nil {
					err = s.Extract(t.Context(), stored, out, ExtractOptions{})
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
	})
}

func TestProgressRunsFromNothingToAll(t *testing.T) {
	inEachStore(t, func(t *testing.T, s *Store) {
		dir := files{"a": "1", "b": "22", "big": large(1)}.writeTo(t, t.TempDir())
		scanned := got(scan.All(t.Context(), dir, nil))(t)
		var seen []int64
		progress := func(done, total int64) { seen = append(seen, done); testkit.Alike(t, scanned.Size(), total) }
		check := func() {
			if !slices.IsSorted(seen) || seen[0] != 0 || seen[len(seen)-1] != scanned.Size() {
				t.Errorf("progress %v", seen)
			}
			seen = nil
		}
		_, stored, err := begin(t, s, "run").Put(t.Context(), dir, scanned, progress)
		testkit.Must(t, err)
		check()
		testkit.Must(t, s.Extract(t.Context(), stored, t.TempDir(), ExtractOptions{Progress: progress}))
		check()
	})
}

func TestALargeFileIsStreamed(t *testing.T) {
	const size = 96 << 20
	s, dir := dirStore(t), files{"big": ""}.writeTo(t, t.TempDir())
	testkit.Must(t, os.Truncate(filepath.Join(dir, "big"), size))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, stored, err := begin(t, s, "run").Put(t.Context(), dir, got(scan.All(t.Context(), dir, nil))(t), nil)
	testkit.Must(t, err)
	testkit.Must(t, s.Extract(t.Context(), stored, t.TempDir(), ExtractOptions{}))
	file := got(os.Open(filepath.Join(dir, "big")))(t)
	defer file.Close()
	checked := newCheckedFile(source{file: file, entry: stored[0]}, func(error) {})
	go checked.sum(t.Context())
	testkit.Alike(t, size, got(io.Copy(io.Discard, io.NewSectionReader(checked, 0, size)))(t))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > size/8 {
		t.Errorf("allocated %d MiB", allocated>>20)
	}
}

func TestAnInterruptedWriteLeavesNothing(t *testing.T) {
	s, dir := dirStore(t), files{"big": large(1)}.writeTo(t, t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	_, _, err := begin(t, s, "run").Put(ctx, dir, got(scan.All(ctx, dir, nil))(t), func(int64, int64) { cancel() })
	failsWith(t, err, context.Canceled)
	for _, prefix := range []string{blobsDir, manifestsDir, tempDir} {
		testkit.Alike(t, 0, len(got(s.keys(t.Context(), prefix))(t)))
	}
}

func TestFilesNeedARecordFirst(t *testing.T) {
	dir := files{"a": "1"}.writeTo(t, t.TempDir())
	_, _, err := dirStore(t).Run("run").Put(t.Context(), dir, got(scan.All(t.Context(), dir, nil))(t), nil)
	says(t, err, "must Begin")
}
