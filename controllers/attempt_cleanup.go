package controllers

import (
	"context"
	"errors"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
)

func (w *attemptWorkload) cleanUp(ctx context.Context) (time.Time, error) {
	if w.job != nil && w.job.Name != jobName(w.sr) {
		w.job = nil // The next attempt was just opened, so this Job is now an earlier one.
	}
	goesOn := w.job != nil && latestAttempt(w.sr).Outcome == "" && !w.sr.Status.Phase.Final()
	stop := w.mustStop()
	w.pods = slices.Concat(w.earlier, w.pods)
	actions := w.planCleanup()
	actions.stopJob, actions.untracked = stop, nil
	// Stopping a sidecar fails its pod, and the Job then deletes the others. So a rank that is done waits
	// for the attempt to end, and for rank 0, whose log matters most.
	if leader := w.ranks[0]; w.job != nil && (goesOn || leader != nil && lingers(leader)) {
		actions.lingering = slices.DeleteFunc(actions.lingering, func(pod *corev1.Pod) bool {
			return jobOf(pod) == w.job.Name && w.rankOf(pod) > 0 && didItsPart(w.readResult(pod))
		})
	}
	var errs []error
	if goesOn {
		errs = append(errs, w.announceLeader(ctx))
	}
	earlier, err := w.earlierJobs(ctx, w.Client, client.MatchingFields{byStepRun: w.sr.Name})
	for i := range earlier {
		// It was preempted, or gave way. Jobs that have ended stay, for their logs.
		if job := &earlier[i]; !jobEnded(job) && job.DeletionTimestamp == nil {
			errs = append(errs, w.remove(ctx, job))
		}
	}
	next, failed := w.carryOut(ctx, actions)
	return next, errors.Join(append(errs, err, failed, w.releaseService(ctx))...)
}

// mustStop reports whether the latest Job must end, and would not by itself.
func (w *attemptWorkload) mustStop() bool {
	job, sr := w.job, w.sr
	switch {
	case job == nil || jobEnded(job) || job.DeletionTimestamp != nil || jobCondition(job, batchv1.JobFailureTarget) != nil:
		return false
	case jobSuspended(job):
		return sr.Spec.Stop != "" || sr.Status.Phase.Final()
	case w.endsSoon():
		return false
	}
	return sr.Spec.Stop != "" || !transition.Finished(sr) && (sr.Status.Phase.Final() || latestAttempt(sr).Outcome != "")
}

// endsSoon reports whether the latest Job is about to end. Stopping it would delete a pod's log, or hide why it ended.
func (w *attemptWorkload) endsSoon() bool {
	limit, start := w.job.Spec.ActiveDeadlineSeconds, w.job.Status.StartTime
	if limit != nil && start != nil && w.now.Sub(start.Time).Seconds() >= float64(*limit-1) {
		return true
	}
	exited := 0
	for _, pod := range w.ranks {
		if pod == nil || pod.DeletionTimestamp != nil {
			continue
		}
		exit := mainState(pod).Terminated
		if pod.Status.Phase == corev1.PodFailed || exit != nil && exit.ExitCode != 0 {
			return true
		}
		if exit != nil {
			exited++
		}
	}
	return exited == len(w.ranks)
}

// ownsPod reports whether a pod belongs to an attempt.
func ownsPod(attempt *v1alpha1.Attempt, pod *corev1.Pod) bool {
	return attempt.Pod == pod.Name || attempt.Job != "" && attempt.Job == jobOf(pod)
}
