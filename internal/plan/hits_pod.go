package plan

import (
	"cmp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// This file says what a look's pod takes from a step's pod, and when that is enough to find the same hit.

// canStandIn is false if something that only the step's own pod has could change its cache key or its credentials.
func canStandIn(p *pod) bool {
	spec := &p.Template.Spec.Template.Spec
	if p.Entrypoint || len(spec.InitContainers) > 0 || len(spec.Containers) != 1 || ptr.Deref(p.Template.Spec.Suspend, false) && !isQueued(p) {
		return false
	}
	// Kubernetes expands $(NAME), so a fact about the pod can reach a variable that is part of the key.
	env := spec.Containers[0].Env
	aboutPod := func(v corev1.EnvVar) bool {
		return v.ValueFrom != nil && v.ValueFrom.SecretKeyRef == nil && v.ValueFrom.ConfigMapKeyRef == nil
	}
	return !slices.ContainsFunc(env, aboutPod) || !slices.ContainsFunc(env, func(v corev1.EnvVar) bool { return strings.Contains(v.Value, "$(") })
}

func isQueued(p *pod) bool {
	return p.Template.Labels[v1alpha1.QueueLabel] != "" || p.Template.Spec.Template.Labels[v1alpha1.QueueLabel] != ""
}

// standIn returns what decides a pod's variables, its identity and its way to the network. Steps for which that is equal share a look.
func standIn(job *batchv1.JobTemplateSpec) *corev1.PodTemplateSpec {
	template := job.Spec.Template.DeepCopy()
	theirs, main := &template.Spec, &template.Spec.Containers[0]
	// Credentials come in these volumes. Any other holds data, and may tie a pod to a node.
	volumes := slices.DeleteFunc(theirs.Volumes, func(v corev1.Volume) bool { return v.Secret == nil && v.ConfigMap == nil && v.Projected == nil })
	mounts := slices.DeleteFunc(main.VolumeMounts, func(m corev1.VolumeMount) bool {
		return !slices.ContainsFunc(volumes, func(v corev1.Volume) bool { return v.Name == m.Name })
	})
	return &corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: template.Labels, Annotations: template.Annotations},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{
				Name: main.Name, Env: main.Env, EnvFrom: main.EnvFrom, VolumeMounts: mounts, SecurityContext: main.SecurityContext,
			}},
			Volumes: volumes, SecurityContext: theirs.SecurityContext, EnableServiceLinks: theirs.EnableServiceLinks,
			ServiceAccountName:           cmp.Or(theirs.ServiceAccountName, theirs.DeprecatedServiceAccount),
			AutomountServiceAccountToken: theirs.AutomountServiceAccountToken, ImagePullSecrets: theirs.ImagePullSecrets,
			HostAliases: theirs.HostAliases, DNSPolicy: theirs.DNSPolicy, DNSConfig: theirs.DNSConfig,
		},
	}
}

// isCostly reports whether a step's own pods would cost much more than a look: they are many, or may wait for long.
func (r *run) isCostly(step *Step) bool {
	resources := step.pod.Container().Resources
	for _, list := range []corev1.ResourceList{resources.Requests, resources.Limits} {
		for name := range list {
			if strings.Contains(string(name), "/") {
				return true
			}
		}
	}
	return len(resources.Claims) > 0 || step.Sweep() || step.Replicas != "" || isQueued(step.pod) || r.wf.Labels[v1alpha1.QueueLabel] != ""
}
