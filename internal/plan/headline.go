package plan

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// Headline returns the values that sum a run up: the goal of the last sweep that has one,
// or else the numbers of the last step that wrote any.
func Headline(wf *v1alpha1.Workflow) map[string]string {
	goals := map[string]string{}
	for _, steps := range [][]v1alpha1.Step{wf.Spec.Steps, wf.Spec.Finally} {
		for i := range steps {
			if best := steps[i].Best; best != nil {
				goals[steps[i].Name] = cmp.Or(best.Max, best.Min)
			}
		}
	}
	numbers := map[string]string{}
	for _, step := range slices.Backward(wf.Status.Steps) {
		if goal := goals[step.Name]; step.Values[goal] != "" {
			return map[string]string{goal: step.Values[goal]}
		}
		if len(numbers) > 0 {
			continue
		}
		for name, text := range step.Values {
			if _, err := strconv.ParseFloat(text, 64); err == nil {
				numbers[name] = text
			}
		}
	}
	return numbers
}
