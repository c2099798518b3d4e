package controllers_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

const twoPods = "steps: [{name: a, run: x, node: one}, {name: b, run: 'echo $$ $(X) ${{ steps.a.v }}', node: two}]\n"

var oneValue = map[string]string{"v": "a value"}

func TestNextSegmentWaitsForTheJobBeforeIt(t *testing.T) {
	w := newWorld(t)
	w.apply("run", twoPods+"files: {train.py: pass}")
	first := w.job("a")
	w.pod(first, exited(0, "Completed", w.report(first, protocol.Succeeded, oneValue)))
	w.eventually(func() string {
		if status := w.workflow("run").Status; status.Progress != "1/2" {
			return "progress is " + status.Progress
		}
		return ""
	})
	w.expectJobs(1)
	w.complete(first)

	second, configMap := w.job("b"), &corev1.ConfigMap{}
	w.must(api.Get(t.Context(), w.key(second.Name), configMap))
	if !strings.Contains(configMap.Data[protocol.WorkKey], "a value") || !*configMap.Immutable || len(configMap.BinaryData) != 1 {
		t.Errorf("ConfigMap: %+v", configMap)
	}
	pod := second.Spec.Template
	if text := fmt.Sprint(pod.Spec); strings.Contains(text, "$(X)") || pod.Spec.NodeSelector[v1alpha1.NodeLabel] != "two" {
		t.Errorf("pod: %s", text)
	}
	for _, labels := range []map[string]string{configMap.Labels, second.Labels, pod.Labels, w.stepRun(second).Labels} {
		if labels[v1alpha1.WorkflowLabel] != "run" {
			t.Errorf("labels: %v", labels)
		}
	}
	w.succeed(second, nil)
	wf := w.await("run", "^Succeeded")
	if !meta.IsStatusConditionTrue(wf.Status.Conditions, "Complete") || wf.Status.Steps[0].Values["v"] != "a value" {
		t.Errorf("status: %+v", wf.Status)
	}
	w.eventually(func() string {
		var events corev1.EventList
		w.list(&events)
		if !slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return e.Message == "step b on node1" }) {
			return "no event tells of step b"
		}
		return ""
	})
}

func TestEarlyHandOffDoesNotWaitForTheJob(t *testing.T) {
	w := newWorld(t)
	w.apply("run", twoPods+"handoff: Early")
	first := w.job("a")
	w.pod(first, exited(0, "Completed", w.report(first, protocol.Succeeded, oneValue)))
	w.job("b")
	if w.job("a").Spec.ActiveDeadlineSeconds != nil {
		t.Error("a Job that was about to complete was stopped")
	}
}

func TestAPIServerRefusesBadResources(t *testing.T) {
	w := emptyWorld(t)
	for spec, want := range map[string]string{
		"image: i":                            "give one of steps and workflowYAML",
		"steps: [{name: A, run: x}]":          "spec.steps[0].name",
		"steps: [{name: a, run: x, rn: y}]":   `unknown field "spec.steps[0].rn"`,
		twoPods + "params: {version: 1.10}":   "spec.params.version",
		twoPods + "store: {secretName: s}":    "give one of url and claimName",
		twoPods + "ttlAfterFinished: an hour": "must be a duration",
	} {
		if err := w.send("Workflow", "run", spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", spec, err, want)
		}
	}
	if err := w.send("Workflow", strings.Repeat("a", 64), twoPods); err == nil || !strings.Contains(err.Error(), "at most 63") {
		t.Errorf("a long name: %v", err)
	}
}

func TestOnlyTheControlsMayChange(t *testing.T) {
	w := emptyWorld(t)
	w.apply("run", twoPods+"jobTemplate: {metadata: {labels: {a: b}}}")
	wf := w.workflow("run")
	w.must(w.patch(wf, `{"spec":{"suspend":true,"cancel":true,"approved":["a"],"parallelism":2,"ttlAfterFinished":"7d"}}`))
	for _, change := range []string{`"steps":[{"name":"a","run":"y"}]`, `"image":null`, `"params":{"a":"b"}`, `"cancel":false`,
		`"cancel":null`, `"jobTemplate":{"metadata":{"labels":{"a":"c"}}}`} {
		if err := w.patch(wf, `{"spec":{`+change+`}}`); err == nil || !strings.Contains(err.Error(), "again use roiergasias") {
			t.Errorf("%s: %v", change, err)
		}
	}
}

func TestMalformedWorkflowFailsAloneAndBeforeAnyJob(t *testing.T) {
	w := emptyWorld(t)
	last := func(fields string) string { return "steps: [{name: a, run: x}, {name: b, run: x, " + fields + "}]" }
	cases := map[string][2]string{
		"duration": {last("timeout: soon"), "not a duration"},
		"quantity": {last("resources: {limits: {memory: 1e1.5, cpu: 99999999999}}"), "not a quantity"},
		"template": {last("jobTemplate: {spec: {template: 7}}"), "bad jobTemplate"},
		"mount":    {last("jobTemplate: {spec: {template: {spec: {containers: [{volumeMounts: [{name: v, mountPath: /v}]}]}}}}"), "step b.*Not found"},
		"cycle":    {last("needs: [b]"), "cycle"},
		"reuse":    {twoPods + "reuse: nothing", "no earlier Workflow"},
	}
	for name, c := range cases {
		w.apply(name, c[0])
	}
	w.startOperator(nil)
	for name, c := range cases {
		if wf := w.await(name, "^Failed/Invalid: .*"+c[1]); !meta.IsStatusConditionTrue(wf.Status.Conditions, "Failed") {
			t.Errorf("%s: %v", name, wf.Status.Conditions)
		}
	}
	w.expectJobs(0)
	w.apply("good", twoPods)
	w.job("a")
}

func TestWorkflowMadeAgainAdoptsNothing(t *testing.T) {
	w := newWorld(t)
	w.apply("run", "steps: [{name: a, run: x}]")
	w.succeed(w.job("a"), nil)
	w.remove(w.await("run", "^Succeeded")) // No garbage collector runs here, so its children stay.
	w.apply("run", "steps: [{name: a, run: x}]")
	w.eventually(func() string {
		if len(w.jobs()) != 2 {
			return "the new run has no Job of its own"
		}
		return ""
	})
	w.await("run", "^Pending")
}

func TestCancelEndsTheJobBeforeFinallyStarts(t *testing.T) {
	w := newWorld(t)
	w.apply("run", twoPods+"finally: [{name: z, run: x}]")
	job := w.job("a")
	pod := w.pod(job, running())
	w.must(w.patch(w.await("run", "^Running/: running a"), `{"spec":{"cancel":true}}`))
	w.awaitStopped(job, &job.Spec.ActiveDeadlineSeconds)
	w.await("run", "^Running/Stopping")
	w.expectJobs(1)
	w.setStatus(pod, exited(protocol.ExitInterrupted, "Error", w.report(job, protocol.Interrupted, nil)))
	w.failJob(job, "DeadlineExceeded")
	w.succeed(w.job("z"), nil)
	w.await("run", "^Cancelled")
	w.expectJobs(2)
}

func TestTimeoutAndTTLNeedNoOtherChange(t *testing.T) {
	w := newWorld(t)
	w.apply("run", "timeout: 300ms\nsteps: [{name: a, run: x, approval: true}]")
	wf := w.await("run", "^Failed/Timeout")
	w.must(w.patch(wf, `{"spec":{"ttlAfterFinished":"1s"}}`))
	w.awaitGone(wf)
	if early := time.Until(wf.Status.CompletionTime.Add(time.Second)); early > 0 {
		t.Errorf("deleted %s early", early)
	}
}

func TestRunOfALaterReleaseIsLeftAlone(t *testing.T) {
	w := emptyWorld(t)
	w.apply("run", twoPods)
	wf := w.workflow("run")
	wf.Status.Plan = &v1alpha1.RecordedPlan{Version: 99, Segments: []int32{}}
	w.must(api.Status().Update(t.Context(), wf))
	w.startOperator(nil)
	w.eventually(func() string {
		var events corev1.EventList
		if w.list(&events); len(events.Items) == 0 || !strings.Contains(events.Items[0].Message, "format 99") {
			return "no event tells of the format"
		}
		return ""
	})
	w.apply("again", twoPods+"reuse: run")
	w.await("again", "^Failed/Invalid: spec.reuse: .*format 99")
	if w.expectJobs(0); w.workflow("run").ResourceVersion != wf.ResourceVersion {
		t.Error("the Workflow was changed")
	}
}

func TestWideSweepKeepsItsParallelismAndASmallWorkflow(t *testing.T) {
	w := newWorld(t)
	axis := func(n int) string {
		values := make([]string, n)
		for i := range values {
			values[i] = fmt.Sprint("0.00", i)
		}
		text, err := json.Marshal(values)
		w.must(err)
		return string(text)
	}
	w.apply("run", fmt.Sprintf("parallelism: 4\nsteps: [{name: a, run: x, matrix: {p: %s, q: %s}}]", axis(20), axis(10)))
	done, largest := map[string]bool{}, 0
	w.eventually(func() string {
		jobs := &metav1.PartialObjectMetadataList{}
		jobs.SetGroupVersionKind(batchv1.SchemeGroupVersion.WithKind("JobList"))
		w.list(jobs)
		open := slices.DeleteFunc(jobs.Items, func(job metav1.PartialObjectMetadata) bool { return done[job.Name] })
		if len(open) > 4 {
			t.Fatalf("%d Jobs at once", len(open))
		}
		for _, item := range open {
			job := &batchv1.Job{}
			w.must(api.Get(t.Context(), w.key(item.Name), job))
			w.succeed(job, map[string]string{"accuracy": "0.9689", "loss": "0.123456789"})
			done[job.Name] = true
		}
		wf := w.workflow("run")
		text, err := json.Marshal(wf)
		w.must(err)
		if largest = max(largest, len(text)); wf.Status.Phase != v1alpha1.Succeeded {
			return fmt.Sprintf("%d done: %+v", len(done), wf.Status.State)
		}
		return ""
	})
	if t.Logf("the Workflow took at most %d bytes", largest); len(done) != 200 || largest >= 20<<10 {
		t.Errorf("%d Jobs, and a Workflow of %d bytes", len(done), largest)
	}
}
