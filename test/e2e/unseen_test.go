//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

// These tests end pods while the operator is down, so that it never sees them run.

// gated is a script's start. It waits until its pod has the file /tmp/go.
const gated = `printf 'at:%s\n' gate; until [ -e /tmp/go ]; do sleep 0.2; done; `

func TestASweepPicksAWinnerWhosePodWasNeverRead(t *testing.T) {
	p := clusterAlone(t)
	p.workflow(`
steps:
  - name: train
    matrix: {rate: ["1", "2"]}
    best: {max: score}
    run: |
      ` + gated + `echo score=${{ matrix.rate }}0 >> "$ROI_VALUES"
  - {name: report, run: "printf 'won:%s\\n' ${{ steps.train.score }}"}`)
	r := p.start()
	r.until("both trials run", func() bool { return strings.Count(r.output(), "at:gate") == 2 })
	p.withoutOperator(func() {
		for _, pod := range p.pods(r.name) {
			p.exec("kubectl", "exec", "-n", p.namespace, pod.Name, "--", "touch", "/tmp/go")
		}
		p.kubectl("wait", "--for=condition=Complete", "jobs", "--all")
		p.kubectl("delete", "pods", "--all")
	})
	wantText(t, r.wait(0), "won:20")
	testkit.Equal(t, "20", r.step("train").Values["score"])
	testkit.Equal(t, 1, strings.Count(p.kubectl("get", "pods", "-o", "name"), "\n"))
}

func TestAPodThatIsRejectedUnseenSpendsNoRetry(t *testing.T) {
	p := clusterAlone(t)
	// With nodeName there is no scheduler, so only the kubelet checks the label.
	node, label := strings.TrimSpace(p.kubectl("get", "nodes", "-o", "jsonpath={.items[?(@.metadata.labels.node\\.roiergasias=='node1')].metadata.name}")), p.namespace
	p.kubectl("label", "node", node, label+"=yes")
	defer p.kubectl("label", "node", node, label+"-")
	p.workflow(`
jobTemplate: {spec: {template: {spec: {nodeName: ` + node + `, nodeSelector: {` + label + `: "yes"}}}}}
steps:
  - {name: train, run: 'test ! -e "$ROI_CHECKPOINT/begun" || exit 0; touch "$ROI_CHECKPOINT/begun"; printf "ran:%s\n" it; sleep 600'}`)
	r := p.start()
	r.untilPrinted("ran:it")
	p.withoutOperator(func() {
		p.kubectl("label", "node", node, label+"-")
		p.kubectl("delete", "pods", "--all")
		p.eventually("the new pod is rejected", func() bool {
			return strings.Contains(p.kubectl("get", "pods", "-o", "jsonpath={.items[*].status.reason}"), "NodeAffinity")
		})
		p.kubectl("label", "node", node, label+"=yes")
	})
	r.wait(0)
}
