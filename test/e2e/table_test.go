//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// TestSameInBothPlaces runs each case of testdata on the laptop and on the cluster. A case has the
// workflow's `spec`, the `status` that it must end with, any lines that its `output` and its `message`
// must hold, and under out/ all that it must upload. Other files are its code.
func TestSameInBothPlaces(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			inBothPlaces(t, func(t *testing.T, p *place) { runCase(t, p, file) })
		})
	}
}

func runCase(t *testing.T, p *place, file string) {
	archive, err := txtar.ParseFile(file)
	testkit.Must(t, err)
	want, wantFiles := map[string]string{}, map[string]string{}
	for _, f := range archive.Files {
		switch name, uploaded := strings.CutPrefix(f.Name, "out/"); {
		case uploaded:
			wantFiles[name] = string(f.Data)
		case name == "spec":
			p.workflow(string(f.Data))
		case slices.Contains([]string{"status", "output", "message"}, name):
			want[name] = strings.TrimSpace(string(f.Data))
		default:
			p.write(name, string(f.Data))
		}
	}
	exit := 1
	if strings.HasPrefix(want["status"], string(v1alpha1.Succeeded)) {
		exit = 0
	}
	r := p.start()
	wantText(t, r.wait(exit), strings.Split(want["output"], "\n")...)
	wantSummary(t, r.status(), want["status"])
	wantText(t, r.status().Message, strings.Split(want["message"], "\n")...)
	if diff := cmp.Diff(wantFiles, p.uploaded()); diff != "" {
		t.Errorf("uploads (-want +got):\n%s", diff)
	}
}

// wantSummary compares a line for the run, and one for each step with its phase, reason and values.
func wantSummary(t *testing.T, status v1alpha1.WorkflowStatus, want string) {
	t.Helper()
	lines := []string{strings.TrimSpace(fmt.Sprint(status.Phase, " ", status.Reason))}
	for _, step := range status.Steps {
		words := []string{step.Name, string(step.Phase), step.Reason}
		if step.ExitCode != nil {
			words = append(words, fmt.Sprintf("(exit %d)", *step.ExitCode))
		}
		if step.Attempts > 1 {
			words = append(words, fmt.Sprintf("(%d attempts)", step.Attempts))
		}
		for _, name := range slices.Sorted(maps.Keys(step.Values)) {
			words = append(words, name+"="+step.Values[name])
		}
		lines = append(lines, strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " "))
	}
	if got := strings.Join(lines, "\n"); got != strings.TrimSpace(want) {
		t.Errorf("the run ended as\n%s\n\nand not as\n%s\n\nIts message: %s", got, strings.TrimSpace(want), status.Message)
	}
}

func wantSuccess(t *testing.T, status v1alpha1.WorkflowStatus) {
	t.Helper()
	if status.Phase != v1alpha1.Succeeded {
		t.Fatalf("the run is %s: %s: %s", status.Phase, status.Reason, status.Message)
	}
}
