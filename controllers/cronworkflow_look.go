package controllers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
	"github.com/roiergasias/roiergasias/internal/plan/notice"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// This file leads a look at a CronWorkflow's changed from its start to its end. The status names the pod before
// it is created and until it is deleted, so a kill at any point leaves no pod behind. The pod is short-lived
// and is read without the cache.

const (
	// lookLimit is how long a pod may be refused, and how long it may then take. An older answer is not used.
	lookLimit = 10 * time.Minute
	// maxLostPods is how many pods may end without an answer.
	maxLostPods    = 3
	maxLookMessage = 1024

	reasonLookFailed = notice.ReasonLookFailed
	reasonLookHeldUp = "LookHeldUp"
)

// tidyLook deletes the pod of a look that has ended, or that an edit has outdated.
func (r *CronWorkflowReconciler) tidyLook(ctx context.Context, cron *v1alpha1.CronWorkflow) error {
	status := cron.Status.Changed
	if status == nil {
		return nil
	}
	if look := status.Looking; look != nil && (look.Ended || look.Generation != cron.Generation) {
		if err := r.removeLookPod(ctx, cron); err != nil {
			return err
		}
		status.Looking = nil
	}
	if len(cron.Spec.Changed) == 0 {
		// Runs now start on data that nobody looks at, so the old digest says nothing any more.
		*status = v1alpha1.ChangedStatus{LastScheduleTime: status.LastScheduleTime}
	}
	return nil
}

// scheduleLook is schedule for a CronWorkflow with changed: a time that is due starts a look.
func (r *CronWorkflowReconciler) scheduleLook(
	ctx context.Context, cron *v1alpha1.CronWorkflow, schedule *cronspec.Schedule, runHistory history,
) (time.Time, error) {
	now := r.clock.Now()
	if cron.Status.Changed == nil {
		cron.Status.Changed = &v1alpha1.ChangedStatus{}
	}
	status := cron.Status.Changed
	var obstacle string
	if status.Looking != nil {
		var err error
		if obstacle, err = r.followLook(ctx, cron); err != nil {
			r.setReady(cron, metav1.ConditionFalse, reasonFailedCreate, err.Error())
			return time.Time{}, err
		}
	}
	t := nextAction(cron, schedule, runHistory.active, now)
	if status.Looking == nil && !t.start.IsZero() {
		id := sha256.Sum256([]byte(string(cron.UID) + cron.ResourceVersion))
		status.Looking = &v1alpha1.Look{
			Pod: fmt.Sprintf("%s-look-%.5x", cron.Name, id), Generation: cron.Generation,
			ScheduledTime: metav1.NewTime(t.start), StartTime: metav1.NewTime(now).Rfc3339Copy(),
		}
	}
	r.showLook(cron, t, obstacle, runHistory.failed)
	if status.Looking != nil {
		return now.Add(min(max(now.Sub(status.Looking.StartTime.Time)/8, 250*time.Millisecond), 10*time.Second)), nil
	}
	return t.next, nil
}

// showLook sets the Ready condition, which kubectl get prints.
func (r *CronWorkflowReconciler) showLook(cron *v1alpha1.CronWorkflow, t cronAction, obstacle string, failed []*v1alpha1.Workflow) {
	status := cron.Status.Changed
	ready, reason, message := metav1.ConditionTrue, reasonScheduled, "next look at "+t.next.Format(time.RFC3339)
	switch {
	case obstacle != "":
		r.setReady(cron, metav1.ConditionFalse, reasonLookHeldUp, "the look is held up: "+obstacle)
		return
	case status.Looking != nil && !status.Looking.Ended:
		message = "looking now"
	case t.missed != "":
		reason, message = reasonMissed, t.missed
	}
	if status.Result == v1alpha1.LookFailed {
		ready, reason = metav1.ConditionFalse, reasonLookFailed
	}
	message = lastFailure(status, failed) + message
	if status.Message != "" {
		message = status.Message + "; " + message
	}
	r.setReady(cron, ready, reason, message)
}

// lastFailure names the latest run that failed, unless a retry or a later run has succeeded.
// Without it, a schedule whose every run fails would look healthy.
func lastFailure(status *v1alpha1.ChangedStatus, failed []*v1alpha1.Workflow) string {
	if len(failed) == 0 {
		return ""
	}
	wf := failed[len(failed)-1]
	if started, ok := changeOf(wf); !ok || started.newer(status.Succeeded, wf.Name) == status.Succeeded {
		return ""
	}
	if wf.Status.Phase == v1alpha1.Cancelled {
		return wf.Name + " was cancelled; "
	}
	return wf.Name + " failed; "
}

// followLook creates the pod or reads it, and ends the look when it can. It returns what holds the look up.
func (r *CronWorkflowReconciler) followLook(ctx context.Context, cron *v1alpha1.CronWorkflow) (obstacle string, err error) {
	look, pod := cron.Status.Changed.Looking, &corev1.Pod{}
	wanted, problems := plan.LookFor(&cron.Spec, plan.Cluster)
	if wanted == nil {
		return "", problems
	}
	err = r.uncached.Get(ctx, client.ObjectKey{Namespace: cron.Namespace, Name: look.Pod}, pod)
	if apierrors.IsNotFound(err) {
		return r.createLookPod(ctx, cron, wanted)
	} else if err != nil {
		return "", err
	}
	age := min(r.clock.Since(look.StartTime.Time), r.clock.Since(pod.CreationTimestamp.Time))
	exit := mainState(pod).Terminated
	listing, answered := protocol.DecodeListing(cmp.Or(exit, &corev1.ContainerStateTerminated{}).Message)
	switch {
	case !metav1.IsControlledBy(pod, cron):
		r.failLook(cron, "another pod has the name "+pod.Name)
	case answered && age > lookLimit:
		look.Ended = true // The operator was down. The time is still due, so a new look follows.
	case listing.Error != "":
		r.failLook(cron, listing.Error)
	case answered:
		return "", r.actOn(ctx, cron, wanted.URLs, listing)
	case age > lookLimit:
		r.failLook(cron, fmt.Sprintf("it did not end within %.0f minutes: %s", lookLimit.Minutes(), cmp.Or(r.lookObstacle(ctx, pod, age), "no answer from its pod")))
	case exit == nil && !podEnded(pod):
		return r.lookObstacle(ctx, pod, age), nil
	case look.LostPods+1 >= maxLostPods:
		r.failLook(cron, fmt.Sprintf("%d pods ended without an answer: %s", maxLostPods, whyNoListing(pod)))
	default:
		look.LostPods++
		return "", r.removeLookPod(ctx, cron)
	}
	return "", nil
}

func (r *CronWorkflowReconciler) createLookPod(ctx context.Context, cron *v1alpha1.CronWorkflow, wanted *plan.Look) (obstacle string, err error) {
	// A stale CronWorkflow could hide that this look is over.
	if current, err := isCurrent(ctx, r.uncached, cron); !current {
		return "", err
	}
	err = client.IgnoreAlreadyExists(r.Create(ctx, buildLookPod(cron, wanted, r.runnerImage)))
	switch late := r.clock.Since(cron.Status.Changed.Looking.StartTime.Time) > lookLimit; {
	case malformed(err), refusedForNow(err) && late:
		r.failLook(cron, "its pod was refused: "+err.Error())
	case refusedForNow(err):
		return err.Error(), nil
	default:
		return "", err
	}
	return "", nil
}

func (r *CronWorkflowReconciler) failLook(cron *v1alpha1.CronWorkflow, cause string) {
	status := cron.Status.Changed
	told := status.Result == v1alpha1.LookFailed && status.Alert != nil
	if r.endLook(cron, v1alpha1.LookFailed, "the look failed: "+cause); !told {
		status.Alert = notice.NewAlert(cron, r.clock.Now())
	}
}

// endLook records a result. The look's time is then no longer due.
func (r *CronWorkflowReconciler) endLook(cron *v1alpha1.CronWorkflow, result v1alpha1.LookResult, message string) {
	status := cron.Status.Changed
	status.Result, status.Message, status.Looking.Ended = result, clip.Head(message, maxLookMessage), true
	status.LastLookTime = new(metav1.NewTime(r.clock.Now()).Rfc3339Copy())
	status.LastScheduleTime = later(status.LastScheduleTime, status.Looking.ScheduledTime.Time)
}
