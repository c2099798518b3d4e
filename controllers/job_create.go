package controllers

import (
	"context"
	"errors"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=create
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=create;delete
// +kubebuilder:rbac:groups="",resources=events,verbs=list

// unbuildable is a refusal that no second try can mend.
type unbuildable struct{ error }

var errMadeBefore = errors.New("the Job was made before")

// findOrCreateJob trusts no cache: a stale one could hide the Job, or hide that it already ran and is gone.
func (r *StepRunReconciler) findOrCreateJob(ctx context.Context, sr *v1alpha1.StepRun, spec *v1alpha1.WorkflowSpec, seen *facts) (proceed bool, err error) {
	if sr.Status.JobUID == "" && sr.Spec.Stop == "" {
		// A ConfigMap too many does no harm, so only the Job waits for the live read.
		current := &v1alpha1.StepRun{}
		read := make(chan error, 1)
		go func() { read <- r.live.Get(ctx, client.ObjectKeyFromObject(sr), current) }()
		job, err := r.prepareJob(ctx, sr, spec)
		if err := <-read; err != nil || current.ResourceVersion != sr.ResourceVersion {
			return false, client.IgnoreNotFound(err)
		}
		if err == nil {
			err = r.Create(ctx, job)
		}
		switch {
		case err == nil:
			seen.job = job
			return true, nil
		case errors.Is(err, errMadeBefore):
		case malformed(err):
			seen.refusal = unbuildable{err}
		case errors.As(err, &unbuildable{}) || mayPass(err):
			seen.refusal = err
		case !apierrors.IsAlreadyExists(err):
			return false, err
		default:
			seen.refusal = errors.New("a Job that is not this segment's has its name")
		}
	}
	// Even a refusal may be of a second try, by a quota that the first one filled.
	if seen.job, err = r.findJob(ctx, r.live, sr); seen.job != nil {
		seen.refusal = nil
	}
	return err == nil, err
}

// prepareJob returns the Job to create, once the ConfigMap exists: a kubelet that misses that backs off.
func (r *StepRunReconciler) prepareJob(ctx context.Context, sr *v1alpha1.StepRun, spec *v1alpha1.WorkflowSpec) (*batchv1.Job, error) {
	job, err := r.servedJob(ctx, sr, spec)
	if err != nil {
		return nil, unbuildable{err}
	}
	configMap, err := buildConfigMap(sr, spec)
	if err != nil {
		return nil, unbuildable{err}
	}
	// A quota counts a second try as one more ConfigMap, or refuses it. The operator may not read
	// ConfigMaps, so it asks with a dry run of a delete whether the first try made one.
	if sr.Status.Reason == v1alpha1.ReasonJobRefused && r.Delete(ctx, configMap, client.DryRunAll) == nil {
		return job, r.checkNeverMade(ctx, sr, job)
	}
	if err = r.Create(ctx, configMap); apierrors.IsAlreadyExists(err) {
		err = r.checkNeverMade(ctx, sr, job)
	}
	return job, err
}

// checkNeverMade is for a second try. The first may have made the Job and died before recording that, and
// the Job may have run and been deleted since. Then only the Job controller's events are left to tell of it.
func (r *StepRunReconciler) checkNeverMade(ctx context.Context, sr *v1alpha1.StepRun, job *batchv1.Job) error {
	if sr.Status.Reason == v1alpha1.ReasonJobRefused {
		// The search reads all of the namespace's events, which is too much for each try against a full quota.
		// Only a refusal of the real Job may end the run.
		if err := r.Create(ctx, job.DeepCopy(), client.DryRunAll); err != nil && !malformed(err) {
			return err
		}
	}
	var events corev1.EventList
	// A policy engine may also tell of a Job that it refused.
	err := r.live.List(ctx, &events, client.InNamespace(job.Namespace),
		client.MatchingFields{"source": "job-controller", "involvedObject.name": job.Name})
	if err == nil && len(events.Items) > 0 {
		return errMadeBefore
	}
	return err
}
