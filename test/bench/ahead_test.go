//go:build bench

package bench

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

const (
	oursAhead = "ours, Ahead"
	gap       = "s between scripts"
	// timedScript writes when it starts and ends, to 10 ms. The nodes share this machine's kernel, and so its uptime.
	timedScript = `read start _ </proc/uptime; sleep 5; read end _ </proc/uptime; echo "times=$start $end" >>%s`
)

func aheadChain() *v1alpha1.Workflow {
	wf := chain()
	wf.Spec.Handoff = v1alpha1.HandoffAhead
	return wf
}

// BenchmarkGapBetweenScripts measures from the end of one script to the start of the next, on another node.
func BenchmarkGapBetweenScripts(b *testing.B) {
	c := onCluster(b)
	c.warmUp()
	result := measure(b, "Between steps of 5 s, changing node", 3,
		arm{bare, c.gapOfJobs}, c.gapArm(oursEarly, earlyChain()), c.gapArm(oursAhead, aheadChain()))
	result.ratio(oursEarly, bare, gap, noTarget)
	result.ratio(oursAhead, bare, gap, 0.1)
}

func (c *testCluster) gapArm(name string, wf *v1alpha1.Workflow) arm {
	for i := range wf.Spec.Steps {
		wf.Spec.Steps[i].Run = fmt.Sprintf(timedScript, `"$ROI_VALUES"`)
	}
	return arm{name, func() figures {
		var last v1alpha1.Workflow
		c.timeRun(func(object *unstructured.Unstructured) (bool, error) {
			testkit.Must(c.b, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &last))
			return completed(object)
		}, []client.Object{c.withStore(wf.DeepCopy())})
		var times []string
		for _, step := range last.Status.Steps {
			times = append(times, step.Values["times"])
		}
		return c.medianGap(times)
	}}
}

func (c *testCluster) gapOfJobs() figures {
	var batches [][]client.Object
	for _, node := range alternatingNodes {
		job := bareJob(node, false)
		job.Spec.Template.Spec.Containers[0].Command = []string{"sh", "-c", fmt.Sprintf(timedScript, corev1.TerminationMessagePathDefault)}
		batches = append(batches, []client.Object{job})
	}
	var times []string
	stop := c.observe(corev1.SchemeGroupVersion.WithKind("Pod"), func(object *unstructured.Unstructured, _ time.Time) {
		var pod corev1.Pod
		if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod) != nil || pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodSucceeded {
			return
		}
		if text, ok := strings.CutPrefix(pod.Status.ContainerStatuses[0].State.Terminated.Message, "times="); ok && !slices.Contains(times, text) {
			times = append(times, text)
		}
	})
	c.timeRun(completed, batches...)
	stop()
	return c.medianGap(times)
}

// medianGap takes "START END" for each script of a chain.
func (c *testCluster) medianGap(times []string) figures {
	fields := strings.Fields(strings.Join(times, " "))
	if len(fields) != 2*len(alternatingNodes) {
		c.b.Fatalf("the scripts told the times %q", times)
	}
	var gaps []float64
	for pair := range slices.Chunk(fields[1:len(fields)-1], 2) {
		end, err := strconv.ParseFloat(pair[0], 64)
		testkit.Must(c.b, err)
		start, err := strconv.ParseFloat(pair[1], 64)
		testkit.Must(c.b, err)
		gaps = append(gaps, start-end)
	}
	return figures{gap: median(gaps)}
}
