package runs

import (
	"context"
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// The verbs of a request.
const (
	approve = "approve"
	cancel  = "cancel"
	force   = "cancel --force"
	suspend = "suspend"
	resume  = "resume"
)

// request is a change to the spec of a run that has not ended.
type request struct {
	verb string
	step string
}

// check says whether the request still makes sense for the run as it is now.
func (r request) check(run *Run, now *v1alpha1.Workflow) error {
	if now.UID != run.Workflow.UID {
		return deleted(run)
	}
	if now.Status.Phase.Final() {
		return r.tooLate(run)
	}
	return nil
}

func (r request) tooLate(run *Run) error {
	verb, _, _ := strings.Cut(r.verb, " ")
	return fail(ErrBadRequest, "run %s has ended, so there is nothing to %s; `roiergasias retry %[1]s` runs it again",
		run.Workflow.Name, verb)
}

func (r request) apply(spec *v1alpha1.WorkflowSpec) {
	switch r.verb {
	case approve:
		if !slices.Contains(spec.Approved, r.step) {
			spec.Approved = append(spec.Approved, r.step)
		}
	case cancel:
		spec.Cancel = true
	case force:
		spec.Cancel, spec.CancelFinally = true, true
	case suspend, resume:
		spec.Suspend = r.verb == suspend
	}
}

// controls steers runs by the same rules in both places.
type controls struct {
	send func(ctx context.Context, run *Run, r request) error
}

func (c controls) Approve(ctx context.Context, run *Run, step string) error {
	if _, err := run.Summary(step); err != nil {
		return err
	}
	if definition := run.Definition(step); definition == nil || !definition.Approval {
		hint := "none of its steps does"
		if gated := run.gated(); len(gated) > 0 {
			hint = "those that do are " + clip.List(gated, 8)
		}
		return fail(ErrBadRequest, "step %q of run %s needs no approval; %s", step, run.Workflow.Name, hint)
	}
	return c.send(ctx, run, request{approve, step})
}

func (c controls) Cancel(ctx context.Context, run *Run) error {
	return c.send(ctx, run, request{verb: cancel})
}

func (c controls) ForceCancel(ctx context.Context, run *Run) error {
	return c.send(ctx, run, request{verb: force})
}

func (c controls) Suspend(ctx context.Context, run *Run) error {
	return c.send(ctx, run, request{verb: suspend})
}

func (c controls) Resume(ctx context.Context, run *Run) error {
	return c.send(ctx, run, request{verb: resume})
}

func deleted(run *Run) error {
	return fail(ErrNotFound, "run %s was deleted", run.Workflow.Name)
}

// gated lists the steps that have approval.
func (r *Run) gated() []string {
	return slices.DeleteFunc(r.StepNames(), func(name string) bool {
		definition := r.Definition(name)
		return definition == nil || !definition.Approval
	})
}

// AwaitingApproval lists the steps that could start now, if they were approved.
func (r *Run) AwaitingApproval() []string {
	var names []string
	for _, step := range r.Workflow.Status.Steps {
		if step.Reason == v1alpha1.ReasonAwaitingApproval && !step.Phase.Final() &&
			!slices.Contains(r.Workflow.Spec.Approved, step.Name) {
			names = append(names, step.Name)
		}
	}
	return names
}
