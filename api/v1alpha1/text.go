package v1alpha1

import (
	"encoding/json"
	"fmt"
)

// The aliases below give the items of lists and maps their bounds in the CRDs.

// StepName is the name of a step.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
type StepName = string

// Line is a short text, such as a glob or an argument.
// +kubebuilder:validation:MaxLength=4096
type Line = string

// Text is the content of a param, a variable or a file.
// +kubebuilder:validation:MaxLength=1048576
type Text = string

// Axis is the values that one matrix axis takes.
// +kubebuilder:validation:MaxItems=1000
type Axis []Line

// Quantity is an amount of a resource, such as 2, "500m" or "16Gi".
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:MaxLength=64
type Quantity string

// UnmarshalJSON takes a string or a number of any size.
func (q *Quantity) UnmarshalJSON(data []byte) error {
	var text string
	if err := json.Unmarshal(data, &text); err == nil {
		*q = Quantity(text)
		return nil
	}
	var number json.Number
	if err := json.Unmarshal(data, &number); err != nil {
		return fmt.Errorf("a quantity is a number or a string: %w", err)
	}
	*q = Quantity(number)
	return nil
}
