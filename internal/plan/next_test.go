package plan_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestOutcomes(t *testing.T) {
	for name, c := range map[string]struct{ spec, want, message string }{
		"a failure stops the run and names its cause": {
			"steps: [{name: a, run: x}, {name: b, run: fail}, {name: c, run: x}, {name: d, run: x, isolate: true}]",
			"Failed: a=Succeeded b=Failed/StepFailed c=Skipped/NotReached d=Skipped/NotReached",
			"step b failed: exited with code 3 (last line: last)",
		},
		"running segments finish after a failure": {
			"steps: [{name: a, run: fail}, {name: b, run: x, needs: []}, {name: c, run: x, isolate: true}]",
			"Failed: a=Failed/StepFailed b=Succeeded c=Skipped/NotReached", "step a",
		},
		"a skipped step stops only its readers": {
			`steps: [{name: a, run: v=1, when: "false"}, {name: b, run: x}, {name: c, run: "v=2 ${{ steps.a.v }}"},
			  {name: d, run: "${{ steps.c.v }}"}, {name: e, run: x}]`,
			"Succeeded: a=Skipped/ConditionFalse b=Succeeded c=Skipped/ValueSkipped d=Skipped/ValueSkipped e=Succeeded", "",
		},
		"a value that was never written fails its reader": {
			"steps: [{name: a, run: accuracy=1}, {name: b, run: x, when: steps.a.acuracy > 0}]",
			"Failed: a=Succeeded b=Failed/BadValue", `never wrote; did you mean "accuracy"`,
		},
		"every step of finally runs, and one that fails fails the run": {
			"steps: [{name: a, run: x}]\nfinally: [{name: p, run: fail}, {name: q, run: x}]",
			"Failed: a=Succeeded p=Failed/StepFailed q=Succeeded", "step p",
		},
		"finally reads the phase, and a missing value is empty": {
			`{steps: [{name: a, run: fail}], finally: [{name: p, run: x, when: "run.phase == 'Succeeded'"},
			  {name: q, run: x, when: "run.phase == 'Failed' && steps.a.v == ''"}]}`,
			"Failed: a=Failed/StepFailed p=Skipped/ConditionFalse q=Succeeded", "step a",
		},
		"a failed combination fails the step": {
			"parallelism: 1\nsteps: [{name: a, run: v=@g, matrix: {g: [ok, fail, never]}}, {name: b, run: x}]",
			"Failed: a=Failed/StepFailed b=Skipped/NotReached", "combination 1 (g=fail): exited with code 3",
		},
		"an empty axis skips the step": {
			"steps: [{name: a, run: 'l=[]'}, {name: b, run: x, matrixFrom: {g: steps.a.l}}, {name: c, run: x}]",
			"Succeeded: a=Succeeded b=Skipped/EmptyMatrix c=Succeeded", "",
		},
		"an axis that is no list fails": {
			"steps: [{name: a, run: l=1}, {name: b, run: x, matrixFrom: {g: '${{ steps.a.l }}'}}]",
			"Failed: a=Succeeded b=Failed/BadValue", "steps.a.l is not a JSON list",
		},
		"best needs a number": {
			"steps: [{name: a, run: v=@g, matrix: {g: [NaN, high]}, best: {max: v}}]",
			"Failed: a=Failed/BadValue", "no combination wrote a number for v",
		},
		"a value cannot name a node that cannot exist": {
			"steps: [{name: a, run: v=a/b}, {name: b, run: x, node: '${{ steps.a.v }}'}]",
			"Failed: a=Succeeded b=Failed/BadValue", "cannot be a node's label",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, strings.ReplaceAll(c.spec, "\t", "")).finish()
			s.expect(c.want)
			testkit.Contains(t, s.wf.Status.Message, c.message)
			if s.wf.Status.CompletionTime == nil || len(s.wf.Status.Conditions) != 1 {
				t.Errorf("status: %+v", s.wf.Status)
			}
		})
	}
}

func TestConditions(t *testing.T) {
	const params = `{ten: "10", nine: "9", version: "1.10", learning-rate: "1e-3", word: abc, flag: "True", bad: nan}`
	for when, want := range map[string]string{
		"params.ten > params.nine":                             "Succeeded",
		"params.ten > '9'":                                     "Skipped",
		"params.version == '1.1'":                              "Skipped",
		"params.version == 1.1 && params.version == '1.10'":    "Succeeded",
		"params.version in ['1.9', '1.10']":                    "Succeeded",
		"params.ten in [9, 10] && params.ten == 10":            "Succeeded",
		"params.learning-rate < 0.01":                          "Succeeded",
		"params.ten - 1 == params.nine && params.ten * 2 > 19": "Succeeded",
		"int(params.ten) % 2 == 0 && params.nine % 2 == 1":     "Succeeded",
		"params.ten.startsWith('1') && size(params.ten) == 2":  "Succeeded",
		"params.word != 'params.ten'":                          "Succeeded",
		"params.flag && params.flag == true":                   "Succeeded",
		"true || steps.a.none > 1":                             "Succeeded",
		"params.word > 1":                                      "Failed",
		"params.bad > 1":                                       "Skipped",
		"params.ten":                                           "Failed",
	} {
		s := simulate(t, fmt.Sprintf("params: %s\nsteps: [{name: a, run: x}, {name: b, run: x, when: %q}]", params, when)).finish()
		if got := s.wf.Status.Steps[1]; string(got.Phase) != want {
			t.Errorf("%s: %s (%s), want %s", when, got.Phase, got.Message, want)
		}
	}
}

func TestSweepPassesOnListsInOrderOfIndex(t *testing.T) {
	s := simulate(t, `
steps:
  - {name: plan, run: 'l=["x",1.10]'}
  - {name: a, run: v=@z, matrix: {z: ["1", "2"]}, matrixFrom: {b: steps.plan.l}}
  - {name: b, run: "${{ steps.a.v }} ${{ steps.a.b }}"}`).finish()
	want := map[string]string{"steps.a.v": `["1","2","1","2"]`, "steps.a.b": `["x","x","1.10","1.10"]`}
	if diff := cmp.Diff(want, s.last().Values); diff != "" {
		t.Error(diff)
	}
	if got := s.last().Ancestors[1]; got.Combinations != 4 || got.Best != nil {
		t.Errorf("ancestor: %+v", got)
	}
}

func TestBestIgnoresNaNAndTakesTheLowestIndexOnATie(t *testing.T) {
	for best, want := range map[string]int{"max": 2, "min": 1} {
		s := simulate(t, `steps: [{name: a, run: v=@g, matrix: {g: [nan, "9", "10", "1e1", "9.0"]}, best: {`+best+`: v}},
  {name: b, run: "${{ steps.a.g }}"}]`).finish()
		work := s.last()
		if *work.Ancestors[0].Best != want || work.Values["steps.a.g"] != s.wf.Spec.Steps[0].Matrix["g"][want] {
			t.Errorf("%s: index %d, values %v", best, *work.Ancestors[0].Best, work.Values)
		}
	}
}

const guarded = "steps: [{name: a, run: x}, {name: b, run: x, approval: true}]\nfinally: [{name: z, run: x}]\n"

func TestApprovalAndSuspendHoldNewSegments(t *testing.T) {
	s := simulate(t, guarded).finish()
	s.expect("Running: a=Succeeded b=Pending/AwaitingApproval z=Pending")
	testkit.Contains(t, s.wf.Status.Message, "roiergasias approve run b")
	s.wf.Spec.Approved, s.wf.Spec.Suspend = []string{"b"}, true
	s.finish().expect("Suspended: a=Succeeded b=Pending/Suspended z=Pending")
	s.wf.Spec.Suspend = false
	s.finish().expect("Succeeded: a=Succeeded b=Succeeded z=Succeeded")
}

func TestCancelStopsWhatRunsThenFinallyRuns(t *testing.T) {
	s := simulate(t, guarded)
	s.wf.Spec.Cancel, s.wf.Spec.Suspend = true, true
	s.finish().expect("Cancelled: a=Cancelled/Cancelled b=Skipped/NotReached z=Succeeded")
	if c := s.wf.Status.Conditions[0]; c.Type != v1alpha1.ConditionFailed || c.Reason != v1alpha1.ReasonCancelled {
		t.Errorf("condition: %+v", c)
	}
}

func TestTimeoutFailsTheRunAndALaterCancelChangesNothing(t *testing.T) {
	s := simulate(t, guarded+"timeout: 1h").finish()
	if want := s.wf.Status.StartTime.Add(time.Hour); !s.wake.Equal(want) {
		t.Errorf("wakes at %s, want %s", s.wake, want)
	}
	s.now = s.wake
	s.decide()
	s.wf.Spec.Cancel = true
	s.finish().expect("Failed: a=Succeeded b=Skipped/NotReached z=Succeeded")
	testkit.Contains(t, s.wf.Status.Message, "timed out after 1h")
}

func TestAStaleStepRunCannotTakeBackAStepsEnd(t *testing.T) {
	s := simulate(t, "steps: [{name: a, run: x}, {name: b, run: x, approval: true}]").finish()
	if d := s.decide(); d.NeedsFreshRead {
		t.Errorf("with its StepRun as it is: %+v", d)
	}
	s.stepRuns[0].Status = v1alpha1.StepRunStatus{}
	if d := s.decide(); !d.NeedsFreshRead {
		t.Errorf("with its StepRun as it was: %+v", d)
	}
}

func TestDeletedStepRunIsNeverStartedAgain(t *testing.T) {
	for _, first := range []string{"{name: a, run: v=1}", "{name: a, run: v=1, matrix: {g: [p, q]}, best: {max: v}}"} {
		text := "steps: [" + first + ", {name: b, run: x, approval: true, when: steps.a.v == 1}]"
		s := simulate(t, text)
		s.stepRuns = s.stepRuns[1:]
		if d := s.decide(); !d.NeedsFreshRead || len(d.Start) > 0 {
			t.Errorf("decision: %+v", d)
		}
		s.finish().expect("Failed: a=Failed/StepRunDeleted b=Skipped/NotReached")

		s = simulate(t, text).finish()
		s.stepRuns, s.wf.Spec.Approved = nil, []string{"b"}
		s.finish().expect("Succeeded: a=Succeeded b=Succeeded")
	}
}

func TestStatusStaysSmallWhenEveryStepOfAWideGraphFails(t *testing.T) {
	spec := &v1alpha1.WorkflowSpec{}
	for i := range plan.MaxSteps {
		spec.Steps = append(spec.Steps, v1alpha1.Step{Name: fmt.Sprint("s", i), Run: "x", Needs: []string{}})
	}
	s := start(t, spec, plan.Laptop, nil)
	for _, sr := range s.active() {
		transition.FailCurrent(sr, v1alpha1.ReasonPodFailed, strings.Repeat("m", 4000), s.now).LastLines = strings.Repeat("l", 1000)
		transition.Conclude(sr, s.now)
	}
	status := s.finish().wf.Status
	data, err := json.Marshal(status)
	if err != nil || len(data) > 512<<10 || status.Phase != v1alpha1.Failed || status.Steps[0].LastLines == "" {
		t.Errorf("%s in %d bytes: %v", status.Phase, len(data), err)
	}
}

func TestFailureInFinallyDoesNotHideATimeout(t *testing.T) {
	s := simulate(t, "timeout: 1s\nsteps: [{name: a, run: x, approval: true}]\nfinally: [{name: z, run: fail}]").finish()
	testkit.Contains(t, s.wf.Status.Reason+": "+s.wf.Status.Message, "Timeout: the run timed out after 1s; then step z failed")
}
