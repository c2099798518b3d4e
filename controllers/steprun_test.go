package controllers_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

const oneStep = "steps: [{name: a, run: x}]\n"

func TestFailureNamesStepCauseAndLastLines(t *testing.T) {
	for name, c := range map[string]struct {
		status      func(*world, *batchv1.Job) corev1.PodStatus
		want, lines string
		code        int32
	}{
		"a script": {func(w *world, job *batchv1.Job) corev1.PodStatus {
			return exited(1, "Error", w.report(job, protocol.Failed, nil))
		}, `StepFailed: step b failed: exited with code 3 \(last line: boom\)`, "epoch 1\nboom\n", 3},
		"out of memory": {func(w *world, job *batchv1.Job) corev1.PodStatus {
			return exited(137, "OOMKilled", w.report(job, protocol.Started, nil))
		}, "OutOfMemory: step b failed: ran out of memory at its limit of 64Mi", "epoch 1\nboom\n", 137},
		"a runner that crashed": {func(*world, *batchv1.Job) corev1.PodStatus {
			return exited(2, "Error", "exec format error")
		}, "PodFailed: step a failed: exited with code 2", "exec format error", 2},
		"a log that looks like a report": {func(*world, *batchv1.Job) corev1.PodStatus {
			return exited(2, "Error", `read: {"v":7}`)
		}, "PodFailed: step a failed: exited with code 2", `read: {"v":7}`, 2},
		"a report cut short": {func(w *world, job *batchv1.Job) corev1.PodStatus {
			return exited(0, "Completed", w.report(job, protocol.Succeeded, nil)[:20])
		}, "PodFailed: step a failed: .*limit of 12 KiB", "", 0},
		"an init container": {func(*world, *batchv1.Job) corev1.PodStatus {
			status := exited(7, "Error", "no data")
			status.InitContainerStatuses, status.ContainerStatuses = status.ContainerStatuses, nil
			status.InitContainerStatuses[0].Name = "fetch"
			return status
		}, "PodFailed: step a failed: the init container fetch exited with code 7", "no data", 7},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply("run", `resources: {limits: {memory: 64Mi}}
jobTemplate: {spec: {template: {spec: {initContainers: [{name: fetch, image: i}]}}}}
steps: [{name: a, run: x}, {name: b, run: x}, {name: c, run: x, isolate: true}]`)
			job := w.job("a")
			w.pod(job, c.status(w, job))
			for _, step := range w.await("run", "^Failed/"+c.want).Status.Steps {
				if step.Phase == v1alpha1.Failed && (step.LastLines != c.lines || ptr.Deref(step.ExitCode, 0) != c.code) {
					t.Errorf("step: %+v", step)
				}
			}
			w.expectJobs(1)
		})
	}
}

func TestFailureSpendsARetryAndEvictionDoesNot(t *testing.T) {
	w := newWorld(t)
	w.apply("run", "steps: [{name: a, run: x, retries: 1}]")
	job := w.job("a")
	if *job.Spec.BackoffLimit != 11 {
		t.Errorf("backoffLimit: %d", *job.Spec.BackoffLimit)
	}
	w.pod(job, exited(1, "Error", w.report(job, protocol.Failed, nil)))
	w.await("run", "^Running/Retrying: step a: exited with code 3; retry 1 of 1")
	evicted := exited(137, "Error", "")
	evicted.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Message: "preempted"}}
	w.pod(job, evicted)
	w.await("run", "^Running/Disrupted: step a: preempted")
	w.succeed(job, nil)
	if step := w.await("run", "^Succeeded").Status.Steps[0]; step.Attempts != 3 || step.LastLines != "" {
		t.Errorf("step: %+v", step)
	}
}

func TestAJobWithSpareTriesIsStoppedWhenTheRetriesAreUsedUp(t *testing.T) {
	w := newWorld(t)
	w.apply("run", "steps: [{name: a, run: x, retries: 1}]")
	job := w.job("a")
	w.pod(job, exited(1, "Error", w.report(job, protocol.Failed, nil)))
	w.await("run", "^Running/Retrying")
	w.pod(job, corev1.PodStatus{Phase: corev1.PodFailed, Reason: "NodeAffinity", Message: "Pod was rejected"})
	w.await("run", "^Running/Disrupted")
	w.pod(job, exited(1, "Error", w.report(job, protocol.Failed, nil)))
	w.await("run", "^Failed/StepFailed")
	w.awaitStopped(job, &job.Spec.ActiveDeadlineSeconds)
}

func TestAPodThatTheKubeletRejectsCostsNoRetry(t *testing.T) {
	w := newWorld(t)
	w.apply("run", oneStep)
	job := w.job("a")
	pod := w.pod(job, running())
	w.eventually(func() string {
		if w.must(api.Get(t.Context(), w.key(pod.Name), pod)); len(pod.Status.Conditions) == 0 {
			return "the pod has no condition by which the Job could ignore it"
		}
		return ""
	})
	w.setStatus(pod, corev1.PodStatus{Phase: corev1.PodFailed, Reason: "OutOfcpu", Message: "Pod was rejected", Conditions: pod.Status.Conditions})
	w.await("run", "^Running/Disrupted: step a: Pod was rejected")
	w.succeed(job, nil)
	w.await("run", "^Succeeded")
}

func TestAJobThatCannotTellLackOfMemoryFromALossIsStopped(t *testing.T) {
	w := newWorld(t)
	w.apply("run", oneStep)
	job := w.job("a")
	w.pod(job, exited(137, "OOMKilled", ""))
	w.await("run", "^Failed/OutOfMemory")
	w.awaitStopped(job, &job.Spec.ActiveDeadlineSeconds)
}

func TestTenDisruptionsFailTheSegment(t *testing.T) {
	w := newWorld(t)
	w.apply("run", oneStep)
	job := w.job("a")
	for range 9 {
		w.pod(job, exited(protocol.ExitInterrupted, "Error", w.report(job, protocol.Interrupted, nil)))
	}
	w.eventually(func() string {
		if sr := w.stepRun(job); len(sr.Status.Attempts) < 9 || sr.Status.Reason != v1alpha1.ReasonDisrupted || sr.Status.Phase.Final() {
			return fmt.Sprintf("%+v", sr.Status)
		}
		return ""
	})
	w.pod(job, exited(255, "Unknown", ""))
	w.await("run", "^Failed/Disrupted: .*10 times")
	w.awaitStopped(job, &job.Spec.ActiveDeadlineSeconds)
}

func TestDeletedJobIsNeverRunAgain(t *testing.T) {
	w := newWorld(t)
	w.apply("run", twoPods)
	first := w.job("a")
	w.succeed(first, oneValue)
	second := w.job("b")
	w.pod(second, running())
	w.await("run", "running b")
	w.remove(first)
	w.remove(second)
	if wf := w.await("run", "^Failed/JobDeleted: step b"); wf.Status.Steps[0].Phase != v1alpha1.Succeeded {
		t.Errorf("steps: %+v", wf.Status.Steps)
	}
	w.expectJobs(0)
}

func TestJobThatCompletedWithoutAPodSucceeds(t *testing.T) {
	w := newWorld(t)
	w.apply("run", oneStep)
	w.complete(w.job("a"))
	if step := w.await("run", "^Succeeded").Status.Steps[0]; !step.ValuesOmitted {
		t.Errorf("the status does not say that values may be missing: %+v", step)
	}
}

func TestCauseOfAWaitShowsAndSomeFailInTime(t *testing.T) {
	waiting := func(reason, message string) corev1.PodStatus {
		return inState(corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}})
	}
	for want, c := range map[string]struct {
		cause func(*world, *batchv1.Job)
		fails bool
	}{
		"ImagePullBackOff: .*no such image": {func(w *world, job *batchv1.Job) { w.pod(job, waiting("ImagePullBackOff", "no such image")) }, true},
		"FailedMount: .*not found": {func(w *world, job *batchv1.Job) {
			w.warning("Pod", "FailedMount", w.pod(job, waiting("PodInitializing", "")), `secret "s" not found`)
		}, true},
		"PodRefused: .*exceeded quota": {func(w *world, job *batchv1.Job) { w.warning("Job", "FailedCreate", job, "exceeded quota") }, false},
		"Unschedulable: .*no node": {func(w *world, job *batchv1.Job) {
			w.pod(job, corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
				{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: "Unschedulable", Message: "no node"},
			}})
		}, false},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t)
			w.apply("run", oneStep)
			job := w.job("a")
			c.cause(w, job)
			w.await("run", "^Pending/"+want)
			if blocked := w.stepRun(job).Status.BlockedSince != nil; blocked != c.fails {
				t.Fatalf("blocked: %v", blocked)
			}
			if c.fails {
				limit := 5 * time.Minute
				if strings.HasPrefix(want, "ImagePullBackOff") {
					limit = time.Hour // No further pull fails here, so one may be under way.
				}
				w.skip(limit)
				w.await("run", "^Failed/"+want)
				w.awaitStopped(job, &job.Spec.ActiveDeadlineSeconds)
			}
		})
	}
}

func TestQuotaOnJobsShowsAndPasses(t *testing.T) {
	w := emptyWorld(t)
	none := corev1.ResourceList{"count/jobs.batch": resource.MustParse("0")}
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: "q"}, Spec: corev1.ResourceQuotaSpec{Hard: none}}
	w.must(api.Create(t.Context(), quota))
	quota.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none}
	w.must(api.Status().Update(t.Context(), quota))
	w.startOperator(nil)
	w.apply("run", oneStep)
	w.await("run", "^Pending/JobRefused: .*exceeded quota")
	w.remove(quota)
	w.job("a")
}

func TestJobThatAQueueSuspendsIsLeftAlone(t *testing.T) {
	w := emptyWorld(t)
	w.apply("run", oneStep)
	w.must(w.patch(w.workflow("run"), `{"metadata":{"labels":{"`+v1alpha1.QueueLabel+`":"gpus"}}}`))
	w.startOperator(nil)
	job := w.job("a")
	pod := w.pod(job, running())
	w.must(w.patch(job, `{"spec":{"suspend":true}}`))
	w.await("run", "^Pending/Queued: step a: its Job waits in the queue gpus")
	w.setStatus(pod, exited(protocol.ExitInterrupted, "Error", ""))
	w.eventually(func() string {
		if attempts := w.stepRun(job).Status.Attempts; len(attempts) != 1 || attempts[0].Outcome != "Queued" {
			return fmt.Sprintf("attempts: %+v", attempts)
		}
		return ""
	})
	if now := w.job("a"); now.ResourceVersion != job.ResourceVersion {
		t.Errorf("the Job was changed: %+v", now.Spec)
	}
	w.must(w.patch(w.workflow("run"), `{"spec":{"cancel":true}}`))
	w.await("run", "^Cancelled")
	w.expectJobs(0)
}

func TestSidecarThatNeverExitsIsStopped(t *testing.T) {
	w := newWorld(t)
	w.apply("run", "steps: [{name: a, run: x, retries: 2}]\njobTemplate: {spec: {template: {spec: {containers: [{}, {name: proxy, image: p}]}}}}")
	job := w.job("a")
	status := exited(0, "Completed", w.report(job, protocol.Succeeded, nil))
	status.ContainerStatuses[0].State.Terminated.FinishedAt.Time = time.Now().Add(-time.Minute)
	status.Phase = corev1.PodRunning
	status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{Name: "proxy", State: running().ContainerStatuses[0].State})
	pod := w.pod(job, status)
	w.awaitStopped(pod, &pod.Spec.ActiveDeadlineSeconds)
	w.await("run", "^Running")
	status.Phase, status.Reason = corev1.PodFailed, "DeadlineExceeded"
	w.setStatus(pod, status)
	w.await("run", "^Succeeded")
	w.awaitStopped(job, &job.Spec.ActiveDeadlineSeconds) // Or it would spend a retry on a finished step.
}

func TestPodOnADeadNodeIsGivenUp(t *testing.T) {
	w := newWorld(t)
	w.apply("run", oneStep)
	job := w.job("a")
	status := running()
	status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReady, Status: corev1.ConditionFalse}, {Type: corev1.ContainersReady, Status: corev1.ConditionTrue},
	}
	pod := w.pod(job, status)
	w.await("run", "^Running/NodeLost: step a: node node1 does not answer")
	w.remove(pod) // With no kubelet it stays, terminating.
	w.skip(2 * time.Minute)
	w.await("run", "^Running/Disrupted: step a: node node1 was lost")
	if w.must(api.Get(t.Context(), w.key(pod.Name), pod)); pod.Status.Phase != corev1.PodFailed {
		t.Errorf("the Job would wait for this pod for ever: %+v", pod.Status)
	}
	w.succeed(job, nil)
	w.await("run", "^Succeeded")
}

func TestPodThatARebootStrandsIsGivenUp(t *testing.T) {
	w := newWorld(t)
	w.apply("run", oneStep)
	job := w.job("a")
	waiting := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{}}
	status := inState(corev1.PodPending, waiting)
	status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReadyToStartContainers, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(time.Now().Add(-time.Hour))},
	}
	pod := w.pod(job, status) // Without a container it only waits for its first sandbox.
	w.eventually(func() string {
		if w.must(api.Get(t.Context(), w.key(pod.Name), pod)); len(pod.Status.Conditions) < 2 || pod.Status.Phase != corev1.PodPending {
			return fmt.Sprintf("the pod is not both tracked and left alone: %+v", pod.Status)
		}
		return ""
	})
	status.InitContainerStatuses = []corev1.ContainerStatus{{Name: "roiergasias-runner", ContainerID: "containerd://1", State: waiting}}
	w.setStatus(pod, status)
	w.await("run", "^Running/Disrupted: step a: node node1 restarted while the pod was starting")
	w.succeed(job, nil)
	w.await("run", "^Succeeded")
}

func TestVersion01TemplateKeepsItsOwnCommand(t *testing.T) {
	w := newWorld(t)
	w.apply("run", `workflowYAML: {name: ml, yaml: "{version: 0.1, task: [{node: a, sequential: [{print: [hi]}]}]}"}
jobTemplate: {spec: {template: {spec: {restartPolicy: OnFailure, volumes: [{name: yaml, emptyDir: {}}],
  containers: [{name: main, command: [cat, /y/ml.yaml], volumeMounts: [{name: yaml, mountPath: /y}]}]}}}}`)
	job, configMap := w.job("task-1"), &corev1.ConfigMap{}
	w.must(api.Get(t.Context(), w.key(job.Name), configMap))
	pod := job.Spec.Template.Spec
	if len(pod.InitContainers) > 0 || pod.Containers[0].Command[0] != "cat" || pod.Volumes[0].ConfigMap.Name != job.Name ||
		!strings.Contains(configMap.Data["ml.yaml"], "node: a") {
		t.Errorf("pod: %+v\nConfigMap: %v", pod, configMap.Data)
	}
	w.pod(job, exited(0, "Completed", ""))
	w.complete(job)
	w.await("run", "^Succeeded")
}

func TestLaterPodDoesNotEraseWhatAnEarlierOneCommitted(t *testing.T) {
	w := newWorld(t)
	w.apply("run", "store: {claimName: c}\nsteps: [{name: a, run: x}, {name: b, run: '${{ steps.a.v }}'}]")
	job := w.job("a")
	w.pod(job, exited(protocol.ExitInterrupted, "Error", w.report(job, protocol.Interrupted, oneValue)))
	w.await("run", "^Running/Disrupted")
	w.pod(job, exited(2, "Error", "no report"))
	if step := w.await("run", "^Failed/PodFailed: step b").Status.Steps[0]; step.Phase != v1alpha1.Succeeded || step.Values["v"] == "" {
		t.Errorf("step: %+v", step)
	}
}

func TestSweepWithALostReportPicksNoWinner(t *testing.T) {
	w := newWorld(t)
	w.apply("run", "steps: [{name: a, run: x, matrix: {g: [p, q]}, best: {max: v}}]")
	w.eventually(func() string { return strings.TrimPrefix(fmt.Sprint(len(w.jobs())), "2") })
	jobs := w.jobs()
	w.succeed(&jobs[0], map[string]string{"v": "0.1"})
	w.complete(&jobs[1])
	w.await("run", "^Failed/ReportLost: .*the values of combination 1 are missing")
}

func TestOwnCommandThatExitsWellWhenEvictedHasNotSucceeded(t *testing.T) {
	w := newWorld(t)
	w.apply("run", `workflowYAML: {name: ml, yaml: "{version: 0.1, task: [{node: a}, {node: b}]}"}
jobTemplate: {spec: {template: {spec: {containers: [{name: main, command: [train]}]}}}}`)
	job, status := w.job("task-1"), exited(0, "Completed", "")
	status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Message: "drained"}}
	w.pod(job, status)
	w.complete(job)
	w.await("run", "^Failed/Disrupted: step task-1 failed: was interrupted: drained")
	w.expectJobs(1)
}

func TestOwnCommandThatEndedBeforeItsPodWasDeletedHasSucceeded(t *testing.T) {
	w := newWorld(t)
	w.apply("run", `workflowYAML: {name: ml, yaml: "{version: 0.1, task: [{node: a}]}"}
jobTemplate: {spec: {template: {spec: {containers: [{name: main, command: [train]}]}}}}`)
	job, status := w.job("task-1"), exited(0, "Completed", "")
	status.Phase = corev1.PodRunning
	status.ContainerStatuses[0].State.Terminated.FinishedAt = metav1.NewTime(time.Now().Add(-2 * time.Second))
	w.must(api.Delete(t.Context(), w.pod(job, status)))
	w.complete(job)
	w.await("run", "^Succeeded")
}

func TestWebhookThatDoesNotAnswerShows(t *testing.T) {
	w := emptyWorld(t)
	var tries atomic.Int32
	w.startOperator(func(next http.RoundTripper) http.RoundTripper {
		return transport(func(r *http.Request) (*http.Response, error) {
			if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/jobs") {
				return next.RoundTrip(r)
			}
			// A policy denies every dry run, which must not count; the real Job meets the webhook.
			status := apierrors.NewInternalError(errors.New("failed calling webhook")).ErrStatus
			if r.URL.Query().Has("dryRun") {
				status.Code, status.Reason = http.StatusUnprocessableEntity, metav1.StatusReasonInvalid
			} else {
				tries.Add(1)
			}
			status.Kind, status.APIVersion = "Status", "v1"
			answer := httptest.NewRecorder()
			answer.Header().Set("Content-Type", "application/json")
			answer.WriteHeader(int(status.Code))
			err := json.NewEncoder(answer).Encode(status)
			return answer.Result(), err
		})
	})
	w.apply("run", oneStep+"resources: {limits: {cpu: 1}}")
	w.eventually(func() string {
		w.await("run", "^Pending/JobRefused: .*failed calling webhook")
		if tries.Load() < 2 {
			return "the Job was not tried again"
		}
		return ""
	})
}
