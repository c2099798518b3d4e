package scan

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/storage/tree/treetest"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func layOut(t *testing.T, specs string) string {
	dir := t.TempDir()
	for spec := range strings.FieldsSeq(specs) {
		e := treetest.Entry(spec)
		name := filepath.Join(dir, e.Path)
		testkit.Must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		switch _, content, _ := strings.Cut(spec, "="); e.Kind {
		case tree.Dir:
			testkit.Must(t, os.Mkdir(name, 0o755))
		case tree.Symlink:
			testkit.Must(t, os.Symlink(e.Target, name))
		case tree.File:
			testkit.Must(t, os.WriteFile(name, []byte(content), 0o644))
		}
	}
	return dir
}

func TestScanAndSelectAgree(t *testing.T) {
	const all = ".hidden a.py data/raw/x.csv=1 data/y.csv=2 data2/z empty/ link->data r[1]/f"
	dir := layOut(t, all)
	for _, c := range []struct{ patterns, want, unmatched string }{
		{".", all, ""},
		{"./", all, ""},
		{"*", all, ""},
		{"data", "data/raw/x.csv=1 data/y.csv=2", ""},
		{"./data/", "data/raw/x.csv=1 data/y.csv=2", ""},
		{"data/**", "data/raw/x.csv=1 data/y.csv=2", ""},
		{"data/*.csv", "data/y.csv=2", ""},
		{"**/*.csv data/y.csv", "data/raw/x.csv=1 data/y.csv=2", ""},
		{"d*/r*", "data/raw/x.csv=1", ""},
		{"{data/raw,data2}/*", "data/raw/x.csv=1 data2/z", ""},
		{"empty link", "empty/ link->data", ""},
		{"empty/**", "empty/", ""},
		{"r[1]/f", "r[1]/f", ""},
		{`r\[1\]/*`, "r[1]/f", ""},
		{"*.py *.csv dat link/y.csv empty/*", "a.py", "*.csv dat link/y.csv empty/*"},
	} {
		t.Run(c.patterns, func(t *testing.T) {
			scanned, unmatched, err := matching(t.Context(), dir, strings.Fields(c.patterns), nil)
			testkit.Must(t, err)
			testkit.Alike(t, treetest.Of(c.want), scanned)
			testkit.Alike(t, strings.Fields(c.unmatched), unmatched)
			selected, unmatched, err := treetest.Of(all).Select(strings.Fields(c.patterns))
			testkit.Must(t, err)
			testkit.Alike(t, treetest.Of(c.want), selected)
			testkit.Alike(t, strings.Fields(c.unmatched), unmatched)
		})
	}
}

func TestBadPatternsAreRefused(t *testing.T) {
	for _, pattern := range []string{"", "/etc", "../x", "a/../../x", "a[", "{a"} {
		if _, _, err := matching(t.Context(), t.TempDir(), []string{pattern}, nil); err == nil {
			t.Errorf("%q was accepted", pattern)
		}
	}
}

func TestScanRefusesOnlySelectedEscapes(t *testing.T) {
	dir := layOut(t, "ok=1 out->"+layOut(t, "secret=1"))
	if _, err := All(t.Context(), dir, nil); err == nil || !strings.Contains(err.Error(), "outside the workspace") {
		t.Errorf("got %v", err)
	}
	if _, err := Paths(t.Context(), dir, []string{"out/secret"}, nil); err == nil {
		t.Error("read through a symlink that leads outside")
	}
	got, unmatched, err := matching(t.Context(), dir, []string{"ok", "out/secret"}, nil)
	testkit.Must(t, err)
	testkit.Alike(t, treetest.Of("ok=1"), got)
	testkit.Alike(t, []string{"out/secret"}, unmatched)
}

func TestScanNamesAFileThatIsNotUTF8(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "caf\xe9"), 0o755); err != nil {
		return // The file system, as on macOS, refuses the name itself.
	}
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "caf\xe9", "f"), []byte("x"), 0o644))
	if _, err := All(t.Context(), dir, nil); err == nil || !strings.Contains(err.Error(), `"caf\xe9/f": the name is not valid UTF-8`) {
		t.Errorf("got %v", err)
	}
}

func TestScanLeavesOutPipes(t *testing.T) {
	dir := layOut(t, "d/")
	testkit.Must(t, syscall.Mkfifo(filepath.Join(dir, "d", "pipe"), 0o644))
	got, err := All(t.Context(), dir, nil)
	testkit.Must(t, err)
	testkit.Alike(t, treetest.Of("d/"), got)
}

func TestScanPathsTakesOnlyThose(t *testing.T) {
	got, err := Paths(t.Context(), layOut(t, "a=1 b=2 d/x=3 d/y=4 e/z l->a"), []string{"d", "d/x", "a", "e", "l"}, nil)
	testkit.Must(t, err)
	testkit.Alike(t, treetest.Of("a=1 d/x=3 e/ l->a"), got)
}

func TestHashCacheLastsUntilTheFileChanges(t *testing.T) {
	dir, saved := layOut(t, "f=old"), filepath.Join(t.TempDir(), "new", "hashes")
	name := filepath.Join(dir, "f")
	info, err := os.Lstat(name)
	testkit.Must(t, err)
	time.Sleep(stampOf(info).untilReliable() + time.Millisecond)
	digest := func() tree.Digest {
		got, err := All(t.Context(), dir, LoadHashCache(saved))
		testkit.Must(t, err)
		return got[0].Digest
	}

	// A digest that is not the file's shows whether the file is read.
	cache, planted := LoadHashCache(saved), tree.DigestOf([]byte("planted"))
	cache.Remember(info, planted)
	testkit.Must(t, cache.Save())
	testkit.Alike(t, planted, digest())

	data, err := os.ReadFile(saved)
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(saved, []byte(strings.Replace(string(data), planted.Hex(), tree.DigestOf(nil).Hex(), 1)), 0o644))
	testkit.Alike(t, tree.DigestOf([]byte("old")), digest())

	testkit.Must(t, os.WriteFile(saved, data, 0o644))
	testkit.Must(t, os.WriteFile(name, []byte("new"), 0o644))
	testkit.Must(t, os.Chtimes(name, time.Time{}, info.ModTime()))
	testkit.Alike(t, tree.DigestOf([]byte("new")), digest())
}

func TestFreshStampsAreNotTrusted(t *testing.T) {
	now := time.Now()
	for name, c := range map[string]struct {
		changed time.Time
		want    bool
	}{
		"old":                      {now.Add(-time.Minute), true},
		"in the future":            {now.Add(time.Hour), false},
		"a moment ago, in seconds": {now.Truncate(time.Second), false},
	} {
		if got := (stamp{Size: 1, Changed: c.changed.UnixNano()}).awaitReliable(); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	large := stamp{Size: 1 << 40, Changed: time.Now().UnixNano()}
	if !large.awaitReliable() || large.untilReliable() > 0 {
		t.Error("a large file's stamp was not waited for")
	}
}

func TestQuickRewritesAreSeen(t *testing.T) {
	dir, cache := t.TempDir(), &HashCache{}
	for i := range 200 {
		content := []byte{byte(i)}
		testkit.Must(t, os.WriteFile(filepath.Join(dir, "f"), content, 0o644))
		got, err := All(t.Context(), dir, cache)
		testkit.Must(t, err)
		testkit.Alike(t, tree.DigestOf(content), got[0].Digest)
	}
}

// matching is Matching without the modification times.
func matching(ctx context.Context, dir string, patterns []string, hashes *HashCache) (tree.Tree, []string, error) {
	return scanPatterns(ctx, dir, patterns, hashes.Describe)
}
