package plan_test

import (
	"fmt"
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestMistakesInNotify(t *testing.T) {
	for text, want := range map[string]string{
		`[{events: [Failed]}]`:                        "spec.notify[0]: an entry of notify needs secretName",
		`[{secretName: "https://hooks/token"}]`:       "spec.notify[0].secretName: secretName is the name of a Secret, not the URL",
		`[{secretName: My_Secret}]`:                   "spec.notify[0].secretName: ",
		`[{secretName: "${{ params.none }}"}]`:        `unknown param "none"`,
		`[{secretName: a, events: [failed]}]`:         `spec.notify[0].events[0]: unknown event "failed"; did you mean "Failed"`,
		`[{secretName: a, events: [Failed, Failed]}]`: "events[1]: the event Failed is given twice",
		`[{secretName: a, events: []}]`:               "events is empty",
	} {
		_, err := plan.Compile(parse(t, "steps: [{name: a, run: x}]\nnotify: "+text), plan.Options{Target: plan.Laptop})
		testkit.Contains(t, fmt.Sprint(err), want)
	}
}

func TestReceiversHaveTheirParamsAndValidNames(t *testing.T) {
	spec := parse(t, `{params: {env: prod}, notify: [{secretName: "${{ params.none }}"}, {secretName: "slack-${{ params.env }}"}]}`)
	testkit.Equal(t, []v1alpha1.Receiver{{SecretName: "slack-prod"}}, plan.Receivers(spec))
}

func TestFinallyReadsWhatFailed(t *testing.T) {
	const finally = "\nfinally: [{name: w, run: fail}, {name: z, run: '${{ run.failedStep }} ${{ run.message }}'}]"
	timeOut := func(s *sim) { s.now = s.wake; s.decide() }
	for name, c := range map[string]struct {
		steps         string
		before        func(*sim)
		step, message string
		// blamed is the step that the whole run fails at.
		blamed string
	}{
		"a success": {"[{name: a, run: x}]", func(*sim) {}, "", "", "w"},
		"a failure": {"[{name: a, run: x}, {name: b, run: fail}]", func(*sim) {}, "b", "step b failed: exited with code 3 (last line: last)", "b"},
		"a cancel":  {"[{name: a, run: x}]", func(s *sim) { s.wf.Spec.Cancel = true }, "", "the run was cancelled", "w"},
		"a timeout": {"[{name: a, run: x}]", timeOut, "a", "the run timed out after 1h", "a"},
		"no approval": {"[{name: a, run: x, approval: true}]", timeOut,
			"a", "the run timed out after 1h, while step a was waiting: nobody approved it", "a"},
		"no node": {"[{name: g, run: x, approval: true}, {name: a, needs: [], run: x}, {name: b, needs: [], run: x}]", func(s *sim) {
			s.active()[1].Status.State = v1alpha1.State{Phase: v1alpha1.Pending, Reason: "Unschedulable", Message: "0/2 nodes are available"}
			timeOut(s)
		}, "b", "the run timed out after 1h, while step b was waiting: 0/2 nodes are available", "b"},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, "timeout: 1h\nsteps: "+c.steps+finally)
			c.before(s)
			testkit.Equal(t, map[string]string{"run.failedStep": c.step, "run.message": c.message}, s.finish().last().Values)
			testkit.Equal(t, c.blamed, plan.FailedStep(s.wf).Name)
		})
	}
	_, err := plan.Compile(parse(t, `steps: [{name: a, run: "${{ run.message }}"}]`), plan.Options{Target: plan.Laptop})
	testkit.Contains(t, fmt.Sprint(err), "only the steps of finally can read run.message")
}
