package laptop_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestOnlyDeclaredFilesCarryOver(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.write("code.txt", "code\n")
	l.write("model", "from code\n")
	l.write("secret", "ignored\n")
	l.write(".gitignore", "secret\n")
	l.run(`
files: {bin/tool: "#!/bin/sh\necho tool\n", code.txt: "inline\n"}
steps:
- {name: a, run: 'echo a > model; echo x > scratch; echo spoiled > code.txt; rm bin/tool', outputs: [model]}
- {name: b, run: 'cat model; echo b > model', outputs: [model]}
- {name: c, run: 'ls; cat model code.txt; bin/tool'}
- {name: d, run: 'ls -A', inputs: [model]}
- {name: e, run: 'ls -A', inputs: []}
`).prints("a\nbin\ncode.txt\nmodel\nb\ninline\ntool\nmodel\n")
	if left, _ := filepath.Glob(filepath.Join(l.Dir(), ".roiergasias/runs/*/work")); len(left) > 0 {
		t.Errorf("workspaces are left: %v", left)
	}
}

func TestOutputsArriveAsTheyWere(t *testing.T) {
	t.Parallel()
	newLab(t).run(`
steps:
- name: a
  run: mkdir -p d/empty; cd d; touch none; echo 'echo hi' > 'ü x'; chmod +x 'ü x'; ln -s 'ü x' link; chmod 555 .
  outputs: [d]
- {name: b, isolate: true, run: 'cd d; test -d empty; test -f none; readlink link; ./link'}
`).prints("ü x\nhi\n")
}

const diamond = `
steps:
- {name: base, run: 'echo base > f; echo base > g', outputs: [f, g]}
- {name: left, run: 'echo left > f; echo same > h; echo l > clash', outputs: [f, h, clash]}
- {name: right, needs: [base], run: 'echo same > h; echo r > clash', outputs: [h, clash]}
`

func TestJoins(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run(diamond + `- {name: join, needs: [left, right], inputs: [f, g, h], run: 'cat f g h'}`).
		prints("left\nbase\nsame\n")
	l.run(diamond+`- {name: join, needs: [left, right], run: 'true'}`).
		fails("step join", "cannot join steps left and right, whose outputs differ at clash")
	l.run(diamond + `
- {name: settle, needs: [left, right], inputs: [], run: 'echo settled > clash', outputs: [clash]}
- {name: after, run: cat clash}`).prints("settled\n")
	l.run(diamond + `finally: [{name: last, run: ls}]`).prints("f\ng\nh\n")
	l.run(`
steps:
- {name: file, run: 'touch x', outputs: [x]}
- {name: dir, needs: [], run: 'mkdir x; touch x/y', outputs: [x]}
- {name: join, needs: [file, dir], run: 'true'}`).fails("differ at x")
}

func TestSweepsPassOnAllCombinationsOrTheBest(t *testing.T) {
	t.Parallel()
	newLab(t).run(`
steps:
- name: all
  matrix: {n: ["1", "2"]}
  run: |
    echo ${{ matrix.n }} > out
    echo "big=${{ matrix.n }}$(printf %05000d 0)" >> $ROI_VALUES
  outputs: [out]
- name: pick
  matrix: {n: ["5", "9", "7"]}
  run: echo ${{ matrix.n }} > model; echo score=${{ matrix.n }} >> $ROI_VALUES; echo "big=${{ matrix.n }}$(printf %05000d 0)" >> $ROI_VALUES
  outputs: [model]
  best: {max: score}
- name: use
  run: |
    echo $(cat all/0/out all/1/out model) ${{ steps.pick.n }}
    echo ${{ steps.all.big }} ${{ steps.pick.big }} | tr -d 0
`).prints("1 2 9 9\n[\"1\",\"2\"] 9\n")
}

func TestFailuresNameTheFilesThatWereMissing(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.write("helper.py", "")
	l.write("other.txt", "")
	for spec, want := range map[string]string{
		`[{name: a, run: 'touch modle.pkl', outputs: [model.pkl]}]`:                    `wrote nothing that matches its output "model.pkl"; it wrote modle.pkl`,
		`[{name: a, run: 'touch data junk'}, {name: b, run: cat data}]`:                "exited with code 1; step a wrote data without declaring it in outputs",
		`[{name: a, run: 'touch data junk'}, {name: b, run: cat data, isolate: true}]`: "exited with code 1; step a wrote data without declaring it in outputs",
		`[{name: a, inputs: [other.txt], run: 'echo No module named helper; exit 1'}]`: "exited with code 1; its inputs leave out helper.py",
		`[{name: a, inputs: [nothing], run: 'exit 3'}]`:                                "exited with code 3",
		`[{name: a, run: 'touch lr'}, {name: b, run: "echo KeyError: lr; exit 1"}]`:    "exited with code 1",
		`[{name: a, download: [{url: "file://other.txt", path: raw}], run: ':'}, {name: b, run: cat raw}]`: "exited with code 1; " +
			"step a downloaded raw for itself only; list it in that step's outputs, or download it again",
		`[{name: a, run: rm other.txt, outputs: [other.txt]}, {name: b, run: cat other.txt}]`: "exited with code 1; step a removed other.txt",
		`[{name: a, run: 'exit 3'}]`: "exited with code 3",
	} {
		r := l.run("steps: " + spec).fails()
		testkit.Equal(t, want, r.Status.Steps[len(r.Status.Steps)-1].Message)
	}
	l.write(".gitignore", "*.csv\n")
	l.write("big.csv", "1\n")
	l.run(`steps: [{name: a, run: cat big.csv}]`).fails("the code leaves out big.csv (*.csv in .gitignore); add the line !big.csv to .roiignore")

	l.write(".gitignore", "out/\n")
	l.write("out/model.pt", "")
	r := l.run(`steps: [{name: a, run: 'echo CUDA out of memory; exit 1'}]`).fails()
	testkit.Equal(t, "exited with code 1", r.Status.Steps[0].Message)
}

// relay returns steps in a row that pass on nothing, each in a segment of its own.
func relay(prefix string, n int) string {
	var steps strings.Builder
	for i := range n {
		fmt.Fprintf(&steps, "- {name: %s%d, isolate: true, run: ':'}\n", prefix, i)
	}
	return steps.String()
}

func TestDistantAncestorsStillCount(t *testing.T) {
	t.Parallel()
	r := newLab(t).run(`
steps:
- {name: base, run: 'echo base > f', outputs: [f]}
- {name: long, run: 'echo v=$(printf %5000s | tr " " x) >> "$ROI_VALUES"'}
` + relay("a", 3) + `- {name: over, run: 'echo over > f', outputs: [f]}
` + relay("b", 25) + `- {name: own, isolate: true, run: touch kept.txt}
` + relay("c", 19) + `- {name: last, run: 'cat f; v=${{ steps.long.v }}; echo ${#v}; cat kept.txt'}
`).fails("step own wrote kept.txt without declaring it")
	testkit.Equal(t, "over\n5000\n", r.stdout.String())
}

func TestFileURLsStartAtTheProject(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.write(".roiignore", "raw\npublished\n")
	l.write("raw/a.csv", "1,2\n")
	spec := `
steps:
- {name: choose, run: 'echo path=%s >> $ROI_VALUES'}
- name: a
  download: [{url: "file://raw/", path: in}]
  run: touch $OUT/ran; cp in/a.csv out.csv
  upload: [{path: "${{ steps.choose.path }}", url: "file://published/${{ run.name }}.csv"}]`
	l.run(fmt.Sprintf(spec, "../../etc")).fails(`upload path "../../etc"`, "stay inside the workspace")
	if _, err := os.Stat(filepath.Join(l.out, "ran")); !errors.Is(err, fs.ErrNotExist) {
		t.Error("the script ran before its upload was refused")
	}
	r := l.run(fmt.Sprintf(spec, "out.csv")).succeeds()
	published, err := os.ReadFile(filepath.Join(l.Dir(), "published", r.Name+".csv"))
	testkit.Must(t, err)
	testkit.Equal(t, "1,2\n", string(published))
}

func TestSharingAPodNeverChangesAResult(t *testing.T) {
	t.Parallel()
	for seed := range 12 {
		steps := rapid.Custom(randomSteps).Example(seed)
		l := newLab(t)
		l.write("a", "code\n")
		l.write("d/x", "code\n")
		spec := "parallelism: 1\nsteps:\n" + steps
		shared := l.results(l.run(strings.ReplaceAll(spec, "ISOLATE", "false")))
		alone := l.results(l.run(strings.ReplaceAll(spec, "ISOLATE", "true")))
		if testkit.Equal(t, alone, shared); t.Failed() {
			t.Fatalf("seed %d:\n%s", seed, steps)
		}
	}
}

// randomSteps each report all that they see, and then make a mess. A failure would leave it to chance
// which other steps start, so only the last step may join branches that disagree.
func randomSteps(t *rapid.T) string {
	mess := []string{
		"echo $N > a", "echo $N >> b", "rm -rf d", "chmod +x * || true", "rm -rf d; echo $N > d", "rm -rf b; mkdir b; echo $N > b/y",
		"rm -rf d; mkdir -p d/e; echo $N > d/x", "ln -sf a link", "export LEAK=$N", "touch $ROI_CHECKPOINT/$N", "mkdir -p ro/x; chmod 555 ro",
	}
	var spec strings.Builder
	n := rapid.IntRange(3, 6).Draw(t, "steps")
	for i := range n {
		script := `echo seen=$({ ls -lRA . | cut -c1-4; find . $ROI_CHECKPOINT/ -mindepth 1 | sed "s|.*/||" | sort; cat * */* 2>&1; ` +
			`echo "$LEAK"; cat $ROI_VALUES; } | grep -v ^tota | cksum) >> $ROI_VALUES; set +e; touch own$N; ` +
			strings.Join(rapid.SliceOfN(rapid.SampledFrom(mess), 1, 3).Draw(t, "mess"), "; ") + "; true"
		fmt.Fprintf(&spec, "- name: s%d\n  isolate: ISOLATE\n  env: {N: '%d'}\n  run: |\n    set +eo pipefail; %s\n  outputs: %s\n  %s\n", i, i, script,
			rapid.SampledFrom([]string{"[]", "[own*]", "['.']", "['{a,own*}']", "['{b,d,own*}']"}).Draw(t, "outputs"),
			rapid.SampledFrom([]string{"", "", "", "inputs: []", "inputs: [a, d]", "inputs: ['d/*', b]"}).Draw(t, "inputs"))
		if i == n-1 {
			fmt.Fprintf(&spec, "  needs: [s%d, s%d]\n", i-1, i-2)
		} else if i == n-2 && i > 1 && rapid.Bool().Draw(t, "fork") {
			fmt.Fprintf(&spec, "  needs: [s%d]\n", i-2)
		}
	}
	return spec.String()
}

// results gives each step's phase, message, values and files.
func (l *lab) results(r *run) []string {
	s, err := l.Store()
	testkit.Must(l.t, err)
	var all []string
	for _, step := range r.Status.Steps {
		var files tree.Tree
		if result, err := s.Run(string(r.UID)).Result(l.t.Context(), store.Step{Name: step.Name}); err == nil {
			files, err = s.Tree(l.t.Context(), result.Outputs)
			testkit.Must(l.t, err)
		}
		all = append(all, fmt.Sprint(step.Name, step.Phase, step.Message, step.Values, files.Paths(), files.Digest()))
	}
	if len(r.Status.Steps[0].Values) == 0 {
		l.t.Fatalf("nothing ran: %s", r.Status.Message)
	}
	return all
}
