//go:build bench

package bench

import (
	"strconv"
	"sync"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

const (
	reconcile = "1 reconcile: last Job complete to this one created"
	oneWrite  = "one write to the API server"
)

// BenchmarkHandOff splits the default hand-off into its parts, by when watches show each change and by the
// runner's own report. The nodes share this machine's clock.
func BenchmarkHandOff(b *testing.B) {
	c := onCluster(b)
	c.warmUp()
	result := newComparison(b, "Hand-off, with a store")
	for range roundsOr(3) {
		seen := &timeline{}
		stopJobs := c.observe(batchv1.SchemeGroupVersion.WithKind("Job"), seen.job)
		stopPods := c.observe(corev1.SchemeGroupVersion.WithKind("Pod"), seen.pod)
		c.workflowArm(ours, c.withStore(chain())).run()
		stopJobs()
		stopPods()
		seen.split(result)
		result.add(oneWrite, "ms", c.timeWrites(10)...)
	}
	result.print()
	result.ratio(reconcile, oneWrite, "ms", 10)
}

// observe calls see with each change until stop is called.
func (c *testCluster) observe(kind schema.GroupVersionKind, see func(*unstructured.Unstructured, time.Time)) (stop func()) {
	changes, stopWatch := c.watch(kind)
	var watching sync.WaitGroup
	watching.Go(func() {
		for change := range changes {
			if object, ok := change.Object.(*unstructured.Unstructured); ok {
				see(object, time.Now())
			}
		}
	})
	return func() { stopWatch(); watching.Wait() }
}

// timeWrites times the creation of small ConfigMaps, the cheapest write there is. They come one by one with
// a pause, as the operator's do.
func (c *testCluster) timeWrites(n int) (ms []float64) {
	for i := range n {
		time.Sleep(100 * time.Millisecond)
		configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "write-"}, Data: map[string]string{"n": strconv.Itoa(i)}}
		start := time.Now()
		c.create(configMap)
		ms = append(ms, milliseconds(time.Since(start)))
	}
	return ms
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// timeline holds the moments of a chain's segments, in their order.
type timeline struct {
	mu       sync.Mutex
	segments []*moments
}

type moments struct {
	stepRun                              string
	created, scheduled, exited, complete time.Time
	report                               string
}

func (t *timeline) update(object *unstructured.Unstructured, change func(*moments)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	name := object.GetLabels()[v1alpha1.StepRunLabel]
	for _, m := range t.segments {
		if m.stepRun == name {
			change(m)
			return
		}
	}
	t.segments = append(t.segments, &moments{stepRun: name})
	change(t.segments[len(t.segments)-1])
}

func first(moment *time.Time, reached bool, now time.Time) {
	if reached && moment.IsZero() {
		*moment = now
	}
}

func (t *timeline) job(job *unstructured.Unstructured, now time.Time) {
	t.update(job, func(m *moments) {
		first(&m.created, true, now)
		first(&m.complete, hasCondition(job, "Complete"), now)
	})
}

func (t *timeline) pod(object *unstructured.Unstructured, now time.Time) {
	var pod corev1.Pod
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod) != nil {
		return // split then misses the report.
	}
	t.update(object, func(m *moments) {
		first(&m.scheduled, pod.Spec.NodeName != "", now)
		for _, container := range pod.Status.ContainerStatuses {
			if end := container.State.Terminated; end != nil && m.report == "" {
				m.exited, m.report = now, end.Message
			}
		}
	})
}

// split leaves out the first segment, which follows none.
func (t *timeline) split(into *comparison) {
	for i, m := range t.segments[1:] {
		report, err := protocol.DecodeReport([]byte(m.report))
		testkit.Must(into.b, err)
		step := report.Steps[0]
		for name, took := range map[string]time.Duration{
			reconcile:                                         m.created.Sub(t.segments[i].complete),
			"2 scheduling: to the pod having a node":          m.scheduled.Sub(m.created),
			"3 pod start: to the runner beginning the step":   step.Start.Sub(m.scheduled),
			"4 runner: the script":                            step.Took - step.Fetch - step.Store,
			"5 store: before and after the script":            step.Fetch + step.Store,
			"6 pod end: to the kubelet reporting the exit":    m.exited.Sub(step.Start.Add(step.Took)),
			"7 Job completion: to Complete, skipped by Early": m.complete.Sub(m.exited),
		} {
			into.add(name, "ms", milliseconds(took))
		}
	}
}
