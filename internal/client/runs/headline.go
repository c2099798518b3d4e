package runs

import (
	"cmp"
	"slices"
	"strconv"
)

// Goal returns the name of the value that picks a sweep's best combination, or "".
func (r *Run) Goal(step string) string {
	if definition := r.Definition(step); definition != nil && definition.Best != nil {
		return cmp.Or(definition.Best.Max, definition.Best.Min)
	}
	return ""
}

// Headline returns the values that a list of runs shows: the goal of the last sweep that has one,
// or else the numbers of the last step that wrote any.
func (r *Run) Headline() map[string]string {
	numbers := map[string]string{}
	for _, step := range slices.Backward(r.Workflow.Status.Steps) {
		if len(step.Values) == 0 {
			continue
		}
		if goal := r.Goal(step.Name); step.Values[goal] != "" {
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
