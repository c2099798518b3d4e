// Package compat runs version 0.1 files through the real binary.
//
// A case is a txtar file with the sections workflow.yaml, stdout and exit (a status, or nonzero).
// The outputs in testdata/same were observed from the first Roiergasias, v0.1.2. The others are
// model-labelled: testdata/better holds mistakes that it mishandled, and testdata/rules the rest of the format.
package compat

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
)

func TestVersion01Files(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "roiergasias")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "../../cmd/roiergasias").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	paths, _ := filepath.Glob("testdata/*/*.txtar")
	if len(paths) == 0 {
		t.Fatal("found no cases")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(path, "testdata/"), ".txtar"), func(t *testing.T) {
			t.Parallel()
			runCase(t, binary, readSections(t, path))
		})
	}
}

func readSections(t *testing.T, path string) map[string]string {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	sections := map[string]string{}
	for _, file := range archive.Files {
		sections[file.Name] = string(file.Data)
	}
	return sections
}

func runCase(t *testing.T, binary string, sections map[string]string) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "workflow.yaml"), []byte(sections["workflow.yaml"]), 0o644); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, binary, "run", "-f", "workflow.yaml")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin", "HOME=/tmp", "OUTER=from-outside"}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("text that no step may read\n"), &stdout, &stderr
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	got, want := cmd.ProcessState.ExitCode(), strings.TrimSpace(sections["exit"])
	if got < 0 || strings.Contains(stderr.String(), "goroutine ") {
		t.Fatalf("did not end by itself: %v\n%s", err, &stderr)
	}
	if want != strconv.Itoa(got) && (want != "nonzero" || got == 0) {
		t.Errorf("exit status %d, want %s\n%s", got, want, &stderr)
	}
	if diff := cmp.Diff(sections["stdout"], stdout.String()); diff != "" {
		t.Errorf("stdout (-want +got):\n%s", diff)
	}
}
