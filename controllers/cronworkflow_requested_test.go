package controllers_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
)

func march(day int) time.Time { return time.Date(2024, 3, day, 0, 0, 0, 0, time.UTC) }

// request creates a run as trigger or backfill would.
func (w *world) request(cron *v1alpha1.CronWorkflow, name, by string, at time.Time, change ...func(*v1alpha1.Workflow)) {
	wf := cronspec.NewRun(cron, at)
	wf.Name, wf.Labels[v1alpha1.StartedByLabel] = name, by
	for _, f := range change {
		f(wf)
	}
	w.must(api.Create(w.Context(), wf))
}

// end gives a run its last status while the operator is down.
func (w *world) end(name string, phase v1alpha1.Phase) {
	wf := w.workflow(name)
	wf.Status.Phase, wf.Status.CompletionTime = phase, new(metav1.NewMicroTime(w.Now()))
	w.must(api.Status().Update(w.Context(), wf))
}

func (w *world) awaitRuns(want ...string) {
	w.Helper()
	w.eventually(func() string {
		var runs v1alpha1.WorkflowList
		var names []string
		w.list(&runs)
		for _, wf := range runs.Items {
			names = append(names, wf.Name)
		}
		if slices.Equal(names, want) {
			return ""
		}
		return fmt.Sprintf("the runs are %v, want %v", names, want)
	})
}

func TestSuccessesAreRememberedBeforeAnythingDeletesTheirRuns(t *testing.T) {
	w := emptyWorld(t)
	w.must(w.send("CronWorkflow", "nightly", "schedule: '@daily'\nsuspend: true\nsuccessfulJobsHistoryLimit: 0\nfailedJobsHistoryLimit: 0"+waitingTemplate))
	cron := &v1alpha1.CronWorkflow{}
	w.must(api.Get(w.Context(), w.key("nightly"), cron))
	expiring := func(wf *v1alpha1.Workflow) { wf.Spec.TTLAfterFinished = "0" }
	followed := func(wf *v1alpha1.Workflow) { wf.Annotations[v1alpha1.KeepForAnnotation] = "24h" }
	retried := func(wf *v1alpha1.Workflow) {
		cronspec.Detach(&wf.ObjectMeta)
		wf.OwnerReferences, wf.Labels[v1alpha1.RetryForLabel] = nil, string(cron.UID)
	}
	w.request(cron, "pruned", v1alpha1.StartedByBackfill, march(1))
	w.request(cron, "expired", v1alpha1.StartedByBackfill, march(2), expiring)
	w.request(cron, "retry", "", march(3), retried, expiring)
	w.request(cron, "partial", "", march(4), retried, expiring, func(wf *v1alpha1.Workflow) { wf.Spec.Until = "a" })
	w.request(cron, "triggered", v1alpha1.StartedByTrigger, march(5))
	w.request(cron, "failed", v1alpha1.StartedByBackfill, march(6), expiring, followed)
	for _, name := range []string{"pruned", "expired", "retry", "partial", "triggered"} {
		w.end(name, v1alpha1.Succeeded)
	}
	w.end("failed", v1alpha1.Failed)
	w.startOperator(nil)
	w.awaitRuns("failed")
	cron = w.awaitCron("^Suspended")
	spans := cron.Status.Succeeded.Spans
	if len(spans) != 1 || !spans[0].From.Time.Equal(march(1)) || !spans[0].To.Time.Equal(march(3)) ||
		cron.Status.LastScheduleTime != nil || cron.Status.LastSuccessfulTime == nil {
		t.Errorf("status: %+v", cron.Status)
	}
	w.skip(25 * time.Hour)
	w.awaitRuns()
}

func TestRequestedRunsAndTheConcurrencyPolicy(t *testing.T) {
	w := newWorld(t)
	w.must(w.send("CronWorkflow", "nightly", "schedule: '@every 24h'\nconcurrencyPolicy: Forbid"+waitingTemplate))
	cron := w.awaitCron("^Scheduled")
	w.request(cron, "backfilled", v1alpha1.StartedByBackfill, march(1))
	w.request(cron, "triggered", v1alpha1.StartedByTrigger, w.Now().Add(time.Hour))
	w.skip(25 * time.Hour)
	if cron = w.awaitCron("waits for triggered"); len(cron.Status.Active) != 2 || cron.Status.LastScheduleTime != nil {
		t.Errorf("status: %+v", cron.Status)
	}
	w.must(w.patch(cron, `{"spec":{"concurrencyPolicy":"Replace"}}`))
	w.awaitRuns("backfilled", cronspec.RunName(cron, cron.CreationTimestamp.Add(24*time.Hour)), "triggered")
}

func TestAMissedTimeThatWasBackfilledDoesNotStartAgain(t *testing.T) {
	w := emptyWorld(t)
	w.must(w.send("CronWorkflow", "nightly", "schedule: '@every 24h'\nsuccessfulJobsHistoryLimit: 0"+waitingTemplate))
	cron := &v1alpha1.CronWorkflow{}
	w.must(api.Get(w.Context(), w.key("nightly"), cron))
	w.skew.Add(int64(25 * time.Hour))
	w.request(cron, "backfilled", v1alpha1.StartedByBackfill, cron.CreationTimestamp.Add(24*time.Hour))
	w.end("backfilled", v1alpha1.Succeeded)
	w.startOperator(nil)
	w.awaitCron("^Scheduled")
	w.awaitRuns()
}
