package runner_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/bucket/buckettest"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// kind names a request by its method and the part of the store that it is for: "PUT logs".
func kind(r *http.Request) string {
	if r.URL.Query().Has("prefix") {
		return "LIST"
	}
	key, versioned := strings.CutPrefix(r.URL.Path, "/test/runs/v1/")
	if !versioned {
		key = "format"
	}
	part, _, _ := strings.Cut(key, "/")
	return r.Method + " " + part
}

// requests runs the segment, and counts its requests by kind.
func (p *pod) requests(s3 *buckettest.S3, stdout string) map[string]int {
	var mu sync.Mutex
	counts := map[string]int{}
	s3.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		mu.Lock()
		counts[kind(r)]++
		mu.Unlock()
		server.ServeHTTP(w, r)
	})
	p.prints(stdout)
	return counts
}

func TestAnEmptyStepTakesTwoRequests(t *testing.T) {
	p := newPod(t, protocol.Step{Name: "first"})
	s3 := p.withS3()
	p.prints("")
	p.work.Steps = []protocol.Step{{Name: "a"}, {Name: "b"}, {Name: "c"}}
	testkit.Equal(t, map[string]int{
		"GET format": 1, "PUT format": 1, "GET runs": 1, "GET results": 1, "GET checkpoints": 1,
		"PUT logs": 3, "PUT results": 3,
	}, p.requests(s3, ""))

}

func TestAStepFetchesNothingThatItsPodHasAlready(t *testing.T) {
	p := newPod(t,
		protocol.Step{Name: "a", Script: "seq 100000 > big; mkdir d; echo 1 > d/x; echo 2 > d/y", Outputs: []string{"big", "d"}},
		protocol.Step{Name: "b", Script: "touch big; echo 3 > z", Outputs: []string{"z"}},
		protocol.Step{Name: "c", Script: "tail -n 1 big; cat d/* z"},
	)
	s3, printed := p.withS3(), "100000\n1\n2\n3\n"
	fetched := func() []int {
		counts := p.requests(s3, printed)
		return []int{counts["GET blobs"], counts["GET packs"], counts["GET manifests"]}
	}
	testkit.Equal(t, []int{0, 0, 0}, fetched())

	// Another pod fetches each object once, for all its steps.
	p.work.Ancestors = []protocol.Ancestor{{Name: "a", Run: "uid", Outputs: true}, {Name: "b", Needs: []string{"a"}, Run: "uid", Outputs: true}}
	p.work.Steps = []protocol.Step{{Name: "d"}, {Name: "e", Script: p.work.Steps[2].Script}}
	testkit.Equal(t, []int{2, 1, 2}, fetched())
}

func TestIndependentRequestsShareARoundTrip(t *testing.T) {
	p := newPod(t, protocol.Step{Name: "a", Script: "echo 1 > f", Outputs: []string{"f"}})
	s3 := p.withS3()
	p.prints("")
	p.work.Ancestors = []protocol.Ancestor{{Name: "a", Run: "uid", Outputs: true}}
	p.work.Steps = []protocol.Step{{Name: "b", Script: "cat f; echo 2 > g", Outputs: []string{"g"}}}

	// The server answers no request of a round until it has them all.
	rounds := [][]string{
		{"PUT format", "GET runs", "GET results"},
		{"PUT logs", "GET results", "GET checkpoints"},
		{"PUT logs", "PUT pins"},
	}
	var mu sync.Mutex
	complete := make(chan struct{})
	s3.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		mu.Lock()
		round := complete
		held := len(rounds) > 0 && slices.Contains(rounds[0], kind(r))
		if held {
			if rounds[0] = slices.DeleteFunc(rounds[0], func(k string) bool { return k == kind(r) }); len(rounds[0]) == 0 {
				close(complete)
				rounds, complete = rounds[1:], make(chan struct{})
			}
		}
		mu.Unlock()
		if held {
			select {
			case <-round:
			case <-time.After(30 * time.Second):
				t.Errorf("%s went alone", kind(r))
			}
		}
		server.ServeHTTP(w, r)
	})
	p.prints("1\n")
	testkit.Equal(t, [][]string{}, rounds)
}
