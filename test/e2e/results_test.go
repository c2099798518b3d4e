//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

func TestFilesPassBetweenPodsAsTheyWereMade(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, p *place) {
		p.write("config.json", "{}")
		p.workflow(`
steps:
  - name: make
    node: node1
    outputs: [data, best, "*.json", "!workflow.yaml"]
    run: |
      mkdir data ckpt; echo weights > ckpt/9; ln -s ckpt/9 best
      touch -t 202001020000 data/a; touch -t 202001010000 data/b; touch data/bad
  - {name: clean, node: node2, run: rm data/bad, outputs: [data]}
  - {name: shared, node: node2, run: 'echo shared $(ls -t data) $(cat best)'}
  - {name: own, node: node1, run: 'echo own $(ls -t data) $(cat best)'}`)
		r := p.succeed()
		wantText(t, r.output(), "shared a b weights\n", "own a b weights\n", "warning: step make: its outputs cover config.json")
		wantText(t, strings.Join(r.step("make").Warnings, "\n"), "its outputs cover config.json")
	})
}

func TestRetryGoesOnFromACheckpointAndFinishesAnUpload(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, p *place) {
		p.workflow(`
params: {to: "file:///dev/null/model"} # Nothing can be written there.
steps:
  - name: train
    upload: [{path: model, url: "${{ params.to }}"}]
    run: |
      if [ ! -e $ROI_CHECKPOINT/epoch ]; then echo 9 > $ROI_CHECKPOINT/epoch; echo val/loss=0.4 >> $ROI_VALUES; exit 1; fi
      echo "trained from $(cat $ROI_CHECKPOINT/epoch)" | tee model`)
		retry := func(status int, earlier, name string, args ...string) string {
			where := []string{"--local"}
			if p.onCluster() {
				where = []string{"--watch", "-n", p.namespace}
			}
			return p.spawn("roiergasias", append(append([]string{"retry", earlier, "--name", name}, where...), args...)...).wait(status)
		}
		first := p.start()
		first.wait(1)
		if loss := first.step("train").Values["val/loss"]; loss != "0.4" {
			t.Errorf("the failed step shows the loss %q", loss)
		}
		p.edit("workflow.yaml", "    upload:", "    timeout: 1h\n      upload:")
		wantText(t, retry(1, first.name, "second"), "it continues from its checkpoint", "trained from 9", "could not upload model")

		third := retry(0, "second", "third", "-p", "to="+p.url+"/out/model")
		if wantText(t, third, "only its uploads are left"); strings.Contains(third, "trained") {
			t.Errorf("the script ran again:\n%s", third)
		}
		wantText(t, p.uploaded()["model"], "trained from 9")
	})
}
