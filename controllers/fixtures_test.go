package controllers

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// This file builds the objects for the tests that need no API server.

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// after returns the time from noon to t, or 0 if t is zero.
func after(t time.Time) time.Duration {
	if t.IsZero() {
		return 0
	}
	return t.Sub(noon)
}

func ago(d time.Duration) metav1.Time { return metav1.NewTime(noon.Add(-d)) }

// with applies changes to an object; a nil change does nothing.
func with[T any](object *T, changes ...func(*T)) *T {
	for _, change := range changes {
		if change != nil {
			change(object)
		}
	}
	return object
}

// newStepRun returns a StepRun with the steps a and b.
func newStepRun(changes ...func(*v1alpha1.StepRun)) *v1alpha1.StepRun {
	return with(&v1alpha1.StepRun{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "run-1-a", Labels: map[string]string{v1alpha1.WorkflowLabel: "run"}},
		Spec: v1alpha1.StepRunSpec{
			Steps: []string{"a", "b"}, Work: "the work", Settings: &v1alpha1.SegmentSettings{},
			JobTemplate: template(`"containers": [{"name": "main", "image": "i"}]`),
		},
	}, changes...)
}

func template(podSpec string) *runtime.RawExtension {
	return &runtime.RawExtension{Raw: []byte(`{"spec": {"template": {"spec": {` + podSpec + `}}}}`)}
}

func stopped(sr *v1alpha1.StepRun) { sr.Spec.Stop = v1alpha1.ReasonCancelled }

func newJob(changes ...func(*batchv1.Job)) *batchv1.Job {
	return with(&batchv1.Job{Spec: batchv1.JobSpec{PodFailurePolicy: failurePolicy("main", batchv1.PodFailurePolicyActionCount, installerName)}}, changes...)
}

func jobIs(kind batchv1.JobConditionType) func(*batchv1.Job) {
	return func(job *batchv1.Job) {
		job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{Type: kind, Status: corev1.ConditionTrue})
	}
}

// newPod returns a tracked pod with the runner, which is running.
func newPod(changes ...func(*corev1.Pod)) corev1.Pod {
	return *with(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "p", CreationTimestamp: ago(time.Hour), Annotations: map[string]string{v1alpha1.ContainerAnnotation: "main"}},
		Spec:       corev1.PodSpec{NodeName: "n", Volumes: []corev1.Volume{{Name: "roiergasias-bin"}}},
		Status: corev1.PodStatus{
			Phase:             corev1.PodRunning,
			Conditions:        []corev1.PodCondition{{Type: trackedCondition, Status: corev1.ConditionTrue}},
			ContainerStatuses: []corev1.ContainerStatus{{Name: "main", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}},
		},
	}, changes...)
}

func exits(phase corev1.PodPhase, code int32, since time.Duration) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Status.Phase = phase
		pod.Status.ContainerStatuses[0].State = corev1.ContainerState{
			Terminated: &corev1.ContainerStateTerminated{ExitCode: code, StartedAt: ago(time.Hour), FinishedAt: ago(since)},
		}
	}
}

func waitsFor(reason string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Status.Phase = corev1.PodPending
		pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: "why"}}
	}
}

func podIs(kind corev1.PodConditionType, status corev1.ConditionStatus, since time.Duration) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: kind, Status: status, Message: "why", LastTransitionTime: ago(since)})
	}
}

func deletedSince(d time.Duration) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { pod.DeletionTimestamp = new(ago(d)) }
}

func withoutRunner(pod *corev1.Pod) { pod.Spec.Volumes = nil }
