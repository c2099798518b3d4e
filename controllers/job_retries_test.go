package controllers

import (
	"math"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

// rejectedUnseen is a pod that its kubelet rejected before the operator could mark it.
func rejectedUnseen(pod *corev1.Pod) {
	pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "NodeAffinity"}
}

func jobWith(t *testing.T, retries int32, entrypoint bool) *jobWorkload {
	sr := newStepRun()
	sr.Spec.Retries, sr.Spec.Settings.Entrypoint = retries, entrypoint
	sr.Spec.JobTemplate = template(`"containers": [{"name": "main", "image": "i"}]`)
	job, err := buildJob(sr, runnerDelivery{image: "runner"})
	testkit.Must(t, err)
	return &jobWorkload{sr: sr, job: job}
}

func TestAJobWithoutRetriesEndsWithItsScriptAndNotWithARejectedPod(t *testing.T) {
	ends := func(w *jobWorkload, pod func(*corev1.Pod)) bool {
		return endsByItself(w.job, []corev1.Pod{newPod(pod)})
	}
	w, failed := jobWith(t, 0, false), exits(corev1.PodFailed, 1, 0)
	testkit.Equal(t, []bool{true, false}, []bool{ends(w, failed), ends(w, rejectedUnseen)})
	testkit.Equal(t, false, ends(jobWith(t, 1, false), failed))

	// A queue that preempts an entrypoint must get its Job back, whatever the exit code.
	testkit.Equal(t, batchv1.PodFailurePolicyActionCount, jobAction(jobWith(t, 0, true).job, new(newPod(failed))))
}

func TestTheLastTryOfAStepSurvivesARejectedPod(t *testing.T) {
	pods := []corev1.Pod{newPod(exits(corev1.PodFailed, 1, 0)), newPod(rejectedUnseen)}
	for _, entrypoint := range []bool{false, true} {
		testkit.Equal(t, false, endsByItself(jobWith(t, 1, entrypoint).job, pods))
	}
	testkit.Equal(t, math.MaxInt32, *jobWith(t, math.MaxInt32, false).job.Spec.BackoffLimit)
}
