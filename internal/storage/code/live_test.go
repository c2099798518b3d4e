package code_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/roiergasias/roiergasias/internal/storage/code"
	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	names, err := code.Select(dir)
	testkit.Must(t, err)
	files := map[string]string{}
	for _, name := range names {
		text, err := os.ReadFile(filepath.Join(dir, name))
		testkit.Must(t, err)
		files[name] = string(text)
	}
	return files
}

func TestStoreTakesFilesThatChangeBeforeEveryTry(t *testing.T) {
	large := strings.Repeat("x", 2*tree.MaxPacked)
	dir := write(t, t.TempDir(), map[string]string{"a.py": "a", "d/gone": "gone", "progress": "long at first", "weights": large, "steady": large + "y"})
	files, err := scan.Live(t.Context(), dir, []string{"a.py", "d/gone", "never/there", "progress", "steady", "weights"}, nil)
	testkit.Must(t, err)
	target, err := store.OpenDir(t.TempDir())
	testkit.Must(t, err)
	defer target.Close()
	run, err := target.Begin(t.Context(), store.RunRecord{UID: "run"})
	testkit.Must(t, err)
	testkit.Must(t, os.RemoveAll(filepath.Join(dir, "d")))

	marks := "0123456789"
	_, stored, err := code.Store(t.Context(), dir, files, nil, func(from string, files tree.Tree) (tree.Digest, tree.Tree, error) {
		write(t, dir, map[string]string{"progress": marks[:1], "weights": marks[:1] + large})
		marks = marks[1:]
		return run.Put(t.Context(), from, files, nil)
	})
	testkit.Must(t, err)
	out := t.TempDir()
	testkit.Must(t, target.Extract(t.Context(), stored, out, store.ExtractOptions{}))
	if got := contents(t, out); !cmp.Equal(got, map[string]string{"a.py": "a", "progress": "0", "steady": large + "y", "weights": "0" + large}) {
		t.Errorf("stored %.20q", got)
	}
}

func TestAGrowingFileIsTakenAsFarAsItHadCome(t *testing.T) {
	const size = 8 << 20
	dir := write(t, t.TempDir(), map[string]string{"log": strings.Repeat("x", size), "link": "-> log", "empty": ""})
	log, err := os.OpenFile(filepath.Join(dir, "log"), os.O_WRONLY|os.O_APPEND, 0)
	testkit.Must(t, err)
	ended := make(chan struct{})
	defer func() { log.Close(); <-ended }()
	go func() {
		defer close(ended)
		for err := error(nil); err == nil; {
			_, err = log.WriteString("x")
		}
	}()
	names := []string{"empty", "gone", "link", "log"}
	scanned, err := scan.Live(t.Context(), dir, names, nil)
	testkit.Must(t, err)
	packed, err := code.Archive(dir, names)
	testkit.Must(t, err)
	described, err := code.Describe(packed)
	testkit.Must(t, err)
	for _, files := range []tree.Tree{scanned, described} {
		e, _ := files.Find("log")
		if len(files) != 3 || e.Size < size || e.Digest != tree.DigestOf(bytes.Repeat([]byte("x"), int(e.Size))) {
			t.Errorf("got %+v", files)
		}
	}
	out := t.TempDir()
	testkit.Must(t, code.Extract(bytes.NewReader(packed), out))
	arrived, err := scan.All(t.Context(), out, nil)
	if testkit.Must(t, err); arrived.Digest() != described.Digest() {
		t.Errorf("described as %+v, and arrived as %+v", described, arrived)
	}
}
