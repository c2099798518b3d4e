package runner_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestARestartedPodFinishesTheUploads(t *testing.T) {
	p := newPod(t, protocol.Step{Name: "a", Script: "echo ran; echo weights > model"}, protocol.Step{Name: "b", Script: "echo next"})
	p.withS3()
	blocked := filepath.Join(p.out, "models")
	testkit.Must(t, os.WriteFile(blocked, nil, 0o644))
	p.work.Steps[0].Upload = []protocol.Transfer{{Path: "model", URL: "file://" + blocked + "/"}}
	testkit.Equal(t, "ran\n", p.fails("could not upload model").stdout)
	testkit.Equal(t, "", p.fails("could not upload model").stdout)

	testkit.Must(t, os.Remove(blocked))
	p.prints("next\n")
	text, err := os.ReadFile(filepath.Join(blocked, "model"))
	testkit.Must(t, err)
	testkit.Equal(t, "weights\n", string(text))

	testkit.Must(t, os.RemoveAll(blocked))
	p.prints("")
	if _, err := os.Stat(blocked); err == nil {
		t.Error("uploads that were done were done again")
	}
}

func TestACheckpointThatIsReplacedFasterThanItIsStoredIsSaved(t *testing.T) {
	p := newPod(t, protocol.Step{Name: "a", Env: map[string]string{"ROI_CHECKPOINT_INTERVAL": "10ms"}, Script: `
		cd $ROI_CHECKPOINT
		while :; do n=$((n + 1)); echo $n > s.tmp; truncate -s 100M s.tmp; mv s.tmp s; sleep 0.02; done`}).withClaim()
	p.interruptWhen(func() bool {
		_, err := os.Stat(filepath.Join(p.work.StoreDir, "v1/checkpoints/uid/a.json"))
		return err == nil
	})
}

func TestACheckpointThatNeverRestsGetsAWarning(t *testing.T) {
	p := newPod(t, protocol.Step{Name: "a", Env: map[string]string{"ROI_CHECKPOINT_INTERVAL": "1ms"}, Script: `
		cd $ROI_CHECKPOINT; truncate -s 20M log
		while :; do echo line >> log; done`}).withClaim()
	var warned atomic.Bool
	p.progress = func(r *protocol.Report) {
		text := strings.Join(r.Steps[0].Warnings, "")
		warned.Store(strings.Contains(text, "checkpoint was not saved 5 times in a row") && strings.Contains(text, "log:"))
	}
	p.interruptWhen(warned.Load)
}

func TestACheckpointKeepsItsTimesAndLinks(t *testing.T) {
	p := newPod(t, protocol.Step{Name: "a", Script: `
		cd $ROI_CHECKPOINT
		if [ -e last ]; then echo $(ls -t) $(cat last); exit; fi
		echo w > 2; ln -s $PWD/2 last; ln -s $OUT out; touch -t 202001010000 1; touch -t 202001020000 2; exit 1`}).withClaim()
	if warnings := p.fails("code 1").Steps[0].Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "leaves out out") {
		t.Errorf("warnings: %q", warnings)
	}
	p.prints("last 2 1 w\n")
}

func TestExitCode141IsExplained(t *testing.T) {
	newPod(t, protocol.Step{Name: "a", Script: "seq 1000000 | head -1"}).fails("code 141 (broken pipe)")
}
