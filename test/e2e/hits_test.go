//go:build e2e

package e2e

import (
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestCacheHitsNeedNoPodOfTheirOwn(t *testing.T) {
	p := cluster(t)
	p.workflow(`
steps:
  - {name: prepare, cache: true, inputs: [], node: node1, run: 'printf "ran:%s\n" prepare; echo data > data; echo rows=1 >> "$ROI_VALUES"', outputs: [data]}
  - name: train
    cache: true
    inputs: [data]
    node: node2
    resources: {limits: {memory: 100Mi}}
    run: printf 'ran:%s\n' train; echo "$(cat data) ${{ steps.prepare.rows }}" > model
    outputs: [model]`)
	first := p.succeed()
	wantRan(t, first.output(), "prepare", "train")

	p.edit("workflow.yaml", "memory: 100Mi", "example.com/gpu: 1") // No node has one.
	again := p.succeed()
	wantText(t, again.output(), "prepare cached", "train cached")
	wantSummary(t, again.status(), "Succeeded\nprepare Succeeded Cached rows=1\ntrain Succeeded Cached")
	testkit.Equal(t, []int{1, 0}, []int{int(again.status().Plan.CacheLooks.Count), len(p.pods(again.name))})
	wantRan(t, p.cli("logs", again.name, "train"), "train")
	wantText(t, p.cli("get", again.name), first.name)
	p.cli("fetch", again.name, "train")
}
