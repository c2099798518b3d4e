//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestAFailedGroupIsSeenRankByRank(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, p *place) {
		p.workflow(`
steps:
  - name: train
    replicas: 2
    run: |
      echo "hello from $ROI_RANK of $ROI_REPLICAS"
      if [ "$ROI_RANK" = 1 ]; then sleep 2; echo broken; exit 3; fi
      sleep 600`)
		r := p.start()
		r.untilPrinted("hello from 0")
		wantText(t, p.cli("logs", r.name, "--rank", "all", "-f"), "train rank 0 | hello from 0 of 2\n", "train rank 1 | broken\n")
		wantText(t, r.wait(1), "rank 1: exited with code 3", "│ broken", "logs "+r.name+" train --rank 1")
		if strings.Contains("\n"+r.output(), "\nhello from 1") {
			t.Errorf("following the run showed rank 1 as if it were rank 0:\n%s", r.output())
		}
		wantText(t, p.cli("get", r.name), "2 ranks")

		debug := []string{"debug", r.name, "--local"}
		if p.onCluster() {
			debug = []string{"debug", r.name, "--pod", "-n", p.namespace}
			wantText(t, p.cli("get", r.name), "Failed (rank 1)", "rank 0 on ")
		}
		wantText(t, p.exec("roiergasias", append(debug, "--", "sh", "-c", `echo "$ROI_RANK/$ROI_REPLICAS, $RANK/$WORLD_SIZE"`)...), "1/2, 0/1\n")

		testkit.Equal(t, "hello from 1 of 2\nbroken\n", p.cli("logs", r.name, "--rank", "1"))
		if p.onCluster() { // The store has it too.
			p.kubectl("delete", "jobs", "--all", "--cascade=foreground")
			testkit.Equal(t, "hello from 1 of 2\nbroken\n", p.cli("logs", r.name, "--rank", "1"))
		}
	})
}
