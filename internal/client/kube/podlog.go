package kube

import (
	"cmp"
	"context"
	"errors"
	"io"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/podlog"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan/podspec"
)

// connectLog makes a reader read the log of a pod, which it finds at the first read.
func (c *Client) connectLog(reader *podlog.Reader, find func(context.Context) (*corev1.Pod, error)) {
	var pod *corev1.Pod
	reader.Open = func(ctx context.Context, options *corev1.PodLogOptions) (io.ReadCloser, error) {
		if pod == nil {
			found, err := find(ctx)
			if err != nil {
				return nil, err
			}
			pod = found
		}
		options.Container, reader.Notes.Key = containerName(pod), podspec.NoteKey(pod)
		return c.Core.Pods(pod.Namespace).GetLogs(pod.Name, options).Stream(ctx)
	}
}

// attemptOf returns the number of a pod's attempt, from 1, and its outcome. The number is 0 for an unknown pod.
func attemptOf(run *runs.Run, step runs.Step, pod string) (number int, outcome string) {
	for i, attempt := range run.Attempts(step) {
		if attempt.Pod == pod {
			return i + 1, attempt.Outcome
		}
	}
	return 0, ""
}

// runnerWasKilled reports whether a pod ended before its runner could store more than it had printed.
func runnerWasKilled(run *runs.Run, step runs.Step, pod string) bool {
	_, outcome := attemptOf(run, step, pod)
	reason := run.Status(step).Reason
	return outcome == v1alpha1.OutcomeDisrupted || outcome == v1alpha1.OutcomeOutOfMemory ||
		reason == v1alpha1.ReasonOutOfMemory || reason == v1alpha1.ReasonPodFailed
}

// errNoStoredEnd means that the store cannot give the rest of a log.
var errNoStoredEnd = errors.New("the rest of the log is not in the store")

// copyStoredEnd copies the rest of a step's output from the store, after a pod's log has stopped at a position.
// That happens because containerd drops what is still in its pipes shortly after a container exits.
func (c *source) copyStoredEnd(ctx context.Context, run *runs.Run, step runs.Step, options runs.LogOptions, at podlog.Position, w io.Writer) error {
	ctx = runs.WithStoreTimeout(ctx)
	if store, err := c.Store(ctx, run, "logs"); err == nil {
		log := runs.NewStoredLog(store, run, step)
		if log.Start(ctx, run, options) == nil && (at.Offset == 0 || log.SeekPast(ctx, at.Recent, at.Offset)) {
			return log.Drain(ctx, w)
		}
	}
	return cmp.Or(ctx.Err(), errNoStoredEnd)
}
