package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/text/suggest"
)

// This file decides what spec.until does. Begin skips the steps that it leaves out, so the scheduler never reads it.

// CheckUntil says why a run cannot stop at the named step, if it cannot.
func (p *Plan) CheckUntil(name string) error {
	switch steps := p.Named(name); {
	case name == "":
	case len(steps) == 0:
		hint := suggest.Hint(name, p.names())
		if hint == "" {
			hint = "; the steps are " + clip.List(p.names(), 5)
		}
		return fmt.Errorf("there is no step %.80q%s", name, hint)
	case steps[0].Finally:
		return fmt.Errorf("step %q is in finally, which always runs; name one of steps", name)
	}
	return nil
}

// leftOut reports whether wf stops without running the step.
func (p *Plan) leftOut(wf *v1alpha1.Workflow, step *Step) bool {
	wanted := p.Named(wf.Spec.Until)
	return len(wanted) > 0 && !step.Finally &&
		!slices.ContainsFunc(wanted, func(last *Step) bool { return step == last || last.ancestors.has(step.Index) })
}

func leftOutMessage(wf *v1alpha1.Workflow) string {
	return "the run goes only as far as " + wf.Spec.Until
}

// LeftOut names the steps of a run that were skipped because of spec.until.
func LeftOut(status *v1alpha1.WorkflowStatus) (names []string) {
	for i := range status.Steps {
		if status.Steps[i].Reason == v1alpha1.ReasonNotRequested {
			names = append(names, status.Steps[i].Name)
		}
	}
	return names
}

// successMessage tells a run that stopped early, or had failures, from one that did all of its work.
func (r *run) successMessage() string {
	var remarks []string
	if failures := r.allowedFailures(); len(failures) > 0 {
		remarks = append(remarks, enumerate(failures))
	}
	if names := LeftOut(&r.Status); len(names) > 0 {
		remarks = append(remarks, "until left out "+enumerate(names))
	}
	return strings.Join(remarks, "; ")
}
