package launch

import (
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestARetryStandsForAChangeOnlyWithTheSameParams(t *testing.T) {
	was := &v1alpha1.Workflow{Spec: v1alpha1.WorkflowSpec{Params: map[string]string{"bucket": "prod"}}}
	was.Annotations = map[string]string{v1alpha1.ChangeAnnotation: "monday"}
	for bucket, want := range map[string]string{"prod": "monday", "dev": ""} {
		l := &Launch{Workflow: &v1alpha1.Workflow{Spec: v1alpha1.WorkflowSpec{Params: map[string]string{"bucket": bucket}}}}
		l.carryChange(was)
		testkit.Equal(t, want, l.Workflow.Annotations[v1alpha1.ChangeAnnotation])
	}
}
