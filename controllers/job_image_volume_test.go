package controllers

import (
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testenv"
)

func TestAnImageVolumeTakesThePlaceOfTheInitContainerWhereItIsServed(t *testing.T) {
	for gate, wantVolume := range map[string]bool{"ImageVolume=true": true, "ImageVolume=false": false} {
		t.Run(gate, func(t *testing.T) {
			t.Parallel()
			api, err := client.New(testenv.Start(t, "feature-gates="+gate), client.Options{})
			if err != nil {
				t.Fatal(err)
			}
			sr := &v1alpha1.StepRun{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a", UID: "uid"}}
			sr.Spec.JobTemplate = &runtime.RawExtension{Raw: []byte(`{"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "i"}]}}}}`)}
			sr.Spec.Settings = &v1alpha1.SegmentSettings{}
			w := &jobWorkload{clients: clients{Client: api}, runner: runnerDelivery{image: "runner", mounted: true}, sr: sr}
			job, err := w.buildSupportedJob(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if err := api.Create(t.Context(), job); err != nil {
				t.Fatal(err)
			}
			var stored batchv1.Job
			if err := api.Get(t.Context(), client.ObjectKeyFromObject(job), &stored); err != nil || stored.UID != job.UID {
				t.Fatalf("created %q, and found %q: %v", job.UID, stored.UID, err)
			}
			pod := &corev1.Pod{Spec: stored.Spec.Template.Spec}
			mounted := false
			for _, volume := range pod.Spec.Volumes {
				mounted = mounted || volume.Image != nil && volume.Image.Reference == "runner"
			}
			if copied := len(pod.Spec.InitContainers) > 0; mounted != wantVolume || copied == wantVolume || !hasRunner(pod) {
				t.Errorf("the runner is mounted: %t; copied: %t; known to be there: %t", mounted, copied, hasRunner(pod))
			}
		})
	}
}
