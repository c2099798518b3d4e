package controllers_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestAStepRunNamesWhatItNeedsAndHoldsNoFiles(t *testing.T) {
	w := newWorld(t)
	w.apply("run", `store: {url: "s3://b", secretName: s}
source: {configMapName: code}
handoff: Early
files: {data.txt: `+strings.Repeat("x", 100_000)+`}
steps: [{name: a, run: x, cache: true}]
rerun: [a]
finally: [{name: z, run: x}]`)
	want := v1alpha1.SegmentSettings{Cache: true, EarlyHandoff: true, InlineFiles: true, SourceConfigMap: "code", StoreBucket: true, StoreSecret: "s"}
	job := w.job("a")
	sr := w.stepRun(job)
	testkit.Equal(t, &want, sr.Spec.Settings)
	if text, err := json.Marshal(sr); err != nil || len(text) > 10_000 {
		t.Errorf("the StepRun takes %d bytes: %v", len(text), err)
	}
	w.succeed(job, nil)
	want.Cache, want.Finally = false, true
	testkit.Equal(t, &want, w.stepRun(w.job("z")).Spec.Settings)
}

// Release 0.2.0 created StepRuns without settings.
func TestAStepRunWithoutSettingsFinishes(t *testing.T) {
	w := emptyWorld(t)
	w.startOperator(intercept(func(r *http.Request) error {
		if strings.HasSuffix(r.URL.Path, "/configmaps") {
			return errors.New("killed")
		}
		return nil
	}))
	w.apply("run", oneStep+"store: {claimName: the-claim}\nsource: {configMapName: the-code}\nhandoff: Early\nfiles: {a.py: x}")
	var list v1alpha1.StepRunList
	testkit.Eventually(t, "a StepRun", func() bool { w.list(&list); return len(list.Items) > 0 })
	w.stop()
	w.must(w.patch(&list.Items[0], `{"spec":{"settings":null}}`))

	w.startOperator(nil)
	job, configMap := w.job("a"), &corev1.ConfigMap{}
	w.must(api.Get(t.Context(), w.key(job.Name), configMap))
	testkit.Equal(t, 1, len(configMap.BinaryData))
	testkit.Contains(t, job.Spec.Template.Spec.String(), "ClaimName:the-claim", "Name:the-code")
	w.pod(job, exited(0, "Completed", w.report(job, protocol.Succeeded, nil)))
	w.await("run", "^Succeeded") // The Job is not complete, so the hand-off is early.
	testkit.Equal(t, nil, w.stepRun(job).Spec.Settings)
}
