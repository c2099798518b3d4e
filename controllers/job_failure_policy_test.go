package controllers

import (
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

func TestOnlyAPodsOwnFailureCostsARetry(t *testing.T) {
	type containers = []corev1.ContainerStatus
	ended := func(name string, code int32, reason string) corev1.ContainerStatus {
		return corev1.ContainerStatus{Name: name, State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason}}}
	}
	for name, c := range map[string]struct {
		reason      string
		inits, main containers
		ownCommand  bool
		// byJob and byOperator say who counts it. The Job must never count what the operator ignores.
		byJob, byOperator bool
	}{
		"a failed script":            {main: containers{ended("main", 1, "Error")}, byJob: true, byOperator: true},
		"a missing shell":            {main: containers{ended("main", 128, "StartError")}, byJob: true, byOperator: true},
		"a failed init container":    {inits: containers{ended("fetch", 7, "Error")}, byJob: true, byOperator: true},
		"a failed installer":         {inits: containers{ended(installerName, 1, "Error")}, byJob: true, byOperator: true},
		"a stopped sidecar":          {main: containers{ended("main", 0, ""), ended("proxy", 137, "Error")}, byJob: true, byOperator: true},
		"a 0.1 command's own 137":    {main: containers{ended("main", 137, "Error")}, ownCommand: true, byJob: true, byOperator: true},
		"lack of memory":             {main: containers{ended("main", 137, "OOMKilled")}, byOperator: true},
		"an init container's 255":    {inits: containers{ended("fetch", 255, "Error")}, byOperator: true},
		"its own limit on disk":      {reason: "Evicted", main: containers{ended("main", 75, "Error")}, byOperator: true},
		"a native sidecar's 255":     {inits: containers{ended("mesh", 255, "Error")}, main: containers{ended("main", 1, "Error")}, byJob: true, byOperator: true},
		"a loss beside a sidecar":    {inits: containers{ended("mesh", 143, "Error")}, main: containers{ended("main", 137, "ContainerStatusUnknown")}},
		"SIGTERM":                    {main: containers{ended("main", 75, "Error")}},
		"a reboot":                   {main: containers{ended("main", 255, "Unknown")}},
		"a reboot while it installs": {inits: containers{ended(installerName, 255, "Error")}},
		"a reboot while it inits":    {inits: containers{ended("fetch", 255, "Unknown")}},
		"a lost container":           {main: containers{ended("main", 137, "ContainerStatusUnknown")}},
		"a kubelet's rejection":      {reason: "UnexpectedAdmissionError"},
		"a node under pressure":      {reason: "Evicted"},
		"a rejected 0.1 pod":         {reason: "NodeAffinity", ownCommand: true},
	} {
		pod := &corev1.Pod{Status: corev1.PodStatus{
			Phase: corev1.PodFailed, Reason: c.reason, InitContainerStatuses: c.inits, ContainerStatuses: c.main,
			Conditions: []corev1.PodCondition{{Type: trackedCondition, Status: corev1.ConditionTrue}},
		}}
		pod.Annotations = map[string]string{v1alpha1.ContainerAnnotation: "main"}
		job := &batchv1.Job{Spec: batchv1.JobSpec{PodFailurePolicy: failurePolicy("", "")}}
		if !c.ownCommand {
			pod.Spec.Volumes, job.Spec.PodFailurePolicy = []corev1.Volume{{Name: "roiergasias-bin"}}, failurePolicy("main", batchv1.PodFailurePolicyActionCount, installerName)
		}
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, corev1.Container{Name: "mesh", RestartPolicy: new(corev1.ContainerRestartPolicyAlways)})
		if byJob, byOperator := !ignoredByJob(job, pod), !wasDisrupted(pod); byJob != c.byJob || byOperator != c.byOperator {
			t.Errorf("%s: counted by the Job: %t; by the operator: %t", name, byJob, byOperator)
		}
	}
}

// ignoredByJob reports whether a Job ignores a pod once that has failed.
func ignoredByJob(job *batchv1.Job, pod *corev1.Pod) bool {
	pod = pod.DeepCopy()
	pod.Status.Phase = corev1.PodFailed
	return jobAction(job, pod) == batchv1.PodFailurePolicyActionIgnore
}
