package controllers

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// This file tells a running pod something: the operator sets an annotation, and the kubelet writes it to a file.

func annotationField(name string) *corev1.ObjectFieldSelector {
	return &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + name + "']"}
}

// mountAnnotation adds a file that is empty until the pod has the annotation.
func mountAnnotation(pod *corev1.PodSpec, volume, dir, file, annotation string) {
	mount(pod, volume, dir, corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{
		Items: []corev1.DownwardAPIVolumeFile{{Path: file, FieldRef: annotationField(annotation)}},
	}})
}

func (c clients) annotatePod(ctx context.Context, pod *corev1.Pod, name, value string, options ...client.PatchOption) error {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": map[string]string{name: value}}})
	if err != nil {
		return err
	}
	return c.Patch(ctx, pod.DeepCopy(), client.RawPatch(types.MergePatchType, patch), options...)
}
