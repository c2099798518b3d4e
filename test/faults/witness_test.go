//go:build faults

package faults

import (
	"context"
	"fmt"
	"slices"
	"strings"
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
	jobs map[string][]seenJob
	// shown holds what statuses said of a run's steps, and history every change of its objects, by run.
	shown   map[string]map[showing]time.Time
	history map[string][]string
	// latest is the last line of history on each object.
	latest map[string]string
	hadPod map[string]bool
	// born is when each pod was created, to the second.
	born map[string]time.Time
	// reasons holds all that each Workflow and StepRun gave, and endings its states from the first final one on.
	reasons, endings map[string][]string
}

type seenJob struct {
	name, stepRun string
	uid           types.UID
	// ahead says that it was made before its turn.
	ahead bool
}

// showing is what a status said of one step.
type showing struct {
	// live names the pod if it was in a StepRun's status.live.
	live              string
	step, reason, sha string
	phase             v1alpha1.Phase
	// afterUnfinished says that status.live showed it after a step that had not succeeded.
	afterUnfinished bool
}

func watch(c cluster, namespace string) *witness {
	informers, err := cache.New(c.config, cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}})
	c.must(err)
	w := &witness{
		Cache: informers, jobs: map[string][]seenJob{}, born: map[string]time.Time{},
		reasons: map[string][]string{}, endings: map[string][]string{},
		shown: map[string]map[showing]time.Time{}, history: map[string][]string{}, latest: map[string]string{}, hadPod: map[string]bool{},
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
		w.record(o.Name, "Workflow "+o.Name, o.Status.Phase, o.Status.Reason, o.Status.Message)
		for i := range o.Status.Steps {
			w.seeStep(o.Name, &o.Status.Steps[i].StepResult, showing{})
		}
	case *v1alpha1.StepRun:
		w.seeState(o.Name, o.Status.State)
		w.record(runName(o), "StepRun "+o.Name, o.Status.Phase, o.Status.Reason, o.Status.Message)
		if live := o.Status.Live; live != nil {
			for i := range live.Steps {
				w.seeStep(runName(o), &live.Steps[i].StepResult, showing{live: live.Pod, afterUnfinished: i > 0 && live.Steps[i-1].Phase != v1alpha1.Succeeded})
			}
		}
	case *batchv1.Job:
		job := seenJob{name: o.Name, stepRun: o.Labels[v1alpha1.StepRunLabel], uid: o.UID, ahead: o.Spec.Template.Annotations[v1alpha1.AheadAnnotation] != ""}
		addOnce(w.jobs, o.Labels[v1alpha1.WorkflowLabel]+"/"+o.Labels[v1alpha1.StepLabel], job)
		w.record(runName(o), "Job "+o.Name, o.UID, "failed pods:", o.Status.Failed)
	case *corev1.Pod:
		w.born[o.Name], w.hadPod[runName(o)] = o.CreationTimestamp.Time, true
		w.record(runName(o), "Pod "+o.Name, describePod(o))
	}
}

// record adds a line to a run's history, if it is news.
func (w *witness) record(run, object string, state ...any) {
	if line := strings.TrimSpace(fmt.Sprintln(state...)); w.latest[object] != line {
		w.latest[object] = line
		w.history[run] = append(w.history[run], fmt.Sprintf("%s %s: %s", clock(time.Now()), object, line))
	}
}

func (w *witness) seeStep(run string, step *v1alpha1.StepResult, s showing) {
	s.step, s.phase, s.reason, s.sha = step.Name, step.Phase, step.Reason, step.Values["sha"]
	if w.shown[run] == nil {
		w.shown[run] = map[showing]time.Time{}
	}
	if _, known := w.shown[run][s]; !known {
		w.shown[run][s] = time.Now()
	}
}

func (w *witness) hasHadPod(run string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.hadPod[run]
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
