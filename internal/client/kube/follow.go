package kube

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// drainDelay is how long the last output of a deleted pod may take to arrive.
const drainDelay = 2 * time.Second

// Listener receives what the pods of a run print. Calls for different pods may come at the same time.
type Listener interface {
	// Output is a piece of what a step printed. label names the step, as in train or train[2].
	Output(label string, text []byte)
	// Note is a line that the runner wrote.
	Note(note protocol.Note)
	// Missed says that some output cannot be shown. The error is a podlog.Gap if the node dropped lines.
	Missed(err error)
}

// Follower streams the output of a run's pods. Each pod's output comes once, after the output of the pods
// that ended before it started. Of a group it streams rank 0.
type Follower struct {
	source   *source
	listener Listener
	selector string
	ctx      context.Context
	stop     context.CancelFunc
	// refused keeps a missing permission from being reported for every pod.
	refused sync.Once

	mu       sync.Mutex
	run      *runs.Run
	stepRuns map[string]*v1alpha1.StepRun
	waiting  map[string]*corev1.Pod
	streams  map[string]*podStream
}

// Follow starts to watch the pods of a Workflow. The caller must call Sync after each change of the run,
// and Finish at its end.
func (c *Client) Follow(ctx context.Context, workflow string, listener Listener) *Follower {
	f := &Follower{
		source: &source{client: c, namespace: c.Namespace}, listener: listener, selector: v1alpha1.WorkflowLabel + "=" + workflow,
		stepRuns: map[string]*v1alpha1.StepRun{}, waiting: map[string]*corev1.Pod{}, streams: map[string]*podStream{},
	}
	f.ctx, f.stop = context.WithCancel(ctx)
	// The informer lists again when a watch expires or the connection breaks.
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &corev1.Pod{},
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return f.listPods(ctx, options)
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				options.LabelSelector = f.selector
				return c.Core.Pods(c.Namespace).Watch(ctx, options)
			},
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(pod any) { f.observe(*pod.(*corev1.Pod)) },
			UpdateFunc: func(_, pod any) { f.observe(*pod.(*corev1.Pod)) },
			DeleteFunc: f.forget,
		},
	})
	go informer.RunWithContext(f.ctx)
	return f
}

func (f *Follower) listPods(ctx context.Context, options metav1.ListOptions) (*corev1.PodList, error) {
	options.LabelSelector = f.selector
	pods, err := f.source.client.Core.Pods(f.source.namespace).List(ctx, options)
	if apierrors.IsForbidden(err) {
		f.missed(err)
	}
	return pods, err
}

// Sync gives the Follower the run as it is now. Only the pods of its StepRuns count, since an earlier
// Workflow of the same name may have left others.
func (f *Follower) Sync(run *runs.Run) {
	f.mu.Lock()
	f.run = run
	var hits []corev1.Pod
	for i := range run.StepRuns {
		f.stepRuns[run.StepRuns[i].Name] = &run.StepRuns[i]
		if run.StepRuns[i].Spec.Hit != "" && f.streams[run.StepRuns[i].Name] == nil {
			hits = append(hits, podOfHit(&run.StepRuns[i]))
		}
	}
	f.mu.Unlock()
	f.observe(hits...)
}

// Finish returns once all output of a run that has ended is delivered, or the context is done.
func (f *Follower) Finish() {
	defer f.stop()
	defer f.source.Close()
	if pods, err := f.listPods(f.ctx, metav1.ListOptions{}); err == nil {
		f.observe(pods.Items...)
	}
	f.mu.Lock()
	streams, stepRuns := maps.Clone(f.streams), f.stepRuns
	f.stepRuns = nil // No stream starts from here on.
	f.mu.Unlock()
	for _, stream := range streams {
		stream.end()
	}
	for _, stream := range streams {
		<-stream.done
	}
	var gone []string
	for _, name := range slices.Sorted(maps.Keys(stepRuns)) {
		for _, attempt := range stepRuns[name].Status.Attempts {
			if attempt.StartTime != nil && streams[attempt.Pod] == nil && f.ctx.Err() == nil {
				gone = append(gone, attempt.Pod)
			}
		}
	}
	if len(gone) > 0 {
		more := ""
		if len(gone) > 1 {
			more = fmt.Sprintf("; so were %d more", len(gone)-1)
		}
		f.refused.Do(func() { f.listener.Missed(fmt.Errorf("pod %s was gone before its log was read%s", gone[0], more)) })
	}
}

func (f *Follower) observe(pods ...corev1.Pod) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, pod := range pods {
		if rankOf(&pod) > 0 || isHeld(&pod) {
			continue
		}
		if stream := f.streams[pod.Name]; stream == nil {
			f.waiting[pod.Name] = &pods[i]
		} else if hasEnded(&pod) {
			stream.end()
		}
	}
	var ready []*corev1.Pod
	for _, pod := range f.waiting {
		if state := containerState(pod); (state.Running != nil || state.Terminated != nil) && f.stepRunOf(pod) != nil {
			ready = append(ready, pod)
		}
	}
	slices.SortFunc(ready, func(a, b *corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
			cmp.Compare(f.stepRunOf(a).Spec.Segment, f.stepRunOf(b).Spec.Segment), cmp.Compare(a.Name, b.Name))
	})
	for _, pod := range ready {
		f.start(pod)
	}
}

func (f *Follower) forget(object any) {
	name, err := cache.DeletionHandlingObjectToName(object)
	if err != nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.waiting, name.Name)
	if stream := f.streams[name.Name]; stream != nil {
		time.AfterFunc(drainDelay, stream.end)
	}
}

func (f *Follower) stepRunOf(pod *corev1.Pod) *v1alpha1.StepRun {
	return f.stepRuns[pod.Labels[v1alpha1.StepRunLabel]]
}

func (f *Follower) start(pod *corev1.Pod) {
	var earlier []*podStream
	for _, other := range f.streams {
		if other.running.Err() != nil {
			earlier = append(earlier, other)
		}
	}
	stream := f.newStream(pod, f.stepRunOf(pod).Spec)
	if hasEnded(pod) {
		stream.end()
	}
	delete(f.waiting, pod.Name)
	f.streams[pod.Name] = stream
	go func() {
		defer close(stream.done)
		for _, other := range earlier {
			<-other.done
		}
		stream.deliver()
	}()
}

// missed reports an error, unless the user has stopped watching.
func (f *Follower) missed(err error) {
	report := func() { f.listener.Missed(f.source.client.Explain(err)) }
	switch {
	case err == nil || f.ctx.Err() != nil:
	case apierrors.IsForbidden(err):
		f.refused.Do(report)
	default:
		report()
	}
}

func hasEnded(pod *corev1.Pod) bool {
	return containerState(pod).Terminated != nil || pod.Status.Phase == corev1.PodFailed
}

// isHeld reports whether a pod was started ahead, and has run no script.
func isHeld(pod *corev1.Pod) bool {
	return metav1.HasAnnotation(pod.ObjectMeta, v1alpha1.AheadAnnotation) && !metav1.HasAnnotation(pod.ObjectMeta, v1alpha1.WorkAnnotation)
}
