package limits

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

// chain returns a project in which workflow.yaml and then each of depth-1 files is link, with NEXT for the next file.
func chain(t *testing.T, depth int, link, last string) string {
	dir := project(t, strings.ReplaceAll(link, "NEXT", "1.yaml"))
	for i := 1; i <= depth; i++ {
		text := strings.ReplaceAll(link, "NEXT", fmt.Sprint(i+1, ".yaml"))
		if i == depth {
			text = last
		}
		testkit.Must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".yaml")), []byte(text), 0o644))
	}
	return dir
}

func calls(n int, fields string) string {
	return "spec: {params: {p: x}, steps: [" + items(n, "{name: c#, uses: NEXT, "+fields+"}") + "]}"
}

func TestTheLimitsOfUses(t *testing.T) {
	for row, c := range map[string]struct {
		project func(n int) string
		refusal string
	}{
		"Depth of `uses`":   {func(n int) string { return chain(t, n, calls(1, ""), spec("")) }, `deeper than the limit of 5`},
		"Steps with `uses`": {func(n int) string { return chain(t, 1, calls(n, ""), spec("")) }, `limit of 1000 steps with uses`},
		"Size of the used files": {
			func(n int) string { return chain(t, 1, calls(2, ""), spec("")+"#"+text(n-len(spec(""))-1)) }, `limit of 1 MiB together`,
		},
	} {
		n := stated(t, row)
		expectIn(t, c.project(n), "validate", 0, ``)
		expectIn(t, c.project(n+1), "validate", 2, c.refusal)
	}
}

func TestAnExpansionBombIsRefused(t *testing.T) {
	depth, tooLarge := stated(t, "Depth of `uses`"), fmt.Sprintf("limit of %d MiB", stated(t, "Work of the expansion")>>20)
	reads := "spec: {params: {p: x}, steps: [{name: a, run: ': ${{ params.p }}'}]}"
	for name, c := range map[string]struct{ dir, refusal string }{
		"of steps":    {chain(t, depth, calls(100, ""), spec("")), `limit of 1000 steps`},
		"of mistakes": {chain(t, depth, calls(100, ""), "["), `limit of 1000 steps`},
		"of text":     {chain(t, depth, calls(1, "with: {p: '"+strings.Repeat("${{ params.p }}", 1000)+"'}"), reads), tooLarge},
		"of scripts":  {chain(t, 1, calls(1000, ""), script(strings.Repeat("echo ${{ run.name }} #\n", 20000))), tooLarge},
		"of settings": {chain(t, 1, calls(1000, ""), spec("env: {"+items(1999, "V#: x")+"}")), tooLarge},
		"of needs":    {chain(t, 1, calls(1000, ""), step("needs: ["+items(100000, "n#")+"]")), tooLarge},
		"of params":   {chain(t, 1, calls(1000, ""), reads), `limit of 256 params`},
	} {
		t.Run(name, func(t *testing.T) { expectIn(t, c.dir, "validate", 2, c.refusal) })
	}
}
