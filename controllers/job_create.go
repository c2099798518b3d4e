package controllers

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=create
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=create;delete
// +kubebuilder:rbac:groups="",resources=events,verbs=list

var errCreatedBefore = errors.New("the Job was created before")

func (w *jobWorkload) build(ctx context.Context, files map[string]string) (proceed bool, err error) {
	if w.job, err = findJob(ctx, w.Client, w.sr); err != nil || w.job != nil || w.sr.Status.Phase.Final() {
		return err == nil, err
	}
	if w.sr.Status.JobUID == "" && w.sr.Spec.Stop == "" {
		if proceed, err := w.createJob(ctx, files); !proceed || w.job != nil {
			return proceed, err
		}
	}
	// A stale cache could hide the Job. Even a refusal can mean that it exists, if it filled the quota itself.
	if w.job, err = findJob(ctx, w.uncached, w.sr); w.job != nil {
		w.refusal = nil
	}
	return err == nil, err
}

// createJob sets job or refusal, unless the Job was created before.
func (w *jobWorkload) createJob(ctx context.Context, files map[string]string) (proceed bool, err error) {
	// A stale StepRun could hide that its Job has run and is gone, so read it uncached.
	// What prepareJob creates goes with the StepRun, so only the Job waits for that read. Under load this saves status updates.
	var current bool
	var read errgroup.Group
	read.Go(func() (err error) {
		current, err = isCurrent(ctx, w.uncached, w.sr)
		return err
	})
	job, err := w.prepareJob(ctx, files)
	if err := read.Wait(); !current {
		return false, err
	}
	if err == nil {
		err = w.Create(ctx, job)
	}
	switch {
	case err == nil:
		w.job = job
	case malformed(err):
		w.refusal = permanentError{err}
	case errors.As(err, &permanentError{}) || refusedForNow(err) || errors.Is(err, errServiceTaken):
		w.refusal = err
	case apierrors.IsAlreadyExists(err):
		w.refusal = errors.New("another Job already has the name of this segment's Job")
	case !errors.Is(err, errCreatedBefore):
		return false, err
	}
	return true, nil
}

// prepareJob creates the ConfigMap and returns the Job to create. A kubelet that finds no ConfigMap would back off.
func (w *jobWorkload) prepareJob(ctx context.Context, files map[string]string) (*batchv1.Job, error) {
	job, err := w.buildSupportedJob(ctx)
	if err != nil {
		return nil, permanentError{err}
	}
	if err := w.openWorkspace(ctx, &job.Spec.Template.Spec); err != nil {
		return nil, err
	}
	configMap, err := buildConfigMap(w.sr, files)
	if err != nil {
		return nil, permanentError{err}
	}
	if err := w.ensureService(ctx); err != nil {
		return nil, err
	}
	// A quota counts a second create as one more ConfigMap, or refuses it. The operator may not read
	// ConfigMaps, so it uses a dry run of a delete to learn whether this one exists.
	mayExist := w.sr.Status.Reason == v1alpha1.ReasonJobRefused || len(w.sr.Status.Attempts) > 0
	if mayExist && w.Delete(ctx, configMap, client.DryRunAll) == nil {
		return job, w.checkNeverCreated(ctx, job)
	}
	if err = w.Create(ctx, configMap); apierrors.IsAlreadyExists(err) {
		err = w.checkNeverCreated(ctx, job)
	}
	return job, err
}

// buildSupportedJob mounts the runner as an image volume if the operator is set to, and the API server supports it.
// That is not the default: if a node's runtime lacks image volumes, the only sign is a pod that fails to start.
func (w *jobWorkload) buildSupportedJob(ctx context.Context) (*batchv1.Job, error) {
	getsRunner := func(job *batchv1.Job) bool { return hasRunner(&corev1.Pod{Spec: job.Spec.Template.Spec}) }
	job, err := buildJob(w.sr, w.runner)
	if err != nil || !w.runner.mounted || !getsRunner(job) {
		return job, err
	}
	// An API server that has the feature turned off accepts the Job, and drops the volume.
	trial := job.DeepCopy()
	if err = w.Create(ctx, trial, client.DryRunAll); err == nil && getsRunner(trial) {
		return job, nil
	}
	ctrl.LoggerFrom(ctx).Info("The API server does not accept the image volume, so an init container copies the runner", "error", err)
	return buildJob(w.sr, runnerDelivery{image: w.runner.image, uvImage: w.runner.uvImage})
}

// checkNeverCreated runs when the ConfigMap already exists. An earlier operator may have created the Job and died
// before it recorded that. If the Job then ran and was deleted, only the Job controller's events still show it.
func (w *jobWorkload) checkNeverCreated(ctx context.Context, job *batchv1.Job) error {
	if w.sr.Status.Reason == v1alpha1.ReasonJobRefused {
		// The search reads all events of the namespace, so skip it while a dry run shows that the quota is still full.
		// An invalid Job is not reported here: only a refusal of the real Job may fail the run.
		if err := w.Create(ctx, job.DeepCopy(), client.DryRunAll); err != nil && !malformed(err) {
			return err
		}
	}
	var events corev1.EventList
	// The source matters, because a policy engine also writes events about a Job that it refused.
	err := w.uncached.List(ctx, &events, client.InNamespace(job.Namespace),
		client.MatchingFields{"source": "job-controller", "involvedObject.name": job.Name})
	if err == nil && len(events.Items) > 0 {
		return errCreatedBefore
	}
	return err
}
