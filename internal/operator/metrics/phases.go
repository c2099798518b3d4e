package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

const listTimeout = 5 * time.Second

var (
	phases = []v1alpha1.Phase{
		v1alpha1.Pending, v1alpha1.Running, v1alpha1.Suspended,
		v1alpha1.Succeeded, v1alpha1.Failed, v1alpha1.Cancelled,
	}

	runsDesc     = prometheus.NewDesc("roiergasias_runs", "Workflows that exist, by phase.", []string{phaseLabel}, nil)
	segmentsDesc = prometheus.NewDesc("roiergasias_segments", "StepRuns that exist, by phase.", []string{phaseLabel}, nil)
)

// Setup adds the counts of runs and segments by phase. Only the leader reports them, so that a sum
// over replicas counts each once.
func Setup(mgr ctrl.Manager) error {
	startAtZero()
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		collector := phaseCollector{mgr.GetCache()}
		if err := ctrlmetrics.Registry.Register(collector); err != nil {
			return err
		}
		<-ctx.Done()
		ctrlmetrics.Registry.Unregister(collector)
		return nil
	}))
}

// startAtZero creates the series of each final phase. Prometheus sees no increase in a series whose first value is 1.
func startAtZero() {
	for _, phase := range phases {
		if phase.Final() {
			runDuration.WithLabelValues(string(phase))
			segmentDuration.WithLabelValues(string(phase))
		}
	}
}

// phaseCollector counts at each scrape, so its numbers cannot drift from the cluster's.
type phaseCollector struct {
	cache client.Reader
}

func (phaseCollector) Describe(out chan<- *prometheus.Desc) {
	out <- runsDesc
	out <- segmentsDesc
}

func (c phaseCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
	defer cancel()

	var workflows v1alpha1.WorkflowList
	if c.list(ctx, &workflows) {
		count(out, runsDesc, workflows.Items, func(wf *v1alpha1.Workflow) v1alpha1.Phase { return wf.Status.Phase })
	}
	var stepRuns v1alpha1.StepRunList
	if c.list(ctx, &stepRuns) {
		count(out, segmentsDesc, stepRuns.Items, func(sr *v1alpha1.StepRun) v1alpha1.Phase { return sr.Status.Phase })
	}
}

// list only logs a failure: a failed scrape would hide the metrics that explain it.
func (c phaseCollector) list(ctx context.Context, list client.ObjectList) bool {
	err := c.cache.List(ctx, list, client.UnsafeDisableDeepCopy)
	if err != nil {
		ctrl.Log.WithName("metrics").Error(err, "Could not count by phase")
	}
	return err == nil
}

func count[T any](out chan<- prometheus.Metric, desc *prometheus.Desc, items []T, phaseOf func(*T) v1alpha1.Phase) {
	counts := map[v1alpha1.Phase]float64{}
	for i := range items {
		counts[phaseOf(&items[i])]++
	}
	counts[v1alpha1.Pending] += counts[""] // not seen by the operator yet
	for _, phase := range phases {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, counts[phase], string(phase))
	}
}
