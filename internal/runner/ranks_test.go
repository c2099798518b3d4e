package runner_test

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/runner/group"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// runRanks runs a rank for each context, as the pods of a group would.
func (p *pod) runRanks(contexts ...context.Context) []*protocol.Report {
	listener, err := new(net.ListenConfig).Listen(p.t.Context(), "tcp", "127.0.0.1:0")
	testkit.Must(p.t, err)
	reports := make([]*protocol.Report, len(contexts))
	var ranks sync.WaitGroup
	for rank, ctx := range contexts {
		work := p.work
		work.Steps = slices.Clone(work.Steps)
		options := runner.Options{Scratch: p.t.TempDir(), Environ: p.environ, Stdout: io.Discard, Grace: time.Minute}
		options.Group.Config = group.Config{
			Rank: rank, Key: "key",
			Listen: func(context.Context) (net.Listener, error) { return listener, nil },
			Locate: func(context.Context) (string, error) { return listener.Addr().String(), nil },
		}
		ranks.Go(func() {
			reports[rank], _ = protocol.DecodeReport(runner.Run(ctx, &work, options).Encode(&work, true))
		})
	}
	ranks.Wait()
	return reports
}

func TestAnEvictedRankInterruptsItsGroupWhichThenResumes(t *testing.T) {
	p := newPod(t, protocol.Step{Name: "train", Replicas: 2, Script: `
		echo "rank $RANK"
		if [ -e $ROI_CHECKPOINT/c ]; then exit; fi
		if [ $RANK = 1 ]; then
			trap 'touch $OUT/evicted; exit 0' TERM
			until [ -e $OUT/saved ]; do sleep 0.02; done; touch $OUT/ready; sleep 600 & wait
		fi
		trap '' TERM; touch $ROI_CHECKPOINT/c $OUT/saved
		until [ -e $OUT/evicted ]; do sleep 0.01; done; exit 1`}).withClaim()
	evicted, evict := context.WithCancel(t.Context())
	go func() {
		defer evict()
		for _, err := os.Stat(filepath.Join(p.out, "ready")); err != nil && evicted.Err() == nil; _, err = os.Stat(filepath.Join(p.out, "ready")) {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	for _, report := range p.runRanks(t.Context(), evicted) {
		testkit.Equal(t, protocol.Interrupted, report.Steps[0].State)
		testkit.Equal(t, &protocol.Cause{Rank: 1}, report.Cause)
	}
	testkit.Equal(t, protocol.Succeeded, protocol.GroupReport(p.runRanks(t.Context(), t.Context())).Steps[0].State)
	// A third attempt finds the result.
	testkit.Equal(t, protocol.Succeeded, protocol.GroupReport(p.runRanks(t.Context(), t.Context())).Steps[0].State)

	s, err := store.OpenVolume(p.work.StoreDir)
	testkit.Must(t, err)
	for rank, want := range []string{"rank 0\n", "rank 1\n"} {
		run, step := s.Run("uid").Rank(rank), store.Step{Name: "train"}
		attempts, err := run.Attempts(t.Context(), step)
		testkit.Must(t, err)
		testkit.Equal(t, 2, len(attempts))
		body, err := run.ReadLog(t.Context(), step, 2, 0, -1)
		testkit.Must(t, err)
		text, err := io.ReadAll(body)
		testkit.Must(t, err)
		testkit.Must(t, body.Close())
		testkit.Equal(t, want, string(text))
	}
}

func TestAGroupNeedsNoStore(t *testing.T) {
	p := newPod(t, protocol.Step{Name: "train", Replicas: 2, Outputs: []string{"f0", "f1"}, Script: `touch f$RANK; echo v=$RANK >> $ROI_VALUES`})
	step := protocol.GroupReport(p.runRanks(t.Context(), t.Context())).Steps[0]
	testkit.Equal(t, protocol.Succeeded, step.State)
	testkit.Equal(t, map[string]string{"v": "0"}, step.Values)
}

func TestOnlyRankZeroCanSayThatAGroupSucceeded(t *testing.T) {
	done := &protocol.Report{Steps: []protocol.StepReport{{State: protocol.Succeeded}}}
	lost := &protocol.Report{Steps: []protocol.StepReport{{State: protocol.Interrupted}}, Cause: &protocol.Cause{Lost: true}}
	testkit.Equal(t, nil, protocol.GroupReport([]*protocol.Report{nil, done}))
	testkit.Equal(t, lost, protocol.GroupReport([]*protocol.Report{nil, done, lost}))
	testkit.Equal(t, done, protocol.GroupReport([]*protocol.Report{done, lost}))
}
