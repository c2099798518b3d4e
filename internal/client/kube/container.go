package kube

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// containerName names the container that runs the steps. It need not be the first: a cluster may put
// a sidecar before it, and a kubelet sorts the statuses by name.
func containerName(pod *corev1.Pod) string {
	return cmp.Or(pod.Annotations[v1alpha1.ContainerAnnotation], pod.Spec.Containers[0].Name)
}

// stepsImage returns that container's image.
func stepsImage(pod *corev1.Pod) string {
	for _, container := range pod.Spec.Containers {
		if container.Name == containerName(pod) {
			return container.Image
		}
	}
	return ""
}

// stepsStatus returns that container's status, or nil if it has none yet.
func stepsStatus(pod *corev1.Pod) *corev1.ContainerStatus {
	for i, status := range pod.Status.ContainerStatuses {
		if status.Name == containerName(pod) {
			return &pod.Status.ContainerStatuses[i]
		}
	}
	return nil
}

func containerState(pod *corev1.Pod) corev1.ContainerState {
	if status := stepsStatus(pod); status != nil {
		return status.State
	}
	return corev1.ContainerState{}
}
