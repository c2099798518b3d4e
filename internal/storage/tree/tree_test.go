package tree

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

// entry reads "dir/", "link->target", "file=content" or "file".
func entry(spec string) Entry {
	if name, ok := strings.CutSuffix(spec, "/"); ok && !strings.Contains(spec, "->") {
		return Entry{Path: name, Kind: Dir}
	}
	if name, target, ok := strings.Cut(spec, "->"); ok {
		return Entry{Path: name, Kind: Symlink, Target: target}
	}
	name, content, _ := strings.Cut(spec, "=")
	return Entry{Path: name, Kind: File, Size: int64(len(content)), Digest: DigestOf([]byte(content))}
}

func of(specs string) Tree {
	var entries []Entry
	for spec := range strings.FieldsSeq(specs) {
		entries = append(entries, entry(spec))
	}
	return sorted(entries)
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestValidateRefusesWhatCouldLeaveItsDirectory(t *testing.T) {
	for specs, want := range map[string]string{
		"../x":              "stay inside",
		"a/../../x":         "stay inside",
		"/etc/passwd":       "stay inside",
		"a//b":              "stay inside",
		"./":                "stay inside",
		"=x":                "name is empty",
		"a\x00b":            "NUL",
		"caf\xe9":           "not valid UTF-8",
		"l->caf\xe9":        "not valid UTF-8",
		"l->":               "target is empty",
		"l->/etc":           "outside the workspace",
		"l->..":             "outside the workspace",
		"d/l->./../../x":    "outside the workspace",
		"d/l->.. x->d/l/..": "may only start",
		"l->d l/x":          "lead through it",
		"f f.txt f/x":       "lead through it",
		"a=1 a=2":           "twice",
	} {
		if err := of(specs).Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", specs, err, want)
		}
	}
	if err := of("d/e/l->../../f d/up->.. here->. dangling->no/such ..a a.. é/").Validate(); err != nil {
		t.Error(err)
	}
}

func TestValidateRefusesMalformedEntries(t *testing.T) {
	for name, spoil := range map[string]func(*Entry){
		"kind":         func(e *Entry) { e.Kind = "socket" },
		"digest":       func(e *Entry) { e.Digest = "sha256:../../x" },
		"size":         func(e *Entry) { e.Size = -1 },
		"empty":        func(e *Entry) { e.Size = 0 },
		"pack":         func(e *Entry) { e.Pack = "x" },
		"offset":       func(e *Entry) { e.Pack, e.Offset = e.Digest, -1 },
		"lone offset":  func(e *Entry) { e.Offset = 1 },
		"large packed": func(e *Entry) { e.Pack, e.Size = e.Digest, MaxPacked+1 },
		"sized dir":    func(e *Entry) { e.Kind = Dir },
		"long name":    func(e *Entry) { e.Path = strings.Repeat("a", MaxPath+1) },
	} {
		e := entry("f=x")
		if spoil(&e); (Tree{e}).Validate() == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestNewKeepsOnlyEmptyDirectories(t *testing.T) {
	got, err := New([]Entry{entry("b/x"), entry("b/"), entry("a/"), entry("c/"), entry("c/d/")})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, of("a/ b/x c/d/"), got)
}

func TestOverlay(t *testing.T) {
	for _, c := range []struct{ first, second, want string }{
		{"a=1 b=1", "b=2 c=2", "a=1 b=2 c=2"},
		{"d/x d/y", "d=file", "d=file"},
		{"d=file", "d/x", "d/x"},
		{"d->e", "d/x", "d/x"},
		{"d=file", "d/", "d/"},
		{"d/x", "d/", "d/x"},
		{"d/", "d/x", "d/x"},
		{"a=1 d/x", "a=1 d/y", "a=1 d/x d/y"},
	} {
		equal(t, of(c.want), Overlay(of(c.first), of(c.second)))
	}
}

func TestAnExclusionWinsWhereverItStands(t *testing.T) {
	all := of("!odd a.py data/big/x data/small data/y.tmp")
	for patterns, want := range map[string]string{
		"data !data/big": "data/small data/y.tmp",
		"!**/*.tmp data": "data/big/x data/small",
		"!data":          "!odd a.py",
		`\!odd !nothing`: "!odd",
	} {
		selected, unmatched, err := all.Select(strings.Fields(patterns))
		if err != nil || len(unmatched) > 0 {
			t.Errorf("%s: unmatched %q, %v", patterns, unmatched, err)
		}
		equal(t, of(want), selected)
	}
	_, unmatched, _ := all.Select([]string{"data/big", "!data"})
	equal(t, []string{"data/big"}, unmatched)
}

func TestALinkThatIsCutOffFromItsTargetBecomesACopy(t *testing.T) {
	all := of("best->last last->run/w run/w=1 run/up->.. dir->run lost->nowhere")
	for patterns, want := range map[string]string{
		"best":          "best=1",
		"best last":     "best=1 last=1",
		"best last run": "best->last last->run/w run/w=1 run/up->..",
		"dir":           "dir/w=1",
		"lost":          "lost->nowhere",
	} {
		selected, _, _ := all.Narrow(strings.Fields(patterns))
		equal(t, of(want), selected)
	}
}

// Steps that share a pod overlay one at a time, and a pod of its own all at once.
func TestOverlayAtOnceIsOverlayInTurn(t *testing.T) {
	path := rapid.StringMatching(`[ab](/[ab]){0,2}(/|=1|=2|->a)`)
	layer := rapid.Map(rapid.SliceOfN(path, 0, 4), func(specs []string) (layer Tree) {
		for _, spec := range specs {
			if more, err := New(append(slices.Clone(layer), entry(spec))); err == nil {
				layer = more
			}
		}
		return layer
	})
	for seed := range 2000 {
		layers := rapid.SliceOfN(layer, 1, 4).Example(seed)
		var inTurn Tree
		for _, l := range layers {
			inTurn = Overlay(inTurn, l)
		}
		if err := inTurn.Validate(); err != nil || inTurn.Digest() != Overlay(layers...).Digest() {
			t.Fatalf("%v: in turn %v (%v), at once %v", layers, inTurn, err, Overlay(layers...))
		}
	}
}

func TestDigestFollowsContentAndNotPlace(t *testing.T) {
	packed, executable := of("a=1"), of("a=1")
	packed[0].Pack, packed[0].Offset, executable[0].Executable = DigestOf(nil), 7, true
	equal(t, of("a=1").Digest(), packed.Digest())
	seen := map[Digest]bool{}
	for _, tree := range []Tree{nil, of("a=1"), of("a=2"), of("b=1"), of("a/"), of("a"), of("a->b"), of("a->c"), executable} {
		if seen[tree.Digest()] {
			t.Errorf("%v shares its digest", tree)
		}
		seen[tree.Digest()] = true
	}
}

func TestDiffAndUnder(t *testing.T) {
	equal(t, Changes{Added: []string{"d"}, Removed: []string{"a"}, Changed: []string{"b"}}, Diff(of("a b=1 c"), of("b=2 c d")))
	equal(t, of("train/3/a train/3/d/l->../a"), of("a d/l->../a").Under("train/3"))
}
