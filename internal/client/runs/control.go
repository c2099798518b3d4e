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

// Request is a change to the spec of a run that has not ended.
type Request struct {
	verb string
	step string
}

// Check says whether the request still makes sense for the run as it is now.
func (r Request) Check(run *Run, now *v1alpha1.Workflow) error {
	if now.UID != run.Workflow.UID {
		return Deleted(run)
	}
	if now.Status.Phase.Final() {
		return r.tooLate(run)
	}
	return nil
}

func (r Request) tooLate(run *Run) error {
	verb, _, _ := strings.Cut(r.verb, " ")
	return Errorf(ErrBadRequest, "run %s has ended, so there is nothing to %s; `roiergasias retry %[1]s` runs it again",
		run.Workflow.Name, verb)
}

// StopsFinally reports whether the request is a forced cancel.
func (r Request) StopsFinally() bool { return r.verb == force }

// Apply makes the change.
func (r Request) Apply(spec *v1alpha1.WorkflowSpec) {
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

// Controls steers runs by the same rules in both places.
type Controls struct {
	Send func(ctx context.Context, run *Run, r Request) error
}

// Approve implements Source.
func (c Controls) Approve(ctx context.Context, run *Run, step string) error {
	if _, err := run.Summary(step); err != nil {
		return err
	}
	if definition := run.Definition(step); definition == nil || !definition.Approval {
		hint := "none of its steps does"
		if gated := run.gated(); len(gated) > 0 {
			hint = "those that do are " + clip.List(gated, 8)
		}
		return Errorf(ErrBadRequest, "step %q of run %s needs no approval; %s", step, run.Workflow.Name, hint)
	}
	return c.Send(ctx, run, Request{approve, step})
}

// Cancel implements Source.
func (c Controls) Cancel(ctx context.Context, run *Run) error {
	return c.Send(ctx, run, Request{verb: cancel})
}

// ForceCancel implements Source.
func (c Controls) ForceCancel(ctx context.Context, run *Run) error {
	return c.Send(ctx, run, Request{verb: force})
}

// Suspend implements Source.
func (c Controls) Suspend(ctx context.Context, run *Run) error {
	return c.Send(ctx, run, Request{verb: suspend})
}

// Resume implements Source.
func (c Controls) Resume(ctx context.Context, run *Run) error {
	return c.Send(ctx, run, Request{verb: resume})
}

// Deleted is the error for a run that is gone.
func Deleted(run *Run) error {
	return Errorf(ErrNotFound, "run %s was deleted", run.Workflow.Name)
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
