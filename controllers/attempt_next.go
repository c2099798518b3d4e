package controllers

import (
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// This file decides when the Job of the next attempt may be created.

const (
	// firstBackOff and maxBackOff are those of a Job between its pods.
	firstBackOff = 10 * time.Second
	maxBackOff   = 6 * time.Minute
	// steadyAfter is how long an attempt must have run for the next to follow at once.
	steadyAfter = 10 * time.Minute
)

// replaceable reports whether the Job of an attempt that has ended can make way for the next.
// A Job that was not suspended must end first: only that shows that nobody deleted it.
func (w *attemptWorkload) replaceable(ctx context.Context, preempted bool) bool {
	if !jobSuspended(w.job) {
		return jobEnded(w.job) || preempted || latestAttempt(w.sr).Outcome == v1alpha1.OutcomeQueued
	}
	// A new Job must not get round whoever wants this one to stay suspended.
	if !jobQueued(w.job) || w.deactivation != nil {
		return false
	}
	deactivated, err := listDeactivated(ctx, w.clients, w.sr.Namespace)
	if err != nil && !meta.IsNoMatchError(err) {
		ctrl.LoggerFrom(ctx).Error(err, "Could not read Kueue's Workloads")
	}
	w.deactivation = deactivated[w.job.UID]
	return w.deactivation == nil
}

// explainEnd says what holds up the next attempt. It returns nil if the last outcome says enough.
func (w *attemptWorkload) explainEnd(replaceable bool) *wait {
	if !replaceable && jobSuspended(w.job) {
		return w.explainQueue()
	}
	return nil
}

// mustWait reports whether it is too early to create the latest attempt's Job.
func (w *attemptWorkload) mustWait(ctx context.Context) (bool, error) {
	previous := lastEnded(w.sr)
	if previous.Outcome == v1alpha1.OutcomeGaveWay {
		if waits, err := w.awaitsTurn(ctx); waits || err != nil {
			return true, err
		}
	}
	if due := backOffEnd(w.sr); w.now.Before(due) {
		w.recheckAt(due)
		return true, nil
	}
	if alive, err := w.earlierAlive(ctx, w.Client, client.MatchingFields{byStepRun: w.sr.Name}); alive || err != nil {
		return true, err
	}
	alive, err := w.earlierAlive(ctx, w.uncached, client.MatchingLabels{v1alpha1.StepRunLabel: w.sr.Name})
	if alive {
		w.recheckAt(w.now.Add(time.Second)) // The cache may never see what it has missed.
	}
	return alive, err
}

// earlierAlive reports whether an earlier attempt has a pod that has not ended, or a Job that could make one.
func (w *attemptWorkload) earlierAlive(ctx context.Context, reader client.Reader, selector client.ListOption) (bool, error) {
	jobs, err := w.earlierJobs(ctx, reader, selector)
	if err != nil || slices.ContainsFunc(jobs, func(job batchv1.Job) bool { return !jobEnded(&job) }) {
		return true, err
	}
	err = w.findRanks(ctx, reader, selector)
	return slices.ContainsFunc(w.earlier, podActive), err
}

// earlierJobs lists the Jobs of the attempts before the latest. If the StepRun is out of date, there may be later ones too.
func (w *jobWorkload) earlierJobs(ctx context.Context, reader client.Reader, selector client.ListOption) ([]batchv1.Job, error) {
	if !hasJobPerAttempt(w.sr) || attemptNumber(w.sr) == 1 {
		return nil, nil
	}
	var list batchv1.JobList
	err := reader.List(ctx, &list, client.InNamespace(w.sr.Namespace), selector)
	return slices.DeleteFunc(list.Items, func(job batchv1.Job) bool {
		return !metav1.IsControlledBy(&job, w.sr) || numberOfJob(w.sr, job.Name) >= attemptNumber(w.sr)
	}), err
}

// backOffEnd returns when the next attempt may start. The first failure or disruption costs no time. Later ones do,
// or a node that rejects every pod would use up all disruptions in seconds.
func backOffEnd(sr *v1alpha1.StepRun) time.Time {
	last := lastEnded(sr)
	setbacks := countOutcome(sr, v1alpha1.OutcomeFailed) + countOutcome(sr, v1alpha1.OutcomeDisrupted)
	if setbacks < 2 || last.CompletionTime == nil || last.Outcome != v1alpha1.OutcomeFailed && last.Outcome != v1alpha1.OutcomeDisrupted ||
		last.StartTime != nil && last.CompletionTime.Sub(last.StartTime.Time) >= steadyAfter {
		return time.Time{}
	}
	return last.CompletionTime.Add(doubled(firstBackOff, setbacks-2, maxBackOff))
}

// doubled doubles a duration several times, up to a limit.
func doubled(d time.Duration, times int, limit time.Duration) time.Duration {
	return min(d<<min(max(times, 0), 16), limit)
}
