package v1alpha1

import (
	"slices"
	"strings"
)

// Origin is what is left of uses and with, once the roiergasias command has expanded them.
type Origin struct {
	// File is the path, in the code, of the file that declares the step.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	File string `json:"file,omitempty"`

	// Groups names the steps with uses that this step came from, the outermost first.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Groups []StepName `json:"groups,omitempty"`

	// References says what a reference in run stands for, such as params.rate: ${{ steps.tune.rate }}.
	// So the script, and with it the cache key, is the same in every workflow that uses the file.
	// +kubebuilder:validation:MaxProperties=1000
	// +optional
	References map[string]Text `json:"references,omitempty"`
}

// Groups names the steps with uses that the step came from, the outermost first.
func (s *Step) Groups() []string {
	if s.Origin == nil {
		return nil
	}
	return s.Origin.Groups
}

// GoesBy reports whether name is that of the step, or of one of its groups.
func (s *Step) GoesBy(name string) bool { return s.Name == name || slices.Contains(s.Groups(), name) }

// OwnName is the step's name in the file that declares it.
func (s *Step) OwnName() string {
	groups := s.Groups()
	if len(groups) == 0 {
		return s.Name
	}
	return strings.TrimPrefix(s.Name, groups[len(groups)-1]+"-")
}
