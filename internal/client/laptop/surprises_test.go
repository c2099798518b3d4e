package laptop_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func resume(spec *v1alpha1.WorkflowSpec) { spec.Resume = true }

// crashOnce saves the file rate as its checkpoint and fails. With a checkpoint, it prints that.
const crashOnce = `run: 'if [ ! -e $ROI_CHECKPOINT/w ]; then cp rate $ROI_CHECKPOINT/w; exit 1; fi; cat $ROI_CHECKPOINT/w'`

func TestAResultFromAnOlderCheckpointIsNotCached(t *testing.T) {
	const spec = `{steps: [{name: train, cache: true, inputs: [rate], ` + crashOnce + `}]}`
	l := newLab(t)
	l.write("rate", "old")
	failed := l.run(spec).fails()
	l.write("rate", "new")
	l.retry(failed, spec, resume).prints("old").warns()
	failed = l.run(spec).fails()
	l.retry(failed, spec).prints("new")
	testkit.Equal(t, v1alpha1.ReasonCached, l.run(spec).succeeds().Status.Steps[0].Reason)
}

func TestResumingWithOtherDownloadsWarns(t *testing.T) {
	const spec = `{steps: [{name: train, cache: true, inputs: [], download: [{url: 'file://data', path: rate}], ` + crashOnce + `}]}`
	l := newLab(t)
	l.write(".roiignore", "data")
	l.write("data", "old")
	failed := l.run(spec).fails()
	l.write("data", "new")
	l.retry(failed, spec).prints("old").warns("its downloads have changed", "retry --from train")
	l.run(spec).fails()
}

func TestACheckpointOutlivesARetryThatDidNotGetIt(t *testing.T) {
	const spec = `{steps: [{name: prep, run: '%s'}, {name: train, ` + crashOnce + `}]}`
	l := newLab(t)
	l.write("rate", "old")
	first := l.run(fmt.Sprintf(spec, "true")).fails()
	second := l.retry(first, fmt.Sprintf(spec, "false")).fails()
	l.retry(second, fmt.Sprintf(spec, ":"), resume).prints("old")
	l.retry(second, fmt.Sprintf(spec, ":")).fails()
}

func TestACacheHitKeepsTheOrderOfFiles(t *testing.T) {
	for _, isolate := range []bool{false, true} {
		spec := fmt.Sprintf(`{steps: [{name: a, run: 'mkdir d; echo > d/1', outputs: [d]},
			{name: b, cache: true, run: 'for f in 3 2; do sleep 0.05; echo > d/$f; done; touch -t 200001010000 d/0', outputs: [d]},
			{name: c, isolate: %v, run: 'echo $(ls -t d)'}]}`, isolate)
		l := newLab(t)
		l.run(spec).prints("2 3 1 0\n")
		testkit.Equal(t, v1alpha1.ReasonCached, l.run(spec).prints("2 3 1 0\n").Status.Steps[1].Reason)
	}
}

func TestWhatAScriptMayNotMeanIsWarnedOf(t *testing.T) {
	const later, twoDirs = `, {name: z, run: ':'}`, `{name: a, run: 'mkdir x y; echo 1 > x/m; echo 2 > y/%s', upload: [%s]}`
	const linked = `{name: a, run: 'mkdir d; touch d/f; ln -s d l', outputs: [d, l]}, {name: b, inputs: [l], run: touch l/new, `
	for steps, warning := range map[string]string{
		`{name: a, run: echo 1 > code}` + later:                                      "it changed code, which its outputs do not cover",
		`{name: a, run: echo 1 > code}`:                                              "",
		`{name: a, run: printf 0 > code}` + later:                                    "",
		`{name: a, run: 'echo 1 | tee f > code', outputs: [., "!code"]}` + later:     "",
		`{name: a, run: echo > f, outputs: [f]}, {name: b, run: echo 2 > f}` + later: "b: it changed f",

		`{name: a, run: 'mkdir d; touch d/f d/a.log', outputs: [d, "!*.log"]}`:                                `does not leave out d/a.log; write "!**/*.log"`,
		`{name: a, run: 'mkdir d; touch d/f d/a.log', outputs: [d, "!./*.log"]}`:                              "",
		`{name: a, run: 'mkdir d; touch d/f d/a.log', outputs: [d]}, {name: b, run: ':', inputs: ["!*.log"]}`: "in its inputs applies only to the top",

		linked + `outputs: [l/new]}`: "it got the link l as a directory",
		linked + `outputs: [l]}`:     "",

		`{name: a, run: 'echo "v=$(false)" >> $ROI_VALUES'}`:                     "its value v is empty",
		`{name: a, run: 'echo "v=" >> $ROI_VALUES'}`:                             "",
		`{name: a, run: 'echo > m; sleep 600 &', outputs: [m]}`:                  "still running in the background",
		`{name: a, run: 'echo > m; sleep 600 & kill -9 $!; wait', outputs: [m]}`: "",

		`{name: a, run: echo v=nan > $ROI_VALUES}, {name: b, when: steps.a.v > 0.5, run: exit 1}`: `skipped while steps.a.v is "nan"`,
		`{name: a, run: echo v=0.1 > $ROI_VALUES}, {name: b, when: steps.a.v > 0.5, run: exit 1}`: "",

		fmt.Sprintf(twoDirs, "m", `{path: x/m, url: 'file://o/'}, {path: y/m, url: 'file://o/'}`):                                               "it uploads both x/m and y/m",
		fmt.Sprintf(twoDirs, "m", `{path: x, url: 'file://o'}, {path: "y", url: 'file://o'}`):                                                   "it uploads both x/m and y/m",
		fmt.Sprintf(twoDirs, "n", `{path: x, url: 'file://o'}, {path: "y", url: 'file://o'}`):                                                   "",
		`{name: a, run: ':', upload: [{path: code, url: 'file://o'}]}, {name: b, needs: [], run: ':', upload: [{path: code, url: 'file://o'}]}`: "it and step a both upload to",
		`{name: a, run: ':', upload: [{path: code, url: 'file://o/${{ run.name }}/'}]},
		 {name: b, run: 'mkdir d; touch d/f', upload: [{path: d, url: 'file://o/${{ run.name }}/'}]}`: "",
	} {
		t.Run(strings.Fields(warning + " clean")[0], func(t *testing.T) {
			t.Parallel()
			t.Log(steps)
			l := newLab(t)
			l.write("code", "0")
			if r := l.run(`{steps: [` + steps + `]}`).succeeds(); warning == "" {
				r.warns()
			} else {
				r.warns(warning)
			}
		})
	}
}
