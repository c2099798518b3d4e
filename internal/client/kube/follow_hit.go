package kube

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// This file tells of a cache hit that had no pod as that pod's log would have, and in the same order.

// podOfHit returns an ended pod that stands for the StepRun among those that wait to be shown.
func podOfHit(sr *v1alpha1.StepRun) corev1.Pod {
	const container = "hit"
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: sr.Name, CreationTimestamp: sr.CreationTimestamp,
			Labels: map[string]string{v1alpha1.StepRunLabel: sr.Name}, Annotations: map[string]string{v1alpha1.ContainerAnnotation: container},
		},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: container}}},
		Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
			{Name: container, State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}},
		}},
	}
}

func (s *podStream) deliverHit() {
	report, err := protocol.DecodeReport([]byte(s.hit))
	if err != nil {
		return // The status says so.
	}
	for i, step := range report.Steps[:min(len(report.Steps), len(s.log.Steps))] {
		tell := func(kind protocol.NoteKind, text string) {
			s.listener.Note(protocol.Note{Kind: kind, Step: s.log.Steps[i], Index: s.step.Index, Text: text, State: step.State})
		}
		tell(protocol.NoteStart, "")
		for _, warning := range step.Warnings {
			tell(protocol.NoteWarning, warning)
		}
		tell(protocol.NoteEnd, "cached")
	}
}
