package controllers_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
	"github.com/roiergasias/roiergasias/internal/workflow/sweep"
)

func TestTheFieldsOfASweepWorkAsKubectlSendsThem(t *testing.T) {
	w := newWorld(t)
	w.apply("run", `steps:
- name: a
  run: x
  combinations: [{batch: "32"}, {batch: "256"}]
  sample: {count: 1, seed: 1, ranges: {rate: {min: "1e-5", max: "0.1", log: true}, depth: {min: -2, max: 8, integer: true}}}
  exclude: [{batch: "32"}]`)
	testkit.Equal(t, "batch=256, depth=8, rate=0.0000684", sweep.Describe(w.stepRun(w.job("a")).Spec.Matrix))

	w.apply("reversed", `steps: [{name: a, run: x, sample: {count: 1, ranges: {rate: {min: 2, max: 1}}}}]`)
	w.await("reversed", `^Failed/Invalid: .*steps\[0\].sample.ranges.rate.min: the range of rate is reversed`)
	w.apply("empty", `steps: [{name: a, run: x, combinations: []}]`)
	w.await("empty", `^Failed/Invalid: .*combinations is empty`)

	err := w.send("Workflow", "unquoted", `steps: [{name: a, run: x, sample: {count: 1, ranges: {rate: {min: 0.5, max: 1}}}}]`)
	testkit.Contains(t, fmt.Sprint(err), "sample.ranges.rate.min")
}

func TestAComputedListOfAThousandCombinationsKeepsTheWorkflowSmall(t *testing.T) {
	const length = 1000
	axes := func(i int) map[string]string {
		return map[string]string{"id": fmt.Sprint(i), "rate": fmt.Sprint("0.000", i), "batch": "32", "depth": fmt.Sprint(i % 7), "optimizer": "adam"}
	}
	list := make([]map[string]string, length)
	for i := range list {
		list[i] = axes(i)
	}
	w := newWorld(t)
	const workflow = `store: {url: 's3://b'}
parallelism: 50
steps:
- {name: plan, run: x}
- {name: train, run: 'echo ${{ matrix.rate }}', combinationsFrom: steps.plan.trials, best: {max: accuracy}}`
	w.apply("run", workflow)
	w.succeed(w.job("plan"), map[string]string{"trials": string(protocol.Compact(list))})

	done, largest := map[string]bool{}, 0
	for len(done) < length {
		var open []metav1.PartialObjectMetadata
		w.eventually(func() string {
			jobs := &metav1.PartialObjectMetadataList{}
			jobs.SetGroupVersionKind(batchv1.SchemeGroupVersion.WithKind("JobList"))
			w.list(jobs)
			for _, job := range jobs.Items {
				if !done[job.Name] && job.Labels[v1alpha1.StepLabel] == "train" {
					open = append(open, job)
				}
			}
			if len(open) == 0 {
				return fmt.Sprintf("no new Job after %d: %+v", len(done), w.workflow("run").Status.State)
			}
			return ""
		})
		for _, item := range open {
			job := &batchv1.Job{}
			w.must(api.Get(t.Context(), w.key(item.Name), job))
			spec := w.stepRun(job).Spec
			if len(spec.Work) > 1<<10 || !strings.Contains(spec.Work, `"list":{"ref":"steps.plan.trials","length":1000}`) {
				t.Fatalf("the runner is told: %s", spec.Work)
			}
			values := axes(int(*spec.Index)) // A runner reports the axes that it read.
			values["accuracy"] = fmt.Sprint(*spec.Index % 778)
			w.succeed(job, values)
			done[job.Name] = true
		}
		largest = max(largest, jsonSize(t, w.workflow("run")))
	}
	wf := w.await("run", "^Succeeded")
	testkit.Equal(t, "0.000777", wf.Status.Steps[1].Values["rate"])
	if largest = max(largest, jsonSize(t, wf)); largest >= 20<<10 {
		t.Errorf("the Workflow has %d bytes", largest)
	}
	t.Logf("the Workflow took at most %d bytes", largest)

	// A retry of one combination keeps the other 999 without a Job, and is as small.
	w.apply("again", workflow+"\nreuse: run\nrerunCombinations: ['train[3]']")
	w.eventually(func() string { // The status comes only after the last kept StepRun, so their number shows the progress.
		if w.workflow("again").Status.Phase != "" {
			return ""
		}
		var first v1alpha1.StepRunList
		w.must(api.List(t.Context(), &first, client.InNamespace(w.namespace), client.Limit(1)))
		return fmt.Sprintf("the retry has no status at %d StepRuns", ptr.Deref(first.RemainingItemCount, 0)+1)
	})
	w.await("again", "^Pending/: starting train")
	w.succeed(w.trials("again", 1)[3], map[string]string{"accuracy": "1"})
	wf = w.await("again", "^Succeeded")
	testkit.Equal(t, "0.000777", wf.Status.Steps[1].Values["rate"])
	if size := jsonSize(t, wf); size >= 20<<10 {
		t.Errorf("the retry has %d bytes", size)
	}
	t.Logf("the retry took %d bytes", jsonSize(t, wf))
}

func jsonSize(t *testing.T, wf *v1alpha1.Workflow) int {
	t.Helper()
	text, err := json.Marshal(wf)
	testkit.Must(t, err)
	return len(text)
}
