package controllers_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/yaml"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/controllers"
	"github.com/roiergasias/roiergasias/internal/testenv"
)

var (
	server *rest.Config
	api    client.Client
)

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	env, err := testenv.Launch()
	if err != nil {
		panic(err)
	}
	server = env.Config
	server.QPS = -1
	if err = v1alpha1.AddToScheme(scheme.Scheme); err == nil {
		api, err = client.New(server, client.Options{})
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	if err := env.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

// world is a namespace with an operator and a clock of its own. The test plays Kubernetes' controllers.
type world struct {
	*testing.T
	namespace string
	skew      atomic.Int64
	stop      func()
}

func (w *world) Now() time.Time                  { return time.Now().Add(time.Duration(w.skew.Load())) }
func (w *world) Since(t time.Time) time.Duration { return w.Now().Sub(t) }

func emptyWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	w := &world{T: t}
	w.must(api.Create(t.Context(), namespace))
	w.namespace = namespace.Name
	return w
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := emptyWorld(t)
	w.startOperator(nil)
	return w
}

func (w *world) startOperator(wrap func(http.RoundTripper) http.RoundTripper) {
	connection := rest.CopyConfig(server)
	connection.Wrap(wrap)
	namespaces := []string{w.namespace}
	mgr, err := ctrl.NewManager(connection, ctrl.Options{
		Cache: controllers.CacheOptions(namespaces), Metrics: metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	w.must(err)
	ctx, cancel := context.WithCancel(w.Context())
	w.must(controllers.Setup(ctx, mgr, controllers.Options{RunnerImage: "runner", Namespaces: namespaces, Clock: w}))
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := mgr.Start(ctx); err != nil && ctx.Err() == nil {
			w.Error(err)
		}
	}()
	w.stop = func() { cancel(); <-done }
	w.Cleanup(w.stop)
}

// skip moves the operator's clock on. Its timers run on the real one, so it is restarted to notice.
func (w *world) skip(d time.Duration) {
	w.stop()
	w.skew.Add(int64(d))
	w.startOperator(nil)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// send creates a resource from its text, as kubectl would.
func (w *world) send(kind, name, spec string) error {
	object := &unstructured.Unstructured{}
	var content map[string]any
	w.must(yaml.Unmarshal([]byte(spec), &content))
	object.Object = map[string]any{"spec": content}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
	object.SetNamespace(w.namespace)
	object.SetName(name)
	return api.Create(w.Context(), object, client.FieldValidation("Strict"))
}

func (w *world) apply(name, spec string) {
	w.Helper()
	w.must(w.send("Workflow", name, "image: i\n"+spec))
}

func (w *world) patch(object client.Object, patch string) error {
	return api.Patch(w.Context(), object, client.RawPatch("application/merge-patch+json", []byte(patch)))
}

func (w *world) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: w.namespace, Name: name}
}

func (w *world) list(list client.ObjectList) {
	w.Helper()
	w.must(api.List(w.Context(), list, client.InNamespace(w.namespace)))
}

// eventually waits until check has no complaint. The limit only ends a test that has got stuck.
func (w *world) eventually(check func() string) {
	w.Helper()
	since, last := time.Now(), ""
	for complaint := check(); complaint != ""; complaint = check() {
		if complaint != last {
			since, last = time.Now(), complaint
		} else if time.Since(since) > time.Minute {
			w.Fatal(complaint)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (w *world) workflow(name string) *v1alpha1.Workflow {
	w.Helper()
	wf := &v1alpha1.Workflow{}
	w.must(api.Get(w.Context(), w.key(name), wf))
	return wf
}

// await waits for a Workflow's "PHASE/REASON: MESSAGE" to match a pattern.
func (w *world) await(name, pattern string) *v1alpha1.Workflow {
	w.Helper()
	var wf *v1alpha1.Workflow
	w.eventually(func() string {
		wf = w.workflow(name)
		got := fmt.Sprintf("%s/%s: %s", wf.Status.Phase, wf.Status.Reason, wf.Status.Message)
		if regexp.MustCompile(pattern).MatchString(got) {
			return ""
		}
		if wf.Status.Phase.Final() {
			w.Fatalf("%s ended as %q, want %q", name, got, pattern)
		}
		return fmt.Sprintf("%s is %q, want %q", name, got, pattern)
	})
	return wf
}
