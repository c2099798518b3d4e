package controllers_test

import (
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// This file does by hand what the Job controller and the kubelet do.

func (w *world) jobs() []batchv1.Job {
	var jobs batchv1.JobList
	w.list(&jobs)
	return jobs.Items
}

// job waits for the Job whose segment starts with a step.
func (w *world) job(step string) *batchv1.Job {
	w.Helper()
	var found *batchv1.Job
	w.eventually(func() string {
		for _, job := range w.jobs() {
			if job.Labels[v1alpha1.StepLabel] == step {
				found = &job
				return ""
			}
		}
		return "no Job for " + step
	})
	return found
}

func (w *world) expectJobs(n int) {
	w.Helper()
	if got := len(w.jobs()); got != n {
		w.Fatalf("%d Jobs, want %d", got, n)
	}
}

func (w *world) stepRun(job *batchv1.Job) *v1alpha1.StepRun {
	sr := &v1alpha1.StepRun{}
	w.must(api.Get(w.Context(), w.key(job.Name), sr))
	return sr
}

func (w *world) pod(job *batchv1.Job, status corev1.PodStatus) *corev1.Pod {
	w.Helper()
	return w.podOn("node1", job, status)
}

func (w *world) podOn(node string, job *batchv1.Job, status corev1.PodStatus) *corev1.Pod {
	w.Helper()
	pod := &corev1.Pod{ObjectMeta: *job.Spec.Template.ObjectMeta.DeepCopy(), Spec: *job.Spec.Template.Spec.DeepCopy()}
	pod.Namespace, pod.GenerateName, pod.Spec.NodeName = w.namespace, job.Name+"-", node
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job"))}
	w.must(api.Create(w.Context(), pod))
	w.setStatus(pod, status)
	return pod
}

func (w *world) setStatus(pod *corev1.Pod, status corev1.PodStatus) {
	w.Helper()
	before := pod.DeepCopy()
	status.QOSClass = pod.Status.QOSClass
	pod.Status = status
	w.must(api.Status().Patch(w.Context(), pod, client.MergeFrom(before)))
}

func inState(phase corev1.PodPhase, state corev1.ContainerState) corev1.PodStatus {
	return corev1.PodStatus{Phase: phase, ContainerStatuses: []corev1.ContainerStatus{{Name: "main", State: state}}}
}

func running() corev1.PodStatus {
	return inState(corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}})
}

func exited(code int32, reason, message string) corev1.PodStatus {
	phase := corev1.PodFailed
	if code == 0 {
		phase = corev1.PodSucceeded
	}
	return inState(phase, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		ExitCode: code, Reason: reason, Message: message, StartedAt: metav1.Now(), FinishedAt: metav1.Now(),
	}})
}

// report is the runner's termination message: all steps but the last have succeeded.
func (w *world) report(job *batchv1.Job, last protocol.State, values map[string]string) string {
	configMap := &corev1.ConfigMap{}
	w.must(api.Get(w.Context(), w.key(job.Name), configMap))
	work, err := protocol.DecodeWork([]byte(configMap.Data[protocol.WorkKey]))
	w.must(err)
	report := &protocol.Report{}
	for range work.Steps {
		report.Steps = append(report.Steps, protocol.StepReport{State: protocol.Succeeded, Start: time.Now(), Values: values})
	}
	if report.Steps[len(work.Steps)-1].State = last; !last.Finished() {
		report.Tail = "epoch 1\nboom\n"
	}
	if last == protocol.Failed {
		report.Message, report.ExitCode = "exited with code 3", 3
	}
	return string(report.Encode(work, work.StoreURL != "" || work.StoreDir != ""))
}

func (w *world) succeed(job *batchv1.Job, values map[string]string) {
	w.Helper()
	w.pod(job, exited(0, "Completed", w.report(job, protocol.Succeeded, values)))
	w.complete(job)
}

func (w *world) complete(job *batchv1.Job) {
	w.Helper()
	w.endJob(job, `"succeeded":1,"completionTime":"2026-01-01T00:00:01Z"`, "SuccessCriteriaMet", "Complete", "CompletionsReached")
}

func (w *world) failJob(job *batchv1.Job, reason string) {
	w.Helper()
	w.endJob(job, `"failed":1`, "FailureTarget", "Failed", reason)
}

func (w *world) endJob(job *batchv1.Job, counts, interim, final, reason string) {
	w.Helper()
	patch := fmt.Sprintf(`{"status":{"startTime":"2026-01-01T00:00:00Z",%s,"conditions":[
		{"type":%q,"status":"True","reason":%[4]q},{"type":%[3]q,"status":"True","reason":%[4]q}]}}`, counts, interim, final, reason)
	w.must(api.Status().Patch(w.Context(), job, client.RawPatch("application/merge-patch+json", []byte(patch))))
}

func (w *world) warning(kind, reason string, subject client.Object, message string) {
	w.must(api.Create(w.Context(), &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: w.namespace, GenerateName: "warning-"},
		InvolvedObject: corev1.ObjectReference{Kind: kind, Namespace: w.namespace, Name: subject.GetName(), UID: subject.GetUID()},
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message, LastTimestamp: metav1.Now(),
	}))
}

func (w *world) remove(object client.Object) {
	w.Helper()
	w.must(api.Delete(w.Context(), object, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}

func (w *world) awaitGone(object client.Object) {
	w.Helper()
	w.eventually(func() string {
		err := api.Get(w.Context(), w.key(object.GetName()), object)
		if err == nil {
			return object.GetName() + " still exists"
		}
		w.must(client.IgnoreNotFound(err))
		return ""
	})
}

// awaitStopped waits for the operator to end a Job or a pod by its deadline.
func (w *world) awaitStopped(object client.Object, deadline **int64) {
	w.Helper()
	w.eventually(func() string {
		if w.must(api.Get(w.Context(), w.key(object.GetName()), object)); *deadline == nil {
			return object.GetName() + " was not stopped"
		}
		return ""
	})
}
