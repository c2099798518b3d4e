//go:build bench

package bench

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

const (
	storeSecret = "s3-credentials"
	// longestRun ends a case in which something is stuck.
	longestRun = 5 * time.Minute
)

// testCluster is a namespace and a store of one case's own on the local cluster.
type testCluster struct {
	b         *testing.B
	api       client.WithWatch
	namespace string
	store     s3Place
	peers     []peer
}

func onCluster(b *testing.B) *testCluster {
	store := newS3Place(b)
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	testkit.Must(b, err)
	config.QPS = -1
	log.SetLogger(logr.Discard())
	kinds := runtime.NewScheme()
	testkit.Must(b, clientgoscheme.AddToScheme(kinds))
	testkit.Must(b, v1alpha1.AddToScheme(kinds))
	api, err := client.NewWithWatch(config, client.Options{Scheme: kinds})
	testkit.Must(b, err)

	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "bench-"}}
	testkit.Must(b, api.Create(b.Context(), namespace))
	c := &testCluster{b: b, api: api, namespace: namespace.Name, store: store}
	b.Cleanup(func() { c.cleanUp(namespace) })

	var secret corev1.Secret
	testkit.Must(b, api.Get(b.Context(), client.ObjectKey{Namespace: "default", Name: storeSecret}, &secret))
	secret.ObjectMeta = metav1.ObjectMeta{Name: storeSecret}
	c.create(&secret)
	c.poll(b.Context(), func(ctx context.Context) bool {
		return api.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: "default"}, &corev1.ServiceAccount{}) == nil
	})
	c.peers = findPeers(b, api, c.namespace)
	return c
}

// cleanUp waits until the namespace is gone, since its removal would disturb the next case.
func (c *testCluster) cleanUp(namespace *corev1.Namespace) {
	ctx := context.Background()
	testkit.Must(c.b, c.api.Delete(ctx, namespace))
	c.poll(ctx, func(ctx context.Context) bool {
		return c.api.Get(ctx, client.ObjectKeyFromObject(namespace), namespace) != nil
	})
	c.store.empty()
}

func (c *testCluster) poll(ctx context.Context, holds func(context.Context) bool) {
	testkit.Must(c.b, wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, longestRun, true, func(ctx context.Context) (bool, error) {
		return holds(ctx), nil
	}))
}

func (c *testCluster) create(object client.Object) {
	object.SetNamespace(c.namespace)
	testkit.Must(c.b, c.api.Create(c.b.Context(), object))
}

// watch passes on each change to one kind in the namespace, until stop is called.
func (c *testCluster) watch(kind schema.GroupVersionKind) (changes <-chan watch.Event, stop func()) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	ctx, cancel := context.WithTimeout(c.b.Context(), longestRun)
	watcher, err := c.api.Watch(ctx, list, client.InNamespace(c.namespace))
	testkit.Must(c.b, err)
	return watcher.ResultChan(), cancel
}

// ending reports whether an object has succeeded, or why it failed.
type ending func(*unstructured.Unstructured) (bool, error)

// timeRun creates batches of objects, each once a watch shows that the last has succeeded, and returns the
// seconds until the last has. It leaves the cluster idle.
func (c *testCluster) timeRun(ended ending, batches ...[]client.Object) figures {
	kind, err := apiutil.GVKForObject(batches[0][0], c.api.Scheme())
	testkit.Must(c.b, err)
	changes, stop := c.watch(kind)
	defer stop()
	start := time.Now()
	for _, batch := range batches {
		waiting := map[types.UID]bool{}
		for _, object := range batch {
			c.create(object)
			waiting[object.GetUID()] = true
		}
		for len(waiting) > 0 {
			object, ok := (<-changes).Object.(*unstructured.Unstructured)
			if !ok {
				c.b.Fatalf("the watch ended before the %s did", kind.Kind)
			}
			done, err := ended(object)
			testkit.Must(c.b, err)
			if done {
				delete(waiting, object.GetUID())
			}
		}
	}
	took := time.Since(start)
	c.clear(batches)
	return figures{"s": took.Seconds()}
}

func (c *testCluster) clear(batches [][]client.Object) {
	ctx := c.b.Context()
	for _, batch := range batches {
		for _, object := range batch {
			testkit.Must(c.b, c.api.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground)))
		}
	}
	c.poll(ctx, func(ctx context.Context) bool {
		var pods corev1.PodList
		testkit.Must(c.b, c.api.List(ctx, &pods, client.InNamespace(c.namespace)))
		return len(pods.Items) == 0
	})
}

// peerArms returns an arm for each peer that is installed.
func (c *testCluster) peerArms(build func(peer) *unstructured.Unstructured) (arms []arm) {
	for _, p := range c.peers {
		arms = append(arms, arm{p.name, func() figures { return c.timeRun(p.ended, []client.Object{build(p)}) }})
	}
	return arms
}
