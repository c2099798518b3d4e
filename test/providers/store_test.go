package providers_test

import (
	"errors"
	"io"
	"os"
	"testing"

	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

var train = store.Step{Name: "train"}

// checkStore takes a step's result from its commit, through a reader, to its collection.
func checkStore(t *testing.T, url string, creds bucket.Credentials) {
	t.Helper()
	ctx := t.Context()
	s, err := store.Open(ctx, url, creds)
	testkit.Must(t, err)
	defer func() { testkit.Must(t, s.Close()) }()
	writeRun(t, s)

	run := s.Run("uid")
	result, err := run.Result(ctx, train)
	testkit.Must(t, err)
	outputs, err := s.Tree(ctx, result.Outputs)
	testkit.Must(t, err)
	dir := t.TempDir()
	testkit.Must(t, s.Extract(ctx, outputs, dir, store.ExtractOptions{}))
	wantFiles(t, dir, sample())

	log, err := run.ReadLog(ctx, train, 1, 6, -1)
	testkit.Must(t, err)
	if text, err := io.ReadAll(log); err != nil || string(text) != "1\n" {
		t.Errorf("the log ends with %q, %v", text, err)
	}
	testkit.Must(t, log.Close())

	testkit.Must(t, s.DeleteRun(ctx, "uid"))
	_, err = s.GC(ctx, store.GCOptions{Origin: "here"})
	testkit.Must(t, err)
	if _, err := run.Result(ctx, train); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("a deleted run's result: %v", err)
	}
}

func writeRun(t *testing.T, s *store.Store) {
	t.Helper()
	ctx, dir := t.Context(), t.TempDir()
	testkit.Must(t, os.CopyFS(dir, sample()))
	run, err := s.Begin(ctx, store.RunRecord{UID: "uid", Name: "run", Origin: "here"})
	testkit.Must(t, err)
	log, err := run.NewLog(ctx, train, t.TempDir())
	testkit.Must(t, err)
	_, err = io.WriteString(log, "epoch 1\n")
	testkit.Must(t, errors.Join(err, log.Close(ctx)))

	outputs, err := scan.All(ctx, dir, nil)
	testkit.Must(t, err)
	manifest, _, err := run.Put(ctx, dir, outputs, nil)
	testkit.Must(t, err)
	_, err = run.Commit(ctx, train, store.Result{Outputs: manifest})
	testkit.Must(t, err)
	if stands, err := run.Commit(ctx, train, store.Result{}); err != nil || stands.Outputs != manifest {
		t.Errorf("after a late commit the outputs are %q, %v", stands.Outputs, err)
	}
}
