package controllers

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
)

// This file keeps a run from waiting forever for a quota that its own finished segments fill.

const (
	// deletionsPerReconcile keeps a reconcile short in a wide sweep.
	deletionsPerReconcile = 25
	// quotaRetryDelay gives the quota time to notice a deletion.
	quotaRetryDelay = time.Second
	// configMapDeleted marks a StepRun whose ConfigMap is deleted, because the operator may not read ConfigMaps.
	configMapDeleted = "roiergasias.io/configmap-deleted"

	lostLogWarning = "a quota was full, so the run deleted this step's finished Job, and with it the pod and its log; " +
		"set store.url to keep logs, or raise the quota"
)

// These match the API server's message, which names only the resources that are exceeded.
// Finished pods count for count/pods, but not for pods or cpu.
var (
	anyQuota       = regexp.MustCompile(`exceeded quota: `)
	jobQuota       = regexp.MustCompile(`exceeded quota: \S+ requested: (\S+,)?count/(jobs\.batch|pods)=`)
	configMapQuota = regexp.MustCompile(`exceeded quota: \S+ requested: (\S+,)?(count/)?configmaps=`)
)

// freeQuota deletes objects of the run's finished segments, if they fill a quota that refuses this segment.
// If it deleted anything, it returns when to try again.
func (w *jobWorkload) freeQuota(ctx context.Context) (time.Time, error) {
	var refusal string
	if reason := w.sr.Status.Reason; reason == v1alpha1.ReasonJobRefused && w.refusal != nil {
		refusal = w.refusal.Error()
	} else if reason == v1alpha1.ReasonPodRefused && w.warning != nil {
		refusal = w.warning.Message
	}
	var release func(context.Context, *v1alpha1.StepRun) (bool, error)
	switch {
	case jobQuota.MatchString(refusal):
		if deleted, err := w.deleteEarlierJobs(ctx); deleted || err != nil {
			return w.now.Add(quotaRetryDelay), err
		}
		release = w.deleteJob
	case configMapQuota.MatchString(refusal):
		release = w.deleteConfigMap
	default:
		return time.Time{}, nil
	}
	finished, err := w.finishedSiblings(ctx)
	if err != nil {
		return time.Time{}, err
	}
	deleted := 0
	for _, other := range finished {
		// The pod of a failed segment may be needed for debugging, so it is deleted only if nothing else can be.
		if deleted == deletionsPerReconcile || deleted > 0 && other.Status.Phase != v1alpha1.Succeeded {
			break
		}
		if done, err := release(ctx, other); err != nil {
			return time.Time{}, err
		} else if done {
			deleted++
		}
	}
	if deleted == 0 {
		return time.Time{}, nil
	}
	return w.now.Add(quotaRetryDelay), nil
}

// deleteEarlierJobs deletes the Jobs of the segment's earlier attempts.
func (w *jobWorkload) deleteEarlierJobs(ctx context.Context) (deleted bool, err error) {
	jobs, err := w.earlierJobs(ctx, w.Client, client.MatchingFields{byStepRun: w.sr.Name})
	for i := range jobs {
		if jobs[i].DeletionTimestamp == nil {
			deleted, err = true, errors.Join(err, w.remove(ctx, &jobs[i]))
		}
	}
	return deleted, err
}

// finishedSiblings lists the run's finished StepRuns, those that succeeded first. They must not be changed.
func (w *jobWorkload) finishedSiblings(ctx context.Context) ([]*v1alpha1.StepRun, error) {
	owner := metav1.GetControllerOf(w.sr)
	if owner == nil {
		return nil, nil
	}
	all, err := w.cachedStepRuns(ctx, w.sr.Namespace, owner.UID)
	var succeeded, others []*v1alpha1.StepRun
	for i := range all {
		if other := &all[i]; other.Status.Phase == v1alpha1.Succeeded {
			succeeded = append(succeeded, other)
		} else if other.Status.Phase.Final() {
			others = append(others, other)
		}
	}
	return append(succeeded, others...), err
}

// deleteJob deletes a finished segment's Job and pods. A warning about their logs is saved first.
func (w *jobWorkload) deleteJob(ctx context.Context, sr *v1alpha1.StepRun) (deleted bool, err error) {
	if deleted, err := (&jobWorkload{clients: w.clients, sr: sr}).deleteEarlierJobs(ctx); deleted || err != nil {
		return deleted, err
	}
	job, err := findJob(ctx, w.Client, sr)
	if job == nil || !jobEnded(job) || job.DeletionTimestamp != nil {
		return false, err
	}
	var pods corev1.PodList
	if err := w.List(ctx, &pods, client.InNamespace(sr.Namespace), client.MatchingFields{byStepRun: sr.Name}); err != nil {
		return false, err
	}
	stored := w.sr.Spec.Settings.StoreBucket && !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return !hasRunner(&pod) })
	if !stored && !firstStart(sr).IsZero() {
		warned := sr.DeepCopy()
		for i := range warned.Status.Steps {
			transition.Warn(&warned.Status.Steps[i].StepResult, lostLogWarning)
		}
		// Another segment that waits for the quota may be doing the same.
		if saved, err := w.saveStatus(ctx, sr, warned); !saved {
			return err == nil, err
		}
	}
	return true, w.remove(ctx, job)
}

// deleteConfigMap deletes a finished segment's ConfigMap, which only its pods read.
func (w *jobWorkload) deleteConfigMap(ctx context.Context, sr *v1alpha1.StepRun) (deleted bool, err error) {
	if metav1.HasAnnotation(sr.ObjectMeta, configMapDeleted) {
		return false, nil
	}
	if job, err := findJob(ctx, w.Client, sr); err != nil || job != nil && !jobEnded(job) {
		return false, err
	}
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: sr.Namespace, Name: sr.JobName()}}
	if err := w.Delete(ctx, configMap); client.IgnoreNotFound(err) != nil {
		return false, err
	}
	return true, w.mark(ctx, sr, configMapDeleted)
}

// mark sets an annotation on a StepRun.
func (w *jobWorkload) mark(ctx context.Context, sr *v1alpha1.StepRun, annotation string) error {
	marked := sr.DeepCopy()
	metav1.SetMetaDataAnnotation(&marked.ObjectMeta, annotation, "true")
	return client.IgnoreNotFound(w.Patch(ctx, marked, client.MergeFrom(sr)))
}
