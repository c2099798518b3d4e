//go:build faults

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
)

const secretName = "s3-credentials"

func bucketURL(namespace string) string { return "s3://test/" + namespace }
func storeURL(namespace string) string  { return bucketURL(namespace) + "/store" }

// round is some runs and faults, in a namespace and a store of their own.
type round struct {
	cluster
	namespace string
	bucket    *bucket.Bucket
	ledgers   []string
	witness   *witness
	total     tally
	began     time.Time

	started, waiting []*run
}

func newRound(c cluster, total tally) *round {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "faults-"}}
	c.must(c.api.Create(c.ctx, namespace))
	r := &round{cluster: c, namespace: namespace.Name, total: total, began: time.Now()}
	for _, node := range nodes {
		r.ledgers = append(r.ledgers, filepath.Join(c.testcluster("node-disk", node), r.namespace))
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
	r.witness = watch(c, r.namespace)
	return r
}

func (r *round) cleanUp(namespace *corev1.Namespace) {
	r.cluster = r.mending()
	defer r.bucket.Close()
	r.must(r.api.Delete(r.ctx, namespace))
	r.holdsInTime(func() bool { return len(r.names("v1", "Pod")) == 0 }) // They may still write.
	for key := range r.objects("") {
		r.must(r.bucket.Delete(r.ctx, key))
	}
	for _, dir := range r.ledgers {
		r.must(os.RemoveAll(dir))
	}
}

func (r *round) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: r.namespace, Name: name}
}

func (r *round) say(format string, args ...any) {
	r.Helper()
	r.Logf("%4.0fs %s", time.Since(r.began).Seconds(), fmt.Sprintf(format, args...))
}

// play spreads the faults evenly over the runs. They come one at a time, but the next does not wait
// for the product to recover.
func (r *round) play(runs []*run, faults []fault) {
	r.waiting = runs
	for i, f := range faults {
		r.await("earlier runs end", func() bool { r.fill(); return len(r.started) > i*len(runs)/len(faults) || len(runs) == 0 })
		r.sleep(f.delay)
		r.say("%s: %s", f.name, f.inject(r, f))
		r.total["faults"]++
		r.total["faults: "+f.name]++
	}
	for active := 1; active > 0; {
		ended := len(r.started) - len(r.active())
		progressed := r.holdsInTime(func() bool {
			r.fill()
			active = len(r.active())
			return active == 0 || len(r.started)-active > ended
		})
		if !progressed {
			return // The checks name the runs that are stuck.
		}
	}
}

func (r *round) active() []*run {
	return slices.DeleteFunc(slices.Clone(r.started), func(run *run) bool { return r.witness.ended(run.name) })
}

// fill starts the runs for which there is room.
func (r *round) fill() {
	for len(r.waiting) > 0 && len(r.active()) < *atOnce {
		run := r.waiting[0]
		run.name = fmt.Sprintf("%s-%d", run.shape.name, len(r.started))
		r.must(r.api.Create(r.ctx, run.workflow(r.namespace)))
		r.started, r.waiting = append(r.started, run), r.waiting[1:]
	}
}

// victim waits for candidates and picks one. It adds a run when the round has none left to offer any.
func victim[T any](r *round, f fault, candidates func() []T) T {
	var found []T
	r.await("there is a victim for "+f.name, func() bool {
		if found = candidates(); len(found) > 0 {
			return true
		}
		if len(r.waiting) == 0 && len(r.active()) < 2 {
			r.waiting = []*run{{shape: shapes[len(r.started)%len(shapes)], handoff: v1alpha1.HandoffEarly, lines: 100}}
		}
		r.fill()
		return false
	})
	return found[f.pick%len(found)]
}

func (r *round) runOf(child client.Object) *run {
	return r.started[slices.IndexFunc(r.started, func(run *run) bool { return run.name == child.GetLabels()[v1alpha1.WorkflowLabel] })]
}
