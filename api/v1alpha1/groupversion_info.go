// Package v1alpha1 is the roiergasias.io API: Workflow, CronWorkflow and the internal StepRun.
//
// Durations and quantities are kept as text and jobTemplate as raw JSON, so that one malformed resource
// fails alone and cannot stop a client from listing the rest.
// +kubebuilder:object:generate=true
// +groupName=roiergasias.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	// GroupVersion is the group and version of this API.
	GroupVersion = schema.GroupVersion{Group: "roiergasias.io", Version: "v1alpha1"}

	// SchemeBuilder registers this API's kinds.
	SchemeBuilder = runtime.NewSchemeBuilder(func(s *runtime.Scheme) error {
		s.AddKnownTypes(GroupVersion,
			&Workflow{}, &WorkflowList{}, &StepRun{}, &StepRunList{}, &CronWorkflow{}, &CronWorkflowList{})
		metav1.AddToGroupVersion(s, GroupVersion)
		return nil
	})

	// AddToScheme adds this API's kinds to a scheme.
	AddToScheme = SchemeBuilder.AddToScheme
)
