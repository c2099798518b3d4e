package controllers

import (
	"cmp"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// This file reads what a queue does to a Job.

func jobQueued(job *batchv1.Job) bool {
	return jobSuspended(job) && job.Labels[v1alpha1.QueueLabel] != ""
}

// resumeTime returns when a suspended Job was last resumed, to the second, or zero.
func resumeTime(job *batchv1.Job) time.Time {
	if job != nil {
		for _, c := range job.Status.Conditions {
			if c.Type == batchv1.JobSuspended && c.Status == corev1.ConditionFalse {
				return c.LastTransitionTime.Time
			}
		}
	}
	return time.Time{}
}

// admissionTime returns since when a Job has been free to make pods.
func admissionTime(job *batchv1.Job) time.Time {
	return cmp.Or(resumeTime(job), job.CreationTimestamp.Time)
}

// preempted reports whether a pod was deleted because its Job was suspended. The Job may run again by now:
// Kueue does not wait for a terminating pod before it admits the Job again.
func preempted(job *batchv1.Job, pod *corev1.Pod) bool {
	// A resumed Job creates its new pod just before it notes the time, so that pod can be one second older.
	earlier := resumeTime(job).Sub(pod.CreationTimestamp.Time) > time.Second
	return pod.DeletionTimestamp != nil && (earlier || jobCondition(job, batchv1.JobSuspended) != nil)
}

// explainQueue says why a queue keeps a Job from running, or returns nil if it does not.
func (w *jobWorkload) explainQueue() *wait {
	switch d, pod := w.deactivation, w.activePod(); {
	case d != nil && d.cause != "":
		return pending(v1alpha1.ReasonDeactivated, "Kueue gave up on its Job: "+clip.Head(d.cause, maxDetail))
	case d != nil:
		return pending(v1alpha1.ReasonDeactivated,
			"its Kueue Workload "+d.workload+" is deactivated; set spec.active to true there, or cancel the run")
	case jobQueued(w.job):
		return pending(v1alpha1.ReasonQueued, "its Job waits in the queue "+w.job.Labels[v1alpha1.QueueLabel])
	case jobSuspended(w.job):
		return pending(v1alpha1.ReasonQueued, "its Job is suspended, and starts when it is resumed")
	case pod != nil && preempted(w.job, pod):
		return pending(v1alpha1.ReasonQueued, "its Job was resumed, and waits for the preempted pod to stop")
	}
	return nil
}

// queueFailure ends a Job that Kueue gave up on, once its pod has stopped and so has saved its checkpoint.
func (w *jobWorkload) queueFailure() *failure {
	if w.deactivation == nil || w.deactivation.cause == "" || w.activePod() != nil {
		return nil
	}
	return &failure{reason: v1alpha1.ReasonDeactivated, message: w.explainQueue().message}
}
