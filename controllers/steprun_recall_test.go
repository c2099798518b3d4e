package controllers_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// loseAReport ends a sweep of two. The second's Job completes, and its pod is gone.
func (w *world) loseAReport() *batchv1.Job {
	w.apply("run", `store: {url: "s3://b", secretName: store}
steps: [{name: a, run: x, matrix: {g: [p, q]}, best: {max: v}, resources: {limits: {nvidia.com/gpu: 1}}}]`)
	jobs := w.trials("run", 2)
	w.succeed(jobs[0], map[string]string{"v": "0.1"})
	w.complete(jobs[1])
	return jobs[1]
}

func (w *world) awaitLooks(count int) (looks []corev1.Pod) {
	w.Helper()
	w.eventually(func() string {
		if looks = w.cacheLooks(); len(looks) != count {
			return fmt.Sprintf("there are %d looks, not %d", len(looks), count)
		}
		return ""
	})
	return looks
}

func TestALostReportIsReadFromTheStore(t *testing.T) {
	w := newWorld(t)
	job := w.loseAReport()
	w.remove(&w.awaitLooks(1)[0]) // Another follows.
	look := &w.awaitLooks(1)[0]
	testkit.Equal(t, 2, len(look.Spec.Containers[0].Resources.Limits)) // No GPU.

	configMap, request := &corev1.ConfigMap{}, protocol.HitRequest{}
	w.must(api.Get(w.Context(), w.key(look.Name), configMap))
	w.must(json.Unmarshal([]byte(configMap.Data[protocol.WorkKey]), &request))
	work, err := protocol.DecodeWork(request.Recall)
	w.must(err)
	testkit.Equal(t, 1, *work.Index)

	answer := protocol.HitAnswer{Hits: []protocol.Hit{{Report: w.report(job, protocol.Succeeded, map[string]string{"v": "0.2"})}}}
	w.setStatus(look, exited(0, "Completed", answer.Encode()))
	step := w.await("run", "^Succeeded").Status.Steps[0]
	testkit.Equal(t, []any{int32(1), "0.2", false}, []any{*step.Matrix.Best, step.Values["v"], step.ValuesOmitted})
	w.awaitLooks(0)
	w.awaitGone(configMap)
	w.expectJobs(2)
}

func TestARunDoesNotWaitForEverForALostReport(t *testing.T) {
	for name, then := range map[string]func(w *world, look *corev1.Pod){
		"the store lacks it": func(w *world, look *corev1.Pod) {
			w.setStatus(look, exited(0, "Completed", new(protocol.HitAnswer).Encode()))
		},
		"the look never starts": func(w *world, _ *corev1.Pod) { w.skip(3 * time.Minute) },
		"the look is refused": func(w *world, look *corev1.Pod) {
			w.quota(corev1.ResourcePods, "0")
			w.remove(look)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.loseAReport()
			then(w, &w.awaitLooks(1)[0])
			w.await("run", "^Failed/ReportLost: .*the values of combination 1 are missing")
			w.awaitLooks(0)
		})
	}
}
