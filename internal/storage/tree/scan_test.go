package tree

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func layOut(t *testing.T, specs string) string {
	dir := t.TempDir()
	for spec := range strings.FieldsSeq(specs) {
		e := entry(spec)
		name := filepath.Join(dir, e.Path)
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		switch _, content, _ := strings.Cut(spec, "="); e.Kind {
		case Dir:
			must(t, os.Mkdir(name, 0o755))
		case Symlink:
			must(t, os.Symlink(e.Target, name))
		case File:
			must(t, os.WriteFile(name, []byte(content), 0o644))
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
			scanned, unmatched, err := Scan(t.Context(), dir, strings.Fields(c.patterns), nil)
			must(t, err)
			equal(t, of(c.want), scanned)
			equal(t, strings.Fields(c.unmatched), unmatched)
			selected, unmatched, err := of(all).Select(strings.Fields(c.patterns))
			must(t, err)
			equal(t, of(c.want), selected)
			equal(t, strings.Fields(c.unmatched), unmatched)
		})
	}
}

func TestBadPatternsAreRefused(t *testing.T) {
	for _, pattern := range []string{"", "/etc", "../x", "a/../../x", "a[", "{a"} {
		if _, _, err := Scan(t.Context(), t.TempDir(), []string{pattern}, nil); err == nil {
			t.Errorf("%q was accepted", pattern)
		}
	}
}

func TestScanRefusesOnlySelectedEscapes(t *testing.T) {
	dir := layOut(t, "ok=1 out->"+layOut(t, "secret=1"))
	if _, err := ScanAll(t.Context(), dir, nil); err == nil || !strings.Contains(err.Error(), "outside the workspace") {
		t.Errorf("got %v", err)
	}
	if _, err := ScanPaths(t.Context(), dir, []string{"out/secret"}, nil); err == nil {
		t.Error("read through a symlink that leads outside")
	}
	got, unmatched, err := Scan(t.Context(), dir, []string{"ok", "out/secret"}, nil)
	must(t, err)
	equal(t, of("ok=1"), got)
	equal(t, []string{"out/secret"}, unmatched)
}

func TestScanNamesAFileThatIsNotUTF8(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "caf\xe9"), 0o755); err != nil {
		return // The file system, as on macOS, refuses the name itself.
	}
	must(t, os.WriteFile(filepath.Join(dir, "caf\xe9", "f"), []byte("x"), 0o644))
	if _, err := ScanAll(t.Context(), dir, nil); err == nil || !strings.Contains(err.Error(), `"caf\xe9/f": the name is not valid UTF-8`) {
		t.Errorf("got %v", err)
	}
}

func TestScanLeavesOutPipes(t *testing.T) {
	dir := layOut(t, "d/")
	must(t, syscall.Mkfifo(filepath.Join(dir, "d", "pipe"), 0o644))
	got, err := ScanAll(t.Context(), dir, nil)
	must(t, err)
	equal(t, of("d/"), got)
}

func TestScanPathsTakesOnlyThose(t *testing.T) {
	got, err := ScanPaths(t.Context(), layOut(t, "a=1 b=2 d/x=3 d/y=4 e/z l->a"), []string{"d", "d/x", "a", "e", "l"}, nil)
	must(t, err)
	equal(t, of("a=1 d/x=3 e/ l->a"), got)
}

func TestHashCacheLastsUntilTheFileChanges(t *testing.T) {
	dir, saved := layOut(t, "f=old"), filepath.Join(t.TempDir(), "new", "hashes")
	name := filepath.Join(dir, "f")
	info, err := os.Lstat(name)
	must(t, err)
	time.Sleep(stampOf(info).unsettled() + time.Millisecond)
	digest := func() Digest {
		got, err := ScanAll(t.Context(), dir, LoadHashCache(saved))
		must(t, err)
		return got[0].Digest
	}

	// A digest that is not the file's shows whether the file is read.
	cache, planted := LoadHashCache(saved), DigestOf([]byte("planted"))
	cache.Remember(info, planted)
	must(t, cache.Save())
	equal(t, planted, digest())

	data, err := os.ReadFile(saved)
	must(t, err)
	must(t, os.WriteFile(saved, []byte(strings.Replace(string(data), planted.Hex(), DigestOf(nil).Hex(), 1)), 0o644))
	equal(t, DigestOf([]byte("old")), digest())

	must(t, os.WriteFile(saved, data, 0o644))
	must(t, os.WriteFile(name, []byte("new"), 0o644))
	must(t, os.Chtimes(name, time.Time{}, info.ModTime()))
	equal(t, DigestOf([]byte("new")), digest())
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
		if got := (stamp{Size: 1, Changed: c.changed.UnixNano()}).settle(); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	large := stamp{Size: 1 << 40, Changed: time.Now().UnixNano()}
	if !large.settle() || large.unsettled() > 0 {
		t.Error("a large file's stamp was not waited for")
	}
}

func TestQuickRewritesAreSeen(t *testing.T) {
	dir, cache := t.TempDir(), &HashCache{}
	for i := range 200 {
		content := []byte{byte(i)}
		must(t, os.WriteFile(filepath.Join(dir, "f"), content, 0o644))
		got, err := ScanAll(t.Context(), dir, cache)
		must(t, err)
		equal(t, DigestOf(content), got[0].Digest)
	}
}
