package tree_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/storage/tree/treetest"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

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
		if err := treetest.Of(specs).Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", specs, err, want)
		}
	}
	if err := treetest.Of("d/e/l->../../f d/up->.. here->. dangling->no/such ..a a.. é/").Validate(); err != nil {
		t.Error(err)
	}
}

func TestValidateRefusesMalformedEntries(t *testing.T) {
	for name, spoil := range map[string]func(*tree.Entry){
		"kind":         func(e *tree.Entry) { e.Kind = "socket" },
		"digest":       func(e *tree.Entry) { e.Digest = "sha256:../../x" },
		"size":         func(e *tree.Entry) { e.Size = -1 },
		"empty":        func(e *tree.Entry) { e.Size = 0 },
		"pack":         func(e *tree.Entry) { e.Pack = "x" },
		"offset":       func(e *tree.Entry) { e.Pack, e.Offset = e.Digest, -1 },
		"lone offset":  func(e *tree.Entry) { e.Offset = 1 },
		"large packed": func(e *tree.Entry) { e.Pack, e.Size = e.Digest, tree.MaxPacked+1 },
		"sized dir":    func(e *tree.Entry) { e.Kind = tree.Dir },
		"long name":    func(e *tree.Entry) { e.Path = strings.Repeat("a", tree.MaxPath+1) },
	} {
		e := treetest.Entry("f=x")
		if spoil(&e); (tree.Tree{e}).Validate() == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestNewKeepsOnlyEmptyDirectories(t *testing.T) {
	got, err := tree.New([]tree.Entry{treetest.Entry("b/x"), treetest.Entry("b/"), treetest.Entry("a/"), treetest.Entry("c/"), treetest.Entry("c/d/")})
	if err != nil {
		t.Fatal(err)
	}
	testkit.Alike(t, treetest.Of("a/ b/x c/d/"), got)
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
		testkit.Alike(t, treetest.Of(c.want), tree.Overlay(treetest.Of(c.first), treetest.Of(c.second)))
	}
}

func TestAnExclusionWinsWhereverItStands(t *testing.T) {
	all := treetest.Of("!odd a.py data/big/x data/small data/y.tmp")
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
		testkit.Alike(t, treetest.Of(want), selected)
	}
	_, unmatched, _ := all.Select([]string{"data/big", "!data"})
	testkit.Alike(t, []string{"data/big"}, unmatched)
}

func TestALinkThatIsCutOffFromItsTargetBecomesACopy(t *testing.T) {
	all := treetest.Of("best->last last->run/w run/w=1 run/up->.. dir->run lost->nowhere")
	for patterns, want := range map[string]string{
		"best":          "best=1",
		"best last":     "best=1 last=1",
		"best last run": "best->last last->run/w run/w=1 run/up->..",
		"dir":           "dir/w=1",
		"lost":          "lost->nowhere",
	} {
		selected, _, _ := all.Narrow(strings.Fields(patterns))
		testkit.Alike(t, treetest.Of(want), selected)
	}
}

// Steps that share a pod overlay one at a time, and a pod of its own all at once.
func TestOverlayAtOnceIsOverlayInTurn(t *testing.T) {
	path := rapid.StringMatching(`[ab](/[ab]){0,2}(/|=1|=2|->a)`)
	layer := rapid.Map(rapid.SliceOfN(path, 0, 4), func(specs []string) (layer tree.Tree) {
		for _, spec := range specs {
			if more, err := tree.New(append(slices.Clone(layer), treetest.Entry(spec))); err == nil {
				layer = more
			}
		}
		return layer
	})
	for seed := range 2000 {
		layers := rapid.SliceOfN(layer, 1, 4).Example(seed)
		var inTurn tree.Tree
		for _, l := range layers {
			inTurn = tree.Overlay(inTurn, l)
		}
		if err := inTurn.Validate(); err != nil || inTurn.Digest() != tree.Overlay(layers...).Digest() {
			t.Fatalf("%v: in turn %v (%v), at once %v", layers, inTurn, err, tree.Overlay(layers...))
		}
	}
}

func TestDigestFollowsContentAndNotPlace(t *testing.T) {
	packed, executable := treetest.Of("a=1"), treetest.Of("a=1")
	packed[0].Pack, packed[0].Offset, executable[0].Executable = tree.DigestOf(nil), 7, true
	testkit.Alike(t, treetest.Of("a=1").Digest(), packed.Digest())
	seen := map[tree.Digest]bool{}
	for _, tree := range []tree.Tree{nil, treetest.Of("a=1"), treetest.Of("a=2"), treetest.Of("b=1"), treetest.Of("a/"), treetest.Of("a"), treetest.Of("a->b"), treetest.Of("a->c"), executable} {
		if seen[tree.Digest()] {
			t.Errorf("%v shares its digest", tree)
		}
		seen[tree.Digest()] = true
	}
}

func TestDiffAndUnder(t *testing.T) {
	testkit.Alike(t, tree.Changes{Added: []string{"d"}, Removed: []string{"a"}, Changed: []string{"b"}}, tree.Diff(treetest.Of("a b=1 c"), treetest.Of("b=2 c d")))
	testkit.Alike(t, treetest.Of("train/3/a train/3/d/l->../a"), treetest.Of("a d/l->../a").Under("train/3"))
}
