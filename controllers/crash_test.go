package controllers_test

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r) }

// dieAfterOneWrite lets one write reach the server, loses its answer, and refuses all later ones.
func dieAfterOneWrite(died *atomic.Bool, jobsCreated *atomic.Int32) func(http.RoundTripper) http.RoundTripper {
	var one sync.Mutex
	return func(next http.RoundTripper) http.RoundTripper {
		return transport(func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodGet || strings.Contains(r.URL.Path, "/events") {
				return next.RoundTrip(r)
			}
			one.Lock()
			defer one.Unlock()
			if died.Load() {
				return nil, errors.New("killed")
			}
			response, err := next.RoundTrip(r)
			if err != nil || response.StatusCode >= http.StatusBadRequest {
				return response, err
			}
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/jobs") {
				jobsCreated.Add(1)
			}
			died.Store(true)
			return nil, errors.Join(errors.New("killed"), response.Body.Close())
		})
	}
}

func TestOperatorKilledAfterEveryWriteMakesOneJobPerSegment(t *testing.T) {
	w := emptyWorld(t)
	w.apply("run", twoPods+"finally: [{name: z, run: x}]")
	var jobsCreated atomic.Int32
	ran := map[string]bool{}
	lives := 0
	for ; !w.workflow("run").Status.Phase.Final(); lives++ {
		var died atomic.Bool
		w.startOperator(dieAfterOneWrite(&died, &jobsCreated))
		w.eventually(func() string {
			for _, job := range w.jobs() {
				if !ran[job.Name] {
					ran[job.Name] = true
					w.succeed(&job, oneValue)
				} else if w.stepRun(&job).Status.Phase.Final() {
					w.remove(&job) // A Job that is gone must not look like one that never was.
				}
			}
			if !died.Load() {
				return "the operator writes nothing"
			}
			return ""
		})
		w.stop()
	}
	if phase := w.workflow("run").Status.Phase; phase != v1alpha1.Succeeded || jobsCreated.Load() != 3 || lives < 12 {
		t.Errorf("%s with %d Jobs, after %d kills", phase, jobsCreated.Load(), lives)
	}
}

func TestTwoOperatorsAtOnceMakeOneJobPerSegment(t *testing.T) {
	w := newWorld(t)
	w.startOperator(nil)
	w.apply("run", twoPods)
	w.succeed(w.job("a"), oneValue)
	w.succeed(w.job("b"), nil)
	w.await("run", "^Succeeded")
	w.expectJobs(2)
}
