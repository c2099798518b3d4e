package kube

import (
	"context"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
)

// rankOf is 0 for a pod that is in no group.
func rankOf(pod *corev1.Pod) int {
	rank, _ := strconv.Atoi(pod.Annotations[batchv1.JobCompletionIndexAnnotation])
	return rank
}

// findRank returns the pod of one rank in an attempt. An attempt is known by leader, the name of its rank 0's pod.
func (c *Client) findRank(ctx context.Context, run *runs.Run, step runs.Step, leader string, rank int) (*corev1.Pod, error) {
	name, namespace, attempts := leader, run.Workflow.Namespace, run.Attempts(step)
	if i := slices.IndexFunc(attempts, func(a v1alpha1.Attempt) bool { return a.Pod == leader }); rank > 0 && i >= 0 {
		if ranks := attempts[i].Ranks; rank < len(ranks) && ranks[rank].Pod != "" {
			name = ranks[rank].Pod
		} else {
			return c.findRankOfJob(ctx, namespace, attempts[i].Job, rank)
		}
	}
	pod := &corev1.Pod{}
	return pod, c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, pod)
}

// findRankOfJob is for a pod that the status does not name yet, or no longer.
func (c *Client) findRankOfJob(ctx context.Context, namespace, job string, rank int) (*corev1.Pod, error) {
	var pods corev1.PodList
	labels := client.MatchingLabels{batchv1.JobNameLabel: job, batchv1.JobCompletionIndexAnnotation: strconv.Itoa(rank)}
	if err := c.List(ctx, &pods, client.InNamespace(namespace), labels); err != nil {
		return nil, err
	}
	if len(pods.Items) == 0 {
		return nil, apierrors.NewNotFound(corev1.Resource("pods"), job+"-"+strconv.Itoa(rank))
	}
	return &pods.Items[0], nil
}
