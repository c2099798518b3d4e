package controllers

import (
	"cmp"
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// facts are what a StepRun is judged on.
type facts struct {
	now time.Time
	// job is nil if it was deleted, or was never created: then refusal may say why.
	job     *batchv1.Job
	refusal error
	// pods are the Job's, oldest first.
	pods []corev1.Pod
	// warning is the newest event that explains why the Job has no pod, or why its pod does not start.
	warning *corev1.Event
	early   bool
	// mustStart says that the segment is of finally, in a run that was cancelled or has timed out.
	mustStart bool
	// logsStored says that the CLI can read the run's logs without their pods.
	logsStored bool
}

// gather reads a StepRun's children, and creates them if it never had any. Without facts the pass ends.
func (r *StepRunReconciler) gather(ctx context.Context, sr *v1alpha1.StepRun) (*facts, error) {
	seen := &facts{now: r.clock.Now()}
	wf, err := r.workflowOf(ctx, sr)
	if wf == nil {
		return nil, err
	}
	spec := &wf.Spec
	seen.mustStart = halted(wf) && slices.ContainsFunc(spec.Finally, func(step v1alpha1.Step) bool { return step.Name == sr.Spec.Steps[0] })
	seen.logsStored = spec.Store != nil && spec.Store.URL != ""
	seen.early = spec.Handoff == v1alpha1.HandoffEarly
	if seen.job, err = r.findJob(ctx, r.Client, sr); err != nil {
		return nil, err
	}
	if seen.job == nil && !sr.Status.Phase.Final() {
		if proceed, err := r.findOrCreateJob(ctx, sr, spec, seen); !proceed {
			return nil, err
		}
	}
	if err := r.findPods(ctx, sr, seen); err != nil {
		return nil, err
	}
	switch pod := seen.activePod(); {
	case seen.job == nil || sr.Status.Phase.Final():
	case pod == nil:
		seen.warning, err = latestWarning(ctx, r.warnings.refusals, seen.job)
	case pod.Status.Phase == corev1.PodPending:
		seen.warning, err = latestWarning(ctx, r.warnings.mounts, pod)
	}
	return seen, err
}

// workflowOf returns the StepRun's owner, or nil if that is going and the StepRun with it.
func (r *StepRunReconciler) workflowOf(ctx context.Context, sr *v1alpha1.StepRun) (*v1alpha1.Workflow, error) {
	owner := metav1.GetControllerOf(sr)
	if owner == nil {
		return &v1alpha1.Workflow{}, nil
	}
	wf, key := &v1alpha1.Workflow{}, client.ObjectKey{Namespace: sr.Namespace, Name: owner.Name}
	err := r.Get(ctx, key, wf, client.UnsafeDisableDeepCopy)
	if err == nil && wf.Status.Phase.Final() && sr.Status.JobUID == "" && !sr.Status.Phase.Final() {
		// The cache has dropped the spec of a run that has ended, and a Job may yet be built from it.
		wf = &v1alpha1.Workflow{}
		err = r.live.Get(ctx, key, wf)
	}
	if err != nil || wf.UID != owner.UID || wf.DeletionTimestamp != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return wf, nil
}

// findJob returns the StepRun's one Job, or nil.
func (r *StepRunReconciler) findJob(ctx context.Context, reader client.Reader, sr *v1alpha1.StepRun) (*batchv1.Job, error) {
	job := &batchv1.Job{}
	if err := reader.Get(ctx, client.ObjectKeyFromObject(sr), job); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if recorded := sr.Status.JobUID; !metav1.IsControlledBy(job, sr) || recorded != "" && recorded != string(job.UID) {
		return nil, nil
	}
	return job, nil
}

// findPods reads past the cache if the Job has ended before the cache shows how its pods did.
func (r *StepRunReconciler) findPods(ctx context.Context, sr *v1alpha1.StepRun, seen *facts) error {
	jobUID := sr.Status.JobUID
	if seen.job != nil {
		jobUID = string(seen.job.UID)
	}
	list := func(reader client.Reader, option client.ListOption) error {
		var pods corev1.PodList
		err := reader.List(ctx, &pods, client.InNamespace(sr.Namespace), option)
		seen.pods = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !slices.Contains(ownerUID(&pod), jobUID) })
		slices.SortFunc(seen.pods, func(a, b corev1.Pod) int {
			return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
		})
		return err
	}
	if err := list(r.Client, client.MatchingFields{byStepRun: sr.Name}); err != nil || sr.Status.Phase.Final() || jobUID == "" {
		return err
	}
	succeeded := slices.ContainsFunc(seen.pods, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded })
	if (seen.job == nil || jobEnded(seen.job)) && !succeeded {
		return list(r.live, client.MatchingLabels{v1alpha1.StepRunLabel: sr.Name})
	}
	return nil
}

// activePod returns the newest pod that has not ended, or nil.
func (f *facts) activePod() *corev1.Pod {
	for i := range slices.Backward(f.pods) {
		if !podEnded(&f.pods[i]) {
			return &f.pods[i]
		}
	}
	return nil
}

func (f *facts) pod(name string) *corev1.Pod {
	if i := slices.IndexFunc(f.pods, func(pod corev1.Pod) bool { return pod.Name == name }); i >= 0 {
		return &f.pods[i]
	}
	return nil
}
