package controllers_test

import (
	"errors"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r) }

// dieAfterOneWrite lets one write reach the server, loses its answer, and refuses all later ones.
func dieAfterOneWrite(died *atomic.Bool, jobsCreated *atomic.Int32) func(http.RoundTripper) http.RoundTripper {
	var one sync.Mutex
	return func(next http.RoundTripper) http.RoundTripper {
		return transport(func(r *http.Request) (*http.Response, error) {
			// Without a full quota, a ConfigMap is deleted only as a dry run, to learn whether it exists.
			dryRun := r.URL.Query().Has("dryRun") || r.Method == http.MethodDelete && strings.Contains(r.URL.Path, "/configmaps/")
			if r.Method == http.MethodGet || strings.Contains(r.URL.Path, "/events") || dryRun {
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

func TestAJobWithoutARecordIsMadeAgainOnlyIfItNeverRan(t *testing.T) {
	for name, c := range map[string]struct {
		reason, eventFrom, want string
		jobs                    int
	}{
		"it ran":                 {"", "job-controller", "^Failed/JobDeleted", 0},
		"it ran after a refusal": {v1alpha1.ReasonJobRefused, "job-controller", "^Failed/JobDeleted", 0},
		"a policy refused it":    {v1alpha1.ReasonJobRefused, "gatekeeper-webhook", "^Succeeded", 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := emptyWorld(t)
			w.apply("run", oneStep)
			w.startOperator(intercept(func(r *http.Request) error {
				if r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/stepruns/") {
					return errors.New("killed")
				}
				return nil
			}))
			job := w.job("a")
			w.stop()
			sr := w.stepRun(job)
			sr.Status.Reason = c.reason
			w.must(api.Status().Update(t.Context(), sr))
			w.must(api.Create(t.Context(), &corev1.Event{
				ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: "trace"}, Source: corev1.EventSource{Component: c.eventFrom},
				InvolvedObject: corev1.ObjectReference{Kind: "Job", Namespace: w.namespace, Name: job.Name},
			}))
			w.remove(job)

			w.startOperator(nil)
			if c.jobs > 0 {
				w.succeed(w.job("a"), nil)
			}
			w.await("run", c.want)
			w.expectJobs(c.jobs)
		})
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

// intercept calls a hook ahead of each request of the operator, which an error keeps from the server.
func intercept(hook func(*http.Request) error) func(http.RoundTripper) http.RoundTripper {
	return func(next http.RoundTripper) http.RoundTripper {
		return transport(func(r *http.Request) (*http.Response, error) {
			if err := hook(r); err != nil {
				return nil, err
			}
			return next.RoundTrip(r)
		})
	}
}

func TestStepRunThatOnlyTheCacheStillHasGetsNoJob(t *testing.T) {
	w := emptyWorld(t)
	w.startOperator(intercept(func(r *http.Request) error {
		if dir, name := path.Split(r.URL.Path); r.Method == http.MethodGet && strings.HasSuffix(dir, "/stepruns/") {
			return api.Delete(r.Context(), &v1alpha1.StepRun{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: name}})
		}
		return nil
	}))
	w.apply("run", twoPods)
	w.await("run", "^Failed/StepRunDeleted")
	w.expectJobs(0)
}

func TestJobThatAnotherLeaderRecordedIsNotMadeAgain(t *testing.T) {
	w := emptyWorld(t)
	w.startOperator(intercept(func(r *http.Request) error {
		if dir, name := path.Split(r.URL.Path); r.Method == http.MethodGet && strings.HasSuffix(dir, "/stepruns/") {
			sr := &v1alpha1.StepRun{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: name}}
			return api.Status().Patch(r.Context(), sr, client.RawPatch(types.MergePatchType, []byte(`{"status": {"jobUID": "gone"}}`)))
		}
		return nil
	}))
	w.apply("run", twoPods)
	w.await("run", "^Failed/JobDeleted")
	w.expectJobs(0)
}

func TestJobWaitsForItsConfigMapAndHasItsCodeThoughTheRunHasEnded(t *testing.T) {
	w := emptyWorld(t)
	var tries atomic.Int32
	w.startOperator(intercept(func(r *http.Request) error {
		if strings.HasSuffix(r.URL.Path, "/configmaps") {
			tries.Add(1)
			return errors.New("lost")
		}
		return nil
	}))
	w.apply("run", twoPods+"files: {train.py: pass}")
	w.eventually(func() string {
		if tries.Load() < 2 {
			return "the ConfigMap is not tried again"
		}
		return ""
	})
	w.stop()
	w.expectJobs(0)

	failed := client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"Failed"}}`))
	w.must(api.Status().Patch(t.Context(), w.workflow("run"), failed))
	w.startOperator(nil)
	configMap := &corev1.ConfigMap{}
	if w.must(api.Get(t.Context(), w.key(w.job("a").Name), configMap)); len(configMap.BinaryData) != 1 {
		t.Errorf("the ConfigMap has no code: %v", configMap)
	}
}
