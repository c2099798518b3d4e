package controllers

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
	"github.com/roiergasias/roiergasias/internal/plan/notice"
)

// cronAction is what a CronWorkflow does now.
type cronAction struct {
	// start is the scheduled time of the run to start, or zero.
	start time.Time
	// replace lists the runs to delete first.
	replace []*v1alpha1.Workflow
	// missed says why a run that is due does not start.
	missed string
	next   time.Time
}

// nextAction follows CronJob: of all the times that were missed, only the latest can start.
func nextAction(cron *v1alpha1.CronWorkflow, schedule *cronspec.Schedule, active []*v1alpha1.Workflow, now time.Time) cronAction {
	since := ptr.Deref(cron.Status.LastScheduleTime, cron.CreationTimestamp).Time
	if looked := cron.Status.Changed; looked != nil {
		since = later(looked.LastScheduleTime, since).Time
	}
	due := schedule.Latest(since, now)
	t := cronAction{next: schedule.Next(since)}
	if due.IsZero() {
		return t
	}
	t.next = schedule.Next(due)
	switch deadline := cron.Spec.StartingDeadlineSeconds; {
	case cronspec.MemoryOf(cron).Has(due): // A backfill was first.
	case deadline != nil && now.Sub(due) > time.Duration(*deadline)*time.Second:
		t.missed = "the run for " + due.Format(time.RFC3339) + " missed its starting deadline"
	case cron.Spec.ConcurrencyPolicy == v1alpha1.ForbidConcurrent && len(active) > 0:
		t.missed = "the run for " + due.Format(time.RFC3339) + " waits for " + active[0].Name + " to end"
	case cron.Spec.ConcurrencyPolicy == v1alpha1.ReplaceConcurrent:
		t.start, t.replace = due, active
	default:
		t.start = due
	}
	return t
}

// history is a CronWorkflow's runs, oldest first.
type history struct{ active, succeeded, failed []*v1alpha1.Workflow }

func scheduledTime(wf *v1alpha1.Workflow) time.Time {
	scheduled, _ := time.Parse(time.RFC3339, wf.Annotations[v1alpha1.ScheduledTimeAnnotation]) // Zero sorts first.
	return scheduled
}

// updateHistory sorts a CronWorkflow's runs, and brings its status up to date with them.
func updateHistory(cron *v1alpha1.CronWorkflow, runs []v1alpha1.Workflow) history {
	slices.SortFunc(runs, func(a, b v1alpha1.Workflow) int { return scheduledTime(&a).Compare(scheduledTime(&b)) })
	status := &cron.Status
	status.Active = nil
	var h history
	var active []*v1alpha1.Workflow
	for i := range runs {
		wf := &runs[i]
		if !metav1.IsControlledBy(wf, cron) {
			continue
		}
		isActive := wf.DeletionTimestamp == nil && !wf.Status.Phase.Final()
		if isActive {
			active = append(active, wf)
		}
		if wf.Status.Phase == v1alpha1.Succeeded {
			status.LastSuccessfulTime = later(status.LastSuccessfulTime, endOf(wf))
		}
		if requested(wf) {
			if isActive && holdsSchedule(cron, wf) {
				h.active = append(h.active, wf)
			}
			continue
		}
		status.LastScheduleTime = later(status.LastScheduleTime, scheduledTime(wf))
		switch {
		case wf.DeletionTimestamp != nil:
		case wf.Status.Phase == v1alpha1.Succeeded:
			h.succeeded = append(h.succeeded, wf)
		case wf.Status.Phase.Final():
			h.failed = append(h.failed, wf)
		default:
			h.active = append(h.active, wf)
		}
	}
	const maxActive = 1000
	for _, wf := range active[max(len(active)-maxActive, 0):] {
		status.Active = append(status.Active, v1alpha1.RunReference{Name: wf.Name, UID: string(wf.UID)})
	}
	return h
}

func later(recorded *metav1.Time, t time.Time) *metav1.Time {
	if t = t.Truncate(time.Second); t.IsZero() || recorded != nil && !recorded.Time.Before(t) {
		return recorded
	}
	return &metav1.Time{Time: t}
}

// overLimit returns the finished runs that exceed the history limits.
func (h history) overLimit(spec *v1alpha1.CronWorkflowSpec) []*v1alpha1.Workflow {
	oldest := func(runs []*v1alpha1.Workflow, keep int32) []*v1alpha1.Workflow {
		// One with a notice on its way stays until that has left.
		return slices.DeleteFunc(slices.Clone(runs[:max(len(runs)-int(keep), 0)]), func(wf *v1alpha1.Workflow) bool { return notice.Sending(&wf.Status) })
	}
	return slices.Concat(
		oldest(h.succeeded, ptr.Deref(spec.SuccessfulJobsHistoryLimit, 3)),
		oldest(h.failed, ptr.Deref(spec.FailedJobsHistoryLimit, 1)))
}
