//go:build faults

package faults

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/testkit/receivertest"
)

const (
	secretName = "s3-credentials"
	hookName   = "hook"
	resultsDir = "store/v1/results/"
)

func bucketURL(namespace string) string { return "s3://test/" + namespace }
func storeURL(namespace string) string  { return bucketURL(namespace) + "/store" }

// round is some runs and faults, in a namespace and a store of their own.
type round struct {
	cluster
	namespace     string
	bucket        *bucket.Bucket
	ledgers       map[string]*ledger
	receiver      *receivertest.Receiver
	witness       *witness
	total         tally
	began, booted time.Time

	started, waiting []*run
	// ledger is what has been read of both nodes' ledgers, and when.
	ledger     []entry
	ledgerRead time.Time
	// away counts the nodes that are off or cut off.
	away int
	cuts []absence
}

func newRound(c cluster, total tally) *round {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "faults-"}}
	c.must(c.api.Create(c.ctx, namespace))
	r := &round{cluster: c, namespace: namespace.Name, total: total, began: time.Now(), ledgers: map[string]*ledger{}}
	for _, node := range nodes {
		r.ledgers[node] = &ledger{dir: filepath.Join(c.testcluster("node-disk", node), r.namespace)}
		c.must(os.MkdirAll(r.ledgers[node].dir, 0o755))
	}
	var err error
	r.bucket, err = bucket.Open(c.ctx, bucketURL(r.namespace), nil)
	c.must(err)
	c.Cleanup(func() { r.cleanUp(namespace) })

	var secret corev1.Secret
	c.must(c.api.Get(c.ctx, client.ObjectKey{Namespace: "default", Name: secretName}, &secret))
	secret.ObjectMeta = metav1.ObjectMeta{Namespace: r.namespace, Name: secretName}
	c.must(c.api.Create(c.ctx, &secret))
	c.await("the service account exists", func() bool { return c.api.Get(c.ctx, r.key("default"), &corev1.ServiceAccount{}) == nil })
	r.startReceiver()
	r.witness = watch(c, r.namespace)
	return r
}

// startReceiver listens in this process, at the address where pods reach the store. No fault strikes it.
func (r *round) startReceiver() {
	hub, err := url.Parse(r.testcluster("pod-s3-url"))
	r.must(err)
	r.receiver = receivertest.At(r.T, hub.Hostname(), nil)
	r.must(r.api.Create(r.ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: hookName}, StringData: map[string]string{v1alpha1.NotifyKey: r.receiver.URL},
	}))
}

func (r *round) cleanUp(namespace *corev1.Namespace) {
	r.cluster = r.mending()
	defer r.bucket.Close()
	r.must(r.api.Delete(r.ctx, namespace))
	r.holdsInTime(func() bool { return len(r.names("v1", "Pod")) == 0 }) // They may still write.
	for key := range r.objects("") {
		r.must(r.bucket.Delete(r.ctx, key))
	}
	for _, l := range r.ledgers {
		r.must(os.RemoveAll(l.dir))
	}
}

func (r *round) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: r.namespace, Name: name}
}

// play spreads the faults evenly over the runs. They come one at a time, but the next does not wait
// for the product to recover.
func (r *round) play(runs []*run, faults []fault) {
	r.waiting = slices.Clone(runs)
	for i, f := range faults {
		due := i * len(runs) / len(faults)
		r.await("earlier runs end", func() bool {
			r.fillTo(due + *atOnce)
			return len(r.started) > due || len(r.waiting) == 0
		})
		r.sleep(f.delay)
		began := time.Now()
		struck := f.inject(r, f)
		r.Logf("%s to %s  %s: %s  (%d runs so far)", clock(began), clock(time.Now()), f.name, struck, len(r.started))
		r.total["faults"]++
		r.total["faults: "+f.name]++
	}
	for active := 1; active > 0; {
		done := len(r.started) - len(r.active())
		progressed := r.holdsInTime(func() bool {
			r.fill()
			active = len(r.active()) + len(r.waiting)
			return active == 0 || len(r.started)-len(r.active()) > done
		})
		if !progressed {
			r.Errorf("no run has ended for %s, and %d have not started", *patience, len(r.waiting))
			return // The checks name the runs that are stuck.
		}
	}
	r.Logf("%s  all %d runs have ended, after %s", clock(time.Now()), len(r.started), time.Since(r.began).Round(time.Second))
}

func clock(t time.Time) string { return t.UTC().Format("15:04:05.0") }

func (r *round) active() []*run {
	return filter(r.started, func(run *run) bool { return !r.witness.ended(run.name) })
}

func (r *round) fill() { r.fillTo(math.MaxInt) }

// fillTo starts the runs for which there is room, until the round has started that many.
func (r *round) fillTo(most int) {
	for len(r.started) < most && len(r.active()) < *atOnce {
		i := slices.IndexFunc(r.waiting, func(run *run) bool { return run.repeats == nil || r.witness.ended(run.repeats.name) })
		if i < 0 {
			return
		}
		run := r.waiting[i]
		if n := r.startingPods(); n > 0 && n+run.steps[0].pods() > *maxStarts {
			return
		}
		r.waiting = slices.Delete(r.waiting, i, i+1)
		r.start(run)
	}
}

// startingPods counts the pods that are starting on a node, and those that new runs are about to get.
func (r *round) startingPods() int {
	n := len(r.pods(func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodPending && pod.Spec.NodeName != "" }))
	for _, run := range r.active() {
		if !r.witness.hasHadPod(run.name) {
			n += run.steps[0].pods()
		}
	}
	return n
}

func (r *round) start(run *run) {
	run.name = fmt.Sprintf("%s-%d", run.shape.name, len(r.started))
	run.tag, run.disruptions = cmp.Or(run.tag, run.name), r.away
	if run.prefers != "" {
		r.flag(run, holdFlag, true, nodes...)
	}
	if run.steps[0].shipped {
		r.submit(run)
	} else {
		r.must(r.api.Create(r.ctx, run.workflow(r.namespace)))
	}
	r.started = append(r.started, run)
	if run.steps[0].cached && run.repeats == nil {
		again := *run
		again.repeats, again.notify = run, false
		r.waiting = slices.Insert(r.waiting, 0, &again)
	}
}

// submit starts a run as a user does, from a directory with data that is not code.
func (r *round) submit(run *run) {
	text, err := yaml.Marshal(map[string]any{
		"apiVersion": v1alpha1.GroupVersion.String(), "kind": "Workflow",
		"metadata": map[string]string{"name": run.shape.name}, "spec": run.workflow(r.namespace).Spec,
	})
	r.must(err)
	dir := r.TempDir()
	r.must(os.Mkdir(filepath.Join(dir, "data"), 0o755))
	for name, content := range map[string][]byte{"workflow.yaml": text, ".roiignore": []byte("data/\n"), "data/rows": run.data()} {
		r.must(os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	_, err = r.run("bin/roiergasias", "submit", dir, "--namespace", r.namespace, "--name", run.name)
	r.must(err)
}

// victim waits for candidates and picks one. It adds a run when the round has none left to offer any.
func victim[T any](r *round, f fault, candidates func() []T) T {
	var found []T
	r.await("there is a victim for "+f.name, func() bool {
		if found = candidates(); len(found) > 0 {
			return true
		}
		if len(r.waiting) == 0 && len(r.active()) < *atOnce {
			r.waiting = []*run{extraRun(shapes[len(r.started)%len(shapes)].name)}
		}
		r.fill()
		return false
	})
	return found[f.pick%len(found)]
}

func (r *round) runOf(child client.Object) *run {
	name := runName(child)
	return r.started[slices.IndexFunc(r.started, func(run *run) bool { return run.name == name })]
}

func runName(child client.Object) string {
	labels := child.GetLabels()
	return cmp.Or(labels[v1alpha1.WorkflowLabel], labels[v1alpha1.NoticeLabel], labels[v1alpha1.CacheLookLabel])
}
