package controllers_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// These tests replay what a kubelet posts, where that is not the obvious.

func TestAnExitIsJudgedOnlyOnceTheKubeletHasGivenItsReason(t *testing.T) {
	const ownCommand = `workflowYAML: {name: ml, yaml: "{version: 0.1, task: [{node: a}]}"}
jobTemplate: {spec: {template: {spec: {containers: [{name: main, command: [train]}]}}}}`
	evicted := []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Message: "low on memory"}}
	for name, c := range map[string]struct {
		spec, step   string
		code         int32
		conditions   []corev1.PodCondition
		reason, want string
	}{
		"killed for the node's sake":   {oneStep, "a", 137, evicted, "Evicted", "^Running/Disrupted: .*low on memory"},
		"a command that exits well":    {ownCommand, "task-1", 0, evicted, "Evicted", "^Running/Disrupted: .*low on memory"},
		"past its own limit on disk":   {oneStep, "a", protocol.ExitInterrupted, nil, "Evicted", "^Failed/PodFailed: .*Evicted"},
		"past its template's deadline": {oneStep, "a", protocol.ExitInterrupted, nil, "DeadlineExceeded", "^Failed/PodFailed: .*DeadlineExceeded"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply("run", c.spec)
			job, status := w.job(c.step), exited(c.code, "Error", "")
			status.Phase = corev1.PodRunning
			pod := w.pod(job, status)
			w.eventually(func() string {
				if attempts := w.stepRun(job).Status.Attempts; len(attempts) == 0 || attempts[0].StartTime == nil {
					return "the exit was not seen"
				} else if attempts[0].Outcome != "" {
					t.Fatalf("judged too soon: %+v", attempts[0])
				}
				return ""
			})
			status.Phase, status.Reason, status.Conditions = corev1.PodFailed, c.reason, c.conditions
			w.setStatus(pod, status)
			w.await("run", c.want)
		})
	}
}

func TestANativeSidecarIsNotBlamedForBeingStopped(t *testing.T) {
	ended := func(name string, code int32) corev1.ContainerStatus {
		return corev1.ContainerStatus{Name: name, State: exited(code, "Error", "").ContainerStatuses[0].State}
	}
	unstartable := exited(128, "StartError", "no such user")
	unstartable.ContainerStatuses[0].State.Terminated.StartedAt = metav1.NewTime(time.Unix(0, 0))
	unstartable.InitContainerStatuses = []corev1.ContainerStatus{ended("mesh", 143), ended("fetch", 0)}
	for want, status := range map[string]corev1.PodStatus{
		"could not start: no such user": unstartable,
		"the init container fetch exited with code 7": {
			Phase: corev1.PodFailed, InitContainerStatuses: []corev1.ContainerStatus{ended("mesh", 143), ended("fetch", 7)},
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t)
			w.apply("run", oneStep+`jobTemplate: {spec: {template: {spec: {initContainers: [
  {name: mesh, image: i, restartPolicy: Always}, {name: fetch, image: i}]}}}}`)
			w.pod(w.job("a"), status)
			w.await("run", "^Failed/PodFailed: step a failed: "+want)
		})
	}
}

func TestAReportIsReadBehindTheRuntimesOwnMessage(t *testing.T) {
	for _, prefix := range []string{"", "rpc error: exit unknown: "} {
		t.Run(prefix, func(t *testing.T) {
			w := newWorld(t)
			w.apply("run", oneStep)
			job, values := w.job("a"), map[string]string{"v": `a: {"v":1}`}
			w.pod(job, exited(0, "Completed", prefix+w.report(job, protocol.Succeeded, values)))
			w.complete(job)
			if step := w.await("run", "^Succeeded").Status.Steps[0]; step.Values["v"] != values["v"] {
				t.Errorf("step: %+v", step)
			}
		})
	}
}

// Between its back-offs a pull shows its own error. Were that no blocker, each try would start the five minutes anew.
func TestEveryKindOfFailedPullCountsAsOneWait(t *testing.T) {
	w := newWorld(t)
	w.apply("run", oneStep)
	job := w.job("a")
	pod := w.pod(job, corev1.PodStatus{Phase: corev1.PodPending})
	since := map[string]bool{}
	for _, reason := range []string{"ImagePullBackOff", "RegistryUnavailable", "SignatureValidationFailed", "ImageInspectError"} {
		w.setStatus(pod, inState(corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}))
		w.await("run", "^Pending/"+reason)
		since[fmt.Sprint(w.stepRun(job).Status.BlockedSince)] = true
	}
	if len(since) != 1 {
		t.Errorf("blocked since %v", since)
	}
}

func TestAMissingKeyBlocksAPodUntilItsVolumesAreMounted(t *testing.T) {
	w := newWorld(t)
	w.apply("run", oneStep)
	job, status := w.job("a"), inState(corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{}})
	pod := w.pod(job, status)
	w.warning("Pod", "FailedMount", pod, `(combined from similar events): MountVolume.SetUp failed for volume "v" : references non-existent secret key: k`)
	if w.await("run", "^Pending/FailedMount: step a: MountVolume"); w.stepRun(job).Status.BlockedSince == nil {
		t.Error("it would wait for ever")
	}
	status.Conditions = []corev1.PodCondition{{Type: corev1.PodReadyToStartContainers, Status: corev1.ConditionTrue}}
	w.setStatus(pod, status)
	if w.await("run", "^Pending/: starting a"); w.stepRun(job).Status.BlockedSince != nil {
		t.Error("the old warning would fail it during a long pull")
	}
}
