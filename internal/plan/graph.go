package plan

import (
	"math/big"
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// stepSet is a set of steps, by index.
type stepSet struct{ bits big.Int }

func (s *stepSet) has(i int) bool        { return s.bits.Bit(i) == 1 }
func (s *stepSet) add(i int)             { s.bits.SetBit(&s.bits, i, 1) }
func (s *stepSet) addAll(other *stepSet) { s.bits.Or(&s.bits, &other.bits) }

// declareSteps fills Steps, and reports whether there is anything more to check.
func (c *compiler) declareSteps() bool {
	if c.spec.WorkflowYAML != nil {
		return c.declareTasks()
	}
	if len(c.spec.Steps) == 0 {
		c.Fail(path{"steps"}, "a workflow needs steps, each with a name and a run")
		return false
	}
	if !c.Within(path{"steps"}, len(c.spec.Steps), MaxSteps, "entries") ||
		!c.Within(path{"finally"}, len(c.spec.Finally), MaxFinally, "entries") {
		return false
	}
	for i := range c.spec.Steps {
		c.declare(&c.spec.Steps[i], path{"steps", i})
	}
	for i := range c.spec.Finally {
		c.declare(&c.spec.Finally[i], path{"finally", i}).Finally = true
	}
	return true
}

func (c *compiler) declare(declared *v1alpha1.Step, at path) *Step {
	step := &Step{Step: declared, Index: len(c.Steps), path: at}
	step.paramAxes = c.repeats.sharedAxes()
	c.Steps = append(c.Steps, step)
	switch {
	case step.Name == "":
		c.Fail(at.To("name"), "a step needs a name")
	case !ref.ValidStep(step.Name):
		c.Fail(at.To("name"), "%q cannot name a step; use at most 63 lower-case letters, digits and hyphens", step.Name)
	case c.byName[step.Name] != nil:
		c.Fail(at.To("name"), "two steps are named %q", step.Name)
	}
	if c.byName[step.Name] == nil {
		c.byName[step.Name] = step
	}
	return step
}

// link works out each step's parents and ancestors, and an order in which the steps can run.
func (c *compiler) link() {
	for _, step := range c.Steps {
		step.Parents = c.needs(step)
	}
	done := make([]bool, len(c.Steps))
	for _, step := range c.Steps {
		c.visit(step, done, nil)
	}
}

func (c *compiler) needs(step *Step) []int {
	var parents []int
	if step.Finally {
		for i := range c.spec.Steps {
			parents = append(parents, i)
		}
	}
	if step.Needs == nil && step.Index > 0 {
		parents = append(parents, step.Index-1)
	}
	if !c.Within(step.path.To("needs"), len(step.Needs), MaxSteps, "entries") {
		return nil
	}
	for i, name := range step.Needs {
		switch need := c.byName[name]; {
		case need == nil && len(c.Problems) > maxProblems:
		case need == nil:
			c.Fail(step.path.To("needs", i), "step %q needs unknown step %q%s", step.Name, name, c.Hint(name, c.names()))
		case need.Finally && !step.Finally:
			c.Fail(step.path.To("needs", i), "step %q cannot need %q, which is in finally and runs last", step.Name, name)
		default:
			parents = append(parents, need.Index)
		}
	}
	slices.Sort(parents)
	return slices.Compact(parents)
}

// visit puts a step into the order after its ancestors. It reports an edge that closes a cycle, and drops it.
func (c *compiler) visit(step *Step, done []bool, trail []*Step) {
	if done[step.Index] {
		return
	}
	trail = append(trail, step)
	var implied stepSet
	step.Parents = slices.DeleteFunc(step.Parents, func(i int) bool {
		parent := c.Steps[i]
		if !done[i] {
			if start := slices.Index(trail, parent); start >= 0 {
				c.reportCycle(trail[start:])
				return true
			}
			c.visit(parent, done, trail)
		}
		implied.addAll(&parent.ancestors)
		step.ancestors.add(i)
		return false
	})
	step.ancestors.addAll(&implied)
	step.Parents = slices.DeleteFunc(step.Parents, implied.has)
	done[step.Index] = true
	c.order = append(c.order, step)
}

// reportCycle points at a needs in the cycle. There is one, since the default only points backwards.
func (c *compiler) reportCycle(cycle []*Step) {
	names := make([]string, len(cycle))
	for i, step := range cycle {
		names[i] = step.Name
	}
	for i, step := range cycle {
		if at := slices.Index(step.Needs, names[(i+1)%len(names)]); at >= 0 {
			loop := slices.Concat(names[i:], names[:i+1])
			c.Fail(step.path.To("needs", at), "the steps wait for each other in a cycle: %s", strings.Join(loop, " needs "))
			return
		}
	}
}
