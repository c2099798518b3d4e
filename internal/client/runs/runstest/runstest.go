// Package runstest holds the checks that the tests of every runs.Source share.
package runstest

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// WantError checks that err is one line, of the kind, and has the text.
func WantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "\n") {
		t.Errorf("the error is %v, want one line of the kind %q with %q", err, kind, text)
	}
}

// LogOf returns the log of a step.
func LogOf(t *testing.T, source runs.Source, run *runs.Run, step runs.Step, options runs.LogOptions) string {
	t.Helper()
	var log strings.Builder
	testkit.Must(t, source.Log(t.Context(), run, step, options, &log))
	return log.String()
}

// ContentOf returns the text of a file.
func ContentOf(t *testing.T, files *runs.Files, name string) string {
	t.Helper()
	file, err := files.Open(t.Context(), name)
	testkit.Must(t, err)
	defer file.Close()
	content, err := io.ReadAll(file)
	testkit.Must(t, err)
	return string(content)
}

// Follower is a log that is being followed.
type Follower struct {
	mu   sync.Mutex
	text []byte
	// Done gets the result of Source.Log.
	Done chan error
}

// Follow starts to follow a log.
func Follow(ctx context.Context, source runs.Source, run *runs.Run, step runs.Step, options runs.LogOptions) *Follower {
	f := &Follower{Done: make(chan error, 1)}
	options.Follow = true
	go func() { f.Done <- source.Log(ctx, run, step, options, f) }()
	return f
}

func (f *Follower) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.text = append(f.text, p...)
	return len(p), nil
}

// Await waits until the log is exactly the text.
func (f *Follower) Await(t *testing.T, text string) {
	t.Helper()
	testkit.Eventually(t, "the log is "+text, func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		if !strings.HasPrefix(text, string(f.text)) {
			t.Fatalf("the log is %q, want %q", f.text, text)
		}
		return string(f.text) == text
	})
}
