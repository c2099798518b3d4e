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
	"github.com/roiergasias/roiergasias/internal/operator/notes"
)

// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch

// jobWorkload runs a segment as a ConfigMap and one Job. Each pod of the Job is an attempt.
type jobWorkload struct {
	clients
	runner   runnerDelivery
	warnings warnings
	notes    *notes.Follower
	kueue    *deactivations
	sr       *v1alpha1.StepRun
	now      time.Time

	// job is nil if it was deleted or was never created. refusal may say why it was not created.
	job     *batchv1.Job
	refusal error
	// pods are the Job's pods, oldest first.
	pods []corev1.Pod
	// warning is the newest event that explains why the Job has no pod, or why its pod does not start.
	warning *corev1.Event
	// deactivation is set if Kueue will not admit the Job. recheck is when to ask Kueue again, or zero.
	deactivation *deactivation
	recheck      time.Time
}

func (w *jobWorkload) observe(ctx context.Context) (seen *observation, err error) {
	if err := w.findPods(ctx); err != nil || w.sr.Status.Phase.Final() {
		return &observation{}, err // Only cleanUp is left for a finished StepRun.
	}
	switch pod := w.activePod(); {
	case w.job == nil:
	case pod == nil:
		w.warning, err = latestWarning(ctx, w.warnings.refusals, w.job)
	case pod.Status.Phase == corev1.PodPending:
		w.warning, err = latestWarning(ctx, w.warnings.mounts, pod)
	}
	if jobQueued(w.job) {
		w.deactivation, w.recheck = w.kueue.of(ctx, w.clients, w.job, w.now)
	}
	seen = w.describe()
	w.followNotes(seen)
	return seen, err
}

// describe turns the Job and its pods into an observation.
func (w *jobWorkload) describe() *observation {
	seen := &observation{
		refusal: w.refusal, wait: w.explainJob(), failure: cmp.Or(jobFailure(w.job), w.queueFailure()),
		resumed: resumeTime(w.job), recheck: w.recheck,
		active: w.activePod() != nil, awaitsStart: w.awaitsStart(), suspended: jobSuspended(w.job),
		ended: w.job == nil || jobEnded(w.job), completed: jobComplete(w.job),
		// A version 0.1 template's own command may catch SIGTERM and exit with 0.
		completesIfInterrupted: w.sr.Spec.WorkflowYAML != nil,
	}
	seen.ending = seen.ended || jobCondition(w.job, batchv1.JobFailureTarget) != nil
	seen.reportLost = seen.completed && !w.podSucceeded()
	if seen.reportLost && w.sr.Spec.Settings.Entrypoint {
		seen.reportLost, seen.unproven = false, true
	}
	if w.job != nil {
		seen.uid = string(w.job.UID)
	}
	for i := range w.pods {
		attempt := w.readAttempt(&w.pods[i])
		attempt.preempted = preempted(w.job, &w.pods[i])
		seen.attempts = append(seen.attempts, attempt)
	}
	return seen
}

func jobFailure(job *batchv1.Job) *failure {
	switch failed := jobCondition(job, batchv1.JobFailed); {
	case job == nil || job.DeletionTimestamp != nil:
		return &failure{reason: v1alpha1.ReasonJobDeleted, message: "its Job was deleted"}
	case failed == nil:
		return nil
	case failed.Reason == batchv1.JobReasonDeadlineExceeded:
		return &failure{reason: v1alpha1.ReasonTimeout, message: "its Job ran longer than the activeDeadlineSeconds of the jobTemplate"}
	default:
		return &failure{reason: v1alpha1.ReasonPodFailed, message: failed.Message}
	}
}

// findJob returns the StepRun's one Job, or that of its latest attempt, or nil.
func findJob(ctx context.Context, reader client.Reader, sr *v1alpha1.StepRun) (*batchv1.Job, error) {
	job := &batchv1.Job{}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: sr.Namespace, Name: jobName(sr)}, job); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if recorded := sr.Status.JobUID; !metav1.IsControlledBy(job, sr) || recorded != "" && recorded != string(job.UID) {
		return nil, nil
	}
	return job, nil
}

// findPods repeats its read uncached if the Job has ended and the cache does not yet show how its pods ended.
func (w *jobWorkload) findPods(ctx context.Context) error {
	jobUID := w.sr.Status.JobUID
	if w.job != nil {
		jobUID = string(w.job.UID)
	}
	list := func(reader client.Reader, option client.ListOption) error {
		var pods corev1.PodList
		err := reader.List(ctx, &pods, client.InNamespace(w.sr.Namespace), option)
		w.pods = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !slices.Contains(ownerUID(&pod), jobUID) })
		slices.SortFunc(w.pods, oldestFirst)
		return err
	}
	if err := list(w.Client, client.MatchingFields{byStepRun: w.sr.Name}); err != nil || w.sr.Status.Phase.Final() || jobUID == "" {
		return err
	}
	if (w.job == nil || jobEnded(w.job)) && !w.podSucceeded() {
		return list(w.uncached, client.MatchingLabels{v1alpha1.StepRunLabel: w.sr.Name})
	}
	return nil
}

func oldestFirst(a, b corev1.Pod) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

func (w *jobWorkload) podSucceeded() bool {
	return slices.ContainsFunc(w.pods, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded })
}

// activePod returns the newest pod that has not ended, or nil.
func (w *jobWorkload) activePod() *corev1.Pod {
	for i := range slices.Backward(w.pods) {
		if !podEnded(&w.pods[i]) {
			return &w.pods[i]
		}
	}
	return nil
}
