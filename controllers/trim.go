package controllers

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/podspec"
)

// trim saves memory by dropping the fields that no reconciler reads, before an object enters the cache.
// A cached object may therefore be patched, but never updated. To read one more field, first keep it here.
func trim(cached any) (any, error) {
	if object, ok := cached.(metav1.Object); ok {
		object.SetManagedFields(nil)
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	switch object := cached.(type) {
	case *v1alpha1.Workflow:
		if object.Status.Phase.Final() {
			object.Spec = v1alpha1.WorkflowSpec{TTLAfterFinished: object.Spec.TTLAfterFinished, Until: object.Spec.Until}
			object.Status = v1alpha1.WorkflowStatus{Notify: object.Status.Notify, State: object.Status.State}
		}
	case *v1alpha1.StepRun:
		if object.Status.Phase.Final() {
			object.Spec.Work, object.Spec.JobTemplate, object.Spec.WorkflowYAML = "", nil, nil
		}
	case *batchv1.Job:
		object.Spec.Template, object.Spec.Selector = corev1.PodTemplateSpec{}, nil
		if jobEnded(object) {
			object.Spec.PodFailurePolicy = nil
		}
	case *corev1.Pod:
		trimPod(object)
	}
	return cached, nil
}

func trimPod(pod *corev1.Pod) {
	if metav1.HasAnnotation(pod.ObjectMeta, v1alpha1.WorkAnnotation) {
		pod.Annotations[v1alpha1.WorkAnnotation] = ""
	}
	spec := &pod.Spec
	spec.Affinity, spec.Tolerations, spec.NodeSelector, spec.SecurityContext = nil, nil, nil, nil
	// Decoding leaves spare capacity in a slice, so each one is copied.
	spec.Volumes = mapped(spec.Volumes, func(v corev1.Volume) corev1.Volume { return corev1.Volume{Name: v.Name} })
	for _, containers := range []*[]corev1.Container{&spec.InitContainers, &spec.Containers} {
		*containers = mapped(*containers, func(c corev1.Container) corev1.Container {
			kept := corev1.Container{Name: c.Name, Resources: corev1.ResourceRequirements{Limits: c.Resources.Limits}, RestartPolicy: c.RestartPolicy}
			if podspec.HasNoteKey(c) && !podEnded(pod) {
				kept.Env = []corev1.EnvVar{podspec.NoteKeyVariable()}
			}
			return kept
		})
	}
	for _, statuses := range []*[]corev1.ContainerStatus{&pod.Status.InitContainerStatuses, &pod.Status.ContainerStatuses} {
		*statuses = mapped(*statuses, func(s corev1.ContainerStatus) corev1.ContainerStatus {
			s.Image, s.ImageID, s.VolumeMounts, s.Resources, s.AllocatedResources, s.User = "", "", nil, nil, nil, nil
			return s
		})
	}
}

func mapped[T any](items []T, change func(T) T) []T {
	changed := make([]T, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}
