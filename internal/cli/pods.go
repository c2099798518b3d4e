package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/podlog"
	"github.com/roiergasias/roiergasias/internal/client/runs"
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
	var gap podlog.Gap
	if errors.As(err, &gap) {
		l.warnOfGap(l.watched)(gap)
		return
	}
	l.warnf("some output is not shown: %v", l.watched.client.Explain(err))
}

// warnOfGap returns a function that tells of missing lines, and where to find them.
func (a *app) warnOfGap(l located) func(podlog.Gap) {
	return func(gap podlog.Gap) {
		cure := "set store.url to keep whole logs"
		if store := l.run.Workflow.Spec.Store; store != nil && store.URL != "" {
			cure = "once the step has ended, this prints all of it: " + a.command(l, "logs", gap.Label)
		}
		a.warnf("some output is not shown: %v; %s", gap, cure)
	}
}

// CutShort takes from the store what a pod's log lacks: the rest of one step, and the steps after it.
func (l podListener) CutShort(pod string, step runs.Step, shown int64) {
	run, attempt := l.recorded(pod, step)
	if attempt == 0 {
		if l.ctx.Err() == nil {
			l.Missed(fmt.Errorf("the log of pod %s stops before the end of step %s", pod, step))
		}
		return
	}
	// A runner that was killed has stored no more than it printed.
	if outcome := run.Attempts(step)[attempt-1].Outcome; outcome != string(v1alpha1.Succeeded) && outcome != string(v1alpha1.Failed) {
		return
	}
	options, steps := runs.LogOptions{Missed: l.warnOfGap(l.watched)}, run.StepRun(step).Spec.Steps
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
