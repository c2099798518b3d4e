package store

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/tree"
)

// benchStore returns an empty store under $BENCH_STORE_URL, with the
// environment's credentials, or else in a directory. It is emptied afterwards.
func benchStore(b *testing.B) *Store {
	url := cmp.Or(os.Getenv("BENCH_STORE_URL"), "file://"+b.TempDir())
	return got(Open(b.Context(), url+"/"+strings.ToLower(rand.Text()), nil))(b)
}

func empty(b *testing.B, s *Store) {
	must(b, s.deleteAll(b.Context(), got(s.keys(b.Context(), ""))(b)))
}

func BenchmarkPassOn(b *testing.B) {
	for name, f := range map[string]func() files{
		"256MiB":     func() files { return files{"big": noise(1, 256<<20)} },
		"10000x4KiB": func() files { return smallFiles(10_000, 4<<10) },
	} {
		b.Run(name, func(b *testing.B) {
			ctx, dir := b.Context(), f().writeTo(b, b.TempDir())
			for b.Loop() {
				s := benchStore(b)
				manifest, stored, err := begin(b, s, "run").Put(ctx, dir, got(tree.ScanAll(ctx, dir, nil))(b), nil)
				must(b, err)
				w := got(NewWorkspace(filepath.Join(b.TempDir(), "ws"), s))(b)
				must(b, w.Sync(ctx, got(s.Tree(ctx, manifest))(b), nil))
				b.SetBytes(stored.Size())
				b.StopTimer()
				must(b, w.Remove())
				empty(b, s)
				b.StartTimer()
			}
		})
	}
}

// BenchmarkEmptyStep is what a laptop's store does for a step without files.
func BenchmarkEmptyStep(b *testing.B) {
	s, ctx := dirStore(b), b.Context()
	run, w := begin(b, s, "run"), got(NewWorkspace(b.TempDir(), s))(b)
	_, code := files{"workflow.yaml": "steps"}.put(b, run)
	for i := 0; b.Loop(); i++ {
		step := Step{Name: fmt.Sprint("step-", i)}
		must(b, w.Sync(ctx, code, nil))
		must(b, got(run.NewLog(ctx, step, ""))(b).Close(ctx))
		got(run.Commit(ctx, step, Result{Undeclared: got(w.Undeclared(ctx, nil))(b)}))(b)
	}
}

func BenchmarkTailOf100MB(b *testing.B) {
	s, ctx := benchStore(b), b.Context()
	defer empty(b, s)
	run := begin(b, s, "run")
	log := got(run.NewLog(ctx, train, b.TempDir()))(b)
	got(io.WriteString(log, strings.Repeat(strings.Repeat("x", 99)+"\n", 1_000_000)))(b)
	must(b, log.Close(ctx))
	for b.Loop() {
		body := got(run.ReadLog(ctx, train, 1, got(run.TailOffset(ctx, train, 1, 100))(b), -1))(b)
		equal(b, 100*100, got(io.Copy(io.Discard, body))(b))
		must(b, body.Close())
	}
}
