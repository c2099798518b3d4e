// Package notice decides which notices a run sends, and what they say. The operator and the laptop driver share it.
package notice

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
)

// AddDue adds a notice for each event that a status shows and that has none yet. Save both together, so that
// no event is lost. It never writes to the record that was there.
func AddDue(status *v1alpha1.WorkflowStatus, now time.Time) {
	if status.Notify == nil {
		return
	}
	record := *status.Notify
	add := func(event v1alpha1.Event, step string) {
		for _, receiver := range record.Receivers {
			same := func(n v1alpha1.Notice) bool {
				return n.Event == event && n.Step == step && n.SecretName == receiver.SecretName
			}
			if plan.Wants(receiver, event) && !slices.ContainsFunc(record.Notices, same) {
				record.Notices = append(slices.Clip(record.Notices), v1alpha1.Notice{
					Event: event, Step: step, SecretName: receiver.SecretName, Time: metav1.NewTime(now).Rfc3339Copy(), Delivery: v1alpha1.Sending,
				})
			}
		}
	}
	if status.Phase.Final() {
		add(v1alpha1.Event(status.Phase), "")
	} else {
		for i := range status.Steps {
			if step := &status.Steps[i]; step.Reason == v1alpha1.ReasonAwaitingApproval {
				add(v1alpha1.EventApproval, step.Name)
			}
		}
	}
	status.Notify = &record
}

// All returns a run's notices.
func All(status *v1alpha1.WorkflowStatus) []v1alpha1.Notice {
	if status.Notify == nil {
		return nil
	}
	return status.Notify.Notices
}

// Sending reports whether a run has a notice on its way. Such a run is not cleaned up.
func Sending(status *v1alpha1.WorkflowStatus) bool {
	return slices.ContainsFunc(All(status), func(n v1alpha1.Notice) bool { return n.Delivery == v1alpha1.Sending })
}

// ID identifies a notice. It is the same each time that the notice is sent.
func ID(wf *v1alpha1.Workflow, n v1alpha1.Notice) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s/%s/%s", wf.UID, n.Event, n.Step, n.SecretName))
	return hex.EncodeToString(sum[:16])
}

// Subject says what a notice tells, as in "Failed" or "Approval of publish".
func Subject(n v1alpha1.Notice) string {
	if n.Step != "" {
		return string(n.Event) + " of " + n.Step
	}
	return string(n.Event)
}

// Warning says why a notice has not arrived. It is empty if nothing is wrong.
func Warning(n v1alpha1.Notice) string {
	if n.Message == "" {
		return ""
	}
	to, state := "", "was not sent"
	if n.SecretName != "" {
		to = " for the Secret " + n.SecretName
	}
	if n.Delivery == v1alpha1.Sending {
		state = "is not sent yet"
	}
	return fmt.Sprintf("the notice %q%s %s: %s", Subject(n), to, state, n.Message)
}

// Warnings returns the Warning of each of a run's notices that has one.
func Warnings(status *v1alpha1.WorkflowStatus) (warnings []string) {
	for _, n := range All(status) {
		if warning := Warning(n); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}
