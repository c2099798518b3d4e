package metrics

import (
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	dto "github.com/prometheus/client_model/go"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

func collectorOver(t *testing.T, objects ...client.Object) phaseCollector {
	t.Helper()
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	return phaseCollector{fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).Build()}
}

func TestRunsAndSegmentsAreCountedByPhase(t *testing.T) {
	run := func(name string, phase v1alpha1.Phase) client.Object {
		wf := &v1alpha1.Workflow{}
		wf.Name, wf.Status.Phase = name, phase
		return wf
	}
	segment := &v1alpha1.StepRun{}
	segment.Name, segment.Status.Phase = "a-1", v1alpha1.Running
	collector := collectorOver(t, run("a", v1alpha1.Running), run("b", v1alpha1.Pending), run("c", ""), segment)

	want := `
# HELP roiergasias_runs Workflows that exist, by phase.
# TYPE roiergasias_runs gauge
roiergasias_runs{phase="Cancelled"} 0
roiergasias_runs{phase="Failed"} 0
roiergasias_runs{phase="Pending"} 2
roiergasias_runs{phase="Running"} 1
roiergasias_runs{phase="Succeeded"} 0
roiergasias_runs{phase="Suspended"} 0
# HELP roiergasias_segments StepRuns that exist, by phase.
# TYPE roiergasias_segments gauge
roiergasias_segments{phase="Cancelled"} 0
roiergasias_segments{phase="Failed"} 0
roiergasias_segments{phase="Pending"} 0
roiergasias_segments{phase="Running"} 1
roiergasias_segments{phase="Succeeded"} 0
roiergasias_segments{phase="Suspended"} 0
`
	if err := testutil.CollectAndCompare(collector, strings.NewReader(want)); err != nil {
		t.Error(err)
	}
}

func TestDurationsAreInSecondsAndNeverNegative(t *testing.T) {
	for name, c := range map[string]struct {
		record    func(time.Duration)
		histogram prometheus.Observer
	}{
		"run":      {func(d time.Duration) { RunFinished("Failed", d) }, runDuration.WithLabelValues("Failed")},
		"segment":  {func(d time.Duration) { SegmentFinished("Failed", d) }, segmentDuration.WithLabelValues("Failed")},
		"queue":    {SegmentQueued, segmentQueue},
		"hand-off": {HandedOff, handOff},
	} {
		read := func() *dto.Histogram {
			var m dto.Metric
			if err := c.histogram.(prometheus.Metric).Write(&m); err != nil {
				t.Fatal(err)
			}
			return m.GetHistogram()
		}
		before := read()
		c.record(1500 * time.Millisecond)
		c.record(-time.Second)
		after := read()
		count, sum := after.GetSampleCount()-before.GetSampleCount(), after.GetSampleSum()-before.GetSampleSum()
		if count != 2 || sum != 1.5 {
			t.Errorf("%s: recorded %d durations of %v s in all, want 2 of 1.5 s", name, count, sum)
		}
	}
}
