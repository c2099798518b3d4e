//go:build bench

package bench

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

// BenchmarkStartingAhead asks what a chain would gain if a pod started before the last one had finished.
// The engine cannot do that, so the steps are independent, and each script waits for its turn at a gate.
func BenchmarkStartingAhead(b *testing.B) {
	c := onCluster(b)
	arms := []arm{c.chainOfJobsArm(bare, false), c.workflowArm(oursEarly, earlyChain())}
	for _, ahead := range []int32{1, 2, 5} {
		arms = append(arms, arm{fmt.Sprint(ahead, " ahead"), func() figures { return c.runAhead(ahead) }})
	}
	peers := c.peerArms(func(p peer) *unstructured.Unstructured { return p.chain(alternatingNodes) })

	c.warmUp()
	result := measure(b, "6 steps, started ahead", 5, append(arms, peers...)...)
	for _, a := range arms[1:] {
		result.ratio(a.name, bare, "s", noTarget)
		for _, p := range peers {
			result.ratio(a.name, p.name, "s", noTarget)
		}
	}
}

func (c *testCluster) runAhead(ahead int32) figures {
	gate := newGate(len(alternatingNodes))
	server := c.serveToPods(gate)
	defer server.Close()

	wf := earlyChain()
	wf.Spec.Parallelism = new(ahead + 1)
	for i := range wf.Spec.Steps {
		wf.Spec.Steps[i].Needs, wf.Spec.Steps[i].Run = []string{}, fmt.Sprintf("wget -qO- %s/%d", server.URL, i)
	}
	got := c.timeRun(completed, []client.Object{wf})
	got["s of pods waiting"] = time.Duration(gate.waiting.Load()).Seconds()
	return got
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

// A gate answers a request for /N once it has answered the one before.
type gate struct {
	turns   []chan struct{}
	waiting atomic.Int64
}

func newGate(steps int) *gate {
	g := &gate{}
	for range steps + 1 {
		g.turns = append(g.turns, make(chan struct{}, 1))
	}
	g.turns[0] <- struct{}{}
	return g
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	step, err := strconv.Atoi(r.URL.Path[1:])
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	arrived := time.Now()
	select {
	case <-g.turns[step]:
		g.waiting.Add(int64(time.Since(arrived)))
		g.turns[step+1] <- struct{}{}
	case <-r.Context().Done():
	}
}
