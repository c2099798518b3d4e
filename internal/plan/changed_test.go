package plan_test

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func cronThatWatches(t *testing.T, urls ...string) *v1alpha1.CronWorkflowSpec {
	cron := &v1alpha1.CronWorkflowSpec{Changed: urls}
	testkit.Must(t, yaml.Unmarshal([]byte(`{image: i, params: {bucket: ml, unset: ""}, steps: [{name: a, run: x}],
  jobTemplate: {spec: {template: {spec: {
    volumes: [{name: data, persistentVolumeClaim: {claimName: data}}, {name: scratch, emptyDir: {}}],
    containers: [{name: main, volumeMounts: [{name: data, mountPath: /data}, {name: scratch, mountPath: /data/tmp}]}]}}}}}`), &cron.WorkflowTemplate.Spec))
	return cron
}

func TestChangedIsFilledInAndSorted(t *testing.T) {
	look, problems := plan.LookFor(cronThatWatches(t, "s3://${{ params.bucket }}/a/", "file:///data/new/", "s3://ml/a/"), plan.Cluster)
	testkit.Equal(t, 0, len(problems))
	testkit.Equal(t, []string{"file:///data/new/", "s3://ml/a/"}, look.URLs)
	if volumes := look.Pod.Spec.Volumes; len(volumes) != 1 || volumes[0].Name != "data" {
		t.Errorf("volumes: %+v", volumes)
	}
}

func TestMistakesInChanged(t *testing.T) {
	for url, want := range map[string]string{
		"":                              "it must start with s3://",
		"data/":                         "it must start with s3://",
		"s3://${{ params.buckit }}/a":   "bucket",
		"s3://${{ params.unset }}/a":    "must name a bucket, in letters, digits, dots and dashes (filled in from params.unset)",
		"s3://ml/${{ run.name }}":       "only params can",
		"s3://ml/*.csv":                 "cannot be a pattern",
		"s3://ml/a?region=eu":           "takes no options",
		"s3://ml/a\n":                   "line break",
		"https://me:pw@example.com/a":   "xxxxx",
		"file://data/":                  "on your machine",
		"file:///database":              "not on a volume",
		"file:///data/tmp/a":            "not on a volume",
		"file:///data/../etc/elsewhere": "not on a volume",
	} {
		look, problems := plan.LookFor(cronThatWatches(t, "s3://ml/fine", url), plan.Cluster)
		if look != nil || len(problems) != 1 {
			t.Fatalf("%q: %v", url, problems)
		}
		testkit.Contains(t, problems.Error(), "changed[1]", want)
	}
}

func TestALaptopTakesLocalDataInChanged(t *testing.T) {
	_, problems := plan.LookFor(cronThatWatches(t, "file://dev/raw/"), plan.Laptop)
	testkit.Equal(t, 0, len(problems))
}
