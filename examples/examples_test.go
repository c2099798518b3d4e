// Package examples_test keeps the examples' manifests true to their scripts. The suite in test/e2e runs them.
package examples_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the manifests")

const filesHeading = "  # Copied from the scripts beside this file by `go test ./examples -update`.\n  files:\n"

func TestManifestsHoldTheScriptsAsTheyAre(t *testing.T) {
	version01, _, _ := strings.Cut(read(t, "version-0.1.yaml"), filesHeading)
	for name, want := range map[string]string{
		"inline.yaml": "# workflow.yaml with its scripts inline, for `kubectl apply`. Generated: edit those.\n" +
			read(t, "workflow.yaml") + inline(t, "process.py", "train.py", "evaluate.py"),
		"version-0.1.yaml": version01 + inline(t, "process.py", "train.py", "evaluate.py", "s3.py"),
	} {
		if *update {
			if err := os.WriteFile(filepath.Join("digits", name), []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(want, read(t, name)); diff != "" {
			t.Errorf("%s is stale; run `go test ./examples -update` (-want +got):\n%s", name, diff)
		}
	}
}

func inline(t *testing.T, scripts ...string) string {
	t.Helper()
	var out strings.Builder
	out.WriteString(filesHeading)
	for _, name := range scripts {
		fmt.Fprintf(&out, "    %s: |\n", name)
		for line := range strings.Lines(read(t, name)) {
			if line != "\n" {
				out.WriteString("      ")
			}
			out.WriteString(line)
		}
	}
	return out.String()
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("digits", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
