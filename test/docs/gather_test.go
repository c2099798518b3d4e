package docs

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/workflow/load"
)

// A glob would read the combinations as 0, 1, 10, 11, 2, while the lists of values go by index.
func TestTheGatherOfASweepReadsInOrderOfIndex(t *testing.T) {
	var script string
	for _, b := range readPage(t, "../../docs/sweeps.md").blocks {
		if text, _ := asWorkflow(b.text); strings.Contains(text, "name: gather") {
			document, err := load.Bytes("block", []byte(text))
			if err != nil {
				t.Fatal(err)
			}
			steps := document.Spec().Steps
			script = steps[len(steps)-1].Run
		}
	}
	dir := t.TempDir()
	var want strings.Builder
	for i := range 12 {
		combination := filepath.Join(dir, "train", strconv.Itoa(i))
		if err := os.MkdirAll(combination, 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(combination, "result.txt"), fmt.Appendln(nil, i), 0o644); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintln(&want, i)
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	if got, err := cmd.CombinedOutput(); err != nil || string(got) != want.String() {
		t.Errorf("%s\nprinted %q, %v", script, got, err)
	}
}
