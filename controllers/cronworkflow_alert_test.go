package controllers_test

import (
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

const alerting = `workflowTemplate: {spec: {image: i, params: {to: hook}, steps: [{name: a, run: x}],
  notify: [{secretName: "${{ params.to }}"}, {secretName: cheers, events: [Succeeded]}]}}`

func cannotList(cause string) corev1.PodStatus {
	return exited(0, "Completed", string(protocol.Listing{Error: cause}.Encode()))
}

func TestLooksThatBeginToFailSendOneNotice(t *testing.T) {
	w := watching(t, alerting)
	w.nextLook(cannotList("the key has expired <!here>"), "^Failed")
	job, first := w.noticeJob(v1alpha1.EventFailed)
	testkit.Equal(t, []string{"nightly", "", "LookFailed", "roiergasias get nightly -n " + w.namespace},
		[]string{first.CronWorkflow, first.Run, first.Reason, first.Command})
	testkit.Contains(t, first.Text, "the schedule `nightly`", "the key has expired &lt;!here&gt;", first.Command)
	testkit.Equal(t, "hook", job.Spec.Template.Spec.Containers[0].Env[1].ValueFrom.SecretKeyRef.Name)
	w.pod(job, sender(exited(0, "Completed", "")))
	w.awaitGone(job)
	sent := w.nightly().Status.Changed.Alert
	testkit.Equal(t, []any{1, v1alpha1.Sent}, []any{len(sent.Notices), sent.Notices[0].Delivery})

	w.nextLook(cannotList("another cause"), "^Failed")
	w.starts("A")
	testkit.Equal(t, sent, w.nightly().Status.Changed.Alert)
	testkit.Equal(t, 0, len(w.noticeJobs()))

	w.nextLook(cannotList("no such bucket"), "^Failed")
	if _, second := w.noticeJob(v1alpha1.EventFailed); second.ID == first.ID || second.Message != "the look failed: no such bucket" {
		t.Errorf("the second notice: %+v", second)
	}
}

func TestAFailedLookIsToldThoughTheOperatorIsKilledAfterEveryWrite(t *testing.T) {
	w := watching(t, alerting)
	w.pass(day)
	pod := w.lookPod()
	w.stop()
	w.setStatus(pod, cannotList("the key has expired"))
	sent := func() bool {
		alert := w.nightly().Status.Changed.Alert
		return alert != nil && alert.Notices[0].Delivery == v1alpha1.Sent
	}
	jobs := map[string]bool{}
	for !sent() {
		var died atomic.Bool
		w.startOperator(dieAfterOneWrite(&died, &atomic.Int32{}))
		testkit.Eventually(t, "a write", died.Load)
		w.stop()
		for _, job := range w.noticeJobs() {
			if !jobs[string(job.UID)] {
				jobs[string(job.UID)] = true
				w.pod(&job, sender(exited(0, "Completed", "")))
			}
		}
	}
	testkit.Equal(t, 1, len(jobs))
}
