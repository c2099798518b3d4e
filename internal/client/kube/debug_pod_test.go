package kube

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestADebugSessionStartsAfterAnEntrypointsBanner(t *testing.T) {
	testkit.Must(t, awaitReady(strings.NewReader("== CUDA ==\n\nready\n")))
	testkit.Equal(t, "already\ntoo new", awaitReady(strings.NewReader("already\ntoo new\n")).Error())
}

// With holdApplicationUntilProxyStarts, Istio puts its proxy first: reorderPod in its pkg/kube/inject/webhook.go.
func TestADebugPodsRunnerIsFoundBehindAnInjectedProxy(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "istio-proxy"}, {Name: "main"}}}}
	pod.Annotations = map[string]string{v1alpha1.ContainerAnnotation: "main"}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{
		{Name: "istio-proxy"}, {Name: "main", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}},
	}
	testkit.Equal(t, true, containerState(pod).Running != nil)
}
