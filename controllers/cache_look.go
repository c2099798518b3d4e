package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// This file leads a look for cache hits from its start to its end. The status names the pod before it is created and
// until it is deleted. The pod is short-lived, and is read without the cache. Whatever goes wrong only ends the look.

const (
	// cacheLookStart is how long the pod may take to start, and cacheLookLimit how long it may take in all.
	cacheLookStart = 20 * time.Second
	cacheLookLimit = cacheLookStart + protocol.HitsTime
	// cacheLookQuota is how long after a step's end a look waits for a quota, which that step's pod may still fill.
	cacheLookQuota = 10 * time.Second

	reasonNoCacheLook = "NoCacheLook"
	reasonCacheMiss   = "CacheMiss"
)

func currentCacheLook(wf *v1alpha1.Workflow) *v1alpha1.CacheLook {
	if looks := wf.Status.Plan.CacheLooks; looks != nil {
		return looks.Current
	}
	return nil
}

// readCacheLook saves the end of a look, before its pod is deleted and anything is decided by it.
func (r *WorkflowReconciler) readCacheLook(ctx context.Context, wf *v1alpha1.Workflow) (proceed bool, err error) {
	look := currentCacheLook(wf)
	if look == nil || look.Ended || look.StartTime == nil {
		return true, nil
	}
	pod := &corev1.Pod{}
	err = r.uncached.Get(ctx, client.ObjectKey{Namespace: wf.Namespace, Name: look.Pod}, pod)
	answer, problem, late := judgeCacheLook(pod, err, r.clock.Since(look.StartTime.Time))
	if answer == "" && problem == "" {
		return true, nil
	}
	before, looks := wf.DeepCopy(), wf.Status.Plan.CacheLooks
	plan.EndCacheLook(looks, answer)
	looks.Off = late
	if saved, err := r.saveStatus(ctx, before, wf); !saved {
		return false, err
	}
	if r.recent.note(before, wf); problem != "" {
		r.tellOfNoLook(wf, problem)
	} else if found, _ := protocol.DecodeHitAnswer(answer); found.Miss != "" {
		r.inform(wf, reasonCacheMiss, found.Miss) // The step's own pod may say so only after a long wait for its node.
	}
	return true, nil
}

// judgeCacheLook returns the pod's answer, or why none will come, or neither. late says that the look has cost much time.
func judgeCacheLook(pod *corev1.Pod, readErr error, age time.Duration) (answer, problem string, late bool) {
	exit := mainState(pod).Terminated
	switch wait := explainPod(pod, nil); {
	case apierrors.IsNotFound(readErr):
		return "", "its pod was deleted", false
	case readErr != nil && age > cacheLookLimit:
		return "", readErr.Error(), true
	case readErr != nil:
	case exit != nil || podEnded(pod):
		message := cmp.Or(exit, &corev1.ContainerStateTerminated{}).Message
		if _, ok := protocol.DecodeHitAnswer(message); ok {
			return message, "", false
		}
		return "", "its pod ended without an answer: " + whyNoListing(pod), age > cacheLookStart
	case wait.reason != "" && wait.reason != v1alpha1.ReasonStarting:
		return "", cmp.Or(wait.message, wait.reason), false
	case age > cacheLookLimit, age > cacheLookStart && !podStarted(pod):
		return "", fmt.Sprintf("its pod gave no answer in %.0f seconds", age.Seconds()), true
	}
	return "", "", false
}

func (r *WorkflowReconciler) tellOfNoLook(wf *v1alpha1.Workflow, cause string) {
	r.inform(wf, reasonNoCacheLook, "cached steps start their own pods, since the look in the cache failed: "+cause)
}

// driveCacheLook creates or deletes the look's pod, as the decision in wf's status says. It returns when to reconcile again.
func (r *WorkflowReconciler) driveCacheLook(ctx context.Context, wf *v1alpha1.Workflow, wanted *plan.CacheLook) (time.Time, error) {
	look, now := currentCacheLook(wf), r.clock.Now()
	switch {
	case look == nil:
		return time.Time{}, nil
	case look.Ended:
		err := r.removeLook(ctx, cacheLookMeta(wf))
		if err == nil {
			wf.Status.Plan.CacheLooks.Current = nil
		}
		return now, err
	case look.StartTime != nil:
		return now.Add(min(max(now.Sub(look.StartTime.Time)/20, 100*time.Millisecond), time.Second)), nil
	case wanted == nil:
		return now, nil
	}
	// A stale Workflow could hide that this look is over, or that the run was cancelled.
	if current, err := isCurrent(ctx, r.uncached, wf); !current {
		return now.Add(batchDelay), err
	}
	if err := r.createCacheLook(ctx, wf, wanted); err != nil {
		if ctx.Err() != nil || !isRefusal(err) {
			return time.Time{}, err
		}
		if anyQuota.MatchString(err.Error()) && aStepEndedSince(wf, now.Add(-cacheLookQuota)) {
			return now.Add(quotaRetryDelay), r.removeLook(ctx, cacheLookMeta(wf))
		}
		plan.EndCacheLook(wf.Status.Plan.CacheLooks, "")
		r.tellOfNoLook(wf, err.Error())
		return now, nil
	}
	look.StartTime = transition.Stamp(now)
	return now.Add(100 * time.Millisecond), nil
}

func aStepEndedSince(wf *v1alpha1.Workflow, since time.Time) bool {
	return slices.ContainsFunc(wf.Status.Steps, func(step v1alpha1.StepSummary) bool {
		return step.CompletionTime != nil && step.CompletionTime.After(since)
	})
}

// isRefusal is false if the API server gave no answer, so that the pod may exist.
func isRefusal(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) || errors.As(err, &permanentError{})
}

func (r *WorkflowReconciler) createCacheLook(ctx context.Context, wf *v1alpha1.Workflow, wanted *plan.CacheLook) error {
	if len(wanted.Request.Segments) == 0 {
		return permanentError{errors.New("the steps are too large for it")}
	}
	return r.createLook(ctx, cacheLookMeta(wf), wanted, wf.Spec.Files, r.runnerImage)
}
