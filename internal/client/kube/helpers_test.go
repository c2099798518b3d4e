package kube

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func parseWorkflow(t *testing.T, name, spec string) *v1alpha1.Workflow {
	t.Helper()
	workflow := &v1alpha1.Workflow{}
	workflow.Name, workflow.Labels = name, map[string]string{"name": name}
	testkit.Must(t, yaml.UnmarshalStrict([]byte(spec), &workflow.Spec))
	return workflow
}
