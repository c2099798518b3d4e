package controllers

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestCleanupOfAPod(t *testing.T) {
	type actions struct {
		Lingering, Lost, Untracked int
		Requeue                    time.Duration
	}
	sidecar := func(pod *corev1.Pod) {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{Name: "proxy"})
	}
	hadContainer := func(pod *corev1.Pod) { pod.Status.ContainerStatuses[0].ContainerID = "id" }
	noSandbox := func(since time.Duration) func(*corev1.Pod) {
		return podIs(corev1.PodReadyToStartContainers, corev1.ConditionFalse, since)
	}
	pastDeadline := func(pod *corev1.Pod) { pod.Spec.ActiveDeadlineSeconds = new(int64(1)) }
	for name, c := range map[string]struct {
		pod  corev1.Pod
		want actions
	}{
		"running":                     {newPod(), actions{}},
		"new":                         {newPod(func(pod *corev1.Pod) { pod.Status.Conditions = nil }), actions{Untracked: 1}},
		"ended":                       {newPod(exits(corev1.PodFailed, 1, time.Hour), deletedSince(time.Hour)), actions{}},
		"terminating":                 {newPod(deletedSince(10 * time.Second)), actions{Requeue: 20 * time.Second}},
		"terminating for too long":    {newPod(deletedSince(30 * time.Second)), actions{Lost: 1}},
		"before its first sandbox":    {newPod(waitsFor(""), noSandbox(time.Hour)), actions{}},
		"just lost its sandbox":       {newPod(waitsFor(""), hadContainer, noSandbox(time.Second)), actions{Requeue: 29 * time.Second}},
		"stranded":                    {newPod(waitsFor(""), hadContainer, noSandbox(time.Minute)), actions{Lost: 1}},
		"a sidecar may still exit":    {newPod(exits(corev1.PodRunning, 0, time.Second), sidecar), actions{Requeue: 4 * time.Second}},
		"a sidecar lingers":           {newPod(exits(corev1.PodRunning, 0, time.Minute), sidecar), actions{Lingering: 1}},
		"a sidecar was asked to stop": {newPod(exits(corev1.PodRunning, 0, time.Minute), sidecar, pastDeadline), actions{}},
	} {
		t.Run(name, func(t *testing.T) {
			got := (&jobWorkload{sr: newStepRun(), now: noon, pods: []corev1.Pod{c.pod}}).planCleanup()
			testkit.Equal(t, c.want, actions{len(got.lingering), len(got.lost), len(got.untracked), after(got.requeue)})
		})
	}
}

func TestAJobIsStoppedOnlyIfItWouldKeepRunning(t *testing.T) {
	failed := func(sr *v1alpha1.StepRun) { sr.Status.Phase = v1alpha1.Failed }
	for name, c := range map[string]struct {
		stepRun func(*v1alpha1.StepRun)
		job     func(*batchv1.Job)
		pod     func(*corev1.Pod)
		want    bool
	}{
		"the StepRun is running":      {},
		"the StepRun is stopped":      {stepRun: stopped, want: true},
		"the StepRun has failed":      {stepRun: failed, want: true},
		"the Job has ended":           {stepRun: stopped, job: jobIs(batchv1.JobFailed)},
		"the Job is failing":          {stepRun: stopped, job: jobIs(batchv1.JobFailureTarget)},
		"the Job is being deleted":    {stepRun: stopped, job: func(job *batchv1.Job) { job.DeletionTimestamp = new(ago(0)) }},
		"the runner has succeeded":    {stepRun: stopped, pod: exits(corev1.PodRunning, 0, 0)},
		"the Job counts the failure":  {stepRun: failed, pod: exits(corev1.PodFailed, 1, 0)},
		"the Job ignores the failure": {stepRun: failed, pod: exits(corev1.PodFailed, exitKilled, 0), want: true},
		"the Job has a retry left": {
			stepRun: stopped, job: func(job *batchv1.Job) { job.Spec.BackoffLimit = new(int32(1)) }, pod: exits(corev1.PodFailed, 1, 0), want: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := &jobWorkload{sr: newStepRun(c.stepRun), now: noon, job: newJob(c.job), pods: []corev1.Pod{newPod(c.pod)}}
			testkit.Equal(t, c.want, w.planCleanup().stopJob)
		})
	}
}
