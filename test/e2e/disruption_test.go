//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// startInterruptible returns once a pod has finished one step and hangs in the next, which ends
// at once in any later pod.
func (p *place) startInterruptible() run {
	p.t.Helper()
	p.workflow(`
steps:
  - {name: one, run: 'printf "ran:%s\n" one; echo one > trail', outputs: [trail]}
  - name: two
    run: |
      test ! -e "$ROI_CHECKPOINT/begun" || exit 0
      touch "$ROI_CHECKPOINT/begun"; printf 'ran:%s\n' two; sleep 600
    upload: [{path: trail, url: "OUT/trail"}]`)
	r := p.start()
	r.untilPrinted("ran:two")
	return r
}

func TestADeletedPodSkipsItsFinishedSteps(t *testing.T) {
	p := cluster(t)
	r := p.startInterruptible()
	testkit.Must(t, kube.Delete(t.Context(), &p.pods(r.name)[0]))
	wantRan(t, r.wait(0), "one", "two")
	wantText(t, p.uploaded()["trail"], "one\n")
}

func TestAPreemptedPodSkipsItsFinishedStepsAndSpendsNoRetry(t *testing.T) {
	p := cluster(t)
	r := p.startInterruptible()
	victim := p.pods(r.name)[0]
	// It cannot share the node with the run's pod, and outranks it.
	p.apply(`
apiVersion: v1
kind: Pod
metadata: {name: urgent}
spec:
  priorityClassName: system-cluster-critical
  nodeSelector: {kubernetes.io/hostname: ` + victim.Spec.NodeName + `}
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname,
    labelSelector: {matchLabels: {` + v1alpha1.WorkflowLabel + `: ` + r.name + `}}}]}}
  restartPolicy: Never
  containers: [{name: main, image: "` + busybox + `", command: ["true"]}]`)
	wantRan(t, r.wait(0), "one", "two")
	wantText(t, p.uploaded()["trail"], "one\n")
	wantText(t, p.kubectl("get", "events", "--field-selector", "reason=Preempted"), victim.Name)
}

// Kueue preempts a Job by suspending it.
func TestASuspendedJobShowsAsQueuedAndSpendsNoRetry(t *testing.T) {
	p := cluster(t)
	r := p.startInterruptible()
	job := strings.TrimSpace(p.kubectl("get", "jobs", "-o", "name"))
	p.kubectl("patch", job, "-p", `{"spec": {"suspend": true}}`)
	r.until("the run is queued, without a pod", func() bool {
		return r.status().Reason == v1alpha1.ReasonQueued && len(p.pods(r.name)) == 0
	})
	p.kubectl("patch", job, "-p", `{"spec": {"suspend": false}}`)
	wantRan(t, r.wait(0), "one", "two")
}

func TestADeletedJobFailsItsSegment(t *testing.T) {
	p := cluster(t)
	r := p.startInterruptible()
	p.kubectl("delete", "jobs", "--all")
	p.wantJobDeleted(r)
}

func TestAJobDeletedBeforeItsRecordFailsItsSegment(t *testing.T) {
	p := clusterAlone(t)
	r := p.startInterruptible()
	p.withoutOperator(func() {
		// An operator that was killed right after it made the Job leaves no status.
		stepRun := strings.TrimSpace(p.kubectl("get", "rsr", "-o", "name"))
		p.kubectl("patch", stepRun, "--subresource", "status", "--type", "merge", "-p", `{"status": null}`)
		p.kubectl("delete", "jobs", "--all", "--cascade=foreground")
	})
	p.wantJobDeleted(r)
}

func (p *place) withoutOperator(do func()) {
	const in = "--namespace=roiergasias-system"
	p.exec("kubectl", in, "scale", "deployments", "--all", "--replicas=0")
	defer p.exec("kubectl", in, "scale", "deployments", "--all", "--replicas=1")
	p.eventually("the operator is gone", func() bool { return p.exec("kubectl", in, "get", "pods", "-o", "name") == "" })
	do()
}

func (p *place) wantJobDeleted(r run) {
	t := p.t
	t.Helper()
	r.wait(1)
	if status := r.status(); status.Reason != v1alpha1.ReasonJobDeleted {
		t.Errorf("the run ended with %s: %s", status.Reason, status.Message)
	}
	if jobs := p.kubectl("get", "jobs", "-o", "name"); jobs != "" {
		t.Errorf("the Job was made again: %s", jobs)
	}
}

func TestARunMadeAgainUnderALongNameAdoptsNothing(t *testing.T) {
	p := cluster(t)
	name := strings.Repeat("long-name.", 6) + "abc"
	for _, value := range []string{"first", "second"} {
		p.workflow(`steps: [{name: say, run: 'echo said=` + value + ` >> "$ROI_VALUES"'}]`)
		p.edit("workflow.yaml", "name: flow", "name: "+name)
		p.kubectl("replace", "--force", "-f", "workflow.yaml")
		wantSummary(t, p.finalStatus(name), "Succeeded\nsay Succeeded said="+value)
	}
}
