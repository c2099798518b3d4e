//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// These tests are of steps that have a Job for each attempt.

// attemptsOf returns the attempts of a run with one step.
func (p *place) attemptsOf(run string) []v1alpha1.Attempt {
	p.t.Helper()
	var list v1alpha1.StepRunList
	testkit.Must(p.t, kube.List(p.t.Context(), &list, client.InNamespace(p.namespace), client.MatchingLabels{v1alpha1.WorkflowLabel: run}))
	if len(list.Items) == 0 {
		return nil
	}
	return list.Items[0].Status.Attempts
}

func (p *place) wantOutcomes(run string, want ...string) {
	p.t.Helper()
	var got []string
	for _, attempt := range p.attemptsOf(run) {
		got = append(got, strings.TrimSpace(attempt.Outcome+" "+attempt.MemoryLimit))
	}
	testkit.Equal(p.t, want, got)
}

func TestACrashedRankEndsItsGroupAndIsNamed(t *testing.T) {
	p := cluster(t)
	p.workflow(`
steps:
  - name: train
    replicas: 2
    run: |
      if test "$ROI_RANK" = 1; then sleep 1; printf 'bad:%s\n' gradient; exit 3; fi
      sleep 600`)
	r := p.start()
	r.wait(1)
	step, attempt := r.step("train"), p.attemptsOf(r.name)[0]
	wantText(t, r.status().Message, "rank 1", "code 3", "bad:gradient")
	testkit.Equal(t, new(int32(1)), step.FailedRank)
	p.wantOutcomes(r.name, "Failed")
	// The attempt ends when all its ranks have.
	if took := attempt.CompletionTime.Sub(step.CompletionTime.Time); took > 15*time.Second {
		t.Errorf("rank 0 outlived rank 1 by %s", took)
	}
	if slices.ContainsFunc(p.pods(r.name), func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }) {
		t.Error("a rank still runs")
	}
}

func TestAGroupThatHangsIsEndedAndRetriedAsAWhole(t *testing.T) {
	p := cluster(t)
	p.workflow(`
steps:
  - name: train
    replicas: 2
    retries: 1
    idleTimeout: 3s
    run: |
      test ! -e "$ROI_CHECKPOINT/begun" || exit 0
      touch "$ROI_CHECKPOINT/begun"; echo begun; sleep 600`)
	r := p.succeed()
	p.wantOutcomes(r.name, "Failed", "Succeeded")
	testkit.Equal(t, 2, len(strings.Fields(p.kubectl("get", "jobs", "-o", "name"))))
}

// Each group needs both nodes, as no two of their pods may share one. A scheduling gate lets the test give each group one.
func TestTwoHalfPlacedGroupsBothFinish(t *testing.T) {
	p := cluster(t)
	p.workflow(`
jobTemplate:
  spec:
    template:
      spec:
        schedulingGates: [{name: example.com/test}]
        affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname,
          labelSelector: {matchLabels: {` + v1alpha1.StepLabel + `: train}}}]}}
steps: [{name: train, replicas: 2, run: "true"}]`)
	runs := []run{p.start(), p.start()}
	release := func(pod corev1.Pod) {
		testkit.Must(t, client.IgnoreNotFound(kube.Patch(t.Context(), &pod, client.RawPatch("application/merge-patch+json", []byte(`{"spec":{"schedulingGates":null}}`)))))
	}
	for _, r := range runs {
		r.until("both pods exist", func() bool { return len(p.pods(r.name)) == 2 })
		release(p.pods(r.name)[0])
		r.until("one has a node", func() bool { return strings.Contains(r.status().Message, "1 of 2 ranks have a node") })
	}
	p.eventually("both runs end", func() bool {
		for _, pod := range slices.Concat(p.pods(runs[0].name), p.pods(runs[1].name)) {
			if len(pod.Spec.SchedulingGates) > 0 {
				release(pod)
			}
		}
		return runs[0].status().Phase.Final() && runs[1].status().Phase.Final()
	})
	var outcomes []string
	for _, r := range runs {
		r.wait(0)
		for _, attempt := range p.attemptsOf(r.name) {
			outcomes = append(outcomes, attempt.Outcome)
		}
	}
	testkit.Equal(t, []string{"GaveWay", "Succeeded"}, slices.Compact(slices.Sorted(slices.Values(outcomes))))
}

func TestAStepGetsMoreMemoryUntilItFits(t *testing.T) {
	p := cluster(t)
	// Only a child is killed, and the script then fails with a code of its own, as torchrun does.
	p.workflow(`
steps:
  - name: hungry
    resources: {limits: {memory: 64Mi}}
    maxMemory: 1Gi
    run: dd if=/dev/zero of=/dev/null bs=300M count=1 || exit 1`)
	r := p.succeed()
	p.wantOutcomes(r.name, "OutOfMemory 64Mi", "OutOfMemory 128Mi", "OutOfMemory 256Mi", "Succeeded 512Mi")
}
