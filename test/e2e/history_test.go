//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"sync"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// history holds what happened to the segments' ConfigMaps and Jobs in a namespace. Timestamps
// count only seconds, so the order comes from resource versions, which one etcd counts for all kinds.
type history struct {
	mutex  sync.Mutex
	seen   map[string]bool
	events []event
}

type event struct {
	version int
	text    string
}

func (p *place) recordHistory() *history {
	h := &history{seen: map[string]bool{}}
	for _, list := range []client.ObjectList{&corev1.ConfigMapList{}, &batchv1.JobList{}} {
		watch, err := kube.Watch(p.t.Context(), list, client.InNamespace(p.namespace), client.HasLabels{v1alpha1.StepRunLabel})
		testkit.Must(p.t, err)
		go func() {
			for change := range watch.ResultChan() {
				switch object := change.Object.(type) {
				case *corev1.ConfigMap:
					h.add(object, "ConfigMap")
				case *batchv1.Job:
					h.add(object, "Job")
					if object.Status.CompletionTime != nil {
						h.add(object, "complete")
					}
				}
			}
		}()
	}
	return h
}

func (h *history) add(object client.Object, what string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if key := string(object.GetUID()) + what; !h.seen[key] {
		h.seen[key] = true
		version, _ := strconv.Atoi(object.GetResourceVersion())
		h.events = append(h.events, event{version, fmt.Sprintf("%s %s", object.GetLabels()[v1alpha1.StepLabel], what)})
	}
}

// list returns lines such as "train Job", in the order in which they happened.
func (h *history) list() (texts []string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	slices.SortStableFunc(h.events, func(a, b event) int { return cmp.Compare(a.version, b.version) })
	for _, e := range h.events {
		texts = append(texts, e.text)
	}
	return texts
}

// wantInTurn checks that each step had one ConfigMap and one Job, made after the Job before was complete.
func (p *place) wantInTurn(h *history, steps ...string) {
	p.t.Helper()
	var want []string
	for _, step := range steps {
		want = append(want, step+" ConfigMap", step+" Job", step+" complete")
	}
	p.eventually("the watch has caught up", func() bool { return slices.Contains(h.list(), want[len(want)-1]) })
	if got := h.list(); !slices.Equal(got, want) {
		p.t.Errorf("the order was\n%q, not\n%q", got, want)
	}
}
