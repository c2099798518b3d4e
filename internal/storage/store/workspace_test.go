package store

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func step(t *testing.T, w *Workspace, script string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = w.Dir()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func TestSyncUndoesWhateverAStepDid(t *testing.T) {
	s := dirStore(t)
	f := files{"a": "one", "d/b": "two", "run*": "x", "empty/": "", "link": "->a", "big": large(1)}
	_, stored := f.put(t, begin(t, s, "run"))
	for _, script := range []string{
		"echo x > new; mkdir -p e/f; touch e/f/g empty/x; mkfifo pipe",
		"printf uno > a",
		"cp -p a ../ref; printf uno > a; touch -r ../ref a",
		"chmod +x a; chmod -x run; chmod 0 big",
		"rm -r a d link; mkdir a link; touch a/x d",
		"mkdir -p ro/ro; touch ro/ro/f d/f; chmod 500 ro/ro d .; chmod 0 ro",
		"rm -r d a link; ln -s ../outside d; ln -s ../outside/b a; ln -s .. link",
		"rm d/b; ln ../outside/b d/b",
		"cd ..; rm -r ws",
		"cd ..; rm -r ws; ln -s outside ws",
	} {
		t.Run(script, func(t *testing.T) {
			parent, outside := t.TempDir(), files{"b*": "two"}
			outside.writeTo(t, filepath.Join(parent, "outside"))
			w := got(NewWorkspace(filepath.Join(parent, "ws"), s))(t)
			testkit.Must(t, w.Sync(t.Context(), stored, nil))
			time.Sleep(25 * time.Millisecond) // Lets the next Sync trust the files' stamps.
			testkit.Must(t, w.Sync(t.Context(), stored, nil))
			step(t, w, script)
			testkit.Must(t, w.Sync(t.Context(), stored, nil))
			f.areIn(t, w.Dir())
			testkit.Must(t, w.Remove())
			outside.areIn(t, filepath.Join(parent, "outside"))
			testkit.Must(t, s.Check(t.Context(), stored))
		})
	}
}

func TestStepsThatShareAWorkspaceMoveOnlyWhatIsNew(t *testing.T) {
	s, ctx := dirStore(t), t.Context()
	run := begin(t, s, "run")
	_, inputs := files{"in/a": "one", "in/b": "two", "in/c": "three", "big": large(1)}.put(t, run)
	w := got(NewWorkspace(t.TempDir(), s))(t)
	testkit.Must(t, w.Sync(ctx, inputs, nil))
	moved := watch(s)

	step(t, w, "mkdir out; cp in/c big out; printf four > out/d; touch in/a scratch; printf owt > in/b")
	scanned, unmatched, err := w.Scan(ctx, []string{"out", "none"})
	testkit.Must(t, err)
	testkit.Alike(t, []string{"none"}, unmatched)
	testkit.Alike(t, []string{"in/b", "scratch"}, got(w.Undeclared(ctx, scanned))(t))
	manifest, outputs, err := run.Put(ctx, w.Dir(), scanned, nil)
	testkit.Must(t, err)
	testkit.Alike(t, int64(len("four")), moved.sent.Load())

	testkit.Must(t, w.Sync(ctx, tree.Overlay(inputs, outputs), nil))
	testkit.Alike(t, int64(len("two")), moved.read.Load())
	files{"out/c": "three", "out/big": large(1), "out/d": "four"}.areStored(t, s, manifest)
}

func TestFilesComeFromTheFirstStoreThatHasThem(t *testing.T) {
	scratch, remote, ctx := dirStore(t), dirStore(t), t.Context()
	_, code := files{"a": "one", "b": "two"}.put(t, begin(t, scratch, "run"))
	run := begin(t, remote, "run")
	_, data := files{"big": large(1)}.put(t, run)
	w := got(NewWorkspace(t.TempDir(), scratch, nil, remote))(t)
	testkit.Must(t, w.Sync(ctx, tree.Overlay(code, data), nil))
	files{"a": "one", "b": "two", "big": large(1)}.areIn(t, w.Dir())

	// The pack that these came from is only in the scratch store.
	step(t, w, "printf new > c")
	scanned, _, err := w.Scan(ctx, []string{"b", "c"})
	testkit.Must(t, err)
	manifest, _, err := run.Put(ctx, w.Dir(), scanned, nil)
	testkit.Must(t, err)
	files{"b": "two", "c": "new"}.areStored(t, remote, manifest)

	says(t, got(NewWorkspace(t.TempDir()))(t).Sync(ctx, data, nil), "no store")
}

func TestExtractOverwritesNothingUnasked(t *testing.T) {
	s, ctx := dirStore(t), t.Context()
	_, stored := files{"same": "1", "differs": "2", "d/x": "3", "link": "4", "new": "5"}.put(t, begin(t, s, "run"))
	outside := t.TempDir()
	mine := files{"same": "1", "differs": "mine", "d": "->" + outside, "link": "->other", "other": "mine"}
	dir := mine.writeTo(t, t.TempDir())

	exists, ok := errors.AsType[*ExistsError](s.Extract(ctx, stored, dir, ExtractOptions{}))
	if !ok {
		t.Fatal("no ExistsError")
	}
	testkit.Alike(t, []string{"d", "differs", "link"}, exists.Paths)
	mine.areIn(t, dir)

	testkit.Must(t, s.Extract(ctx, stored, dir, ExtractOptions{Overwrite: true}))
	testkit.Must(t, s.Extract(ctx, stored, dir, ExtractOptions{}))
	files{"same": "1", "differs": "2", "d/x": "3", "link": "4", "new": "5", "other": "mine"}.areIn(t, dir)
	files{}.areIn(t, outside)

	testkit.Must(t, os.Remove(filepath.Join(dir, "new")))
	files{"new/precious": "mine"}.writeTo(t, dir)
	says(t, s.Extract(ctx, stored, dir, ExtractOptions{Overwrite: true}), "is a directory")
}
