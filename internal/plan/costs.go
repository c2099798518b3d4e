package plan

import (
	"strings"

	"github.com/roiergasias/roiergasias/internal/plan/podspec"
)

// CEL's type check and the strategic merge take time by the square of their input. Without these limits,
// one workflow could keep the CLI or the operator busy for minutes. Neither applies to a run that has started.
const (
	// maxConditionCost has room for the largest single condition.
	maxConditionCost = 20_000_000
	maxMergeCost     = 20_000_000
)

// costs adds up the squares.
type costs struct{ conditions, merges int }

// conditionSize counts the texts, names, numbers and signs of a condition.
func conditionSize(source string) int {
	return len(strings.Join(strings.Fields(conditionToken.ReplaceAllLiteralString(source, "x")), ""))
}

// affordCondition reports whether one more condition may be compiled.
func (c *compiler) affordCondition(at path, source string) bool {
	if c.Lenient {
		return true
	}
	if c.costs.conditions > maxConditionCost {
		return false
	}
	parts := conditionSize(source)
	if c.costs.conditions += parts * parts; c.costs.conditions > maxConditionCost {
		c.Fail(at, "with this one, the conditions are too large together: the squares of their sizes pass the limit of %d; "+
			"let a step decide, and test its value", maxConditionCost)
	}
	return c.costs.conditions <= maxConditionCost
}

// affordMerge reports whether one more pod may be merged from the workflow's settings and a step's.
func (c *compiler) affordMerge(step *Step, base, own podspec.Layer) bool {
	if c.Lenient {
		return true
	}
	if c.costs.merges > maxMergeCost {
		return false
	}
	if c.costs.merges += podspec.MergeCost(base, own); c.costs.merges > maxMergeCost {
		c.Fail(step.path, "with the pod of step %q, the lists of the jobTemplates are too long to merge: "+
			"the squares of their lengths pass the limit of %d; shorten them, or give more steps the same settings", step.Name, maxMergeCost)
	}
	return c.costs.merges <= maxMergeCost
}
