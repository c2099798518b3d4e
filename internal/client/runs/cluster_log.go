package runs

import (
	"context"
	"errors"
	"io"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

func (c *onCluster) Log(ctx context.Context, run *Run, step Step, options LogOptions, w io.Writer) error {
	if err := run.checkLog(step, options); err != nil {
		return err
	}
	if !options.Follow || run.over(step) {
		return c.copyLog(ctx, run, step, options, w)
	}
	live, stop := track(ctx, c, run)
	defer stop()
	return c.followLog(ctx, live, step, options, w)
}

// Attempts lists the attempts of a step's segment in which the runner started, the oldest first.
func (r *Run) Attempts(step Step) []v1alpha1.Attempt {
	stepRun := r.StepRun(step)
	if stepRun == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(stepRun.Status.Attempts), func(a v1alpha1.Attempt) bool { return a.StartTime == nil })
}

// copyLog prefers the pod, which needs no credentials for the store and has the last words of a
// runner that was killed. The store has the start of a log that the kubelet has rotated, and the end of
// one that was still in its pipes when the container exited, which containerd may drop.
func (c *onCluster) copyLog(ctx context.Context, run *Run, step Step, options LogOptions, w io.Writer) error {
	pod, podErr := c.findPodLog(ctx, run, step, options)
	if pod != nil && (!run.over(step) || pod.whole(options.Tail) && !pod.lostItsEnd(run)) {
		return pod.show(options.Tail, w)
	}
	s, err := c.storeOf(ctx, run, "logs after their pods are gone")
	if err == nil {
		stored := newStoredLog(s, run, step)
		if err = stored.seek(impatient(ctx), run, options); err == nil {
			return stored.drain(impatient(ctx), w)
		}
	}
	attempts := len(run.Attempts(step))
	switch {
	case pod != nil:
		return pod.showUnfinished(options.Tail, w)
	case podErr != nil:
		return podErr
	case options.Attempt > attempts && attempts > 0:
		return noAttempt(step, options.Attempt, attempts)
	case run.StepRun(step) != nil && (attempts == 0 || !run.over(step)):
		return noLog(run, step)
	default:
		return err
	}
}

// findPodLog returns nil if no pod that is still there has the log.
func (c *onCluster) findPodLog(ctx context.Context, run *Run, step Step, options LogOptions) (*podLog, error) {
	attempts := run.Attempts(step)
	if options.Attempt > len(attempts) {
		return nil, nil
	}
	if options.Attempt > 0 {
		attempts = attempts[options.Attempt-1 : options.Attempt]
	}
	for _, attempt := range slices.Backward(attempts) {
		pod := c.newPodLog(run, step, attempt.Pod, options)
		if err := pod.readSoFar(ctx, options.Tail); err != nil {
			return nil, c.explainLog(err, run)
		}
		if pod.reached {
			return pod, nil
		}
	}
	return nil, nil
}

// explainLog passes over a pod that is gone, or whose node is, since the store may have its log.
func (c *onCluster) explainLog(err error, run *Run) error {
	var status apierrors.APIStatus
	if errors.As(err, &status) && !apierrors.IsForbidden(err) && !apierrors.IsUnauthorized(err) {
		return nil
	}
	return c.explain(err, "get", "pods/log", run.Workflow.Namespace)
}

// followLog goes from pod to pod, starting with the latest or with the one that is asked for.
func (c *onCluster) followLog(ctx context.Context, live *liveRun, step Step, options LogOptions, w io.Writer) error {
	first, _ := live.now()
	next := max(1, len(first.Attempts(step)))
	if options.Attempt > 0 {
		next = options.Attempt
	}
	if len(first.Attempts(step)) < next {
		options.Tail = 0 // All that comes is new.
	}
	for reached := false; ; {
		run, err := live.now()
		if err != nil {
			return err
		}
		attempts := run.Attempts(step)
		if len(attempts) < next && !run.over(step) {
			if err := pause(ctx, pollInterval); err != nil {
				return err
			}
			continue
		}
		if len(attempts) >= next {
			pod := c.newPodLog(run, step, attempts[next-1].Pod, options)
			if err := c.followPod(ctx, live, pod, options.Tail, w); err != nil || pod.settled {
				return err
			}
			if err := c.addLostEnd(ctx, live, pod, w); err != nil {
				return err
			}
			reached = reached || pod.reached
			if options.Attempt == 0 {
				next, options.Tail = next+1, 0
				continue
			}
		}
		if reached {
			return nil
		}
		return c.copyLog(ctx, run, step, options, w)
	}
}

// followPod reconnects until the step or the pod has ended. A followed log can stop early without an
// error, so only a read that began after the pod's end is known to be whole.
func (c *onCluster) followPod(ctx context.Context, live *liveRun, pod *podLog, tail int, w io.Writer) error {
	ended := func() bool {
		run, err := live.now()
		return err != nil || run.over(pod.step) || slices.ContainsFunc(run.Attempts(pod.step), func(a v1alpha1.Attempt) bool {
			return a.Pod == pod.name && a.Outcome != ""
		})
	}
	last := ended()
	err := pod.readSoFar(ctx, tail)
	if err := pod.show(tail, w); err != nil {
		return err
	}
	for {
		if pod.writeErr != nil {
			return pod.writeErr
		}
		if err := c.explainLog(err, pod.run); err != nil && !errors.Is(err, ErrUnreachable) {
			return err
		}
		if last || pod.left {
			return ctx.Err()
		}
		if last = ended(); last {
			err = pod.read(ctx, false, 0)
			continue
		}
		err = untilEnded(ctx, ended, func(ctx context.Context) error { return pod.read(ctx, true, 0) })
		if !pod.left {
			if err := pause(ctx, 2*pollInterval); err != nil {
				return err
			}
		}
	}
}

// addLostEnd goes on in the store where the last pod's log broke off.
func (c *onCluster) addLostEnd(ctx context.Context, live *liveRun, pod *podLog, w io.Writer) error {
	run, err := live.now()
	attempts := run.Attempts(pod.step)
	if err != nil || !pod.reached || pod.left {
		return err
	}
	if pod.cursor.MayLack() {
		pod.began = false
		pod.tellGap(0)
	}
	if !pod.lostItsEnd(run) || len(attempts) == 0 || attempts[len(attempts)-1].Pod != pod.name {
		return nil
	}
	ctx = impatient(ctx)
	if s, err := c.storeOf(ctx, run, "logs"); err == nil {
		stored := newStoredLog(s, run, pod.step)
		if stored.seek(ctx, run, LogOptions{}) == nil && stored.seekPast(ctx, pod.recent, pod.position()) {
			return stored.drain(ctx, w)
		}
	}
	if ctx.Err() == nil && pod.sawNote && !pod.cursor.MayLack() {
		pod.tellGap(0)
	}
	return ctx.Err()
}

// untilEnded cuts a read off when its pod has ended, since the stream from a lost node never does.
func untilEnded(ctx context.Context, ended func() bool, read func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for pause(ctx, pollInterval) == nil {
			if ended() {
				stop()
			}
		}
	}()
	if err := read(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}
