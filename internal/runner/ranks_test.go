package runner_test

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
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
		options.OOMKills = func() int { // A script plays the kernel by making this file.
			kills, _ := filepath.Glob(filepath.Join(p.out, "killed"+strconv.Itoa(rank)))
			return len(kills)
		}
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

// left lists the files that the step "train" left without a result.
func (p *pod) left() string {
	s, err := store.OpenVolume(p.work.StoreDir)
	testkit.Must(p.t, err)
	left, err := s.Run("uid").Unfinished(p.t.Context(), store.Step{Name: "train"})
	testkit.Must(p.t, err)
	files, err := s.Tree(p.t.Context(), left.Outputs)
	testkit.Must(p.t, err)
	return strings.Join(files.Paths(), " ")
}

func TestAGroupWithoutAResultKeepsTheFilesOfAllRanks(t *testing.T) {
	const write = `mkdir out; echo $RANK > out/$RANK; touch $OUT/$RANK; until [ -e $OUT/0 ] && [ -e $OUT/1 ] && [ -e $OUT/2 ]; do sleep 0.02; done; `
	for name, c := range map[string]struct{ outputs, then, message string }{
		"one output is missing":    {"out model", "", `its output "model"`},
		"the output is misspelled": {"uot", "", `its output "uot"`},
		"a rank crashes":           {"out", `case $RANK in 0) sleep 600;; 1) exit 3;; esac`, "rank 1: exited with code 3"},
		"rank 0 crashes":           {"out", `[ $RANK != 0 ]; sleep 600`, "rank 0: exited with code 1"},
		"a rank hangs":             {"out", `[ $RANK != 1 ] || sleep 600`, "(idleTimeout); only rank 1 had not finished"},
		"a rank leaves the others": {"out", `[ $RANK != 0 ] || { echo Connection closed by peer; exit 1; }`, "another rank may have ended too early"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPod(t, protocol.Step{Name: "train", Replicas: 3, Outputs: strings.Fields(c.outputs), Script: write + c.then}).withClaim()
			if strings.Contains(c.message, "idleTimeout") {
				p.work.Steps[0].IdleTimeout = 2 * time.Second
			}
			testkit.Contains(t, protocol.GroupReport(p.runRanks(t.Context(), t.Context(), t.Context())).Message, c.message)
			testkit.Equal(t, "out/0 out/1 out/2", p.left())
		})
	}
}

func TestAGroupWarnsOfWhatItDrops(t *testing.T) {
	for script, want := range map[string]string{
		`echo $RANK > f`: "what rank 1 wrote to f is dropped",
		`if [ $RANK = 0 ]; then touch f; else mkdir f; touch f/g; fi`: "what rank 1 wrote to f/g is dropped",
		`touch f $ROI_CHECKPOINT/shard$RANK`:                          "rank 1 wrote shard1 to $ROI_CHECKPOINT",
		`touch f; [ $RANK = 0 ] || echo loss=1 >> $ROI_VALUES`:        "rank 1 wrote loss to $ROI_VALUES and rank 0 did not",
		`touch f; [ $RANK = 1 ] || touch $OUT/killed0`:                "for lack of memory while its script ran",
		`touch f; [ $RANK = 0 ] || touch $OUT/killed1`:                "rank 1: the kernel killed a process",

		`echo same > f; echo v=$RANK >> $ROI_VALUES; touch $ROI_CHECKPOINT/c $ROI_CHECKPOINT/$RANK.tmp`: "",
	} {
		t.Run(want, func(t *testing.T) {
			p := newPod(t, protocol.Step{Name: "train", Replicas: 2, Outputs: []string{"f"}, Script: script}).withClaim()
			step := protocol.GroupReport(p.runRanks(t.Context(), t.Context())).Steps[0]
			testkit.Equal(t, protocol.Succeeded, step.State)
			testkit.Equal(t, min(len(want), 1), len(step.Warnings))
			testkit.Contains(t, strings.Join(step.Warnings, ""), want)
		})
	}
}

func TestAHangAfterAKillForMemoryAsksForMoreIfThereIsAny(t *testing.T) {
	for name, c := range map[string]struct {
		ranks   int
		grows   bool
		state   protocol.State
		message string
	}{
		"one pod":           {1, true, protocol.Failed, "(idleTimeout), after the kernel killed a process for lack of memory"},
		"a group":           {2, true, protocol.Failed, "(idleTimeout), after the kernel killed a process of rank 1 for lack of memory"},
		"without maxMemory": {2, false, protocol.TimedOut, "of rank 1 for lack of memory"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPod(t, protocol.Step{
				Name: "train", Replicas: c.ranks, MemoryGrows: c.grows, IdleTimeout: time.Second,
				Script: `[ $RANK != $((WORLD_SIZE - 1)) ] || touch $OUT/killed$RANK; sleep 600`,
			})
			for _, report := range p.runRanks(slices.Repeat([]context.Context{t.Context()}, c.ranks)...) {
				testkit.Equal(t, c.state, report.Steps[0].State)
				testkit.Equal(t, c.grows, report.OutOfMemory)
				testkit.Contains(t, report.Message, c.message)
			}
		})
	}
}
