package cli

import (
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestAFailedRunShowsItsMessageUnlessAStepHasTheCause(t *testing.T) {
	const timeout, invalid, abandoned = v1alpha1.ReasonTimeout, v1alpha1.ReasonInvalid, v1alpha1.ReasonAbandoned
	for name, c := range map[string]struct {
		reason, stepReason, halt string
		shown                    bool
	}{
		"a step timed out":                        {timeout, timeout, "", false},
		"a step was invalid":                      {invalid, invalid, "", false},
		"the run timed out":                       {timeout, "", timeout, true},
		"the run timed out, and then finally did": {timeout, timeout, timeout, true},
		"the run was invalid":                     {invalid, "", "", true},
		"its process died":                        {abandoned, abandoned, "", true},
	} {
		t.Run(name, func(t *testing.T) {
			status := v1alpha1.WorkflowStatus{Plan: &v1alpha1.RecordedPlan{Halt: c.halt}, Steps: make([]v1alpha1.StepSummary, 1)}
			status.State = v1alpha1.State{Phase: v1alpha1.Failed, Reason: c.reason, Message: "step one: the wording decides nothing"}
			if c.stepReason != "" {
				status.Steps[0].State = v1alpha1.State{Phase: v1alpha1.Failed, Reason: c.stepReason}
			}
			testkit.Equal(t, c.shown, runMessage(runs.NewRun(&v1alpha1.Workflow{Status: status}, nil), time.Now()) != "")
		})
	}
}
