// Package limits holds the real CLI to docs/limits.md, under a cap on memory and processor time.
package limits

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	_ "github.com/roiergasias/roiergasias/internal/cli" // A change there must not be answered from go test's cache.
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// TestMain builds the CLI as it is released, since the race detector's own memory and time would count against the caps.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "limits-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", dir, "../../cmd/roiergasias")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, output))
	}
	path = dir + string(os.PathListSeparator) + os.Getenv("PATH")
	m.Run()
}

// path is the PATH on which the CLI comes first.
var path string

// caps are 512 MiB of data and ten seconds of processor time, which a busy machine does not use up.
const caps = "ulimit -d 524288; ulimit -t 10; "

// limit is a row of the page. Its size comes from there, so the page cannot be wrong.
type limit struct {
	row string
	// file returns a workflow of exactly the size n, and refusal matches what is said of one more.
	file    func(n int) string
	refusal string
}

func text(n int) string { return strings.Repeat("x", n) }

// items joins n items, in which each # is the item's number.
func items(n int, item string) string {
	list := make([]string, n)
	for i := range list {
		list[i] = strings.ReplaceAll(item, "#", strconv.Itoa(i))
	}
	return strings.Join(list, ", ")
}

func spec(fields string) string { return "spec: {steps: [{name: a, run: ':'}], " + fields + "}\n" }
func step(fields string) string { return "spec: {steps: [{name: a, run: ':', " + fields + "}]}\n" }

func script(run string) string {
	return fmt.Sprintf("spec: {steps: [{name: a, run: %q}]}\n", run)
}

// sweeps returns steps that have n combinations in all.
func sweeps(n int) string {
	steps := items(n/1000, "{name: s#, run: ':', matrix: {i: ["+items(1000, "x")+"]}}")
	return "spec: {steps: [" + steps + ", " + items(n%1000, "{name: t#, run: ':'}") + "]}\n"
}

const axesOfAField = "Axes in each of `matrix`, `matrixFrom`, `combinations`, `combinationsFrom` and `sample`"

// lists returns a workflow whose second step takes its combinations from what a program of awk's prints. It has none to run.
func lists(format string, args ...any) string {
	return strings.Replace(writes(format, args...), `run: ': ${{ steps.a.v }}'`, `run: ':', matrix: {none: []}, combinationsFrom: steps.a.v`, 1)
}

var ofTheFile = []limit{
	{"Size of the file", func(n int) string { return spec("") + "#" + text(n-len(spec(""))-1) }, `limit of 2 MiB`},
	{"Nesting", func(n int) string {
		return "x-deep: " + strings.Repeat("[", n-3) + "[x]" + strings.Repeat("]", n-3) + "\n" + spec("")
	}, `limit of 100 levels`},
	{"Keys and values", func(n int) string { return "x-many: [" + items(n-13, "x") + "]\n" + spec("") }, `limit of 250000 keys and values`},
	{"Keys and values", func(n int) string { return "x-many: [" + items(n-13, "&a []") + "]\n" + spec("") }, `limit of 250000 keys and values`},
	{"Text after aliases", func(n int) string {
		const each, others = 1 << 20, len("x-a" + "x-b" + "spec" + "steps" + "name" + "a" + "run" + ":")
		n -= others
		return fmt.Sprintf("x-a: &a %s\nx-b: [%s, %s]\n%s", text(each/2), items(n/(each/2)-1, "*a"), text(n%(each/2)), spec(""))
	}, `limit of 16 MiB`},
	{"Name of a Workflow", func(n int) string { return "metadata: {name: " + text(n) + "}\n" + spec("") }, `63`},
	{"Name of a CronWorkflow", func(n int) string {
		return "kind: CronWorkflow\nmetadata: {name: " + text(n) + "}\nspec: {schedule: '@daily', workflowTemplate: {" + spec("image: i") + "}}"
	}, `52`},
	{"URLs in a CronWorkflow's `changed`", func(n int) string {
		return "kind: CronWorkflow\nspec: {schedule: '@daily', changed: [" + items(n, "'s3://ml/#'") + "], workflowTemplate: {" + spec("image: i") + "}}"
	}, `changed has 17 URLs.* 16`},
	{"Name of a step", func(n int) string { return "spec: {steps: [{name: " + text(n) + ", run: ':'}]}" }, `63`},
	{"Name of a param, an axis or a value", func(n int) string { return spec("params: {" + text(n) + ": x}") }, `at most 63`},
	{"Name of a variable", func(n int) string { return spec("env: {" + text(n) + ": x}") }, `256 characters`},
	{"`steps`", func(n int) string { return "spec: {steps: [" + items(n, "{name: s#, run: ':'}") + "]}" }, `steps.* 1000`},
	{"`finally`", func(n int) string { return spec("finally: [" + items(n, "{name: s#, run: ':'}") + "]") }, `finally.* 100`},
	{"Combinations of a sweep, before `exclude`", func(n int) string { return step("matrix: {i: [" + items(n, "#") + "]}") }, `limit of 1000 combinations`},
	{"Steps and combinations together", sweeps, `limit of 10000 steps and combinations`},
	{axesOfAField, func(n int) string { return step("matrix: {" + items(n, "a#: [x]") + "}") }, `matrix.* 16`},
	{axesOfAField, func(n int) string { return step("combinations: [{" + items(n, "a#: x") + "}]") }, `17 axes.* 16`},
	{axesOfAField, func(n int) string {
		return step("sample: {count: 1000, ranges: {" + items(n, "a#: {min: 1, max: 9, log: true}") + "}}")
	}, `ranges.* 16`},
	{axesOfAField, func(n int) string {
		return `spec: {params: {p: '[{` + items(n, `"a#": 1`) + `}]'}, steps: [{name: a, run: ':', combinationsFrom: params.p}]}`
	}, `17 axes.* 16`},
	{"Axes of a step", func(n int) string {
		return step("matrix: {" + items(16, "a#: [x]") + "}, combinations: [{" + items(n-17, "b#: x") + "}], sample: {count: 1, ranges: {c: {choices: [x]}}}")
	}, `limit of 32 axes`},
	{"Combinations of a sweep, before `exclude`", func(n int) string { return step("combinations: [" + items(n, "{i: #}") + "]") }, `combinations.* 1000`},
	{"Combinations of a sweep, before `exclude`", func(n int) string { return step(fmt.Sprintf("sample: {count: %d, ranges: {x: {min: 0, max: 1}}}", n)) }, `from 1 to 1000`},
	{"`choices` of a range", func(n int) string {
		return step("sample: {count: 1000, ranges: {x: {choices: [" + items(n, "#") + "]}}}")
	}, `choices.* 1000`},
	{"Entries in `exclude`", func(n int) string {
		return step("matrix: {i: [" + items(1000, "#") + "]}, exclude: [" + items(n, "{i: #}") + "]")
	}, `exclude.* 256`},
	{"Entries in `params`, and in each `env`", func(n int) string { return spec("params: {" + items(n, "p#: x") + "}") }, `params.* 256`},
	{"Entries in `params`, and in each `env`", func(n int) string { return step("env: {" + items(n, "V#: x") + "}") }, `env.* 256`},
	{"Entries in `inputs`, `outputs`, `download` or `upload`", func(n int) string { return step("outputs: [" + items(n, "f#") + "]") }, `outputs.* 256`},
	{"Entries in `inputs`, `outputs`, `download` or `upload`", func(n int) string {
		return step("upload: [" + items(n, "{path: f#, url: 'file://f#'}") + "]")
	}, `upload.* 256`},
	{"Entries in `notify`", func(n int) string { return spec("notify: [" + items(n, "{secretName: s#}") + "]") }, `notify.* 8`},
	{"Steps with `approval`, times the entries of `notify` that are told of them", func(n int) string {
		return "spec: {notify: [{secretName: s}], steps: [" + items(n, "{name: s#, run: ':', approval: true}") + "]}"
	}, `notices of approvals.* 100`},
	{"Entries in `files`", func(n int) string { return spec("files: {" + items(n, "f#: x") + "}") }, `files.* 1000`},
	{"Entries in `envFrom`, `shell`, `limits` or `requests`", func(n int) string { return spec("envFrom: [" + items(n, "{secretRef: {name: s#}}") + "]") }, `envFrom.* 32`},
	{"Entries in `envFrom`, `shell`, `limits` or `requests`", func(n int) string { return step("shell: [" + items(n, "sh") + "]") }, `shell.* 32`},
	{"Entries in `envFrom`, `shell`, `limits` or `requests`", func(n int) string {
		return spec("resources: {limits: {" + items(n, "a.example/d#: 1") + "}}")
	}, `limits.* 32`},
	{"`best.stopAfter`", func(n int) string { return step(fmt.Sprintf("matrix: {i: [a]}, best: {max: v, stopAfter: %d}", n)) }, `from 1 to 1000000`},
	{"A step's `parallelism`", func(n int) string { return step(fmt.Sprint("matrix: {i: [a]}, parallelism: ", n)) }, `from 1 to 1000,`},
	{"`maxFailures`", func(n int) string { return step(fmt.Sprint("matrix: {i: [a]}, maxFailures: ", n)) }, `from 0 to 1000`},
	{"Entries in `rerunCombinations`", func(n int) string {
		return "spec: {rerunCombinations: [" + items(n, "'a[0]'") + "], steps: [{name: a, run: ':', matrix: {i: [a]}}]}"
	}, `rerunCombinations.* 1000`},
	{"`retries`", func(n int) string { return step(fmt.Sprint("retries: ", n)) }, `from 0 to 100`},
	{"`replicas`", func(n int) string { return step(fmt.Sprint("replicas: ", n)) }, `from 1 to 256`},
	{"`parallelism`", func(n int) string { return spec(fmt.Sprint("parallelism: ", n)) }, `from 1 to 100000`},
	{"A script", func(n int) string { return script(text(n)) }, `run.* 524288`},
	{"A param, or an entry of `env`", func(n int) string { return spec("params: {p: " + text(n) + "}") }, `130048`},
	{"A param, or an entry of `env`", func(n int) string { return spec("env: {V: " + text(n) + "}") }, `130048`},
	{"A condition, glob, URL, path or item of an axis", func(n int) string { return step("when: true //" + text(n-7)) }, `when.* 4096`},
	{"A condition, glob, URL, path or item of an axis", func(n int) string { return step("matrix: {i: [" + text(n) + "]}") }, `4096`},
	{"A condition, glob, URL, path or item of an axis", func(n int) string { return step("upload: [{path: f, url: 's3://b/" + text(n-7) + "'}]") }, `4096`},
	{"The values of all [params in settings](workflow.md#params-in-settings), counting each use", func(n int) string {
		const each = 64 << 10
		uses := strings.Repeat("${{ params.a }}", n/each) + "${{ params.b }}"
		return spec("params: {a: " + text(each) + ", b: '" + text(n%each) + "'}, jobTemplate: {metadata: {annotations: {a: '" + uses + "'}}}")
	}, `limit of 2 MiB together`},
	{"The store's URL", func(n int) string { return spec("store: {url: 's3://b/" + text(n-7) + "'}") }, `2048`},
	{"`root`", func(n int) string { return spec("root: ." + strings.Repeat("/", n-1)) }, `root.* 256`},
	{"`image`", func(n int) string { return spec("image: " + text(n)) }, `1024`},
}

var forACluster = []limit{
	{"Relative `file://` downloads for a cluster, counting each combination", func(n int) string {
		downloads := items(n/1000, "{path: d, url: 'file://d#/${{ matrix.i }}'}") + ", " + items(n%1000, "{path: d, url: 'file://e#'}")
		return "spec: {image: i, store: {url: 's3://b'}, steps: [{name: a, run: ':', matrix: {i: [" + items(1000, "#") + "]}, download: [" + downloads + "]}]}"
	}, `limit of 10000 relative`},
	{"A version 0.1 file, for a cluster", func(n int) string {
		const file = "{version: 0.1, task: [{sequential: [{print: [hi]}]}]} #"
		return fmt.Sprintf("spec: {image: i, workflowYAML: {name: a, yaml: %q}}", file+text(n-len(file)))
	}, `yaml.* 524288`},
}

// readsV returns a workflow whose second step reads the value v of a script.
func readsV(run string) string {
	return fmt.Sprintf("spec: {steps: [{name: a, run: %q}, {name: b, run: ': ${{ steps.a.v }}'}]}\n", run)
}

// writes returns a workflow that runs a program of awk's into $ROI_VALUES, and reads v. pad(n) is n bytes.
func writes(format string, args ...any) string {
	return readsV(`awk 'function pad(n, s) { for (s = "x"; length(s) < n; ) s = s s; return substr(s, 1, n) }
		BEGIN { ` + fmt.Sprintf(format, args...) + ` }' >> "$ROI_VALUES"`)
}

var ofARun = []limit{
	{"A value", func(n int) string { return writes(`print "v=" pad(%d)`, n) }, `at most 120 KiB`},
	{"A value that only `combinationsFrom` reads", func(n int) string {
		return lists(`s = pad(%d); gsub(/x/, " ", s); print "v=[" s "]"`, n-len("[]"))
	}, `at most 1 MiB`},
	{"Items of a list for `matrixFrom` or `combinationsFrom`", func(n int) string {
		return lists(`printf "v=["; for (i = 1; i < %d; i++) printf "{\"i\":1},"; print "{\"i\":1}]"`, n)
	}, `limit is 1000 combinations`},
	{"Values of a step", func(n int) string { return writes(`for (i = 1; i < %d; i++) print "v" i "=1"; print "v=1"`, n) }, `at most 1000 values`},
	{"A step's values together", func(n int) string {
		return writes(`for (n = %d; n > 0; n -= 65536) print "v" (n > 65536 ? n : "") "=" pad(n < 65536 ? n : 65536)`, n)
	}, `at most 4 MiB together`},
	{"A step's values that decide what runs next, as JSON", func(n int) string {
		return fmt.Sprintf(`spec: {steps: [{name: a, run: 'echo v=%s >> "$ROI_VALUES"'}, {name: b, run: ':', when: steps.a.v != ""}]}`, text(n-len(`{"v":""}`)))
	}, `the limit is 2048`},
	{"Items of a list for `matrixFrom` or `combinationsFrom`", func(n int) string {
		return fmt.Sprintf(`spec: {steps: [{name: a, run: 'echo v=[%s] >> "$ROI_VALUES"'}, {name: b, run: ':', matrix: {none: []}, matrixFrom: {i: steps.a.v}}]}`,
			strings.ReplaceAll(items(n, "1"), " ", ""))
	}, `limit is 1000 combinations`},
	{"A step's variables and references together", func(n int) string {
		const each = 64 << 10 // with "V00="
		last := fmt.Sprint("V99: ", text(n-(n/each-1)*each-4))
		return step("env: {" + items(10, "V0#: "+text(each-4)) + ", " + items(n/each-11, "V1#: "+text(each-4)) + ", " + last + "}")
	}, `768 KiB together`},
}

func TestEachLimitIsReachedAndOneMoreRefused(t *testing.T) {
	for _, group := range []struct {
		limits  []limit
		command string
		status  int
	}{{ofTheFile, "validate", 2}, {forACluster, "validate --cluster", 2}, {ofARun, "run", 1}} {
		for _, l := range group.limits {
			t.Run(l.row, func(t *testing.T) {
				t.Parallel()
				n := stated(t, l.row)
				expect(t, group.command, l.file(n), 0, ``)
				expect(t, group.command, l.file(n+1), group.status, l.refusal)
			})
		}
	}
}

func TestWhatIsFarPastALimitCostsNoMore(t *testing.T) {
	bomb := []byte("x-0: &a0 [a, a]\n")
	for i := range 60 {
		bomb = fmt.Appendf(bomb, "x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for name, c := range map[string]struct {
		file    string
		status  int
		refusal string
	}{
		"an alias bomb":                   {string(bomb) + spec(""), 2, `limit of 250000 keys and values`},
		"a file of brackets":              {strings.Repeat("[", 2<<20), 2, `limit of 100 levels`},
		"a million keys":                  {"{" + strings.Repeat("a,", 1e6) + "}", 2, `:1:1: .*limit of 250000 keys and values`},
		"keys after what looks like tags": {"#" + strings.Repeat(" !", 450000) + "\n{" + strings.Repeat("a,", 598000) + "}", 2, `limit of 250000 keys and values`},
		"10^16 combinations":              {step("matrix: {" + items(16, "a#: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]") + "}"), 2, `limit of 1000 combinations`},
		"40,000 steps":                    {"spec: {steps: [" + items(40000, "{name: s#, run: ':'}") + "]}", 2, `steps.* 1000`},
		"120,000 params":                  {spec("params: {" + items(120000, "p#: 1") + "}, finally: [" + items(100, "{name: s#, run: ': ${{ params.q# }} ${{ params.r# }}'}") + "]"), 2, `params.* 256`},
		"a nested script":                 {script(strings.Repeat("$(", 200000) + "${{ run.name }}"), 2, `nested too deeply`},
		"a nested condition":              {step("when: " + strings.Repeat("(", 2000) + "true" + strings.Repeat(")", 2000)), 2, `recursion|nest`},
		"a costly condition":              {step("when: '" + strings.Repeat("[0,1,2,3,4,5,6,7,8,9].all(x, ", 9) + "true" + strings.Repeat(")", 9) + "'"), 2, `bad condition`},
		"a huge values file":              {readsV(`dd if=/dev/null of="$ROI_VALUES" bs=1048576 seek=4096`), 1, `256 MiB`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expect(t, "run", c.file, c.status, c.refusal)
		})
	}
}

func TestEveryRowOfThePageIsTested(t *testing.T) {
	tested := map[string]bool{}
	for _, l := range slices.Concat(ofTheFile, forACluster, ofARun) {
		tested[l.row] = true
	}
	for name := range rows(t) {
		if !tested[name] {
			t.Errorf("nothing tests the limit on %q", name)
		}
	}
}

// rows returns the limits of the page's tables that have two columns.
func rows(t *testing.T) map[string]int { return rowsEnding(t, ` \|`) }

// rowsEnding returns the first number of each row in which a pattern matches all that follows.
func rowsEnding(t *testing.T, end string) map[string]int {
	page, err := os.ReadFile("../../docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	limits := map[string]int{}
	for _, row := range regexp.MustCompile(`(?m)^\| ([^|]+) \| (\d[\d,]*) ?(\w*)`+end+`$`).FindAllStringSubmatch(string(page), -1) {
		n, _ := strconv.Atoi(strings.ReplaceAll(row[2], ",", ""))
		limits[row[1]] = n << map[string]int{"KiB": 10, "MiB": 20, "TiB": 40}[row[3]]
	}
	return limits
}

func stated(t *testing.T, row string) int {
	n, ok := rowsEnding(t, `.*`)[row]
	if !ok {
		t.Fatal("docs/limits.md has no such row")
	}
	return n
}

func expect(t *testing.T, command, workflow string, status int, pattern string) {
	t.Helper()
	expectIn(t, project(t, workflow), command, status, pattern)
}

func project(t *testing.T, workflow string) string {
	dir := t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "workflow.yaml"), []byte(workflow), 0o644))
	return dir
}

func commandIn(t *testing.T, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	// Each thread's stack counts as data, so the number of cores must not matter.
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + path, "HOME=" + dir, "GOMAXPROCS=2", "AWS_EC2_METADATA_DISABLED=true"}
	return cmd
}

func expectIn(t *testing.T, dir, command string, status int, pattern string) {
	t.Helper()
	cmd := commandIn(t, dir, "sh", "-ec", caps+"exec roiergasias "+command+" workflow.yaml")
	output, err := cmd.CombinedOutput()
	crashed := strings.Contains(string(output), "goroutine ")
	if cmd.ProcessState.ExitCode() != status || crashed || !regexp.MustCompile(pattern).Match(output) {
		t.Errorf("got %v, want status %d and %q:\n%.1500s", err, status, pattern, output)
	}
}
