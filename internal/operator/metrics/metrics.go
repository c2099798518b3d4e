// Package metrics defines the operator's Prometheus metrics for runs and segments.
// The only label is the phase, so the number of series does not grow with the number of runs.
package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

const phaseLabel = "phase"

var (
	// From a second to a week.
	workBuckets    = []float64{1, 5, 15, 30, 60, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, 86400, 3 * 86400, 7 * 86400}
	handOffBuckets = []float64{0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300}

	factory = promauto.With(ctrlmetrics.Registry)

	runDuration = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "roiergasias_run_duration_seconds",
		Help:    "How long finished runs took, by final phase.",
		Buckets: workBuckets,
	}, []string{phaseLabel})
	segmentDuration = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "roiergasias_segment_duration_seconds",
		Help:    "How long finished segments took, by final phase.",
		Buckets: workBuckets,
	}, []string{phaseLabel})
	segmentQueue = factory.NewHistogram(prometheus.HistogramOpts{
		Name:    "roiergasias_segment_queue_seconds",
		Help:    "How long segments waited for their pod to run: for quota, a node and images.",
		Buckets: workBuckets,
	})
	handOff = factory.NewHistogram(prometheus.HistogramOpts{
		Name:    "roiergasias_handoff_seconds",
		Help:    "How long the operator took to start a segment after the last one that it needs had finished.",
		Buckets: handOffBuckets,
	})
)

// RunFinished records a run that has just reached its final phase.
func RunFinished(phase string, took time.Duration) {
	observe(runDuration.WithLabelValues(phase), took)
}

// SegmentFinished records a segment that has just reached its final phase.
func SegmentFinished(phase string, took time.Duration) {
	observe(segmentDuration.WithLabelValues(phase), took)
}

// SegmentQueued records how long a segment waited before it began to run.
func SegmentQueued(waited time.Duration) {
	observe(segmentQueue, waited)
}

// HandedOff records the time from the end of a segment to the start of one that waited for it.
func HandedOff(took time.Duration) {
	observe(handOff, took)
}

// observe never records less than zero: the two ends of a duration can come from different clocks,
// and a sum that falls looks like a restart to Prometheus.
func observe(histogram prometheus.Observer, d time.Duration) {
	histogram.Observe(max(d, 0).Seconds())
}
