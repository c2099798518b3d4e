//go:build faults

package faults

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// witness watches a namespace, and remembers what a later look would miss.
type witness struct {
	cache.Cache

	mu sync.Mutex
	// jobs holds every Job there ever was, by "RUN/FIRST STEP".
	jobs map[string][]types.UID
	// born is when each pod was created, to the second.
	born map[string]time.Time
	// reasons holds all that each Workflow and StepRun gave, and endings its states from the first final one on.
	reasons, endings map[string][]string
}

func watch(c cluster, namespace string) *witness {
	informers, err := cache.New(c.config, cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}})
	c.must(err)
	w := &witness{
		Cache: informers, jobs: map[string][]types.UID{}, born: map[string]time.Time{},
		reasons: map[string][]string{}, endings: map[string][]string{},
	}
	for _, kind := range []client.Object{&v1alpha1.Workflow{}, &v1alpha1.StepRun{}, &batchv1.Job{}, &corev1.Pod{}} {
		informer, err := informers.GetInformer(c.ctx, kind)
		c.must(err)
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: w.see, UpdateFunc: func(_, object any) { w.see(object) }})
		c.must(err)
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(c.ctx))
	c.Cleanup(stop)
	go func() { _ = informers.Start(ctx) }() // It fails only if started twice.
	if !informers.WaitForCacheSync(c.ctx) {
		c.Fatal("the watches did not start")
	}
	return w
}

func (w *witness) see(object any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch o := object.(type) {
	case *v1alpha1.Workflow:
		w.seeState(o.Name, o.Status.State)
	case *v1alpha1.StepRun:
		w.seeState(o.Name, o.Status.State)
	case *batchv1.Job:
		addOnce(w.jobs, o.Labels[v1alpha1.WorkflowLabel]+"/"+o.Labels[v1alpha1.StepLabel], o.UID)
	case *corev1.Pod:
		w.born[o.Name] = o.CreationTimestamp.Time
	}
}

func (w *witness) seeState(name string, state v1alpha1.State) {
	addOnce(w.reasons, name, state.Reason)
	if state.Phase.Final() || len(w.endings[name]) > 0 {
		addOnce(w.endings, name, fmt.Sprintf("%s %s at %v", state.Phase, state.Reason, state.CompletionTime))
	}
}

func (w *witness) gave(name, reason string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Contains(w.reasons[name], reason)
}

func (w *witness) ended(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.endings[name]) > 0
}

func addOnce[V comparable](lists map[string][]V, key string, value V) {
	if !slices.Contains(lists[key], value) {
		lists[key] = append(lists[key], value)
	}
}
