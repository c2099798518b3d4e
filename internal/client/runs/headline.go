package runs

import (
	"cmp"

	"github.com/roiergasias/roiergasias/internal/plan"
)

// Goal returns the name of the value that picks a sweep's best combination, or "".
func (r *Run) Goal(step string) string {
	if definition := r.Definition(step); definition != nil && definition.Best != nil {
		return cmp.Or(definition.Best.Max, definition.Best.Min)
	}
	return ""
}

// Headline returns the values that a list of runs shows.
func (r *Run) Headline() map[string]string { return plan.Headline(r.Workflow) }
