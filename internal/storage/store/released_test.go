package store

import (
	"io"
	"os"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// released is a store as the first release wrote it. Never change it.
const released = "testdata/format-1"

func releasedStore(tb testing.TB) *Store {
	dir := tb.TempDir()
	testkit.Must(tb, os.CopyFS(dir, os.DirFS(released)))
	return got(OpenDir(dir))(tb)
}

var releasedFiles = files{"data/a.csv": "1,2\n", "run.sh*": "echo\n", "empty": "", "dir/": "", "link": "->data/a.csv"}

func TestAStoreOfTheFirstReleaseStaysReadable(t *testing.T) {
	s, ctx, step := releasedStore(t), t.Context(), Step{"train", new(2)}
	testkit.Alike(t, 0, got(s.GC(ctx, existing("first")))(t).Objects)

	run := s.Run("first")
	record := got(run.Record(ctx))(t)
	testkit.Alike(t, RunRecord{
		UID: "first", Name: "digits", Namespace: "default", Origin: "here", Reuses: []string{"older"},
		Created: record.Created, Code: record.Code,
	}, record)
	result := got(run.Result(ctx, step))(t)
	testkit.Alike(t, Result{
		Step: step, Values: map[string]string{"loss": "0.1"}, Series: map[string][]string{"loss": {"0.5", "0.1"}},
		Outputs: record.Code, Uploads: record.Code, Undeclared: []string{"tmp"}, Cached: true, Attempt: 1,
		Started: record.Created, Finished: record.Created.Add(time.Minute), Fetching: time.Second, Storing: 2 * time.Second,
	}, result)
	releasedFiles.areStored(t, s, result.Outputs)
	files{"epoch": "3\n"}.areStored(t, s, got(run.Checkpoint(ctx, step))(t).Manifest)
	log := got(run.ReadLog(ctx, step, 1, 0, -1))(t)
	defer log.Close()
	testkit.Alike(t, "training\n", string(got(io.ReadAll(log))(t)))

	next := begin(t, s, "next")
	testkit.Alike(t, result, got(next.Cached(ctx, tree.DigestOf([]byte("key"))))(t))
	testkit.Alike(t, "1", got(next.LastKeyParts(ctx, "digits", step))(t).Parts["script"])
	manifest, _ := releasedFiles.put(t, next)
	testkit.Alike(t, result.Outputs, manifest)
}
