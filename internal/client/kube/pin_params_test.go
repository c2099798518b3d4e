package kube

import (
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

func TestAnImageFromAParamIsReportedOnlyWithoutADigest(t *testing.T) {
	for image, want := range map[string]int{"train:1": 1, "train:1@sha256:abc": 0} {
		spec := &v1alpha1.WorkflowSpec{Params: map[string]string{"image": image}, Steps: []v1alpha1.Step{{Cache: true}}}
		spec.Image = "${{ params.image }}"
		if pins := PinImages(t.Context(), spec, nil); len(pins) != want {
			t.Errorf("%s gives %v", image, pins)
		}
	}
}
