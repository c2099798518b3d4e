package kube

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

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

// copyLog prefers the pod, which needs no credentials for the store and has the last output of a
// runner that was killed. It uses the store if the pod's log has lost its start or its end.
func (c *source) copyLog(ctx context.Context, run *runs.Run, step runs.Step, options runs.LogOptions, w io.Writer) error {
	pod, podErr := c.findPodLog(ctx, run, step, options)
	if pod != nil && (!run.Over(step) || pod.covers(options.Tail) && !pod.lostItsEnd(run)) {
		return pod.show(options.Tail, w)
	}
	s, err := c.Store(ctx, run, "logs after their pods are gone")
	if err == nil {
		stored := runs.NewStoredLog(s, run, step)
		if err = stored.Start(runs.WithStoreTimeout(ctx), run, options); err == nil {
			return stored.Drain(runs.WithStoreTimeout(ctx), w)
		}
	}
	attempts := len(run.Attempts(step))
	switch {
	case pod != nil:
		if pod.covers(options.Tail) && pod.hasNotes() && pod.lostItsEnd(run) {
			pod.reportGap(0)
		}
		return pod.show(options.Tail, w)
	case podErr != nil:
		return podErr
	case options.Attempt > attempts && attempts > 0:
		return runs.NoAttempt(step, options.Attempt, attempts)
	case run.StepRun(step) != nil && run.StepRun(step).Spec.Kept == nil && (attempts == 0 || !run.Over(step)):
		return runs.NoLog(run, step)
	default:
		return err
	}
}

// findPodLog returns nil if no pod that is still there has the log.
func (c *source) findPodLog(ctx context.Context, run *runs.Run, step runs.Step, options runs.LogOptions) (*stepLog, error) {
	attempts := run.Attempts(step)
	if options.Attempt > len(attempts) {
		return nil, nil
	}
	if options.Attempt > 0 {
		attempts = attempts[options.Attempt-1 : options.Attempt]
	}
	for _, attempt := range slices.Backward(attempts) {
		pod := c.newStepLog(run, step, attempt.Pod, options)
		if err := pod.hold(ctx, options.Tail); err != nil {
			return nil, c.explainLog(err, run)
		}
		if pod.found {
			return pod, nil
		}
	}
	return nil, nil
}

// explainLog ignores the error for a pod or a node that is gone, since the store may have its log.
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
	// Attempts are told apart by their pods, since one that never reached the step leaves its list.
	passed := map[string]bool{}
	if earlier := first.Attempts(step); options.Attempt == 0 {
		for _, attempt := range earlier[:max(0, len(earlier)-1)] {
			passed[attempt.Pod] = true
		}
	}
	if nextPod(first.Attempts(step), options.Attempt, passed) == "" {
		options.Tail = 0 // All that comes is new.
	}
	for found := false; ; {
		run, err := live.ForRank(step, options.Rank)
		if err != nil {
			return err
		}
		next := nextPod(run.Attempts(step), options.Attempt, passed)
		if next == "" && !run.Over(step) {
			if err := runs.Pause(ctx, runs.PollInterval); err != nil {
				return err
			}
			continue
		}
		if next != "" {
			pod := c.newStepLog(run, step, next, options)
			if err := c.followPod(ctx, live, pod, options.Tail, w); err != nil || pod.isFinal() {
				return err
			}
			if err := c.addLostEnd(ctx, live, pod, w); err != nil {
				return err
			}
			found = found || pod.found
			if options.Attempt == 0 {
				passed[next], options.Tail = true, 0
				continue
			}
		}
		if found {
			return nil
		}
		return c.copyLog(ctx, run, step, options, w)
	}
}

// nextPod returns the first pod that has not been passed, from the attempt with a number on, or "".
func nextPod(attempts []v1alpha1.Attempt, from int, passed map[string]bool) string {
	for i, attempt := range attempts {
		if i+1 >= from && !passed[attempt.Pod] {
			return attempt.Pod
		}
	}
	return ""
}

// followPod copies a step's output from one pod, until the step or the pod has ended.
func (c *source) followPod(ctx context.Context, live *runs.LiveRun, pod *stepLog, tail int, w io.Writer) error {
	hasEnded := func() bool {
		run, err := live.Now()
		_, outcome := attemptOf(run, pod.step, pod.pod)
		return err != nil || run.Over(pod.step) || outcome != ""
	}
	ended := hasEnded()
	readErr := c.explainLog(pod.hold(ctx, tail), pod.run)
	if err := pod.show(tail, w); err != nil {
		return err
	}
	if !ended && (readErr == nil || errors.Is(readErr, runs.ErrUnreachable)) {
		running, stop := context.WithCancel(ctx)
		defer stop()
		go func() {
			defer stop()
			_ = wait.PollUntilContextCancel(running, runs.PollInterval, false, func(context.Context) (bool, error) { return hasEnded(), nil })
		}()
		readErr = c.explainLog(pod.Follow(ctx, running, 1), pod.run)
		if readErr == nil && pod.writeErr == nil && !pod.hasEnd {
			<-running.Done() // The pod may be gone before the status says how it ended.
		}
	}
	if errors.Is(readErr, runs.ErrUnreachable) {
		readErr = nil // The store may have the rest.
	}
	return cmp.Or(pod.writeErr, readErr, ctx.Err())
}

// addLostEnd continues from the store if the log of the last pod has no end.
func (c *source) addLostEnd(ctx context.Context, live *runs.LiveRun, pod *stepLog, w io.Writer) error {
	run, err := live.Now()
	if err != nil || !pod.found || pod.hasEnd {
		return err
	}
	if pod.MayHaveGap() {
		pod.reportGap(0)
	}
	if attempt, _ := attemptOf(run, pod.step, pod.pod); attempt < len(run.Attempts(pod.step)) || !pod.lostItsEnd(run) {
		return nil
	}
	err = c.copyStoredEnd(ctx, run, pod.step, runs.LogOptions{Rank: pod.rank}, pod.Position(), w)
	if !errors.Is(err, errNoStoredEnd) {
		return err
	}
	if pod.hasNotes() && !pod.MayHaveGap() {
		pod.reportGap(0)
	}
	return nil
}
