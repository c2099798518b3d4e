package runs

import (
	"context"
	"slices"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// Verb is what a Request asks for.
type Verb string

// The verbs.
const (
	Approve     Verb = "approve"
	Cancel      Verb = "cancel"
	ForceCancel Verb = "force-cancel"
	Suspend     Verb = "suspend"
	Resume      Verb = "resume"
)

// Request is a change to the spec of a run that has not ended.
type Request struct {
	Verb Verb
	// Step is the step to approve.
	Step string
}

// Check says whether the request still makes sense for the run as it is now.
func (r Request) Check(run *Run, now *v1alpha1.Workflow) error {
	if now.UID != run.Workflow.UID {
		return Deleted(run)
	}
	if now.Status.Phase.Final() {
		return r.TooLate(run)
	}
	return nil
}

// TooLate is the error for a request to a run that has ended.
func (r Request) TooLate(run *Run) error {
	verb := r.Verb
	if verb == ForceCancel {
		verb = Cancel
	}
	return Errorf(ErrBadRequest, "run %s has ended, so there is nothing to %s; `roiergasias retry %[1]s` runs it again",
		run.Workflow.Name, verb)
}

// StopsFinally reports whether the request is a forced cancel.
func (r Request) StopsFinally() bool { return r.Verb == ForceCancel }

// Apply makes the change.
func (r Request) Apply(spec *v1alpha1.WorkflowSpec) {
	switch r.Verb {
	case Approve:
		if !slices.Contains(spec.Approved, r.Step) {
			spec.Approved = append(spec.Approved, r.Step)
		}
	case Cancel:
		spec.Cancel = true
	case ForceCancel:
		spec.Cancel, spec.CancelFinally = true, true
	case Suspend, Resume:
		spec.Suspend = r.Verb == Suspend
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
		if gated := run.GatedSteps(); len(gated) > 0 {
			hint = "those that do are " + clip.List(gated, 8)
		}
		return Errorf(ErrBadRequest, "step %q of run %s needs no approval; %s", step, run.Workflow.Name, hint)
	}
	return c.Send(ctx, run, Request{Approve, step})
}

// Cancel implements Source.
func (c Controls) Cancel(ctx context.Context, run *Run) error {
	return c.Send(ctx, run, Request{Verb: Cancel})
}

// ForceCancel implements Source.
func (c Controls) ForceCancel(ctx context.Context, run *Run) error {
	return c.Send(ctx, run, Request{Verb: ForceCancel})
}

// Suspend implements Source.
func (c Controls) Suspend(ctx context.Context, run *Run) error {
	return c.Send(ctx, run, Request{Verb: Suspend})
}

// Resume implements Source.
func (c Controls) Resume(ctx context.Context, run *Run) error {
	return c.Send(ctx, run, Request{Verb: Resume})
}

// Deleted is the error for a run that is gone.
func Deleted(run *Run) error {
	return Errorf(ErrNotFound, "run %s was deleted", run.Workflow.Name)
}

// GatedSteps lists the steps that need approval.
func (r *Run) GatedSteps() []string {
	return r.StepsWhere(func(step *v1alpha1.Step) bool { return step.Approval })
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
