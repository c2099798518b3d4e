package kube

import (
	"bytes"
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
	"github.com/roiergasias/roiergasias/internal/client/podlog"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

const (
	// reconnectPause separates the tries at one pod's log.
	reconnectPause = 250 * time.Millisecond
	// finalTries is how often the log of a pod that has ended is asked for, before it counts as lost.
	finalTries = 20
	// drainTime is left for the output of a deleted pod that is still on its way.
	drainTime = 2 * time.Second
)

// Listener is told what the pods of a run print. Calls for different pods may come at the same time.
type Listener interface {
	// Output is a piece of what a step printed. label names the step, as in train or train[2].
	Output(label string, text []byte)
	// Note is a line of the runner's own.
	Note(note protocol.Note)
	// Missed says that some output cannot be shown.
	Missed(err error)
	// CutShort says that a pod's log ends in the middle of a step, of which shown bytes came as Output.
	// containerd drops what is still in its pipes shortly after a container exits.
	CutShort(pod string, step runs.Step, shown int64)
}

// Follower streams the output of a run's pods: each pod's once, with notice of any gap, and after that of the pods which
// ended before it started.
type Follower struct {
	client   *Client
	listener Listener
	selector string
	ctx      context.Context
	stop     context.CancelFunc
	refused  sync.Once

	mu       sync.Mutex
	stepRuns map[string]*v1alpha1.StepRun
	waiting  map[string]*corev1.Pod
	streams  map[string]*podStream
}

type podStream struct {
	pod, container, label string
	// ended is closed when the container has stopped, and done when its log has been delivered.
	ended, done chan struct{}
	end         func()
	cursor      podlog.Cursor
	midLine     bool
	// open is the step between its start and its end, and shown the size of its output so far.
	open  *runs.Step
	shown int64
	// steps are all that the pod runs. over says that the last note ended one, and torn that the open step has a gap.
	steps      []string
	over, torn bool
}

// Follow starts to watch the pods of a Workflow. The caller must tell it of the StepRuns, and call Finish.
func (c *Client) Follow(ctx context.Context, workflow string, listener Listener) *Follower {
	f := &Follower{
		client: c, listener: listener, selector: v1alpha1.WorkflowLabel + "=" + workflow,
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
			AddFunc:    func(pod any) { f.see(*pod.(*corev1.Pod)) },
			UpdateFunc: func(_, pod any) { f.see(*pod.(*corev1.Pod)) },
			DeleteFunc: f.forget,
		},
	})
	go informer.RunWithContext(f.ctx)
	return f
}

func (f *Follower) listPods(ctx context.Context, options metav1.ListOptions) (*corev1.PodList, error) {
	options.LabelSelector = f.selector
	pods, err := f.client.Core.Pods(f.client.Namespace).List(ctx, options)
	if apierrors.IsForbidden(err) {
		f.refused.Do(func() { f.listener.Missed(err) })
	}
	return pods, err
}

// Sync tells the Follower the run's StepRuns. Only their pods count: an earlier Workflow of the same name
// may have left others.
func (f *Follower) Sync(stepRuns []v1alpha1.StepRun) {
	f.mu.Lock()
	for i := range stepRuns {
		f.stepRuns[stepRuns[i].Name] = &stepRuns[i]
	}
	f.mu.Unlock()
	f.see()
}

// Finish returns once all output of a run that has ended is delivered, or the context is done.
func (f *Follower) Finish() {
	defer f.stop()
	if pods, err := f.listPods(f.ctx, metav1.ListOptions{}); err == nil {
		f.see(pods.Items...)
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

func (f *Follower) see(pods ...corev1.Pod) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, pod := range pods {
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
		time.AfterFunc(drainTime, stream.end)
	}
}

func (f *Follower) stepRunOf(pod *corev1.Pod) *v1alpha1.StepRun {
	return f.stepRuns[pod.Labels[v1alpha1.StepRunLabel]]
}

func (f *Follower) start(pod *corev1.Pod) {
	var before []*podStream
	for _, other := range f.streams {
		if closed(other.ended) && !closed(other.done) {
			before = append(before, other)
		}
	}
	spec := f.stepRunOf(pod).Spec
	stream := &podStream{
		pod: pod.Name, container: containerName(pod), label: spec.Steps[0], steps: spec.Steps,
		ended: make(chan struct{}), done: make(chan struct{}),
	}
	if spec.Index != nil {
		stream.label = protocol.Label(stream.label, new(int(*spec.Index)))
	}
	stream.end = sync.OnceFunc(func() { close(stream.ended) })
	if hasEnded(pod) {
		stream.end()
	}
	delete(f.waiting, pod.Name)
	f.streams[pod.Name] = stream
	go func() {
		defer close(stream.done)
		for _, other := range before {
			<-other.done
		}
		if err := f.deliver(stream); err != nil && f.ctx.Err() == nil {
			f.listener.Missed(err)
		}
		if f.ctx.Err() == nil {
			f.checkEnd(stream)
		}
	}()
}

// checkEnd deals with a log that stops before the runner's last note.
func (f *Follower) checkEnd(s *podStream) {
	switch {
	case !s.over && (s.torn || s.cursor.MayLack()):
		// After a gap there is no telling where in the stored log to go on.
		f.listener.Missed(podlog.Gap{Label: s.label})
	case s.open != nil:
		f.listener.CutShort(s.pod, *s.open, s.shown)
	}
}

// deliver follows a log while its container runs. A followed log can end early without an error, so only
// a read that began after the container stopped shows that it is whole.
func (f *Follower) deliver(s *podStream) error {
	for tries := 0; ; {
		ended := closed(s.ended)
		err := f.read(s, !ended)
		if ended {
			tries++
		}
		switch {
		case ended && err == nil, apierrors.IsNotFound(err) && !s.cursor.Since().IsZero():
			return nil
		case apierrors.IsForbidden(err):
			f.refused.Do(func() { f.listener.Missed(err) })
			return nil
		case apierrors.IsNotFound(err), tries == finalTries:
			return fmt.Errorf("the log of pod %s cannot be read: %w", s.pod, err)
		}
		wake := s.ended
		if ended {
			wake = nil
		}
		select {
		case <-f.ctx.Done():
			return nil
		case <-wake:
		case <-time.After(reconnectPause):
		}
	}
}

func (f *Follower) read(s *podStream, follow bool) error {
	ctx, cancel := context.WithCancel(f.ctx)
	defer cancel()
	options := &corev1.PodLogOptions{Container: s.container, Follow: follow, Timestamps: true}
	if since := s.cursor.Since(); !since.IsZero() {
		options.SinceTime = &metav1.Time{Time: since}
	}
	if follow {
		go func() {
			select {
			case <-s.ended: // The kubelet takes a second to notice, and a lost node never does.
				cancel()
			case <-ctx.Done():
			}
		}()
	}
	log, err := f.client.Core.Pods(f.client.Namespace).GetLogs(s.pod, options).Stream(ctx)
	if err != nil {
		return err
	}
	defer log.Close()
	return s.cursor.Copy(log, func(piece []byte) { f.emit(s, piece) })
}

func (f *Follower) emit(s *podStream, piece []byte) {
	wholeLine := !s.midLine && bytes.HasSuffix(piece, []byte("\n"))
	s.midLine = !bytes.HasSuffix(piece, []byte("\n"))
	if wholeLine && bytes.HasPrefix(piece, []byte(protocol.NotePrefix)) {
		if note, ok := protocol.ParseNote(string(piece)); ok {
			f.takeNote(s, note)
			return
		}
	}
	s.shown += int64(len(piece))
	f.listener.Output(s.label, piece)
}

func (f *Follower) takeNote(s *podStream, note protocol.Note) {
	label := protocol.Label(note.Step, note.Index)
	if line := note.Line; line > 0 {
		if missing := s.cursor.Mark(line); missing > 0 {
			s.label, s.over, s.torn = label, false, true
			f.listener.Missed(podlog.Gap{Label: label, Lines: missing})
		}
		return
	}
	switch note.Kind {
	case protocol.NoteStart:
		s.label, s.open, s.shown = label, &runs.Step{Name: note.Step, Index: note.Index}, 0
		s.over, s.torn = false, false
	case protocol.NoteEnd:
		s.open, s.shown, s.over = nil, 0, true
		goesOn := note.State == protocol.Succeeded || note.State == protocol.Cached
		if next := slices.Index(s.steps, note.Step) + 1; goesOn && 0 < next && next < len(s.steps) {
			s.open = &runs.Step{Name: s.steps[next]} // The log may stop before its start.
		}
	}
	f.listener.Note(note)
}

func containerName(pod *corev1.Pod) string {
	return cmp.Or(pod.Annotations[v1alpha1.ContainerAnnotation], pod.Spec.Containers[0].Name)
}

func containerState(pod *corev1.Pod) corev1.ContainerState {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == containerName(pod) {
			return status.State
		}
	}
	return corev1.ContainerState{}
}

func hasEnded(pod *corev1.Pod) bool {
	return containerState(pod).Terminated != nil || pod.Status.Phase == corev1.PodFailed
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
