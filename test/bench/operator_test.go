//go:build bench

package bench

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

var (
	workflowsFlag = flag.Int("workflows", 2000, "Workflows that go through the operator at once")
	segmentsFlag  = flag.Int("segments", 1, "segments of each of those Workflows")
	unrelatedFlag = flag.Int("unrelated", 10000, "unrelated objects of each kind beside the operator")
)

// pipeline returns a chain of steps, each of which reads a value of the last and runs on another node.
func pipeline(segments int) *v1alpha1.Workflow {
	wf := &v1alpha1.Workflow{ObjectMeta: metav1.ObjectMeta{GenerateName: "pipeline-", Namespace: metav1.NamespaceDefault}}
	wf.Spec.Image, wf.Spec.Store = "registry.example/sklearn:1.9", &v1alpha1.Store{URL: "s3://ml/runs", SecretName: "s3-credentials"}
	for i := range segments {
		step := v1alpha1.Step{Name: fmt.Sprint("step-", i), Run: `python train.py data model.pkl >> "$ROI_VALUES"`}
		if step.Node = fmt.Sprint("node", i%2+1); i > 0 {
			step.Run += fmt.Sprintf(" --beat ${{ steps.step-%d.accuracy }}", i-1)
		}
		wf.Spec.Steps = append(wf.Spec.Steps, step)
	}
	return wf
}

// BenchmarkOperatorManyWorkflows submits Workflows all at once, and leaves them there when they end.
func BenchmarkOperatorManyWorkflows(b *testing.B) {
	batch := func(n int) arm {
		return arm{fmt.Sprint(n, " Workflows"), func() figures {
			server := startAPIServer(b, 0)
			defer server.stop()
			operator := server.startOperator()
			server.runAll(pipeline(1), 5) // The API server's first requests of a kind are slow.
			server.requests()
			took := server.runAll(pipeline(*segmentsFlag), n)
			used := operator.stop()
			got := figures{"s": took.Seconds(), "requests": server.requests().total(), "MiB": used.peakMiB, "CPU s": used.cpu.Seconds()}

			operator = server.startOperator()
			server.runAll(pipeline(1), 1)
			got["MiB after a restart"] = operator.stop().peakMiB
			return got
		}}
	}
	many, few := batch(*workflowsFlag), batch(*workflowsFlag/10)
	c := measure(b, "Many Workflows through the operator", 1, many, few)
	c.ratio(many.name, few.name, "s", 11)
	c.ratio(many.name, few.name, "requests", 11)
	c.limit(many.name, "MiB", 150)
	c.limit(many.name, "MiB after a restart", 150)
}

// BenchmarkOperatorBesideOthers starts the operator and gives it a little work, on a crowded API server and on an empty one.
func BenchmarkOperatorBesideOthers(b *testing.B) {
	beside := func(name string, server *apiServer) arm {
		return arm{name, func() figures {
			operator := server.startOperator()
			server.runAll(pipeline(2), 10)
			return figures{"MiB": operator.stop().peakMiB}
		}}
	}
	crowded := startAPIServer(b, 0)
	with := beside(fmt.Sprint(*unrelatedFlag, " each of pods, Jobs and ConfigMaps"), crowded)
	without := beside("none", startAPIServer(b, 0))
	testkit.Must(b, eachOf(*unrelatedFlag, func(i int) error {
		for _, object := range unrelatedObjects(i) {
			if err := crowded.Create(b.Context(), object); err != nil {
				return err
			}
		}
		return nil
	}))
	measure(b, "The operator beside unrelated objects", 3, with, without).ratio(with.name, without.name, "MiB", 1.1)
}

// unrelatedObjects lie in the namespace of the Workflows.
func unrelatedObjects(i int) []client.Object {
	meta := metav1.ObjectMeta{Name: fmt.Sprint("other-", i), Namespace: metav1.NamespaceDefault, Labels: map[string]string{"app": "other"}}
	pod := corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "main", Image: "other"}}}
	return []client.Object{
		&corev1.Pod{ObjectMeta: *meta.DeepCopy(), Spec: *pod.DeepCopy()},
		&batchv1.Job{ObjectMeta: *meta.DeepCopy(), Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: pod}}},
		&corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"settings": "verbose: true"}},
	}
}

// BenchmarkOperatorRequests counts what a segment costs when its pod takes its time, so that the operator sees every state.
func BenchmarkOperatorRequests(b *testing.B) {
	const segments, name = 10, "a segment"
	server := startAPIServer(b, 300*time.Millisecond)
	defer server.stop()
	operator := server.startOperator()
	server.runAll(pipeline(1), 1)
	c := measure(b, "Requests of the operator", 1, arm{name, func() figures {
		server.requests()
		server.runAll(pipeline(segments), 1)
		counts := server.requests()
		for _, kind := range slices.Sorted(maps.Keys(counts)) {
			fmt.Printf("  %5.1f  %s\n", counts[kind]/segments, kind)
		}
		return figures{"requests": counts.total() / segments, "writes": counts.writes() / segments}
	}})
	operator.stop()
	c.limit(name, "requests", noTarget)
	c.limit(name, "writes", noTarget)
}
