package plan

import (
	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// Combination returns the axes of a sweep's combination, or nil if they cannot be worked out.
// find gives the value of each reference in the step's matrix and matrixFrom.
func Combination(step *v1alpha1.Step, index int, find func(ref.Ref) (string, error)) map[string]string {
	m, err := (&Step{Step: step}).expandMatrix(find)
	if err != nil || index < 0 || index >= m.size {
		return nil
	}
	return m.combination(index)
}
