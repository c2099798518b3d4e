package controllers

import (
	"context"
	"errors"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=patch;delete
// +kubebuilder:rbac:groups="",resources=pods;pods/status,verbs=patch

const (
	// sidecarGrace is how long a sidecar may keep running after the runner has exited.
	sidecarGrace = 5 * time.Second
	// lostAfter is how long a pod may stay after the end of its grace period before its node counts as dead.
	lostAfter = 30 * time.Second
	// strandedAfter is how long a kubelet has to replace the sandbox of a pod that was starting.
	strandedAfter = 30 * time.Second
)

// A cleanup lists what the operator must do to a Job and its pods, because Kubernetes will not.
type cleanup struct {
	stopJob   bool
	lingering []*corev1.Pod // their sidecars still run after the runner has exited
	lost      []*corev1.Pod // they are on a dead node, or stranded
	untracked []*corev1.Pod // they lack the trackedCondition
	requeue   time.Time
}

func (w *jobWorkload) planCleanup() cleanup {
	var actions cleanup
	due := func(at time.Time) bool {
		if w.now.Before(at) {
			actions.requeue = earliest(actions.requeue, at)
		}
		return !w.now.Before(at)
	}
	for i := range w.pods {
		switch pod := &w.pods[i]; {
		case podEnded(pod):
		case pod.DeletionTimestamp != nil:
			if due(pod.DeletionTimestamp.Add(lostAfter)) {
				actions.lost = append(actions.lost, pod)
			}
		case strandedSince(pod) != nil:
			if due(strandedSince(pod).Add(strandedAfter)) {
				actions.lost = append(actions.lost, pod)
			}
		case lingers(pod):
			if due(mainState(pod).Terminated.FinishedAt.Add(sidecarGrace)) {
				actions.lingering = append(actions.lingering, pod)
			}
		case podCondition(pod, trackedCondition, corev1.ConditionTrue) == nil:
			actions.untracked = append(actions.untracked, pod)
		}
	}
	if job := w.job; job != nil && !jobEnded(job) && job.DeletionTimestamp == nil {
		actions.stopJob = (w.sr.Spec.Stop != "" || w.sr.Status.Phase.Final()) && !endsByItself(job, w.pods)
	}
	return actions
}

// strandedSince returns when a pod lost its sandbox after it got its first container and before the steps' one
// ran, as in a reboot, or nil. Under restartPolicy Never the kubelet makes no other, and leaves it Pending for ever.
func strandedSince(pod *corev1.Pod) *metav1.Time {
	gone := podCondition(pod, corev1.PodReadyToStartContainers, corev1.ConditionFalse)
	begun := slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses),
		func(c corev1.ContainerStatus) bool { return c.ContainerID != "" })
	if gone == nil || !begun || pod.Status.Phase != corev1.PodPending {
		return nil
	}
	return &gone.LastTransitionTime
}

func lingers(pod *corev1.Pod) bool {
	return mainState(pod).Terminated != nil && ptr.Deref(pod.Spec.ActiveDeadlineSeconds, 0) != 1 && !containersEnded(pod)
}

// endsByItself reports whether a Job will start no more pods, and runs no step any longer.
func endsByItself(job *batchv1.Job, pods []corev1.Pod) bool {
	if jobCondition(job, batchv1.JobFailureTarget) != nil || job.Status.Succeeded > 0 {
		return true
	}
	failures := 0
	for i := range pods {
		pod := &pods[i]
		if exit := mainState(pod).Terminated; pod.Status.Phase != corev1.PodFailed && exit != nil && exit.ExitCode == 0 {
			return true
		}
		if pod.Status.Phase == corev1.PodFailed && !ignoredByJob(job, pod) {
			failures++
		}
	}
	return failures > int(ptr.Deref(job.Spec.BackoffLimit, 0))
}

// expireDeadline ends a Job's or a pod's containers as SIGTERM does, and leaves the object to look at.
var expireDeadline = client.RawPatch(types.MergePatchType, []byte(`{"spec":{"activeDeadlineSeconds":1}}`))

var markTracked = client.RawPatch(types.StrategicMergePatchType, []byte(`{"status":{"conditions":[{"type":"`+trackedCondition+`","status":"True"}]}}`))

func (w *jobWorkload) cleanUp(ctx context.Context) (time.Time, error) {
	actions, job := w.planCleanup(), w.job
	var errs []error
	switch {
	case !actions.stopJob:
	case jobSuspended(job):
		// A deadline does not count while a Job is suspended, and suspend is the queue's to set.
		errs = append(errs, w.remove(ctx, job))
	case ptr.Deref(job.Spec.ActiveDeadlineSeconds, 0) != 1:
		errs = append(errs, w.Patch(ctx, job, expireDeadline))
	}
	for _, pod := range actions.lingering {
		errs = append(errs, w.Patch(ctx, pod, expireDeadline))
	}
	for _, pod := range actions.untracked {
		errs = append(errs, w.Status().Patch(ctx, pod, markTracked))
	}
	for _, pod := range actions.lost {
		errs = append(errs, w.failLostPod(ctx, pod))
	}
	if err := errors.Join(slices.DeleteFunc(errs, apierrors.IsNotFound)...); err != nil {
		return time.Time{}, err
	}
	retry, err := w.freeQuota(ctx)
	return earliest(actions.requeue, retry), err
}

// failLostPod fails a pod whose kubelet is gone, as Kubernetes does only once the Node is deleted. Until a pod has
// failed, a Job with a podFailurePolicy starts no other. Should it still run, the store refuses its late commit.
func (w *jobWorkload) failLostPod(ctx context.Context, pod *corev1.Pod) error {
	before, cause := pod.DeepCopy(), "node "+pod.Spec.NodeName+" was lost"
	if strandedSince(pod) != nil {
		cause = "node " + pod.Spec.NodeName + " restarted while the pod was starting"
	}
	pod.Status.Phase = corev1.PodFailed
	pod.Status.Conditions = slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.DisruptionTarget })
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(w.now),
		Reason: v1alpha1.ReasonNodeLost, Message: cause,
	})
	_, err := w.saveStatus(ctx, before, pod)
	return err
}
