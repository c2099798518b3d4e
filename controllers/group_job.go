package controllers

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// This file tells the pods of a group who they are, and how to find each other.

// joinGroup makes a Job's pods the ranks of a group. Their host names hold the Job's name, so no two attempts share one.
func joinGroup(job *batchv1.Job, sr *v1alpha1.StepRun) {
	pod := &job.Spec.Template.Spec
	main := &pod.Containers[0]
	pod.Subdomain = stem(sr)
	main.Env = append(main.Env,
		corev1.EnvVar{Name: protocol.GroupRankEnv, ValueFrom: &corev1.EnvVarSource{FieldRef: annotationField(batchv1.JobCompletionIndexAnnotation)}},
		corev1.EnvVar{Name: protocol.GroupLeaderEnv, Value: job.Name + "-0." + pod.Subdomain},
		corev1.EnvVar{Name: protocol.GroupKeyEnv, Value: rand.Text()},
	)
	if gpus := countGPUs(main.Resources.Limits); gpus > 0 {
		main.Env = append(main.Env, corev1.EnvVar{Name: protocol.GroupGPUsEnv, Value: strconv.FormatInt(gpus, 10)})
	}
	mountAnnotation(pod, "group", protocol.GroupDir, protocol.LeaderFile, protocol.LeaderAnnotation)
	if pod.HostNetwork {
		shareHostNetwork(pod)
	}
	preferOtherNodes(pod, sr)
}

// countGPUs adds up resources such as nvidia.com/gpu and amd.com/gpu.
func countGPUs(limits corev1.ResourceList) (gpus int64) {
	for name, amount := range limits {
		if strings.HasSuffix(string(name), "/gpu") {
			gpus += amount.Value()
		}
	}
	return gpus
}

// shareHostNetwork lets a pod on its node's network resolve the leader's name. It declares the group's ports,
// so that the scheduler never puts two pods that could listen on them on one node.
func shareHostNetwork(pod *corev1.PodSpec) {
	if pod.DNSPolicy == "" || pod.DNSPolicy == corev1.DNSClusterFirst {
		pod.DNSPolicy = corev1.DNSClusterFirstWithHostNet
	}
	main := &pod.Containers[0]
	for _, port := range []int32{protocol.LinkPort, protocol.MasterPort} {
		if !slices.ContainsFunc(main.Ports, func(p corev1.ContainerPort) bool { return p.ContainerPort == port }) {
			main.Ports = append(main.Ports, corev1.ContainerPort{ContainerPort: port, HostPort: port})
		}
	}
}

// preferOtherNodes adds to the template's affinity.
func preferOtherNodes(pod *corev1.PodSpec, sr *v1alpha1.StepRun) {
	pod.Affinity = cmp.Or(pod.Affinity, &corev1.Affinity{})
	apart := cmp.Or(pod.Affinity.PodAntiAffinity, &corev1.PodAntiAffinity{})
	apart.PreferredDuringSchedulingIgnoredDuringExecution = append(apart.PreferredDuringSchedulingIgnoredDuringExecution,
		corev1.WeightedPodAffinityTerm{Weight: 50, PodAffinityTerm: corev1.PodAffinityTerm{
			TopologyKey:   corev1.LabelHostname,
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.StepRunLabel: sr.Name}},
		}})
	pod.Affinity.PodAntiAffinity = apart
}

// announceLeader gives the other ranks the address of rank 0, in case DNS is slow or blocked.
func (w *attemptWorkload) announceLeader(ctx context.Context) error {
	leader := w.ranks[0]
	if leader == nil || leader.Status.PodIP == "" || podEnded(leader) {
		return nil
	}
	var errs []error
	for _, pod := range w.ranks[1:] {
		if pod != nil && !podEnded(pod) && pod.Annotations[protocol.LeaderAnnotation] != leader.Status.PodIP {
			errs = append(errs, client.IgnoreNotFound(w.annotatePod(ctx, pod, protocol.LeaderAnnotation, leader.Status.PodIP)))
		}
	}
	return errors.Join(errs...)
}
