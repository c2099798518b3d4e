package controllers_test

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

const waitingTemplate = "\nworkflowTemplate: {spec: {image: i, steps: [{name: a, run: '${{ run.scheduledTime }}', approval: true}]}}"

func (w *world) awaitCron(pattern string) *v1alpha1.CronWorkflow {
	w.Helper()
	cron := &v1alpha1.CronWorkflow{}
	w.eventually(func() string {
		w.must(api.Get(w.Context(), w.key("nightly"), cron))
		ready := meta.FindStatusCondition(cron.Status.Conditions, v1alpha1.ConditionReady)
		if ready == nil || !regexp.MustCompile(pattern).MatchString(ready.Reason+": "+ready.Message) {
			return fmt.Sprintf("Ready is %+v, want %s", ready, pattern)
		}
		return ""
	})
	return cron
}

// awaitOnlyRun waits until there is one Workflow, and not that of the given name.
func (w *world) awaitOnlyRun(except string) *v1alpha1.Workflow {
	w.Helper()
	var runs v1alpha1.WorkflowList
	w.eventually(func() string {
		if w.list(&runs); len(runs.Items) != 1 || runs.Items[0].Name == except {
			return fmt.Sprintf("%d Workflows", len(runs.Items))
		}
		return ""
	})
	return &runs.Items[0]
}

const week = 7 * 24 * time.Hour

func TestForbidWaitsForTheRunAndHistoryIsPruned(t *testing.T) {
	w := newWorld(t)
	w.must(w.send("CronWorkflow", "nightly", "schedule: '@every 24h'\nconcurrencyPolicy: Forbid\nfailedJobsHistoryLimit: 0"+waitingTemplate))
	w.awaitCron("^Scheduled: next run at")
	w.skip(week)
	first := w.awaitOnlyRun("")
	w.await(first.Name, "AwaitingApproval")
	w.skip(week)
	if cron := w.awaitCron("^MissedSchedule: .*waits for " + first.Name); len(cron.Status.Active) != 1 {
		t.Errorf("status: %+v", cron.Status)
	}
	w.must(w.patch(first, `{"spec":{"cancel":true}}`))
	w.awaitOnlyRun(first.Name)
}

func TestReplaceDeletesTheRunAndSuspendStartsNone(t *testing.T) {
	w := newWorld(t)
	w.must(w.send("CronWorkflow", "nightly", "schedule: '@every 24h'\nconcurrencyPolicy: Replace\nsuspend: true"+waitingTemplate))
	w.skip(week)
	cron := w.awaitCron("^Suspended")
	if cron.Status.LastScheduleTime != nil {
		t.Errorf("status: %+v", cron.Status)
	}
	w.must(w.patch(cron, `{"spec":{"suspend":false}}`))
	first := w.awaitOnlyRun("")
	w.skip(week)
	w.awaitOnlyRun(first.Name)
}

func TestInvalidCronWorkflowSaysWhy(t *testing.T) {
	w := newWorld(t)
	w.must(w.send("CronWorkflow", "nightly", "schedule: '0 0 30 2 *'\nworkflowTemplate: {spec: {steps: [{name: a, run: x}]}}"))
	w.awaitCron("^Invalid: spec.schedule: .*never comes; spec.workflowTemplate.spec.image: ")
}
