package controllers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
)

const (
	// maxDisruptions ends a segment that never gets to finish.
	maxDisruptions = 10
	// patience is how long a pod may lack its image or a Secret.
	patience = 5 * time.Minute
	// refusalPause is the time between looks at something that a quota or a policy refuses.
	refusalPause = 10 * time.Second
)

// judge brings a StepRun's status up to date, and returns when to look again though nothing happens.
func judge(sr *v1alpha1.StepRun, seen *facts) time.Time {
	status := &sr.Status
	if status.StartTime == nil {
		status.StartTime = transition.Stamp(seen.now)
	}
	if seen.job != nil {
		status.JobUID = string(seen.job.UID)
	}
	trackAttempts(sr, seen)
	if over(sr, seen) {
		transition.Conclude(sr, seen.now)
		return time.Time{}
	}
	w := explainWait(sr, seen)
	if !w.blocked {
		status.BlockedSince = nil
	} else if status.BlockedSince = cmp.Or(status.BlockedSince, transition.Stamp(seen.now)); seen.now.Sub(status.BlockedSince.Time) >= patience {
		transition.FailCurrent(sr, w.reason, "its pod could not start for 5 minutes: "+w.message, seen.now)
		transition.Conclude(sr, seen.now)
		return time.Time{}
	}
	deadline := startDeadline(sr, seen)
	if !deadline.IsZero() && !seen.now.Before(deadline) {
		transition.FailCurrent(sr, v1alpha1.ReasonTimeout, plan.NoStartMessage(w.message), seen.now)
		transition.Conclude(sr, seen.now)
		return time.Time{}
	}
	transition.SetState(&status.State, &status.Conditions, w.phase, w.reason, w.message, seen.now)
	switch {
	case w.blocked:
		return earliest(deadline, status.BlockedSince.Add(patience))
	case seen.refusal != nil, w.reason == v1alpha1.ReasonPodRefused:
		return earliest(deadline, seen.now.Add(refusalPause))
	}
	return deadline
}

// over reports whether the segment has ended, and then leaves the cause of a failure on its current step.
func over(sr *v1alpha1.StepRun, seen *facts) bool {
	job, active := seen.job, seen.activePod()
	switch {
	case transition.Finished(sr):
		return handsOff(sr, seen)
	case job != nil && jobComplete(job):
		explainCompletion(sr, seen)
	case sr.Spec.Stop != "":
		return active == nil && (job == nil || jobEnded(job) || jobCondition(job, batchv1.JobFailureTarget) != nil)
	case errors.As(seen.refusal, &unbuildable{}):
		transition.FailCurrent(sr, v1alpha1.ReasonInvalid, seen.refusal.Error(), seen.now)
	case seen.refusal != nil:
		return false
	case active == nil && countOutcome(sr, failed) > int(sr.Spec.Retries):
	case job == nil || job.DeletionTimestamp != nil:
		transition.FailCurrent(sr, v1alpha1.ReasonJobDeleted, "its Job was deleted", seen.now)
	case jobEnded(job):
		blameJob(sr, jobCondition(job, batchv1.JobFailed), seen.now)
	case countOutcome(sr, disrupted) >= maxDisruptions:
		cause := cmp.Or(transition.Current(sr).Message, "the pod disappeared")
		transition.FailCurrent(sr, v1alpha1.ReasonDisrupted, fmt.Sprintf("its pod was disrupted %d times, lastly: %s", maxDisruptions, cause), seen.now)
	default:
		return false
	}
	return true
}

// explainCompletion handles a Job that completed though its steps are not known to have succeeded.
func explainCompletion(sr *v1alpha1.StepRun, seen *facts) {
	switch step := transition.Current(sr); {
	case !slices.ContainsFunc(seen.pods, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded }) &&
		(sr.Spec.WorkflowYAML == nil || step.Phase != v1alpha1.Running):
		assumeSuccess(sr, seen.now, true)
	case step.Phase != v1alpha1.Failed:
		// A version 0.1 template's own command caught SIGTERM and exited with 0, so its Job starts no other pod.
		transition.FailCurrent(sr, v1alpha1.ReasonDisrupted, "was interrupted: "+step.Message, seen.now)
	}
}

// handsOff reports whether a segment whose steps have all succeeded lets the next one start.
func handsOff(sr *v1alpha1.StepRun, seen *facts) bool {
	if seen.early || seen.job == nil || jobEnded(seen.job) {
		return true
	}
	for _, attempt := range sr.Status.Attempts {
		// A pod that a sidecar or a late eviction made fail will never complete its Job.
		if pod := seen.pod(attempt.Pod); attempt.Outcome == succeeded && (pod == nil || pod.Status.Phase == corev1.PodFailed) {
			return true
		}
	}
	return false
}

// blameJob explains a failed Job, unless its last pod already has.
func blameJob(sr *v1alpha1.StepRun, failure *batchv1.JobCondition, now time.Time) {
	step := transition.Current(sr)
	switch {
	case failure.Reason == batchv1.JobReasonDeadlineExceeded:
		transition.FailCurrent(sr, v1alpha1.ReasonTimeout, "its Job passed the activeDeadlineSeconds of the jobTemplate", now)
	case step.Phase != v1alpha1.Failed:
		transition.FailCurrent(sr, v1alpha1.ReasonPodFailed, "its Job failed: "+cmp.Or(step.Message, failure.Message), now)
	}
}
