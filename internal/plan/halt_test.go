package plan_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

const twoFinally = "\nfinally: [{name: y, run: x}, {name: z, run: x}]"

func TestCancelFinally(t *testing.T) {
	for name, c := range map[string]struct {
		spec string
		// done is how many segments run before the cancel.
		done          int
		want, message string
	}{
		"while a step runs": {"steps: [{name: a, run: x}]" + twoFinally, 0,
			"Cancelled: a=Cancelled/Cancelled y=Skipped/NotReached z=Skipped/NotReached", "finally did not run to its end"},
		"while finally runs": {"steps: [{name: a, run: x}]" + twoFinally, 1,
			"Cancelled: a=Succeeded y=Cancelled/Cancelled z=Skipped/NotReached", "finally did not run to its end"},
		"after a failure": {"steps: [{name: a, run: fail}]" + twoFinally, 1,
			"Failed: a=Failed/StepFailed y=Cancelled/Cancelled z=Skipped/NotReached", "step a failed"},
		"in a sweep": {"parallelism: 1\nsteps: [{name: a, run: x}]\nfinally: [{name: z, run: x, matrix: {g: [p, q, r]}}]", 2,
			"Cancelled: a=Succeeded z=Cancelled/Cancelled", "cancelled"},
		"at an approval": {"steps: [{name: a, run: x}]\nfinally: [{name: z, run: x, approval: true}]", 1,
			"Cancelled: a=Succeeded z=Skipped/NotReached", "cancelled"},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, strings.ReplaceAll(c.spec, "name: y", `name: "y"`))
			for range c.done {
				s.execute(s.active()[0])
				s.decide()
			}
			s.wf.Spec.CancelFinally = true
			s.decide()
			s.wf.Spec.CancelFinally = false // Too late.
			s.finish().expect(c.want)
			testkit.Contains(t, s.wf.Status.Message, c.message)
		})
	}
}

func TestACancelWhenOnlyFinallyIsLeftLetsItFinish(t *testing.T) {
	s := simulate(t, "steps: [{name: a, run: x}]\nfinally: [{name: z, run: x}]")
	s.execute(s.active()[0])
	s.decide()
	s.wf.Spec.Cancel = true
	if d := s.decide(); len(d.Stop) > 0 || d.Status.Plan.HaltTime == nil {
		t.Errorf("decision: %+v", d)
	}
	testkit.Contains(t, s.wf.Status.Message, "roiergasias cancel --force run")
	s.finish().expect("Succeeded: a=Succeeded z=Succeeded")
}

func TestFinallyWaitsTenMinutesForApprovalAfterAHalt(t *testing.T) {
	for name, halt := range map[string]func(*sim){
		"cancel":  func(s *sim) { s.wf.Spec.Cancel = true },
		"timeout": func(s *sim) { s.now = s.wake },
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, "timeout: 48h\nsteps: [{name: a, run: x}]\nfinally: [{name: p, run: x, approval: true}, {name: q, run: x}]").finish()
			s.now = s.now.Add(24 * time.Hour)
			const waiting = "Running: a=Succeeded p=Pending/AwaitingApproval q=Pending"
			s.finish().expect(waiting)
			s.wf.Spec.Suspend = true
			halt(s)
			s.decide()
			if want := s.now.Add(10 * time.Minute); !s.wake.Equal(want) {
				t.Fatalf("wakes at %s, want %s", s.wake, want)
			}
			s.now = s.wake.Add(-2 * time.Second)
			s.finish().expect(waiting)
			s.finish().expect("Failed: a=Succeeded p=Failed/Timeout q=Succeeded")
			testkit.Contains(t, s.wf.Status.Message, "nobody approved it")
		})
	}
}

// refuse decides, and then acts as if the first new StepRun could not be created.
func (s *sim) refuse(lasting bool) {
	refusal := plan.Refusal{StepRun: &s.plan.Next(s.wf, s.stepRuns, s.now).Start[0], Cause: errors.New("no"), Lasting: lasting}
	s.wf.Status = s.plan.Refused(refusal, s.wf, s.stepRuns, s.now).Status
}

func TestARefusedStepRun(t *testing.T) {
	const text = "steps: [{name: a, run: x}, {name: b, run: x, isolate: true}]\nfinally: [{name: z, run: x}]"
	s := simulate(t, text)
	s.execute(s.active()[0])
	s.refuse(true)
	s.finish().expect("Failed: a=Succeeded b=Failed/Invalid z=Succeeded")

	s = simulate(t, text)
	s.execute(s.active()[0])
	for range 2 {
		s.refuse(false)
		s.now = s.now.Add(time.Hour)
	}
	s.expect("Running: a=Succeeded b=Pending/JobRefused z=Pending")
	s.wf.Spec.Cancel = true
	s.refuse(false)
	s.expect("Running: a=Succeeded b=Skipped/NotReached z=Pending/JobRefused")
	s.now = s.now.Add(plan.FinallyStartTimeout)
	s.refuse(false)
	s.expect("Failed: a=Succeeded b=Skipped/NotReached z=Failed/Timeout")
}

func TestOnlyParallelismIsBlamedForAWait(t *testing.T) {
	for parallelism, want := range map[int]string{1: v1alpha1.ReasonAwaitingTurn, 5: ""} {
		s := simulate(t, fmt.Sprintf("suspend: true\nparallelism: %d\nsteps: [{name: a, run: x}, {name: b, run: x, needs: []}]", parallelism))
		s.wf.Spec.Suspend = false
		if d := s.plan.NextAtMost(1, s.wf, nil, s.now); len(d.Start) != 1 || d.Status.Steps[1].Reason != want {
			t.Errorf("parallelism %d: %d start, and b is %+v", parallelism, len(d.Start), d.Status.Steps[1].State)
		}
	}
}
