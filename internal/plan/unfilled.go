package plan

import (
	"regexp"
	"slices"

	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// This file finds references that would never get the value that their author expects.

// statusFields are fields of a step's status that look like values. Each pattern finds a script that writes such a value.
var statusFields = map[string]*regexp.Regexp{
	"phase":    regexp.MustCompile(`(^|[^\w.-]|\\n)phase(=|<<)`),
	"exitCode": regexp.MustCompile(`(^|[^\w.-]|\\n)exitCode(=|<<)`),
}

// warnOfStatusReads warns and does not refuse, since a program that the script calls may write such a value.
func (c *compiler) warnOfStatusReads(step *Step) {
	for _, r := range step.reads {
		writes := statusFields[r.Name]
		if r.Kind != ref.Steps || writes == nil {
			continue
		}
		if writer := c.byName[r.Step]; slices.Contains(writer.axes(), r.Name) || writes.MatchString(writer.Run) {
			continue
		}
		effect := "this step fails"
		if step.Finally {
			effect = "it is empty"
		}
		c.warn(step, "%s is not the status of step %s, and %s unless that step writes a value named %s; "+
			"to learn how the run went, read run.phase in finally", r, r.Step, effect, r.Name)
	}
}

// checkArithmetic refuses a param that the script does arithmetic with, if it is no integer.
// A step with a condition may never run with it, and an empty param is yet to be set.
// On a laptop the step fails for it, with the exit status that scripts know.
func (c *compiler) checkArithmetic(step *Step) {
	if c.options.Target != Cluster || step.When != "" {
		return
	}
	for _, b := range step.script.Bindings {
		meant := step.meant(b.Ref)
		value := c.spec.Params[meant.Name]
		if !b.Integer || meant.Kind != ref.Params || value == "" {
			continue
		}
		if _, ok := ref.Integer(value); !ok {
			c.FailAt(step.path.To("run"), b.Offset, "the script does arithmetic with %s, which is %.80q and not an integer", b.Ref, value)
		}
	}
}
