//go:build bench

package bench

import (
	"fmt"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// BenchmarkCachedChain sets a fully cached run against its first run, and that against the same chain without the cache.
func BenchmarkCachedChain(b *testing.B) {
	const plain, first, again, withGPU = "without the cache", "the first run", "fully cached", "fully cached, asking for a GPU that no node has"
	c := onCluster(b)
	c.warmUp()
	result := newComparison(b, "6 cached steps, changing node")
	for round := range roundsOr(3) {
		run := func(name string, cache, gpu bool) {
			wf := c.withStore(chain())
			wf.Labels = map[string]string{v1alpha1.PipelineLabel: fmt.Sprint("round-", round)}
			for i := range wf.Spec.Steps {
				step := &wf.Spec.Steps[i]
				step.Cache, step.Run = cache, fmt.Sprintf("true %d %d", round, i)
				if gpu {
					step.Resources = &v1alpha1.Resources{Limits: map[string]v1alpha1.Quantity{"example.com/gpu": "1"}}
				}
			}
			for unit, value := range c.timeAndCountPods(wf) {
				result.add(name, unit, value)
			}
		}
		run(plain, false, false)
		run(first, true, false)
		run(again, true, false)
		run(withGPU, true, true)
	}
	result.print()
	result.ratio(first, plain, "s", noTarget)
	result.ratio(again, first, "s", 0.25)
	result.limit(again, "pods", 1)
	result.limit(withGPU, "pods", 1)
}

func (c *testCluster) timeAndCountPods(wf *v1alpha1.Workflow) figures {
	var pods sync.Map
	stop := c.observe(corev1.SchemeGroupVersion.WithKind("Pod"), func(pod *unstructured.Unstructured, _ time.Time) { pods.Store(pod.GetUID(), true) })
	got := c.timeRun(completed, []client.Object{wf})
	stop()
	for range pods.Range {
		got["pods"]++
	}
	return got
}
