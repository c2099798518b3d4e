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

// A dimension is one way in which a job grows. project returns the files of a job of size n.
type dimension struct {
	what    string
	usual   int
	command string
	project func(n int) map[string]string
}

// numbered joins n copies of text, in which each # is the copy's number.
func numbered(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return all.String()
}

func withSteps(steps string) map[string]string {
	return map[string]string{"workflow.yaml": "spec:\n  params: {rate: 0.1}\n  steps:\n" + steps}
}

const passesOnAValue = `    - {name: s#, run: 'echo v=${{ params.rate }} >> "$ROI_VALUES"'`

var dimensions = []dimension{
	{"steps in one segment", 100, "run", func(n int) map[string]string { return withSteps(numbered(n, passesOnAValue+"}\n")) }},
	{"segments, from 10", 10, "run", segmentEach},
	{"segments, from 100", 100, "run", segmentEach},
	{"independent steps", 100, "run", func(n int) map[string]string { return withSteps(numbered(n, passesOnAValue+", needs: []}\n")) }},
	{"steps with an output each", 100, "run", func(n int) map[string]string {
		return withSteps(numbered(n, "    - {name: s#, run: 'echo # > f#', inputs: [], outputs: [f#]}\n"))
	}},
	{"segments with outputs, from 10", 10, "run", segmentAndOutputEach},
	{"combinations", 100, "run", func(n int) map[string]string {
		return withSteps(`    - {name: a, run: 'echo v=${{ matrix.i }} >> "$ROI_VALUES"', best: {max: v}, matrix: {i: [` + numbered(n, "#, ") + "]}}\n" +
			"    - {name: b, run: 'echo ${{ steps.a.v }}'}\n")
	}},
	{"values", 100, "run", func(n int) map[string]string {
		return withSteps(fmt.Sprintf(`    - {name: a, run: 'seq -f "v%%g=%s" 0 %d >> "$ROI_VALUES"'}`+"\n", strings.Repeat("x", 500), n-1) +
			"    - {name: b, isolate: true, run: ': " + numbered(n, "${{ steps.a.v# }} ") + "'}\n")
	}},
	{"writes of one value", 100_000, "run", func(n int) map[string]string {
		return withSteps(fmt.Sprintf(`    - {name: a, run: 'seq -f "loss=%%.0f" %d >> "$ROI_VALUES"'}`+"\n", n))
	}},
	{"KiB of workflow file", 200, "validate", func(n int) map[string]string {
		const line = "        python train.py --rate ${{ params.rate }} --seed 7 >> log\n"
		return withSteps(numbered(n/2, "    - name: s#\n      run: |\n"+strings.Repeat(line, 2000/len(line))))
	}},
	{"MiB in one output", 50, "run", func(n int) map[string]string { return passesOn(fmt.Sprintf("head -c %d /dev/zero > out/f", n<<20)) }},
	{"output files", 2000, "run", func(n int) map[string]string { return passesOn(fmt.Sprintf("seq %d | split -l 1 -a 5 - out/", n)) }},
	{"files of code", 2000, "run", func(n int) map[string]string {
		files := withSteps("    - {name: a, run: ':'}\n    - {name: b, run: ':', isolate: true}\n")
		for i := range n {
			files[fmt.Sprintf("src/%d/%d.py", i/100, i)] = fmt.Sprintln("x =", i)
		}
		return files
	}},
}

func segmentEach(n int) map[string]string {
	return withSteps(numbered(n, passesOnAValue+", isolate: true}\n"))
}

func segmentAndOutputEach(n int) map[string]string {
	return withSteps(numbered(n, "    - {name: s#, run: 'echo # > f', outputs: [f], isolate: true}\n"))
}

func passesOn(script string) map[string]string {
	return withSteps("    - {name: a, run: 'mkdir out; " + script + "', outputs: [out]}\n    - {name: b, isolate: true, run: test -d out}\n")
}

// BenchmarkGrowth runs the CLI at a usual size and at ten times it, where it may take ten times as much.
func BenchmarkGrowth(b *testing.B) {
	for _, d := range dimensions {
		b.Run(d.what, func(b *testing.B) {
			at := func(n int) arm {
				return arm{fmt.Sprint(n), func() figures { return costOf(b, d.project(n), d.command, 0) }}
			}
			usual, large := at(d.usual), at(10*d.usual)
			c := measure(b, "Growth in "+d.what, 3, usual, large)
			c.ratio(large.name, usual.name, "CPU s", 10)
			c.ratio(large.name, usual.name, "MiB", 10)
		})
	}
}

// BenchmarkLongChain may take more than ten times as much, since each segment is told of all its ancestors.
func BenchmarkLongChain(b *testing.B) {
	at := func(n int) arm {
		return arm{fmt.Sprint(n), func() figures { return costOf(b, segmentAndOutputEach(n), "run", 0) }}
	}
	measure(b, "A chain of segments with an output each", 3, at(100), at(1000)).ratio("1000", "100", "CPU s", 15)
}

// BenchmarkRefusal gives the CLI the files that cost it most to refuse.
func BenchmarkRefusal(b *testing.B) {
	full := func(start, item, end string) string {
		return start + strings.Repeat(item, (2<<20-len(start+end))/len(item)) + end
	}
	bomb := []byte("a0: &a0 [x, x]\n")
	for i := range 60 {
		bomb = fmt.Appendf(bomb, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	var arms []arm
	for _, file := range append([][2]string{
		{"an alias bomb", string(bomb)},
		{"2 MiB of brackets", full("", "[", "")},
		{"a matrix of a million", withSteps("    - {name: a, run: x, matrix: {" + numbered(6, "a#: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], ") + "}}")["workflow.yaml"]},
		{"a million items on one line", full("spec: [", "a,", "]")},
		{"a million lines of items", full("", "-\n", "")},
		{"a million keys", full("{", "a,", "}")},
		{"keys after what looks like tags", full("#"+strings.Repeat(" !", 450_000)+"\n{", "a,", "}")},
		{"half a million documents", full("", "---\n", "")},
		{"120,000 repeated keys", "{" + strings.Repeat("a: b,", 120_000) + "}"},
		{"120,000 unknown fields", "spec: {" + numbered(120_000, "a#: b,") + "}"},
		{"240,000 items of a wrong kind", "spec: {steps: [" + strings.Repeat("a,", 240_000) + "]}"},
		{"240,000 outputs", "spec: {steps: [{name: a, run: x, outputs: [" + numbered(240_000, "f#,") + "]}]}"},
		{"120,000 params", "spec: {steps: [{name: a, run: x}], params: {" + numbered(120_000, "a#: 1,") + "}}"},
		{"40,000 steps", withSteps(numbered(40_000, "    - {name: s#, run: x}\n"))["workflow.yaml"]},
	}, costlyToPlan()...) {
		arms = append(arms, arm{file[0], func() figures { return costOf(b, map[string]string{"workflow.yaml": file[1]}, "validate", 2) }})
	}
	c := measure(b, "Refusal", 3, arms...)
	for _, a := range arms {
		c.limit(a.name, "CPU s", 1)
	}
}

// costOf returns the processor time of the CLI with its scripts, and its own peak memory.
func costOf(b *testing.B, files map[string]string, command string, status int) figures {
	dir := b.TempDir()
	defer os.RemoveAll(dir)
	for name, text := range files {
		testkit.Must(b, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		testkit.Must(b, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	var output strings.Builder
	cmd := exec.Command(program(b, "roiergasias"), command, "workflow.yaml")
	cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, &output
	testkit.Must(b, cmd.Start())
	peak := followPeak(cmd.Process.Pid)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != status {
		b.Fatalf("%v, want status %d:\n%s", err, status, output.String()[max(0, output.Len()-1000):])
	}
	return figures{"CPU s": (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "MiB": peak}
}
