package runs

import (
	"slices"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// Verb is what a Request asks for.
type Verb string

// The verbs.
const (
	// Approve lets a step with approval start, now or when its turn comes.
	Approve Verb = "approve"
	// Cancel terminates the run's steps, and then finally runs. ForceCancel stops finally too.
	Cancel      Verb = "cancel"
	ForceCancel Verb = "force-cancel"
	// Suspend keeps new segments from starting, until Resume.
	Suspend Verb = "suspend"
	Resume  Verb = "resume"
)

// Request is a change to the spec of a run that has not ended.
type Request struct {
	Verb Verb
	// Step is the step to approve.
	Step string
}

// Check returns an error if the request makes no sense for the run as it is now.
func (r Request) Check(run *Run, now *v1alpha1.Workflow) error {
	verb := r.Verb
	switch verb {
	case Approve:
		if err := run.checkGated(r.Step); err != nil {
			return err
		}
	case ForceCancel:
		verb = Cancel
	}
	if now.UID != run.Workflow.UID {
		return Deleted(run)
	}
	if now.Status.Phase.Final() {
		where := "on this machine"
		if now.Namespace != "" {
			where = "in namespace " + now.Namespace
		}
		return Errorf(ErrBadRequest, "run %s has ended %s, so there is nothing to %s; use retry to run it again", now.Name, where, verb)
	}
	return nil
}

func (r *Run) checkGated(step string) error {
	gated := r.GatedSteps()
	if _, err := r.Summary(step); err != nil || slices.Contains(gated, step) {
		return err
	}
	hint := "none of its steps does"
	if len(gated) > 0 {
		hint = "those that do are " + clip.List(gated, 8)
	}
	return Errorf(ErrBadRequest, "step %q of run %s needs no approval; %s", step, r.Workflow.Name, hint)
}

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
