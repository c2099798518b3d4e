package controllers

import (
	"context"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
)

// This file keeps a run from waiting for ever on a quota that its own finished segments fill.

const (
	// deletionsPerPass keeps a pass short in a wide sweep.
	deletionsPerPass = 25
	// quotaPause gives the quota time to notice a deletion.
	quotaPause = time.Second
	// configMapDeleted marks a StepRun whose ConfigMap is gone, since the operator may not look for it.
	configMapDeleted = "roiergasias.io/configmap-deleted"

	lostLogWarning = "a quota was full, so the run deleted this step's finished Job, and its log went with the pod; " +
		"set store.url to keep logs, or raise the quota"
)

// A refusal names only the resources that it exceeds. Finished pods count for count/pods, but not for pods or cpu.
var (
	jobQuota       = regexp.MustCompile(`exceeded quota: \S+ requested: (\S+,)?count/(jobs\.batch|pods)=`)
	configMapQuota = regexp.MustCompile(`exceeded quota: \S+ requested: (\S+,)?(count/)?configmaps=`)
)

// makeRoom deletes what the run's finished segments hold of a quota that refuses this one. If it deleted
// anything, it returns when to try again.
func (r *StepRunReconciler) makeRoom(ctx context.Context, sr *v1alpha1.StepRun, seen *facts) (time.Time, error) {
	var release func(context.Context, *v1alpha1.StepRun, *facts) (bool, error)
	switch status := sr.Status; {
	case status.Reason != v1alpha1.ReasonJobRefused && status.Reason != v1alpha1.ReasonPodRefused:
		return time.Time{}, nil
	case jobQuota.MatchString(status.Message):
		release = r.deleteJob
	case configMapQuota.MatchString(status.Message):
		release = r.deleteConfigMap
	default:
		return time.Time{}, nil
	}
	finished, err := r.finishedSiblings(ctx, sr)
	if err != nil {
		return time.Time{}, err
	}
	deleted := 0
	for _, other := range finished {
		// The pod of a segment that did not succeed may be needed to find the cause, so it goes only if nothing else can.
		if deleted == deletionsPerPass || deleted > 0 && other.Status.Phase != v1alpha1.Succeeded {
			break
		}
		if done, err := release(ctx, other, seen); err != nil {
			return time.Time{}, err
		} else if done {
			deleted++
		}
	}
	if deleted == 0 {
		return time.Time{}, nil
	}
	return seen.now.Add(quotaPause), nil
}

// finishedSiblings lists the run's StepRuns that have ended, those that succeeded first. They are the cache's own.
func (r *StepRunReconciler) finishedSiblings(ctx context.Context, sr *v1alpha1.StepRun) ([]*v1alpha1.StepRun, error) {
	owner := metav1.GetControllerOf(sr)
	if owner == nil {
		return nil, nil
	}
	var list v1alpha1.StepRunList
	err := r.List(ctx, &list, client.InNamespace(sr.Namespace), client.MatchingFields{byOwner: string(owner.UID)}, client.UnsafeDisableDeepCopy)
	var succeeded, others []*v1alpha1.StepRun
	for i := range list.Items {
		if other := &list.Items[i]; other.Status.Phase == v1alpha1.Succeeded {
			succeeded = append(succeeded, other)
		} else if other.Status.Phase.Final() {
			others = append(others, other)
		}
	}
	return append(succeeded, others...), err
}

// deleteJob deletes a finished segment's Job and pods. A warning about their logs is saved first.
func (r *StepRunReconciler) deleteJob(ctx context.Context, sr *v1alpha1.StepRun, seen *facts) (deleted bool, err error) {
	job, err := r.findJob(ctx, r.Client, sr)
	if job == nil || !jobEnded(job) || job.DeletionTimestamp != nil {
		return false, err
	}
	var pods corev1.PodList
	if err := r.List(ctx, &pods, client.InNamespace(sr.Namespace), client.MatchingFields{byStepRun: sr.Name}); err != nil {
		return false, err
	}
	stored := seen.logsStored && !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return !hasRunner(&pod) })
	if !stored && !firstStart(sr).IsZero() {
		warned := sr.DeepCopy()
		for i := range warned.Status.Steps {
			transition.Warn(&warned.Status.Steps[i].StepResult, lostLogWarning)
		}
		// Another segment that waits for the quota may be doing the same.
		if saved, err := r.saveStatus(ctx, sr, warned); !saved {
			return err == nil, err
		}
	}
	return true, r.remove(ctx, job)
}

// deleteConfigMap deletes a finished segment's ConfigMap, which only its pods read.
func (r *StepRunReconciler) deleteConfigMap(ctx context.Context, sr *v1alpha1.StepRun, _ *facts) (deleted bool, err error) {
	if metav1.HasAnnotation(sr.ObjectMeta, configMapDeleted) {
		return false, nil
	}
	if job, err := r.findJob(ctx, r.Client, sr); err != nil || job != nil && !jobEnded(job) {
		return false, err
	}
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: sr.Namespace, Name: sr.Name}}
	if err := r.Delete(ctx, configMap); client.IgnoreNotFound(err) != nil {
		return false, err
	}
	marked := sr.DeepCopy()
	metav1.SetMetaDataAnnotation(&marked.ObjectMeta, configMapDeleted, "true")
	return true, client.IgnoreNotFound(r.Patch(ctx, marked, client.MergeFrom(sr)))
}
