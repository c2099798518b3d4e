//go:build bench

package bench

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

const (
	bareGroup     = "a bare Indexed Job"
	bareGroupInit = "the same with an init container"
	untilMet      = "s until met"
)

// meet is the script of both arms. Rank 0 listens, and rank 1 tries every 50 ms to reach it at $MASTER_ADDR.
// Each then calls the benchmark.
const meet = `if [ "$RANK" = 0 ]; then nc -l -p 29500 -e true
else until nc -w 1 "$MASTER_ADDR" 29500 < /dev/null; do sleep 0.05; done; fi
wget -qO- %s`

// BenchmarkGroupOfTwo times a group from its creation until its scripts have found each other.
// The bare Job's pods use the name that a headless Service gives to the first. The cluster's DNS has no cache.
func BenchmarkGroupOfTwo(b *testing.B) {
	c := onCluster(b)
	calls := make(chan time.Time, 16)
	server := c.serveToPods(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls <- time.Now() }))
	defer server.Close()
	script := fmt.Sprintf(meet, server.URL)

	timed := func(name string, start func() figures) arm {
		round := 0
		return arm{name, func() figures {
			// A kubelet checks its containers once a second, and the last arm ended just after such a check.
			// So each round starts a tenth of a second later in that cycle.
			time.Sleep(time.Duration(round%10) * time.Second / 10)
			round++
			began := time.Now()
			got := start()
			if len(calls) != 2 {
				b.Fatalf("%s: %d ranks called, not 2", name, len(calls))
			}
			<-calls
			got[untilMet] = (<-calls).Sub(began).Seconds()
			return got
		}}
	}
	wf := emptyWorkflow(1)
	wf.Spec.Steps[0].Replicas, wf.Spec.Steps[0].Run = "2", script

	c.warmUp()
	// A round varies by a whole cycle, and the offset between the two kubelets' cycles drifts over minutes. So it takes many.
	result := measure(b, "A group of two", 40,
		timed(bareGroup, func() figures { return c.runIndexedJob(script, false) }),
		timed(bareGroupInit, func() figures { return c.runIndexedJob(script, true) }),
		timed(ours, c.workflowArm(ours, c.withStore(wf)).run))
	result.ratio(ours, bareGroup, untilMet, 1.3)
	result.ratio(ours, bareGroupInit, untilMet, noTarget)
	result.ratio(ours, bareGroup, "s", noTarget)
}

// runIndexedJob runs two pods behind a headless Service. They prefer different nodes, as ranks do.
func (c *testCluster) runIndexedJob(script string, withInit bool) figures {
	labels := map[string]string{"group": "bare"}
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "ranks-"},
		Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, PublishNotReadyAddresses: true, Selector: labels},
	}
	c.create(service)
	defer func() { testkit.Must(c.b, c.api.Delete(c.b.Context(), service)) }()

	job := bareJob("", withInit)
	job.Name, job.Spec.Template.Labels = service.Name, labels
	job.Spec.CompletionMode, job.Spec.Completions, job.Spec.Parallelism = new(batchv1.IndexedCompletion), new(int32(2)), new(int32(2))
	pod := &job.Spec.Template.Spec
	pod.Subdomain = service.Name
	pod.Containers[0].Command = []string{"sh", "-ec", "RANK=$JOB_COMPLETION_INDEX\n" + script}
	pod.Containers[0].Env = []corev1.EnvVar{{Name: "MASTER_ADDR", Value: job.Name + "-0." + service.Name}}
	pod.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 50, PodAffinityTerm: corev1.PodAffinityTerm{
			TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: labels},
		}}},
	}}
	return c.timeRun(completed, []client.Object{job})
}

// serveToPods listens on the address at which pods reach the cluster's S3, which is the benchmark's own.
func (c *testCluster) serveToPods(handler http.Handler) *httptest.Server {
	var secret corev1.Secret
	testkit.Must(c.b, c.api.Get(c.b.Context(), client.ObjectKey{Namespace: c.namespace, Name: storeSecret}, &secret))
	endpoint, err := url.Parse(string(secret.Data["AWS_ENDPOINT_URL"]))
	testkit.Must(c.b, err)
	listener, err := new(net.ListenConfig).Listen(c.b.Context(), "tcp", net.JoinHostPort(endpoint.Hostname(), "0"))
	testkit.Must(c.b, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler, ReadHeaderTimeout: longestRun}}
	server.Start()
	return server
}
