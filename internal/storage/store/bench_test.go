package store

import (
	"cmp"
	"crypto/rand"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

// benchStore returns an empty store under $BENCH_STORE_URL, with the
// environment's credentials, or else in a directory. It is emptied afterwards.
func benchStore(b *testing.B) *Store {
	url := cmp.Or(os.Getenv("BENCH_STORE_URL"), "file://"+b.TempDir())
	return got(Open(b.Context(), url+"/"+strings.ToLower(rand.Text()), nil))(b)
}

func empty(b *testing.B, s *Store) {
	testkit.Must(b, s.deleteAll(b.Context(), got(s.keys(b.Context(), ""))(b)))
}

func BenchmarkTailOf100MB(b *testing.B) {
	s, ctx := benchStore(b), b.Context()
	defer empty(b, s)
	run := begin(b, s, "run")
	log := got(run.NewLog(ctx, train, b.TempDir()))(b)
	got(io.WriteString(log, strings.Repeat(strings.Repeat("x", 99)+"\n", 1_000_000)))(b)
	testkit.Must(b, log.Close(ctx))
	for b.Loop() {
		body := got(run.ReadLog(ctx, train, 1, got(run.TailOffset(ctx, train, 1, 100))(b), -1))(b)
		testkit.Alike(b, 100*100, got(io.Copy(io.Discard, body))(b))
		testkit.Must(b, body.Close())
	}
}
