package runner_test

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// look asks for the works as a chain of segments, under a new run.
func (p *pod) look(uid string, works ...protocol.Work) protocol.HitAnswer {
	request := &protocol.HitRequest{Room: 10}
	for i, work := range works {
		work.Run.UID = uid
		work.Ancestors = slices.Clone(work.Ancestors)
		for i := range work.Ancestors {
			work.Ancestors[i].Run = uid
		}
		segment := protocol.HitSegment{Number: i + 1, Room: 1, Works: []json.RawMessage{json.RawMessage(work.Encode())}}
		if i > 0 {
			segment.After = []int{i}
		}
		request.Segments = append(request.Segments, segment)
	}
	return p.ask(request)
}

func (p *pod) ask(request *protocol.HitRequest) protocol.HitAnswer {
	answer, ok := protocol.DecodeHitAnswer(runner.FindHits(p.t.Context(), request, runner.Options{Scratch: p.t.TempDir(), Environ: p.environ, Stdout: io.Discard}))
	testkit.Equal(p.t, true, ok)
	return answer
}

func (p *pod) runInStore(uid string) *store.Run {
	s, err := store.OpenVolume(p.work.StoreDir)
	testkit.Must(p.t, err)
	p.t.Cleanup(func() { s.Close() })
	return s.Run(uid)
}

func TestALookCommitsWhatTheStepsOwnPodWould(t *testing.T) {
	p := newPod(t, protocol.Step{Name: "a", Cache: true, Script: `echo data > f; echo v=1 >> "$ROI_VALUES"`, Outputs: []string{"f"}}).withClaim()
	p.environ = append(p.environ, protocol.KeyEnvPrefix+"TOKEN=1")
	p.prints("")
	first := p.work
	p.work.Ancestors = []protocol.Ancestor{{Name: "a", Run: "uid", Outputs: true}}
	p.work.Steps = []protocol.Step{{Name: "b", Cache: true, Script: `cat f; echo "w=$V" >> "$ROI_VALUES"`, Env: map[string]string{"V": "${{ steps.a.v }}"}}}
	p.prints("data\n")
	second := p.work

	answer := p.look("looked", first, second)
	testkit.Equal(t, []any{2, ""}, []any{len(answer.Hits), string(answer.Done)})
	report, err := protocol.DecodeReport([]byte(answer.Hits[1].Report))
	testkit.Must(t, err)
	testkit.Equal(t, []any{protocol.Cached, "1"}, []any{report.Steps[0].State, report.Steps[0].Values["w"]})

	p.work = first
	p.work.Run.UID = "own"
	p.prints("")
	var results []store.Result
	for _, uid := range []string{"looked", "own"} {
		result, err := p.runInStore(uid).Result(t.Context(), store.Step{Name: "a"})
		testkit.Must(t, err)
		result.Started, result.Finished, result.Fetching, result.Storing = result.Ran, result.Ran, 0, 0
		results = append(results, result)
	}
	testkit.Equal(t, results[1], results[0])

	// A second look finds what the first one committed.
	testkit.Equal(t, 2, len(p.look("looked", first, second).Hits))

	p.environ = append(p.environ, protocol.KeyEnvPrefix+"TOKEN=2")
	miss := "step a: it needs its own pod: cache miss: a variable of --env-file or envFrom changed"
	testkit.Equal(t, protocol.HitAnswer{Done: "1-2", Miss: miss}, p.look("missed", first, second))
	logs, _ := p.runInStore("missed").Attempts(t.Context(), store.Step{Name: "a"})
	testkit.Equal(t, 0, len(logs))
}

func TestALookLeavesVolumesToTheStepsOwnPod(t *testing.T) {
	p := newPod(t).withClaim()
	file := []protocol.Transfer{{Path: "f", URL: "file://" + p.out + "/f"}}
	for _, step := range []protocol.Step{
		{Name: "up", Cache: true, Script: "echo x > f", Upload: file}, {Name: "down", Cache: true, Script: "test -f f", Download: file},
	} {
		p.work.Steps = []protocol.Step{step}
		p.prints("")
		answer := p.look("looked", p.work)
		testkit.Equal(t, []any{0, "1"}, []any{len(answer.Hits), string(answer.Done)})
		testkit.Contains(t, answer.Miss, "step "+step.Name+": it needs its own pod to ")
	}
}

func TestALookGoesOnPastAMissOnlyWhileParallelismHasRoom(t *testing.T) {
	p := newPod(t, protocol.Step{Name: "a", Cache: true, Script: "true"}).withClaim()
	var works []json.RawMessage
	for i := range 3 {
		p.work.Run.UID, p.work.Index, p.work.Axes = "uid", &i, map[string]string{"p": fmt.Sprint(i)}
		if i != 1 {
			p.prints("")
		}
		p.work.Run.UID = "looked"
		works = append(works, json.RawMessage(p.work.Encode()))
	}
	for room := 1; room <= 2; room++ {
		answer := p.ask(&protocol.HitRequest{Room: 10, Segments: []protocol.HitSegment{{Number: 1, Room: room, Works: works}}})
		testkit.Equal(t, []any{room, "1"}, []any{len(answer.Hits), string(answer.Done)})
	}
}

func TestAFirstRunGetsNoSecondLook(t *testing.T) {
	p := newPod(t, protocol.Step{Name: "known", Cache: true, Script: "true"}).withClaim()
	p.prints("")
	p.work.Steps = []protocol.Step{{Name: "a", Cache: true, Script: "false"}}
	answer := p.ask(&protocol.HitRequest{
		Room: 1, Later: map[int]protocol.LaterStep{2: {Name: "known"}, 3: {Name: "new"}},
		Segments: []protocol.HitSegment{{Number: 1, Room: 1, Works: []json.RawMessage{json.RawMessage(p.work.Encode())}}},
	})
	testkit.Equal(t, []any{0, "1,3"}, []any{len(answer.Hits), string(answer.Done)})
}
