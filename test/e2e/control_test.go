//go:build e2e

package e2e

import (
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

func TestAStepWaitsForApproval(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, p *place) {
		p.workflow(`
steps:
  - {name: publish, approval: true, run: echo model > model, upload: [{path: model, url: "OUT/model"}]}`)
		r := p.start()
		r.until("the step waits", func() bool { return r.step("publish").Reason == v1alpha1.ReasonAwaitingApproval })
		if len(p.uploaded()) > 0 || p.onCluster() && len(p.pods(r.name)) > 0 {
			t.Error("the step started unapproved")
		}
		p.cli("approve", r.name, "publish")
		r.wait(0)
		wantText(t, p.uploaded()["model"], "model")
	})
}

func TestCancelTerminatesStepsAndRunsFinally(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, p *place) {
		p.workflow(`
steps:
  - name: train
    run: trap 'exit 0' TERM; echo half > model; echo "epoch $((0 + 1))"; sleep 600 & wait
    upload: [{path: model, url: "OUT/model"}]
  - {name: evaluate, run: "true"}
finally:
  - {name: report, run: 'echo "saw=${{ run.phase }}" >> "$ROI_VALUES"'}`)
		r := p.start()
		r.untilPrinted("epoch 1")
		p.cli("cancel", r.name)
		r.wait(1)
		wantSummary(t, r.status(), `
Cancelled Cancelled
train Cancelled Cancelled
evaluate Skipped NotReached
report Succeeded saw=Cancelled`)
		if files := p.uploaded(); len(files) > 0 {
			t.Errorf("an interrupted step uploaded %v", files)
		}
	})
}

func TestSuspendStopsOnlyNewSegments(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, p *place) {
		p.workflow(`
steps:
  - {name: first, run: 'echo "epoch $((0 + 1))"; sleep 8'}
  - {name: second, approval: true, run: "true"}`)
		r := p.start()
		r.untilPrinted("epoch 1")
		p.cli("suspend", r.name)
		// Approved only now, the second step cannot have started before the run was suspended.
		p.cli("approve", r.name, "second")
		r.until("the run is suspended", func() bool { return r.status().Phase == v1alpha1.Suspended })
		if first, second := r.step("first"), r.step("second"); first.Phase != v1alpha1.Succeeded || second.StartTime != nil {
			t.Errorf("while suspended the steps are %s and %s", first.Phase, second.Phase)
		}
		p.cli("resume", r.name)
		r.wait(0)
		wantSummary(t, r.status(), "Succeeded\nfirst Succeeded\nsecond Succeeded")
	})
}

func TestKubectlPatchControlsARunUntilItsTTL(t *testing.T) {
	p := cluster(t)
	p.workflow(`steps: [{name: gate, approval: true, run: "true"}]`)
	p.kubectl("apply", "-f", "workflow.yaml")
	refusal := p.spawn("kubectl", "-n", p.namespace, "patch", "rwf/flow", "--type=merge", "-p", `{"spec": {"image": "other"}}`).wait(1)
	wantText(t, refusal, "again")

	p.kubectl("patch", "rwf/flow", "--type=merge", "-p", `{"spec": {"approved": ["gate"]}}`)
	wantSuccess(t, p.finalStatus("flow"))
	p.kubectl("patch", "rwf/flow", "--type=merge", "-p", `{"spec": {"ttlAfterFinished": "1s"}}`)
	p.eventually("the run and its pod are gone", func() bool { return p.status("flow").Phase == "" && len(p.pods("flow")) == 0 })
}

func TestAForcedCancelStopsFinally(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, p *place) {
		p.workflow(`
steps:
  - {name: train, run: 'echo "epoch $((0 + 1))"; sleep 600'}
finally:
  - {name: report, run: 'echo "page $((0 + 1))"; sleep 600'}
  - {name: tidy, run: "true"}`)
		r := p.start()
		r.untilPrinted("epoch 1")
		wantText(t, p.cli("cancel", r.name), "finally steps still run", "--force")
		r.untilPrinted("page 1")
		p.cli("cancel", "--force", r.name)
		r.wait(1)
		wantSummary(t, r.status(), `
Cancelled Cancelled
train Cancelled Cancelled
report Cancelled Cancelled
tidy Skipped NotReached`)
	})
}

func TestARunFitsIntoAQuotaOfOneSegment(t *testing.T) {
	// Each namespace also has the ConfigMap kube-root-ca.crt.
	for _, hard := range []string{"count/jobs.batch=1", "count/pods=1", "configmaps=2"} {
		t.Run(hard, func(t *testing.T) {
			p := cluster(t)
			p.kubectl("create", "quota", "q", "--hard", hard)
			p.workflow(`steps: [{name: a, run: echo first}, {name: b, isolate: true, run: echo second}]`)
			p.kubectl("apply", "-f", "workflow.yaml")
			wantSuccess(t, p.finalStatus("flow"))
			wantText(t, p.cli("logs", "flow"), "first", "second")
		})
	}
}
