package kube

import (
	"context"
	"errors"
	"io"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
)

func (c *source) Log(ctx context.Context, run *runs.Run, step runs.Step, options runs.LogOptions, w io.Writer) error {
	if err := run.CheckLog(step, options); err != nil {
		return err
	}
	if !options.Follow || run.Over(step) {
		return c.copyLog(ctx, run, step, options, w)
	}
	live, stop := runs.Track(ctx, c, run)
	defer stop()
	return c.followLog(ctx, live, step, options, w)
}

// copyLog prefers the pod, which needs no credentials for the store and has the last words of a
// runner that was killed. The store has the start of a log that the kubelet has rotated, and the end of
// one that was still in its pipes when the container exited, which containerd may drop.
func (c *source) copyLog(ctx context.Context, run *runs.Run, step runs.Step, options runs.LogOptions, w io.Writer) error {
	pod, podErr := c.findPodLog(ctx, run, step, options)
	if pod != nil && (!run.Over(step) || pod.whole(options.Tail) && !pod.lostItsEnd(run)) {
		return pod.show(options.Tail, w)
	}
	s, err := c.storeOf(ctx, run, "logs after their pods are gone")
	if err == nil {
		stored := runs.NewStoredLog(s, run, step)
		if err = stored.Start(runs.WithStoreTimeout(ctx), run, options); err == nil {
			return stored.Drain(runs.WithStoreTimeout(ctx), w)
		}
	}
	attempts := len(run.Attempts(step))
	switch {
	case pod != nil:
		return pod.showUnfinished(options.Tail, w)
	case podErr != nil:
		return podErr
	case options.Attempt > attempts && attempts > 0:
		return runs.NoAttempt(step, options.Attempt, attempts)
	case run.StepRun(step) != nil && (attempts == 0 || !run.Over(step)):
		return runs.NoLog(run, step)
	default:
		return err
	}
}

// findPodLog returns nil if no pod that is still there has the log.
func (c *source) findPodLog(ctx context.Context, run *runs.Run, step runs.Step, options runs.LogOptions) (*podLog, error) {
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
func (c *source) explainLog(err error, run *runs.Run) error {
	var status apierrors.APIStatus
	if errors.As(err, &status) && !apierrors.IsForbidden(err) && !apierrors.IsUnauthorized(err) {
		return nil
	}
	return c.explain(err, "get", "pods/log", run.Workflow.Namespace)
}

// followLog goes from pod to pod, starting with the latest or with the one that is asked for.
func (c *source) followLog(ctx context.Context, live *runs.LiveRun, step runs.Step, options runs.LogOptions, w io.Writer) error {
	first, _ := live.Now()
	next := max(1, len(first.Attempts(step)))
	if options.Attempt > 0 {
		next = options.Attempt
	}
	if len(first.Attempts(step)) < next {
		options.Tail = 0 // All that comes is new.
	}
	for reached := false; ; {
		run, err := live.Now()
		if err != nil {
			return err
		}
		attempts := run.Attempts(step)
		if len(attempts) < next && !run.Over(step) {
			if err := runs.Pause(ctx, runs.PollInterval); err != nil {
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
func (c *source) followPod(ctx context.Context, live *runs.LiveRun, pod *podLog, tail int, w io.Writer) error {
	ended := func() bool {
		run, err := live.Now()
		return err != nil || run.Over(pod.step) || slices.ContainsFunc(run.Attempts(pod.step), func(a v1alpha1.Attempt) bool {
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
		if err := c.explainLog(err, pod.run); err != nil && !errors.Is(err, runs.ErrUnreachable) {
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
			if err := runs.Pause(ctx, 2*runs.PollInterval); err != nil {
				return err
			}
		}
	}
}

// addLostEnd goes on in the store where the last pod's log broke off.
func (c *source) addLostEnd(ctx context.Context, live *runs.LiveRun, pod *podLog, w io.Writer) error {
	run, err := live.Now()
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
	ctx = runs.WithStoreTimeout(ctx)
	if s, err := c.storeOf(ctx, run, "logs"); err == nil {
		stored := runs.NewStoredLog(s, run, pod.step)
		if stored.Start(ctx, run, runs.LogOptions{}) == nil && stored.SeekPast(ctx, pod.recent, pod.position()) {
			return stored.Drain(ctx, w)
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
		for runs.Pause(ctx, runs.PollInterval) == nil {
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
