package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runs"
)

// recordTime is how long the operator may take to record the end of a pod.
const recordTime = 10 * time.Second

// podListener sends the pods' output to the user, and the runner's own lines to the progress.
type podListener struct {
	ctx context.Context
	*interleaver
	*progress
	watched located
}

func (l podListener) Missed(err error) {
	l.warnf("some output is not shown: %v", l.watched.client.Explain(err))
}

// CutShort takes from the store what a pod's log lacks: the rest of one step, and the steps after it.
func (l podListener) CutShort(pod string, step runs.Step, shown int64) {
	run, attempt := l.recorded(pod, step)
	if attempt == 0 {
		return
	}
	// A runner that was killed has stored no more than it printed.
	if outcome := run.Attempts(step)[attempt-1].Outcome; outcome != string(v1alpha1.Succeeded) && outcome != string(v1alpha1.Failed) {
		return
	}
	options, steps := runs.LogOptions{}, run.StepRun(step).Spec.Steps
	if attempt < len(run.Attempts(step)) {
		options.Attempt = attempt
	}
	for _, step.Name = range steps[slices.Index(steps, step.Name):] {
		rest := &skipWriter{stepWriter{l.interleaver, step.String()}, shown}
		err := l.watched.Log(l.ctx, run, step, options, rest)
		if err != nil && !errors.Is(err, runs.ErrNothingStored) && l.ctx.Err() == nil {
			l.Missed(err)
			return
		}
		shown = 0
	}
}

// recorded returns the run once its status has the end of a pod, and the pod's attempt from 1, or else 0.
func (l podListener) recorded(pod string, step runs.Step) (run *runs.Run, attempt int) {
	ctx, cancel := context.WithTimeout(l.ctx, recordTime)
	defer cancel()
	_ = l.watched.Watch(ctx, l.watched.run, func(now *runs.Run) error { // Any error leaves the attempt at 0.
		run, attempt = now, 1+slices.IndexFunc(now.Attempts(step), func(a v1alpha1.Attempt) bool { return a.Pod == pod && a.Outcome != "" })
		if attempt > 0 && now.Attempts(step)[attempt-1].Outcome == string(v1alpha1.Succeeded) && !now.Status(step).Phase.Final() {
			return nil // The Workflow's status lags behind its StepRun's.
		}
		if attempt > 0 {
			return errStepEnded
		}
		return nil
	})
	return run, attempt
}

// skipWriter drops the first bytes that are written to it.
type skipWriter struct {
	io.Writer
	skip int64
}

func (w *skipWriter) Write(text []byte) (int, error) {
	dropped := min(w.skip, int64(len(text)))
	w.skip -= dropped
	_, err := w.Writer.Write(text[dropped:])
	return len(text), err
}
