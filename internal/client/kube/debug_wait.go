package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/internal/client/runs"
)

const (
	debugPoll = 200 * time.Millisecond
	// eventsAfter is how long a debug pod may take to start before its events are searched for a cause.
	eventsAfter = 3 * time.Second
	// exitUsage is what a runner gives for a command that it does not know.
	exitUsage = 2
)

// awaitPod returns a debug Job's pod once its runner runs. It says once why it waits, for each cause.
func (c *Client) awaitPod(ctx context.Context, job *batchv1.Job, sayf func(string, ...any)) (*corev1.Pod, error) {
	said, nextSearch := map[string]bool{"": true}, time.Now().Add(eventsAfter)
	for {
		pod, cause, err := c.lookAtJob(ctx, job)
		if err != nil || pod != nil && containerState(pod).Running != nil {
			return pod, err
		}
		if cause == "" && time.Now().After(nextSearch) {
			cause, nextSearch = c.firstWarning(ctx, job, pod), time.Now().Add(eventsAfter)
		}
		if !said[cause] {
			said[cause] = true
			sayf("The pod waits: %s", cause)
		}
		if err := runs.Pause(ctx, debugPoll); err != nil {
			return nil, err
		}
	}
}

// lookAtJob returns the Job's pod if it has one, and why that waits if this is known. It fails if the pod will not run.
func (c *Client) lookAtJob(ctx context.Context, job *batchv1.Job) (pod *corev1.Pod, cause string, err error) {
	var pods corev1.PodList
	if err := c.List(ctx, &pods, c.inNamespace(), client.MatchingLabels{batchv1.ControllerUidLabel: string(job.UID)}); err != nil {
		return nil, "", c.Explain(err)
	}
	if len(pods.Items) > 0 {
		pod = &pods.Items[0]
		for _, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
				cause = condition.Message
			}
		}
		return pod, cause, podFailure(pod)
	}
	now := &batchv1.Job{}
	if err := c.Get(ctx, c.key(job.Name), now); apierrors.IsNotFound(err) {
		return nil, "", errors.New("the debug pod is gone: its Job was deleted, or ended when this machine stopped renewing it")
	} else if ptr.Deref(now.Spec.Suspend, false) {
		cause = "its Job is in a queue"
	}
	return nil, cause, nil
}

// podFailure says why a debug pod's runner has ended or cannot start, or returns nil. A person is waiting,
// so an image or a Secret that is missing counts at once.
func podFailure(pod *corev1.Pod) error {
	if end := containerState(pod).Terminated; end != nil && end.ExitCode == exitUsage {
		return runs.Errorf(runs.ErrBadRequest, "the runner of this run is too old for debug").
			WithAdvice("leave out --pod, or upgrade the operator and retry the run")
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && waiting.Message != "" {
			return fmt.Errorf("the debug pod cannot start: %s: %s", waiting.Reason, waiting.Message)
		}
		if end := status.State.Terminated; end != nil && end.ExitCode != 0 {
			return fmt.Errorf("the debug pod ended: its container %s exited with code %d: %s",
				status.Name, end.ExitCode, cmp.Or(strings.TrimSpace(end.Message), end.Reason))
		}
	}
	if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || containerState(pod).Terminated != nil {
		return fmt.Errorf("the debug pod ended: %s", cmp.Or(pod.Status.Message, "it was deleted, or lost its connection to this machine"))
	}
	return nil
}

// firstWarning returns the first warning about a pod or, if there is none yet, about its Job.
// Only events tell of a quota that refuses the pod, or of a volume that is missing.
func (c *Client) firstWarning(ctx context.Context, job *batchv1.Job, pod *corev1.Pod) string {
	uid := job.UID
	if pod != nil {
		uid = pod.UID
	}
	events, err := c.Core.Events(c.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.uid=" + string(uid)})
	if err != nil || len(events.Items) == 0 {
		return ""
	}
	// Each try of a Job names another pod. The first event stays the same, so the cause is said once.
	return events.Items[0].Message
}
