//go:build faults

package faults

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

const (
	repository        = "../.."
	operatorNamespace = "roiergasias-system"
	// fitLabel is on both nodes, and every pod selects it. A kubelet that boots without it rejects its pods.
	fitLabel = "faults.roiergasias.io/fit"
)

var nodes = []string{"node1", "node2"}

// cluster is hack/testcluster, as seen by one test.
type cluster struct {
	*testing.T
	ctx    context.Context
	config *rest.Config
	api    client.Client
}

// connect takes its addresses from hack/testcluster, whatever the user's own context is.
func connect(ctx context.Context, t *testing.T) cluster {
	c := cluster{T: t, ctx: ctx}
	c.testcluster("running")
	for word := range strings.FieldsSeq(c.testcluster("env")) {
		if name, value, ok := strings.Cut(word, "="); ok && name != "PATH" {
			t.Setenv(name, value)
		}
	}
	t.Setenv("AWS_SESSION_TOKEN", "")
	t.Setenv("AWS_ENDPOINT_URL_S3", "")
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	c.must(v1alpha1.AddToScheme(scheme.Scheme))
	var err error
	c.config, err = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	c.must(err)
	c.config.QPS = -1
	c.api, err = client.New(c.config, client.Options{})
	c.must(err)
	return c
}

func (c cluster) with(t *testing.T) cluster {
	c.T = t
	return c
}

// mending is for putting things back, which goes on after an interrupt.
func (c cluster) mending() cluster {
	c.ctx = context.WithoutCancel(c.ctx)
	return c
}

func (c cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// run runs a program of the repository in a session of its own, so that a node it boots outlives the test.
func (c cluster) run(program string, args ...string) (string, error) {
	cmd := exec.Command(filepath.Join(repository, program), args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return strings.TrimSpace(string(output)), err
}

func (c cluster) testcluster(args ...string) string {
	c.Helper()
	output, err := c.run("hack/testcluster", args...)
	c.must(err)
	return output
}

func (c cluster) sleep(d time.Duration) {
	c.Helper()
	select {
	case <-time.After(d):
	case <-c.ctx.Done():
		c.Fatal(context.Cause(c.ctx))
	}
}

// holdsInTime reports whether a condition comes to hold.
func (c cluster) holdsInTime(holds func() bool) bool {
	c.Helper()
	for deadline := time.Now().Add(*patience); !holds(); c.sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (c cluster) await(what string, holds func() bool) {
	c.Helper()
	if !c.holdsInTime(holds) {
		c.Fatalf("waited in vain until %s", what)
	}
}

func (c cluster) patch(object client.Object, format string, args ...any) {
	c.Helper()
	c.must(c.api.Patch(c.ctx, object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))))
}

func (c cluster) runTwoOperators() {
	operator := &appsv1.Deployment{}
	key := client.ObjectKey{Namespace: operatorNamespace, Name: "roiergasias-controller-manager"}
	c.must(c.api.Get(c.ctx, key, operator))
	scale := func(c cluster, replicas int32) {
		c.patch(operator, `{"spec":{"replicas":%d}}`, replicas)
		c.await("the operator's replicas are ready", func() bool { return len(c.operators()) == int(replicas) && c.leader() != nil })
	}
	found := *operator.Spec.Replicas
	c.Cleanup(func() {
		// New pods, since those that the faults made crash would restart ever more slowly.
		c := c.mending()
		c.must(c.api.DeleteAllOf(c.ctx, &corev1.Pod{}, client.InNamespace(operatorNamespace)))
		scale(c, found)
	})
	scale(c, 2)
}

// operators returns the replicas that are ready.
func (c cluster) operators() (ready []corev1.Pod) {
	var pods corev1.PodList
	c.must(c.api.List(c.ctx, &pods, client.InNamespace(operatorNamespace)))
	for _, pod := range pods.Items {
		if statuses := pod.Status.ContainerStatuses; pod.DeletionTimestamp == nil && len(statuses) > 0 && statuses[0].Ready {
			ready = append(ready, pod)
		}
	}
	return ready
}

// leader returns the ready replica that holds the lease, or nil.
func (c cluster) leader() *corev1.Pod {
	holder := ptr.Deref(c.lease(operatorNamespace, "leader.roiergasias.io").HolderIdentity, "")
	for _, pod := range c.operators() {
		if strings.HasPrefix(holder, pod.Name+"_") {
			return &pod
		}
	}
	return nil
}

func (c cluster) lease(namespace, name string) coordinationv1.LeaseSpec {
	var lease coordinationv1.Lease
	c.must(client.IgnoreNotFound(c.api.Get(c.ctx, client.ObjectKey{Namespace: namespace, Name: name}, &lease)))
	return lease.Spec
}

func (c cluster) labelNodes() {
	for _, node := range nodes {
		c.Cleanup(func() { c.mending().setFit(node, false) })
		c.setFit(node, true)
	}
}

func (c cluster) setFit(node string, fit bool) {
	value := "null"
	if fit {
		value = `"true"`
	}
	c.patch(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}}, `{"metadata":{"labels":{%q:%s}}}`, fitLabel, value)
}

// withoutNode cuts a node's power, and boots it again after meanwhile, however that ends.
func (c cluster) withoutNode(node string, meanwhile func()) {
	c.testcluster("stop-node", node)
	defer c.mending().awaitNode(node)
	defer c.testcluster("start-node", node)
	meanwhile()
}

// withNodeCutOff drops all of a node's traffic during meanwhile, however that ends.
func (c cluster) withNodeCutOff(node string, meanwhile func()) {
	defer c.testcluster("reconnect", node)
	c.testcluster("cut-off", node)
	meanwhile()
}

// awaitNode waits for a kubelet's next sign of life.
func (c cluster) awaitNode(node string) {
	since := time.Now()
	c.await(node+" is back", func() bool { return c.lease(corev1.NamespaceNodeLease, node).RenewTime.After(since) })
}

// outage takes the store or the API server away for a time. how is "pause" or "refuse".
func (c cluster) outage(how, service string, d time.Duration) {
	defer c.testcluster("resume", service)
	c.testcluster(how, service)
	c.sleep(d)
}
