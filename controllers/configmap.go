package controllers

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/code"
)

// buildConfigMap returns what a segment's pod reads. Scripts and values are passed this way, because
// Kubernetes rewrites $$ and $(NAME) in a container's command, args and env.
func buildConfigMap(sr *v1alpha1.StepRun, files map[string]string) (*corev1.ConfigMap, error) {
	configMap := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name: sr.JobName(), Namespace: sr.Namespace, Labels: childLabels(sr, nil), OwnerReferences: ownedBy(sr, "StepRun"),
		},
		Immutable: new(true),
		Data:      map[string]string{protocol.WorkKey: sr.Spec.Work},
	}
	if file := sr.Spec.WorkflowYAML; file != nil {
		configMap.Data[legacyKey(file)] = file.YAML
	}
	if len(files) > 0 {
		archive, err := code.ArchiveFiles(files, code.MaxArchive)
		if err != nil {
			return nil, fmt.Errorf("spec.files: %w", err)
		}
		configMap.BinaryData = map[string][]byte{v1alpha1.CodeKey: archive}
	}
	return configMap, nil
}

func legacyKey(file *v1alpha1.WorkflowYAML) string { return file.Name + ".yaml" }

// childLabels adds the labels that users and our caches use to find a StepRun's children.
func childLabels(sr *v1alpha1.StepRun, labels map[string]string) map[string]string {
	if labels == nil {
		labels = map[string]string{}
	}
	for _, name := range []string{v1alpha1.WorkflowLabel, v1alpha1.StepLabel} {
		if value, ok := sr.Labels[name]; ok {
			labels[name] = value
		}
	}
	labels[v1alpha1.StepRunLabel] = sr.Name
	return labels
}
