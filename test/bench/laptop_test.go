//go:build bench

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

const laptopHead = "apiVersion: roiergasias.io/v1alpha1\nkind: Workflow\nmetadata: {name: bench}\nspec:\n  steps:\n"

func BenchmarkLaptopEmptySteps(b *testing.B) {
	const steps = 500
	cli := func(name, fields string) arm {
		var workflow strings.Builder
		for i := range steps {
			fmt.Fprintf(&workflow, "    - {name: s%d, run: ':'%s}\n", i, fields)
		}
		return arm{name, func() figures {
			dir := newLaptopProject(b, workflow.String())
			took := onLaptop(b, dir, program(b, "roiergasias"), "run", "workflow.yaml")
			if results, _ := filepath.Glob(dir + "/.roiergasias/store/v1/results/*/*.json"); len(results) != steps {
				b.Fatalf("%d steps have a result", len(results))
			}
			return took
		}}
	}
	loop := arm{"shell loop", func() figures {
		dir := b.TempDir()
		testkit.Must(b, os.WriteFile(dir+"/empty", []byte(":"), 0o666))
		return onLaptop(b, dir, "bash", "-ec", fmt.Sprintf("for i in {1..%d}; do bash -eo pipefail empty; done", steps))
	}}
	c := measure(b, "500 empty steps on a laptop", 3, cli("roiergasias", ""), cli("each isolated", ", isolate: true"), loop)
	c.ratio("roiergasias", loop.name, "s", 3)
	c.ratio("each isolated", loop.name, "s", noTarget)
}

// The script only counts bytes, so the first run is as short as one can be.
func BenchmarkLaptopCachedRerun(b *testing.B) {
	const workflow = `    - {name: count, cache: true, inputs: [data], outputs: [size], run: 'cat data/*/* | wc -c > size; echo count >> %[1]s'}
    - {name: tell, inputs: [size], run: 'cat size >> %[1]s'}
`
	var dir string
	ledger := filepath.Join(b.TempDir(), "ledger")
	run := func(want string) figures {
		testkit.Must(b, os.WriteFile(ledger, nil, 0o666))
		took := onLaptop(b, dir, program(b, "roiergasias"), "run", "workflow.yaml")
		if got, _ := os.ReadFile(ledger); string(got) != want {
			b.Fatalf("the steps wrote %q, not %q", got, want)
		}
		return took
	}
	first := arm{"first run", func() figures {
		testkit.Must(b, os.RemoveAll(dir))
		dir = newLaptopProject(b, fmt.Sprintf(workflow, ledger))
		newDataSet(sameSizes(1024, 1<<20)).write(b, dir+"/data")
		return run("count\n1073741824\n")
	}}
	rerun := arm{"rerun", func() figures { return run("1073741824\n") }}
	measure(b, "A cached laptop rerun over 1 GiB", 3, first, rerun).ratio(rerun.name, first.name, "s", 0.1)
}

func newLaptopProject(b *testing.B, steps string) string {
	dir := b.TempDir()
	testkit.Must(b, os.WriteFile(dir+"/workflow.yaml", []byte(laptopHead+steps), 0o666))
	return dir
}

func onLaptop(b *testing.B, dir, name string, args ...string) figures {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.TempDir()}
	return figures{"s": timeProcess(b, cmd)["s"]}
}
