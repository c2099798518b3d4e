package kube

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "\n") {
		t.Errorf("the error is %v, want one line of the kind %q with %q", err, kind, text)
	}
}

func parseWorkflow(t *testing.T, name, spec string) *v1alpha1.Workflow {
	t.Helper()
	workflow := &v1alpha1.Workflow{}
	workflow.Name, workflow.Labels = name, map[string]string{"name": name}
	testkit.Must(t, yaml.UnmarshalStrict([]byte(spec), &workflow.Spec))
	return workflow
}

func logOf(t *testing.T, source runs.Source, run *runs.Run, step runs.Step, options runs.LogOptions) string {
	t.Helper()
	var log strings.Builder
	testkit.Must(t, source.Log(t.Context(), run, step, options, &log))
	return log.String()
}

func contentOf(t *testing.T, files *runs.Files, name string) string {
	t.Helper()
	file, err := files.Open(t.Context(), name)
	testkit.Must(t, err)
	defer file.Close()
	content, err := io.ReadAll(file)
	testkit.Must(t, err)
	return string(content)
}

// follower is a log that is being followed.
type follower struct {
	mu   sync.Mutex
	text []byte
	done chan error
}

func follow(ctx context.Context, source runs.Source, run *runs.Run, step runs.Step, options runs.LogOptions) *follower {
	f := &follower{done: make(chan error, 1)}
	options.Follow = true
	go func() { f.done <- source.Log(ctx, run, step, options, f) }()
	return f
}

func (f *follower) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.text = append(f.text, p...)
	return len(p), nil
}

func (f *follower) await(t *testing.T, text string) {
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
