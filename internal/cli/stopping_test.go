package cli

import (
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestARunIsNotStoppingBetweenTheAttemptsOfAGroup(t *testing.T) {
	var status v1alpha1.WorkflowStatus
	status.Reason, status.Steps = v1alpha1.ReasonStopping, make([]v1alpha1.StepSummary, 1)
	testkit.Equal(t, true, stopping(&status))
	status.Steps[0].Reason = v1alpha1.ReasonStopping
	testkit.Equal(t, false, stopping(&status))
	status.Plan = &v1alpha1.RecordedPlan{Halt: v1alpha1.ReasonCancelled}
	testkit.Equal(t, true, stopping(&status))
}
