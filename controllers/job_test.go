package controllers

import (
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// podParts lists a pod's init containers, volumes and variables, each with the object that it refers to.
func podParts(pod *corev1.PodSpec) string {
	var parts []string
	for _, container := range pod.InitContainers {
		parts = append(parts, "init:"+container.Image)
	}
	for _, volume := range pod.Volumes {
		part := strings.TrimPrefix(volume.Name, "roiergasias-")
		switch {
		case volume.ConfigMap != nil:
			part += ":" + volume.ConfigMap.Name
		case volume.PersistentVolumeClaim != nil:
			part += ":" + volume.PersistentVolumeClaim.ClaimName
		case volume.Image != nil:
			part += ":" + volume.Image.Reference
		}
		parts = append(parts, part)
	}
	for _, variable := range pod.Containers[0].Env {
		parts = append(parts, variable.Name)
	}
	for _, source := range pod.Containers[0].EnvFrom {
		parts = append(parts, source.Prefix+"*:"+source.SecretRef.Name)
	}
	return strings.Join(parts, " ")
}

func TestBuildJob(t *testing.T) {
	const base, grace = "init:runner shm bin work segment:run-1-a", " ROI_GRACE_SECONDS ROI_NOTE_KEY"
	const variables = `"env": [{"name": "A"}, {"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],`
	for name, c := range map[string]struct {
		settings        v1alpha1.SegmentSettings
		container, pod  string
		legacy, mounted bool
		want            string
	}{
		"plain":           {want: base + grace},
		"an image volume": {mounted: true, want: "shm bin:runner work segment:run-1-a" + grace},
		"shipped code":    {settings: v1alpha1.SegmentSettings{SourceConfigMap: "code"}, want: base + " source:code" + grace},
		"a claim":         {settings: v1alpha1.SegmentSettings{StoreClaim: "c"}, want: base + " store:c" + grace},
		"a bucket":        {settings: v1alpha1.SegmentSettings{StoreSecret: "s"}, want: base + grace + " " + protocol.StoreEnvPrefix + "*:s"},
		"variables":       {container: variables, want: base + " A POD" + grace},
		"variables in a cache key": {
			settings: v1alpha1.SegmentSettings{Cache: true}, container: variables, want: base + " A POD " + protocol.KeyEnvPrefix + "A" + grace,
		},
		"the host's shared memory":         {pod: `"hostIPC": true,`, want: "init:runner bin work segment:run-1-a" + grace},
		"version 0.1":                      {legacy: true, want: "init:runner yaml:run-1-a shm bin work segment:run-1-a" + grace},
		"version 0.1 with its own command": {legacy: true, container: `"command": ["train"],`, want: "yaml:run-1-a shm"},
	} {
		t.Run(name, func(t *testing.T) {
			sr := newStepRun()
			sr.Spec.Settings, sr.Spec.Retries = &c.settings, 2
			sr.Spec.JobTemplate = template(c.pod + `"containers": [{` + c.container + `"name": "main", "image": "i"}]`)
			if c.legacy {
				sr.Spec.WorkflowYAML = &v1alpha1.WorkflowYAML{Name: "ml"}
			}
			job, err := buildJob(sr, runnerDelivery{image: "runner", mounted: c.mounted})
			testkit.Must(t, err)
			pod := &job.Spec.Template
			testkit.Equal(t, c.want, podParts(&pod.Spec))
			wantLimit := int32(2)
			if hasRunner(&corev1.Pod{Spec: pod.Spec}) {
				wantLimit += maxDisruptions
			}
			testkit.Equal(t, wantLimit, *job.Spec.BackoffLimit)
			testkit.Equal(t, corev1.RestartPolicyNever, pod.Spec.RestartPolicy)
			testkit.Equal(t, map[string]string{v1alpha1.WorkflowLabel: "run", v1alpha1.StepRunLabel: sr.Name}, pod.Labels)
		})
	}
}

func TestBuildConfigMap(t *testing.T) {
	for name, c := range map[string]struct {
		files      map[string]string
		legacy     *v1alpha1.WorkflowYAML
		wantData   map[string]string
		wantBinary []string
	}{
		"plain":        {wantData: map[string]string{protocol.WorkKey: "the work"}},
		"inline files": {files: map[string]string{"a.py": "x"}, wantData: map[string]string{protocol.WorkKey: "the work"}, wantBinary: []string{v1alpha1.CodeKey}},
		"version 0.1":  {legacy: &v1alpha1.WorkflowYAML{Name: "ml", YAML: "text"}, wantData: map[string]string{protocol.WorkKey: "the work", "ml.yaml": "text"}},
	} {
		t.Run(name, func(t *testing.T) {
			sr := newStepRun()
			sr.Spec.WorkflowYAML = c.legacy
			configMap, err := buildConfigMap(sr, c.files)
			testkit.Must(t, err)
			testkit.Equal(t, c.wantData, configMap.Data)
			testkit.Alike(t, c.wantBinary, slices.Collect(maps.Keys(configMap.BinaryData)))
			testkit.Equal(t, true, *configMap.Immutable)
		})
	}
}
