package laptop_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// show prints every file of the workspace with its text, and every link with its target.
const show = `find . ! -type d | LC_ALL=C sort | while read -r f; do if [ -L $f ]; then echo "${f#./}->$(readlink $f)"; else echo "${f#./}=$(cat $f)"; fi; done`

// warnings gives each as step: text.
func (r *run) warnings() string {
	var all []string
	for _, step := range r.Status.Steps {
		for _, text := range step.Warnings {
			all = append(all, step.Name+": "+text)
		}
	}
	return strings.Join(all, "\n")
}

// warns checks that the run has one warning, with these parts, or with no parts that it has none.
func (r *run) warns(parts ...string) *run {
	r.t.Helper()
	if text := r.warnings(); len(parts) == 0 {
		testkit.Equal(r.t, "", text)
	} else {
		testkit.Contains(r.t, text, parts...)
		testkit.Equal(r.t, 0, strings.Count(text, "\n"))
	}
	return r
}

func (l *lab) retry(earlier *run, spec string, adjust ...func(*v1alpha1.WorkflowSpec)) *run {
	l.t.Helper()
	wf := l.workflow(spec)
	wf.Spec.Reuse = earlier.Name
	for _, change := range adjust {
		change(&wf.Spec)
	}
	return l.start(wf).wait()
}

func TestAStepPassesOnWhatItMade(t *testing.T) {
	const gather = `{name: a, run: 'mkdir d; echo 1 > d/x; echo 2 > d/y', outputs: [d]}, `
	for name, c := range map[string]struct{ steps, inputs, sees, warning string }{
		"a removed file stays removed":     {steps: gather + `{name: b, run: rm d/x, outputs: [d]}`, sees: "code=0 d/y=2"},
		"a renamed file has one name":      {steps: gather + `{name: b, run: mv d/x d/z, outputs: [d]}`, sees: "code=0 d/y=2 d/z=1"},
		"removing is all that a step does": {steps: gather + `{name: b, run: rm -r d code, outputs: [d, code]}`},
		"a file that it never saw stays":   {steps: gather + `{name: b, inputs: [d/x], run: rm -r d, outputs: [d]}`, sees: "code=0 d/y=2"},
		"a removal that is not declared":   {steps: gather + `{name: b, run: 'rm d/x d/y', outputs: [d, "!d/y"]}`, sees: "code=0 d/y=2"},
		"a winner's removal counts": {
			steps: gather + `{name: b, matrix: {f: [x, "y"]}, best: {max: v}, outputs: [d], run: 'echo v=$(cat d/${{ matrix.f }}) > $ROI_VALUES; rm d/${{ matrix.f }}'}`,
			sees:  "code=0 d/x=1",
		},
		"each branch changes its own file": {
			steps: gather + `{name: b, run: rm d/x, outputs: [d]}, {name: c, needs: [a], run: echo 3 > d/y, outputs: [d]}, {name: j, needs: [b, c], run: ':'}`,
			sees:  "code=0 d/y=3",
		},
		"one branch changes code that the other wrote again": {
			steps: `{name: a, run: echo 1 > code, outputs: [code]}, {name: b, needs: [], run: printf 0 > code, outputs: [code]}, ` +
				`{name: c, run: ':', outputs: [code]}, {name: j, needs: [a, c], run: ':'}`,
			sees: "code=1",
		},
		"one branch removes a link that the other passed on as a copy": {
			steps: `{name: a, run: 'echo w > f; ln -s f l', outputs: [f, l]}, {name: b, run: rm l, outputs: [l]}, ` +
				`{name: c, needs: [a], run: ':', outputs: [l]}, {name: j, needs: [b, c], run: ':'}`,
			sees: "code=0 f=w",
		},
		"code that it rewrote":        {steps: `{name: a, run: echo 0 > code, outputs: [code]}`, sees: "code=0"},
		"code that it did not write":  {steps: `{name: a, run: echo 1 > f, outputs: ["*"]}`, sees: "code=0 f=1", warning: "a: its outputs cover code, which it did not write"},
		"code that is excluded":       {steps: `{name: a, run: echo 1 > f, outputs: ["*", "!code"]}`, sees: "code=0 f=1"},
		"a link to a file that stays": {steps: `{name: a, run: 'mkdir d; echo w > d/9; ln -s d/9 last; ln -s last best', outputs: [best]}`, sees: "best=w code=0"},
		"a link to a directory":       {steps: `{name: a, run: 'mkdir d; echo w > d/9; ln -s 9 d/l; ln -s d best', outputs: [best]}`, sees: "best/9=w best/l=w code=0"},
		"a link with its file":        {steps: `{name: a, run: 'echo w > f; ln -s f l; ln -s $PWD/f m', outputs: [f, l, m]}`, sees: "code=0 f=w l->f m->f"},
		"a link that inputs cut off":  {steps: `{name: a, run: 'echo w > f; ln -s f l', outputs: [f, l]}`, inputs: "[l]", sees: "l=w"},
		"inputs that take part of a link's directory": {
			steps: gather + `{name: b, run: ln -s d l, outputs: [d, l]}`, inputs: "[l, d/x]", sees: "d/x=1 l/x=1 l/y=2",
		},
		"an exclusion in the copy of a directory": {
			steps: gather + `{name: b, run: ln -s d l, outputs: [d, l]}`, inputs: `[l, "!**/y"]`, sees: "l/x=1",
		},
		"an exclusion in a link's directory": {
			steps: gather + `{name: b, run: ln -s d l, outputs: [d, l]}`, inputs: `[l, d, "!d/y"]`, sees: "d/x=1 l->d",
		},
		"a link out of the workspace": {
			steps: `{name: a, run: 'mkdir d; echo w > d/f; touch $OUT/log; ln -s $OUT/log d/log', outputs: [d]}`,
			sees:  "code=0 d/f=w", warning: "a: its outputs leave out d/log",
		},
		"a link to nothing":         {steps: `{name: a, run: ln -s gone l, outputs: [l]}`, sees: "code=0 l->gone", warning: "a: its outputs have no file for l"},
		"inputs that only exclude":  {steps: gather + `{name: b, run: ':'}`, inputs: `["!d/x"]`, sees: "code=0 d/y=2"},
		"inputs that match nothing": {steps: gather + `{name: b, run: ':'}`, inputs: `[d/z, code]`, sees: "code=0", warning: `show: nothing matches its input "d/z"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.write("code", "0")
			for _, mode := range []string{"shared", "isolated", "cached", "cached again"} {
				wf := l.workflow("steps: [" + c.steps + ", {name: show, run: x" + map[bool]string{true: ", inputs: " + c.inputs}[c.inputs != ""] + "}]")
				steps := wf.Spec.Steps
				for i := range steps {
					steps[i].Isolate, steps[i].Cache = mode == "isolated", strings.HasPrefix(mode, "cached") && i < len(steps)-1
				}
				steps[len(steps)-1].Run = show
				r := l.start(wf).wait().succeeds()
				testkit.Equal(t, mode+": "+c.sees, mode+": "+strings.Join(strings.Fields(r.stdout.String()), " "))
				if mode == "cached again" {
					testkit.Equal(t, "", r.said(runner.CacheMiss))
				}
				if c.warning == "" {
					r.warns()
				} else {
					r.warns(c.warning)
				}
			}
		})
	}
}

// All files of the code have one modification time, so the time cannot tell that one has replaced another.
func TestALinkToCodeThatWasReplacedByOtherCodeStaysALink(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.write("config", "test\n")
	l.write("other", "prod\n")
	l.run(`steps:
- {name: choose, run: 'mv other config; ln -s config current', outputs: [config, current]}
- {name: use, run: 'cat current; echo tuned > config; cat current'}`).prints("prod\ntuned\n").warns()
}

func TestBranchesThatDisagreeCannotBeJoined(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	for _, c := range [][3]string{
		{"rm d/x", "echo 2 > d/x", "d/x"},
		{"echo 1 > d/x", "echo 2 > d/x", "d/x"},
		{"rm -r d; touch d", "touch d/new", "d"},
	} {
		steps := `steps: [{name: a, run: 'mkdir d; touch d/x', outputs: [d]}, {name: b, run: '` + c[0] + `', outputs: [d]},
			{name: c, needs: [a], run: '` + c[1] + `', outputs: [d]}, {name: join, needs: [b, c], run: ':'`
		steps = strings.ReplaceAll(steps, "\t", " ")
		l.run(steps + "}]").fails("cannot join steps b and c, whose outputs differ at " + c[2] + ";")
		l.run(steps + `, inputs: ["!d"]}]`).succeeds()
	}
}

func TestAKeptStepNeverHidesTheMendedCode(t *testing.T) {
	t.Parallel()
	const spec = `steps:
- {name: prepare, run: echo 3 > stats.json, outputs: ["*.json"]}
- {name: train, run: 'cat config.json stats.json; grep -q good config.json'}`
	l := newLab(t)
	l.write("config.json", "bad\n")
	first := l.run(spec).fails()
	l.write("config.json", "good\n")
	second := l.retry(first, spec).prints("good\n3\n").warns("config.json")
	testkit.Equal(t, "prepare:Succeeded/Reused train:Succeeded", phases(second.Workflow))
}

func TestTheNewestFileIsTheSameEverywhere(t *testing.T) {
	t.Parallel()
	const list = `run: 'echo $(ls -t f) $(ls -td d/*) $(ls -t)'`
	l := newLab(t)
	l.write("code", "")
	for range 2 {
		l.run(`steps:
- name: train
  cache: true
  outputs: [f, d]
  run: |
    mkdir -p f d/1 d/2
    ln -s b f/l
    touch -t 202001030000 f/a; touch -t 202001010000 f/b; touch -h -t 202001020000 f/l; touch -t 202001040000 f/c
    touch -t 201901020000 d/2/w; touch -t 201901010000 d/1/w
- {name: shared, ` + list + `}
- {name: touches, run: touch f/b code}
- {name: again, ` + list + `}
- {name: own, isolate: true, ` + list + `}`).prints(strings.Repeat("c a l b d/2 d/1 code f d\n", 3))
	}
}

func TestEachRepeatOfASweepHasItsOwnCacheEntry(t *testing.T) {
	t.Parallel()
	const spec = `{parallelism: 1, steps: [{name: a, cache: true, matrix: {repeat: ["1", "2", "2"]}, run: echo ran >> $OUT/runs}]}`
	l := newLab(t)
	l.run(spec).succeeds()
	l.run(spec).succeeds()
	testkit.Equal(t, "ran\nran\nran\n", l.read("runs"))
}

func TestAnInputThatIsIgnoredNamesTheRule(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.write(".gitignore", "data/*\n!data/.gitkeep\n")
	l.write("data/a.csv", "1")
	const spec, want = `steps: [{name: a, inputs: [data], run: ':'}]`, `a: nothing matches its input "data": the code leaves out data/a.csv (data/* in .gitignore)`
	l.run(spec).succeeds().warns(want)
	l.write("data/.gitkeep", "")
	l.run(spec).succeeds().warns(want)
	testkit.Must(t, os.Remove(filepath.Join(l.Dir(), "data/a.csv")))
	l.run(spec).succeeds().warns()
}
