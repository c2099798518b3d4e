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
	ctrl "sigs.k8s.io/controller-runtime"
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
	spent     []*corev1.Pod // they have ended, and hold a workspace volume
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
			if at := w.releaseTime(pod); !at.IsZero() && due(at) {
				actions.spent = append(actions.spent, pod)
			}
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
		actions.stopJob = (w.sr.Spec.Stop != "" || w.sr.Status.Phase.Final()) && !endsByItself(job, w.pods) && due(w.exitDeadline())
	}
	return actions
}

// strandedSince returns when a starting pod lost its sandbox, or nil. That happens if the node reboots after the first
// container was created. With restartPolicy Never the kubelet creates no new sandbox, so the pod stays Pending forever.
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

// endsByItself reports whether a Job runs no step and will start no more pods, so that it need not be stopped.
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
		switch jobAction(job, pod) {
		case batchv1.PodFailurePolicyActionFailJob:
			return true
		case batchv1.PodFailurePolicyActionCount:
			failures++
		default:
		}
	}
	return failures > int(ptr.Deref(job.Spec.BackoffLimit, 0))
}

// expireDeadline stops the containers of a Job or a pod with SIGTERM, and keeps the object for inspection.
var expireDeadline = client.RawPatch(types.MergePatchType, []byte(`{"spec":{"activeDeadlineSeconds":1}}`))

var markTracked = client.RawPatch(types.StrategicMergePatchType, []byte(`{"status":{"conditions":[{"type":"`+trackedCondition+`","status":"True"}]}}`))

func (w *jobWorkload) cleanUp(ctx context.Context) (time.Time, error) {
	released := w.releasePods(ctx)
	next, err := w.carryOut(ctx, w.planCleanup())
	return next, errors.Join(released, err)
}

func (w *jobWorkload) carryOut(ctx context.Context, actions cleanup) (time.Time, error) {
	job := w.job
	var errs []error
	switch {
	case !actions.stopJob:
	case jobSuspended(job):
		// A deadline has no effect on a suspended Job, and only the queue may resume it.
		errs = append(errs, w.remove(ctx, job))
	case !wasStopped(job):
		errs = append(errs, w.Patch(ctx, job, expireDeadline))
	}
	for _, pod := range actions.lingering {
		errs = append(errs, w.Patch(ctx, pod, expireDeadline))
	}
	for _, pod := range actions.untracked {
		errs = append(errs, w.track(ctx, pod))
	}
	for _, pod := range actions.spent {
		errs = append(errs, w.remove(ctx, pod))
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

// track adds the trackedCondition. A managed cluster may forbid that, and the Job's policy has rules for a pod without it.
func (w *jobWorkload) track(ctx context.Context, pod *corev1.Pod) error {
	err := w.Status().Patch(ctx, pod, markTracked)
	if apierrors.IsForbidden(err) {
		ctrl.LoggerFrom(ctx).Info("The cluster refuses a condition on the pod", "pod", pod.Name, "error", err)
		return nil
	}
	return err
}

// failLostPod marks a pod on a lost node as failed. Kubernetes does that only when the Node is deleted, and until then
// the Job starts no new pod. If the old pod still runs, the store refuses its late commit.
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
