package laptop

import (
	"context"
	"slices"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// approvals is the state of the questions to Options.Approve.
type approvals struct {
	asked []string
	// answers brings the answer to the open question, which is the last one asked. It is nil if none is open.
	answers chan answer
	cancel  context.CancelFunc
}

type answer struct {
	step     string
	approved bool
	err      error
}

func (a *approvals) withdraw() {
	if a.answers != nil {
		a.cancel()
		a.answers = nil
	}
}

func (d *driver) askForApproval() {
	var waiting []string
	for i := range d.wf.Status.Steps {
		if step := &d.wf.Status.Steps[i]; step.Reason == v1alpha1.ReasonAwaitingApproval {
			waiting = append(waiting, step.Name)
		}
	}
	a := &d.approvals
	if a.answers != nil && slices.Contains(waiting, a.asked[len(a.asked)-1]) {
		return
	}
	a.withdraw()
	next := slices.IndexFunc(waiting, func(step string) bool { return !slices.Contains(a.asked, step) })
	if next < 0 || d.Approve == nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	step, answers := waiting[next], make(chan answer, 1)
	a.asked, a.answers, a.cancel = append(a.asked, step), answers, cancel
	go func() {
		approved, err := d.Approve(ctx, step)
		answers <- answer{step, approved, err}
	}()
}

func (d *driver) takeAnswer(a answer) {
	d.approvals.withdraw()
	switch {
	case a.err != nil:
	case a.approved:
		d.wf.Spec.Approved = append(d.wf.Spec.Approved, a.step)
	case d.plan.Step(a.step).Finally:
		d.wf.Spec.CancelFinally = true // A cancelled run would still wait for it.
	default:
		d.wf.Spec.Cancel = true
	}
}
