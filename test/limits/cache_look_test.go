package limits

import (
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// A look for cache hits needs a cluster, so these tests ask the operator's scheduler and not the CLI.

// statedOfALook returns the number that stands before some words in the look's row.
func statedOfALook(t *testing.T, words string) int {
	page, err := os.ReadFile("../../docs/limits.md")
	testkit.Must(t, err)
	match := regexp.MustCompile(`(?m)^\| A \[look for cache hits\].* (\d+) ` + words).FindSubmatch(page)
	if match == nil {
		t.Fatalf("docs/limits.md has no number before %q", words)
	}
	n, err := strconv.Atoi(string(match[1]))
	testkit.Must(t, err)
	return n
}

// looksFor returns how many works and bytes each look at some steps is asked for, if everything is a hit.
func looksFor(t *testing.T, steps string) (works, bytes []int) {
	wf, now := &v1alpha1.Workflow{}, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	wf.Name, wf.UID = "run", "uid"
	testkit.Must(t, yaml.UnmarshalStrict([]byte("{image: i, store: {url: 's3://b'}, steps: ["+steps+"]}"), &wf.Spec))
	p, err := plan.Compile(&wf.Spec, plan.Options{Target: plan.Cluster})
	testkit.Must(t, err)
	wf.Status = p.Begin(wf, nil, "test", now)
	p.AllowCacheLooks(&wf.Status)
	var stepRuns []v1alpha1.StepRun
	for i := 0; i < 100 && !wf.Status.Phase.Final(); i++ {
		d := p.Next(wf, stepRuns, now)
		wf.Status, stepRuns = d.Status, append(stepRuns, d.Start...)
		if d.Look != nil {
			answer, size := hitAll(t, d.Look.Request, now)
			works, bytes = append(works, len(answer.Hits)), append(bytes, size)
			plan.EndCacheLook(wf.Status.Plan.CacheLooks, answer.Encode())
			wf.Status.Plan.CacheLooks.Current = nil
		}
	}
	return works, bytes
}

func hitAll(t *testing.T, request protocol.HitRequest, now time.Time) (answer protocol.HitAnswer, size int) {
	for _, segment := range request.Segments {
		for _, text := range segment.Works {
			work, err := protocol.DecodeWork(text)
			testkit.Must(t, err)
			report := protocol.Report{Steps: []protocol.StepReport{{State: protocol.Cached, Start: now}}}
			hit := protocol.Hit{Segment: segment.Number, Report: string(report.Encode(work, true))}
			if work.Index != nil {
				hit.Index = *work.Index
			}
			answer.Hits, size = append(answer.Hits, hit), size+len(text)
		}
	}
	return answer, size
}

func cachedSweep(n int, run string) string {
	return "{name: a, cache: true, run: '" + run + "', matrix: {i: [" + items(n, "x#") + "]}}"
}

func TestTheCombinationsOfALookForCacheHits(t *testing.T) {
	n := statedOfALook(t, "segments or combinations")
	works, _ := looksFor(t, cachedSweep(n, ":"))
	testkit.Equal(t, []int{n}, works)
	works, _ = looksFor(t, cachedSweep(n+1, ":"))
	testkit.Equal(t, []int{n, 1}, works)
}

func TestTheInstructionsOfALookForCacheHits(t *testing.T) {
	limit := statedOfALook(t, "KiB of instructions") << 10
	// Seven such scripts leave room for the rest of their instructions, and eight do not.
	works, bytes := looksFor(t, cachedSweep(8, ": "+text(limit/8)))
	testkit.Equal(t, []int{7, 1}, works)
	if bytes[0] > limit {
		t.Errorf("a look has %d bytes", bytes[0])
	}
}

func TestTheTimeOfALookForCacheHits(t *testing.T) {
	// The tests of controllers reach both times. This is what they leave to the runner.
	left := statedOfALook(t, "in all") - statedOfALook(t, "seconds to start")
	testkit.Equal(t, time.Duration(left)*time.Second, protocol.HitsTime)
}
