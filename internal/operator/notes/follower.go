// Package notes follows the runner's notes in the logs of running pods, to learn which step of a pod is running.
// It keeps nothing else of a log, and all that it knows can be read again after a restart.
package notes

import (
	"context"
	"io"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// Open requests the log of a pod.
type Open func(ctx context.Context, pod types.NamespacedName, options *corev1.PodLogOptions) (io.ReadCloser, error)

// Pod is a running pod whose runner seals its notes.
type Pod struct {
	Name, Container string
	// Key is that of its notes.
	Key     string
	Started time.Time
	// Steps is how many steps it runs.
	Steps int
	// ToEnd follows it until its last step has succeeded, and not only until that starts.
	ToEnd bool
}

// Follower follows at most one pod for each StepRun. A nil Follower follows none.
type Follower struct {
	open Open
	// floods limits the requests that follow one that was filled.
	floods *rate.Limiter

	mu      sync.Mutex
	ctx     context.Context
	changed func(stepRun types.NamespacedName)
	streams map[types.NamespacedName]*stream
}

// NewFollower returns a Follower that must be a source of the controller that uses it.
func NewFollower(open Open) *Follower {
	return &Follower{open: open, floods: rate.NewLimiter(floodsPerSecond, floodsPerSecond), streams: map[types.NamespacedName]*stream{}}
}

// Start makes the Follower add a StepRun to the queue whenever its pod gets further. It ends with ctx.
func (f *Follower) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ctx, f.changed = ctx, func(stepRun types.NamespacedName) { queue.Add(reconcile.Request{NamespacedName: stepRun}) }
	return nil
}

// String names the source in the controller's log.
func (f *Follower) String() string { return "the notes in pods' logs" }

// Follow returns how far the pod of a StepRun is, and starts to follow it unless it does already. The report ends with
// the step that runs, which is the first until a note says otherwise. It is nil if the log cannot be read.
// The caller must not change it.
func (f *Follower) Follow(stepRun types.NamespacedName, pod Pod) *protocol.Report {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.streams[stepRun]
	if s != nil && s.pod.Key != pod.Key {
		s.stop()
		s = nil
	}
	if s == nil {
		ctx, stop := context.WithCancel(f.ctx)
		s = &stream{Follower: f, stepRun: stepRun, pod: pod, stop: stop, notes: protocol.Notes{Key: pod.Key}}
		s.report.Store(&protocol.Report{Steps: []protocol.StepReport{{State: protocol.Started, Start: pod.Started}}})
		f.streams[stepRun] = s
		go s.run(ctx)
	}
	return s.report.Load()
}

// Final returns the report of a followed pod whose steps have all succeeded, and that pod's name. Otherwise it returns nil.
// The caller must not change it.
func (f *Follower) Final(stepRun types.NamespacedName) (pod string, report *protocol.Report) {
	if f == nil {
		return "", nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if s := f.streams[stepRun]; s != nil {
		return s.pod.Name, s.final.Load()
	}
	return "", nil
}

// Forget stops following the pod of a StepRun.
func (f *Follower) Forget(stepRun types.NamespacedName) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if s := f.streams[stepRun]; s != nil {
		s.stop()
		delete(f.streams, stepRun)
	}
}
