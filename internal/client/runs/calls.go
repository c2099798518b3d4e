package runs

import "slices"

// Call returns the steps that a step with uses was expanded to, or nil if name is not that of one.
func (r *Run) Call(name string) (steps []string) {
	for _, step := range slices.Concat(r.Workflow.Spec.Steps, r.Workflow.Spec.Finally) {
		if slices.Contains(step.Calls(), name) {
			steps = append(steps, step.Name)
		}
	}
	return steps
}
