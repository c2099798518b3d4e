//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestKillingTheOperatorStillGivesOneJobPerSegment(t *testing.T) {
	p := clusterAlone(t)
	p.workflow(`
steps:
  - {name: one, node: node1, run: echo one > trail, outputs: [trail]}
  - {name: two, node: node2, run: echo two >> trail, outputs: [trail]}
  - {name: three, node: node1, run: echo three >> trail, upload: [{path: trail, url: "OUT/trail"}]}`)
	history := p.recordHistory()
	r := p.start()
	for _, moment := range []string{"one ConfigMap", "two complete", "three Job"} {
		r.until(moment, func() bool { return slices.Contains(history.list(), moment) })
		testkit.Must(t, kube.DeleteAllOf(t.Context(), &corev1.Pod{}, client.InNamespace("roiergasias-system"), client.GracePeriodSeconds(0)))
	}
	r.wait(0)
	p.wantInTurn(history, "one", "two", "three")
	p.wantNodes(r.name, "one on node1", "two on node2", "three on node1")
	wantText(t, p.uploaded()["trail"], "one\ntwo\nthree\n")
}

func TestEarlyHandOffDoesNotWaitForTheJob(t *testing.T) {
	p := cluster(t)
	// The sidecar's grace period keeps the first Job from completing for a long while.
	p.workflow(`
handoff: Early
steps:
  - name: one
    run: echo one > trail
    outputs: [trail]
    jobTemplate: {spec: {template: {spec: {terminationGracePeriodSeconds: 120,
      initContainers: [{name: slow, image: "` + busybox + `", restartPolicy: Always, command: [sleep, "600"]}]}}}}
  - {name: two, run: echo two >> trail, upload: [{path: trail, url: "OUT/trail"}]}`)
	history := p.recordHistory()
	p.succeed()
	wantText(t, p.uploaded()["trail"], "one\ntwo\n")
	events := history.list()
	if complete := slices.Index(events, "one complete"); complete >= 0 && complete < slices.Index(events, "two Job") {
		t.Errorf("the second Job waited for the first: %q", events)
	}
	testkit.Must(t, kube.DeleteAllOf(t.Context(), &corev1.Pod{}, client.InNamespace(p.namespace), client.GracePeriodSeconds(1)))
}

func TestAFailureIsInTheStatusWithItsLastLines(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, p *place) {
		p.workflow(`steps: [{name: train, run: "seq 5000; printf 'loss %s\\n' diverged >&2; exit 3"}]`)
		r := p.start()
		output := r.wait(1)
		wantText(t, output[max(0, len(output)-1500):], "train", "code 3", "loss diverged")
		wantText(t, r.step("train").LastLines, "5000\n", "loss diverged")
		if p.onCluster() {
			p.kubectl("wait", "--for=condition=Failed", "rwf/"+r.name)
			wantText(t, p.kubectl("describe", "rwf", r.name), "train", "code 3", "loss diverged")
		}
	})
}

func TestABadFileIsRefusedWholeBeforeAnythingRuns(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, p *place) {
		p.workflow(`steps:
  - {name: process, run: "true", ouputs: [data]}
  - {name: train, needs: [prcoess], run: "true"}`)
		r := p.start()
		wantText(t, r.wait(2), "workflow.yaml:8:36", `"outputs"`, "workflow.yaml:9:29", `"process"`)
		if phase := r.status().Phase; phase != "" {
			t.Errorf("there is a run, and it is %s", phase)
		}
	})
}

func TestABadResourceStartsNoJob(t *testing.T) {
	p := cluster(t)
	for spec, want := range map[string]string{
		`steps: [{name: a, run: x, needs: [b]}, {name: b, run: x, needs: [a]}]`:             "cycle",
		`steps: [{name: a, run: "echo ${{ params.rate }}"}]`:                                "rate",
		`steps: [{name: a, run: x, when: "1 +"}]`:                                           "when",
		`steps: [{name: a, run: x, timeout: soon}]`:                                         "timeout",
		`steps: [{name: a, run: x, resources: {limits: {memory: lots}}}]`:                   "memory",
		`steps: [{name: a, run: x, jobTemplate: {spec: {parallelism: 2}}}]`:                 "parallelism",
		`steps: [{name: a, run: x, jobTemplate: {spec: {templat: {}}}}]`:                    "templat",
		`steps: [{name: a, run: x, env: {RATE: 1.10}}]`:                                     "env.RATE",
		"store: null\nsteps: [{name: a, run: x, outputs: [f]}, {name: b, run: x, node: m}]": "store",
	} {
		p.workflow(spec)
		name := p.nextName()
		p.edit("workflow.yaml", "name: flow", "name: "+name)
		said, err := p.command(t.Context(), "kubectl", "apply", "-n", p.namespace, "-f", "workflow.yaml").CombinedOutput()
		if err != nil {
			wantText(t, string(said), "is invalid", want)
		} else if status := p.finalStatus(name); status.Reason != v1alpha1.ReasonInvalid || !strings.Contains(status.Message, want) {
			t.Errorf("%s\nended as %s %s: %s", spec, status.Phase, status.Reason, status.Message)
		}
	}
	var jobs batchv1.JobList
	if testkit.Must(t, kube.List(t.Context(), &jobs, client.InNamespace(p.namespace))); len(jobs.Items) > 0 {
		t.Errorf("%d Jobs were made", len(jobs.Items))
	}
}

func TestACronWorkflowRunsItsShippedCodeOnTheMinute(t *testing.T) {
	p := cluster(t)
	p.write("nightly.sh", `echo "scheduled=$1" >> "$ROI_VALUES"`)
	p.write("cron.yaml", `
apiVersion: roiergasias.io/v1alpha1
kind: CronWorkflow
metadata: {name: nightly}
spec:
  schedule: "* * * * *"
  timeZone: Europe/Athens
  workflowTemplate:
    spec:
      image: `+busybox+`
      steps: [{name: train, run: "sh nightly.sh ${{ run.scheduledTime }}"}]`)
	p.cli("submit", "cron.yaml")
	var runs v1alpha1.WorkflowList
	p.eventually("a run starts", func() bool {
		testkit.Must(t, kube.List(t.Context(), &runs, client.InNamespace(p.namespace), client.HasLabels{v1alpha1.CronWorkflowLabel}))
		return len(runs.Items) > 0
	})
	first := runs.Items[0]
	status := p.finalStatus(first.Name)
	wantSuccess(t, status)
	scheduled, err := time.Parse(time.RFC3339, status.Steps[0].Values["scheduled"])
	testkit.Must(t, err)
	if !scheduled.Equal(first.CreationTimestamp.Truncate(time.Minute)) {
		t.Errorf("the run for %s was made at %s", scheduled, first.CreationTimestamp)
	}
	p.kubectl("delete", "rcw", "--all")
	p.eventually("its runs and its code are gone", func() bool {
		return strings.TrimSpace(p.kubectl("get", "rwf,configmaps", "-o", "name")) == "configmap/kube-root-ca.crt"
	})
}
