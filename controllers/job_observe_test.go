package controllers

import (
	"fmt"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestExplainWait(t *testing.T) {
	type pods = []corev1.Pod
	suspend := func(job *batchv1.Job) { job.Spec.Suspend = new(true) }
	inQueue := func(job *batchv1.Job) { job.Labels = map[string]string{v1alpha1.QueueLabel: "gpus"} }
	warning := func(message string, age time.Duration) *corev1.Event {
		return &corev1.Event{Reason: "FailedMount", Message: message, LastTimestamp: ago(age)}
	}
	starting, failed := newPod(waitsFor("PodInitializing")), newPod(exits(corev1.PodFailed, 1, 0))
	for name, c := range map[string]struct {
		job     []func(*batchv1.Job)
		pods    pods
		warning *corev1.Event
		want    string
		blocked bool
	}{
		"no pod":                {want: "Pending/Starting: waiting for its pod"},
		"suspended":             {job: []func(*batchv1.Job){suspend}, want: "Pending/Queued: its Job is suspended, and starts when it is resumed"},
		"queued":                {job: []func(*batchv1.Job){suspend, inQueue}, want: "Pending/Queued: its Job waits in the queue gpus"},
		"a refused pod":         {warning: warning("Error creating: quota", 0), want: "Pending/PodRefused: quota"},
		"an old refusal":        {pods: pods{failed}, warning: warning("quota", 2*time.Hour), want: "Pending/Starting: waiting for its pod"},
		"starting":              {pods: pods{starting}, want: "Pending/Starting: its pod is starting"},
		"running":               {pods: pods{failed, newPod()}, want: "Running/: "},
		"no node":               {pods: pods{newPod(waitsFor(""), podIs(corev1.PodScheduled, corev1.ConditionFalse, 0))}, want: "Pending/Unschedulable: why"},
		"no image":              {pods: pods{newPod(waitsFor("ErrImagePull"))}, want: "Pending/ErrImagePull: why", blocked: true},
		"no Secret":             {pods: pods{starting}, warning: warning("secret not found", 0), want: "Pending/FailedMount: secret not found", blocked: true},
		"a slow mount":          {pods: pods{starting}, warning: warning("timed out", 0), want: "Pending/FailedMount: timed out"},
		"a busy kubelet":        {pods: pods{starting}, warning: warning("failed to sync cache", 0), want: "Pending/Starting: its pod is starting"},
		"a pod that is deleted": {pods: pods{newPod(deletedSince(0))}, want: "Running/Disrupted: the pod was deleted; waiting for it to stop"},
		"a lost node": {
			pods: pods{newPod(podIs(corev1.PodReady, corev1.ConditionFalse, 0), podIs(corev1.ContainersReady, corev1.ConditionTrue, 0))},
			want: "Running/NodeLost: node n does not answer; if it does not return, Kubernetes evicts the pod and a new one starts",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := &jobWorkload{sr: newStepRun(), now: noon, job: newJob(c.job...), pods: c.pods, warning: c.warning}
			got := explainWait(w.sr, w.describe())
			testkit.Equal(t, c.want, fmt.Sprintf("%s/%s: %s", got.phase, got.reason, got.message))
			testkit.Equal(t, c.blocked, got.blocked)
		})
	}
}

func TestAPodWithoutTheRunnerIsJudgedByItsExit(t *testing.T) {
	evicted := podIs(corev1.DisruptionTarget, corev1.ConditionTrue, 0)
	for name, c := range map[string]struct {
		pod  corev1.Pod
		want string
	}{
		"exit 0":                        {newPod(exits(corev1.PodSucceeded, 0, 0)), "Succeeded: b is Succeeded/"},
		"exit 0 before the final phase": {newPod(exits(corev1.PodRunning, 0, 0)), ": "},
		"exit 0 on an eviction":         {newPod(exits(corev1.PodSucceeded, 0, 0), evicted), "Disrupted: a is Running/"},
		"exit 0 before its deletion":    {newPod(exits(corev1.PodRunning, 0, time.Second), deletedSince(0)), "Succeeded: b is Succeeded/"},
		"exit 0 on its deletion":        {newPod(exits(corev1.PodRunning, 0, 0), deletedSince(0)), "Disrupted: a is Running/"},
		"the runner's code for SIGTERM": {newPod(exits(corev1.PodFailed, 75, 0)), "Failed: a is Failed/StepFailed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := &jobWorkload{sr: newStepRun(), now: noon, job: newJob(), pods: []corev1.Pod{*with(&c.pod, withoutRunner)}}
			judge(w.sr, w.describe(), false, noon)
			got := w.sr.Status.Attempts[0].Outcome + ": "
			if steps := w.sr.Status.Steps; len(steps) > 0 {
				last := steps[len(steps)-1]
				got += fmt.Sprintf("%s is %s/%s", last.Name, last.Phase, last.Reason)
			}
			testkit.Equal(t, c.want, got)
		})
	}
}
