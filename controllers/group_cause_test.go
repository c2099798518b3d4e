package controllers

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func groupOf(ranks int32) func(*v1alpha1.StepRun) {
	return func(sr *v1alpha1.StepRun) { sr.Spec.Steps, sr.Spec.Settings.Replicas = []string{"a"}, ranks }
}

// reports ends a pod with a runner's report.
func reports(state protocol.State, cause *protocol.Cause) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		report := protocol.Report{Steps: []protocol.StepReport{{State: state, Start: noon}}, Cause: cause}
		switch state {
		case protocol.Succeeded:
			exits(corev1.PodSucceeded, 0, 0)(pod)
		case protocol.Failed:
			report.Message, report.ExitCode, report.Tail = ofRank(cause.Rank, "exited with code 3"), 3, "boom"
			exits(corev1.PodFailed, protocol.ExitFailed, 0)(pod)
		case protocol.TimedOut:
			report.Message = "was idle"
			exits(corev1.PodFailed, protocol.ExitFailed, 0)(pod)
		default:
			exits(corev1.PodFailed, protocol.ExitInterrupted, 0)(pod)
		}
		pod.Status.ContainerStatuses[0].State.Terminated.Message = string(report.Encode(&protocol.Work{Steps: make([]protocol.Step, 1)}, true))
	}
}

func TestWhichRankEndedAnAttempt(t *testing.T) {
	type changes = []func(*corev1.Pod)
	done, crash := reports(protocol.Succeeded, nil), reports(protocol.Failed, &protocol.Cause{Rank: 1})
	crashOf0 := reports(protocol.Failed, &protocol.Cause{Rank: 0})
	peerStopped, peerLost := reports(protocol.Interrupted, &protocol.Cause{Rank: 1}), reports(protocol.Interrupted, &protocol.Cause{Rank: 1, Lost: true})
	deleted, evicted := deletedSince(0), podIs(corev1.DisruptionTarget, corev1.ConditionTrue, 0)
	oom := func(pod *corev1.Pod) {
		exits(corev1.PodFailed, exitKilled, 0)(pod)
		pod.Status.ContainerStatuses[0].State.Terminated.Reason = "OOMKilled"
	}
	rejected := func(pod *corev1.Pod) { pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, Message: "no GPU"} }
	initFails := func(pod *corev1.Pod) {
		exits(corev1.PodFailed, 7, 0)(pod)
		pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses = pod.Status.ContainerStatuses, nil
	}
	sidecarStopped := func(pod *corev1.Pod) {
		pod.Spec.ActiveDeadlineSeconds, pod.Status.Reason = new(int64(1)), "DeadlineExceeded"
	}
	for name, c := range map[string]struct {
		zero, one changes // nil if the pod is gone
		want      string
	}{
		"both run":                           {changes{}, changes{}, ""},
		"only rank 1 is done":                {changes{}, changes{done}, ""},
		"a rank that is done is evicted":     {changes{}, changes{done, evicted, deleted}, ""},
		"rank 0 has committed":               {changes{done}, changes{evicted, deleted}, "Succeeded"},
		"a crash":                            {changes{crash}, changes{crash}, "Failed 1 StepFailed rank 1: exited with code 3"},
		"a crash, and its pod is gone":       {changes{crash}, nil, "Failed 1 StepFailed rank 1: exited with code 3"},
		"a crash, and its pod is going":      {changes{crash}, changes{crash, deleted}, "Failed 1 StepFailed rank 1: exited with code 3"},
		"a crash, and the Job stops rank 0":  {changes{deleted}, changes{crash}, ""},
		"all are idle":                       {changes{reports(protocol.TimedOut, nil)}, changes{reports(protocol.TimedOut, nil)}, "Failed - Timeout was idle"},
		"an eviction":                        {changes{}, changes{evicted, deleted}, "Disrupted 1  rank 1: why"},
		"a deletion":                         {changes{}, changes{deleted}, "Disrupted 1  rank 1: the pod was deleted"},
		"an evicted pod is gone":             {changes{peerStopped}, nil, "Disrupted 1  rank 1: its pod was stopped"},
		"a peer with a sidecar":              {changes{peerStopped, sidecarStopped}, nil, "Disrupted 1  rank 1: its pod was stopped"},
		"a peer crashes after an eviction":   {changes{crashOf0}, changes{evicted, deleted}, "Disrupted 1  rank 1: why"},
		"a peer crashes after a reboot":      {changes{crashOf0}, changes{exits(corev1.PodFailed, exitVanished, 0)}, "Disrupted 1  rank 1: the pod was stopped, or its node restarted"},
		"a peer crashes, and a node is dead": {changes{crashOf0}, changes{deleted}, ""},
		"that node is given up":              {changes{crashOf0}, changes{deleted, evicted}, "Disrupted 1  rank 1: why"},
		"a node that was cut off is back":    {changes{peerLost}, nil, "Disrupted 1  rank 1: it does not answer the other ranks"},
		"a rejected pod":                     {changes{deleted}, changes{rejected}, "Disrupted 1  rank 1: no GPU"},
		"killed for memory":                  {changes{peerLost}, changes{oom}, "Failed 1 OutOfMemory rank 1: ran out of memory"},
		"killed for memory, and deleted":     {changes{peerLost}, changes{oom, deleted}, "Failed 1 OutOfMemory rank 1: ran out of memory"},
		"a peer crashes after that kill":     {changes{crashOf0}, changes{oom}, "Failed 1 OutOfMemory rank 1: ran out of memory"},
		"an init container fails": {
			changes{reports(protocol.Interrupted, &protocol.Cause{}), deleted}, changes{initFails},
			"Failed 1 PodFailed rank 1: the init container main exited with code 7",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := &attemptWorkload{jobWorkload: jobWorkload{sr: newStepRun(groupOf(2)), now: noon, job: newJob()}, ranks: make([]*corev1.Pod, 2)}
			for rank, changes := range []changes{c.zero, c.one} {
				if changes != nil {
					pod := newPod(changes...)
					pod.Name, pod.Annotations[batchv1.JobCompletionIndexAnnotation] = fmt.Sprint("p", rank), strconv.Itoa(rank)
					w.pods, w.ranks[rank] = append(w.pods, pod), &pod
				}
			}
			trackAttempts(w.sr, &observation{attempts: []observedAttempt{w.readRanks()}}, noon.Add(time.Second))
			attempt := latestAttempt(w.sr)
			got := attempt.Outcome
			if got != "" && got != v1alpha1.OutcomeSucceeded {
				rank, step := "-", w.sr.Status.Steps[0]
				if attempt.FailedRank != nil {
					rank = fmt.Sprint(*attempt.FailedRank)
				}
				got = fmt.Sprint(got, " ", rank, " ", step.Reason, " ", step.Message)
			}
			testkit.Equal(t, c.want, got)
		})
	}
}
