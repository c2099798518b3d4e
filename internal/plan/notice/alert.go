package notice

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
)

// This file has the notice that a CronWorkflow sends when its looks begin to fail.

// ReasonLookFailed is the reason in that notice, and in the CronWorkflow's Ready condition.
const ReasonLookFailed = "LookFailed"

// NewAlert returns the alert for the look that has just failed, or nil if no receiver wants it.
// Save it together with the look's result, so that it is not lost.
func NewAlert(cron *v1alpha1.CronWorkflow, now time.Time) *v1alpha1.LookAlert {
	failed := &v1alpha1.WorkflowStatus{Notify: &v1alpha1.NotifyStatus{Receivers: plan.Receivers(&cron.Spec.WorkflowTemplate.Spec)}}
	failed.Phase = v1alpha1.Failed
	if AddDue(failed, now); len(All(failed)) == 0 {
		return nil
	}
	status := cron.Status.Changed
	return &v1alpha1.LookAlert{ScheduledTime: status.Looking.ScheduledTime, Message: status.Message, Notices: All(failed)}
}

// StandIn returns a run that does not exist, from which an alert's Job takes its name, its ID and its queue.
func StandIn(cron *v1alpha1.CronWorkflow) *v1alpha1.Workflow {
	scheduled := cron.Status.Changed.Alert.ScheduledTime.UTC()
	wf := cronspec.NewRun(cron, scheduled)
	wf.Name, wf.UID = cron.Name, cron.UID+types.UID(scheduled.Format(time.RFC3339))
	return wf
}

// ComposeAlert returns what a notice of a CronWorkflow's alert says.
func ComposeAlert(cron *v1alpha1.CronWorkflow, n v1alpha1.Notice) *Body {
	alert, wf := cron.Status.Changed.Alert, StandIn(cron)
	b := &Body{
		Version: Version, ID: ID(wf, n), Event: n.Event, Time: n.Time.UTC(),
		CronWorkflow: cron.Name, Namespace: cron.Namespace, Pipeline: wf.Labels[v1alpha1.PipelineLabel],
		ScheduledTime: alert.ScheduledTime.UTC().Format(time.RFC3339),
		Phase:         v1alpha1.Failed, Reason: ReasonLookFailed, Message: printable(alert.Message),
		Command: "roiergasias get " + cron.Name + " -n " + cron.Namespace,
	}
	b.Text = b.slackText()
	return b
}
