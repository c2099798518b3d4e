package kube

import (
	"errors"
	"net/http"
	"path"
	"strconv"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// groupStage has a group of two that has had two attempts. The status no longer names the ranks of the first.
func groupStage(t *testing.T) (*stage, *runs.Run) {
	s := newStage(t)
	s.addStepRun("train", nil)
	stepRun := &s.stepRuns[0]
	stepRun.Spec.Settings = &v1alpha1.SegmentSettings{Replicas: 2}
	for _, job := range []string{"first", "second"} {
		attempt := v1alpha1.Attempt{Job: job, Pod: job + "-0", StartTime: &metav1.MicroTime{}, Outcome: v1alpha1.OutcomeFailed}
		for rank := range 2 {
			name := job + "-" + strconv.Itoa(rank)
			s.pod(name, "train", true, "[roiergasias] start train", "from "+name, "[roiergasias] end train: failed [state=failed]")
			pod := &corev1.Pod{}
			testkit.Must(t, s.admin.Get(t.Context(), s.admin.key(name), pod))
			pod.Labels[batchv1.JobNameLabel], pod.Labels[batchv1.JobCompletionIndexAnnotation] = job, strconv.Itoa(rank)
			pod.Annotations = map[string]string{batchv1.JobCompletionIndexAnnotation: strconv.Itoa(rank)}
			testkit.Must(t, s.admin.Update(t.Context(), pod))
			attempt.Ranks = append(attempt.Ranks, v1alpha1.Rank{Pod: name})
		}
		stepRun.Status.Attempts = append(stepRun.Status.Attempts, attempt)
	}
	stepRun.Status.Attempts[0].Ranks = nil
	run := s.run()
	run.Workflow.Spec.Steps = []v1alpha1.Step{{Name: "train", Replicas: "2"}}
	return s, run
}

func TestFollowingAGroupShowsRank0OfEachAttempt(t *testing.T) {
	s, run := groupStage(t)
	follower := intercepted(t, s.admin, s.serve).Follow(t.Context(), "flow", s)
	follower.Sync(run)
	follower.Finish()
	s.want("start train", "train: from first-0", "end train", "start train", "train: from second-0", "end train")
}

func TestEachRanksLogComesFromItsOwnPod(t *testing.T) {
	s, run := groupStage(t)
	source := intercepted(t, s.admin, func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
		s.broken[path.Base(path.Dir(req.URL.Path))] = true // So that no answer breaks off.
		return s.serve(req, next)
	}).Runs(s.admin.Namespace)
	for want, options := range map[string]runs.LogOptions{
		"second-0": {}, "second-1": {Rank: 1}, "first-0": {Attempt: 1}, "first-1": {Attempt: 1, Rank: 1},
	} {
		var got strings.Builder
		testkit.Must(t, source.Log(t.Context(), run, runs.Step{Name: "train"}, options, &got))
		testkit.Equal(t, "from "+want+"\n", got.String())
	}
	if err := source.Log(t.Context(), run, runs.Step{Name: "train"}, runs.LogOptions{Rank: 2}, nil); !errors.Is(err, runs.ErrNotFound) {
		t.Errorf("rank 2 of 2 gave %v", err)
	}
}
