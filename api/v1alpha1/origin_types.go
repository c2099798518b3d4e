package v1alpha1

import "strings"

// Origin is what is left of uses and with, once the roiergasias command has expanded them.
type Origin struct {
	// File is the path, in the code, of the file that declares the step.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	File string `json:"file,omitempty"`

	// Calls names the steps with uses that this step came from, the outermost first.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Calls []StepName `json:"calls,omitempty"`

	// References says what a reference in run stands for, such as params.rate: ${{ steps.tune.rate }}.
	// So the script, and with it the cache key, is the same in every workflow that uses the file.
	// +kubebuilder:validation:MaxProperties=1000
	// +optional
	References map[string]Text `json:"references,omitempty"`
}

// Calls names the steps with uses that the step came from, the outermost first.
func (s *Step) Calls() []string {
	if s.Origin == nil {
		return nil
	}
	return s.Origin.Calls
}

// OwnName is the step's name in the file that declares it.
func (s *Step) OwnName() string {
	calls := s.Calls()
	if len(calls) == 0 {
		return s.Name
	}
	return strings.TrimPrefix(s.Name, calls[len(calls)-1]+"-")
}
