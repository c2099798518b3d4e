package controllers

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestAnyRunNameGivesAValidServiceAndHostNames(t *testing.T) {
	long := strings.Repeat("a", 34) + "-" + strings.Repeat("b", 21)
	seen := map[string]bool{}
	for _, name := range []string{"run-1-a-0123abcd", "2026-1-a-0123abcd", "r2026-1-a-0123abcd", "a.b", long + "1", long + "2", long[:maxStem], "9" + long} {
		sr := newStepRun(groupOf(2), func(sr *v1alpha1.StepRun) { sr.Name = name })
		job := attemptJobName(sr, 9999)
		testkit.Alike(t, nil, validation.IsDNS1035Label(stem(sr)))
		testkit.Alike(t, nil, validation.IsDNS1123Label(fmt.Sprintf("%s-%d-xxxxx", job, protocol.MaxReplicas-1)))
		testkit.Equal(t, 9999, numberOfJob(sr, job))
		if seen[stem(sr)] {
			t.Errorf("%s shares its Service", name)
		}
		seen[stem(sr)] = true
	}
}

func TestAGroupAddsToTheTemplatesAffinityAndCountsItsGPUs(t *testing.T) {
	sr := newStepRun(groupOf(3))
	sr.Spec.JobTemplate = template(`"hostNetwork": true, "containers": [{"name": "main", "resources": {"limits": {"nvidia.com/gpu": 8}}}],
		"affinity": {"nodeAffinity": {}, "podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1}]}}`)
	keys := map[string]bool{}
	for range 2 {
		job, err := buildJob(sr, runnerDelivery{image: "runner"})
		testkit.Must(t, err)
		pod, env := job.Spec.Template.Spec, map[string]string{}
		for _, variable := range pod.Containers[0].Env {
			env[variable.Name] = variable.Value
		}
		testkit.Equal(t, "8", env[protocol.GroupGPUsEnv])
		testkit.Equal(t, "run-1-a-1-0.run-1-a", env[protocol.GroupLeaderEnv])
		testkit.Equal(t, 2, len(pod.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution))
		testkit.Equal(t, &corev1.NodeAffinity{}, pod.Affinity.NodeAffinity)
		testkit.Equal(t, corev1.DNSClusterFirstWithHostNet, pod.DNSPolicy)
		keys[env[protocol.GroupKeyEnv]] = true
	}
	testkit.Equal(t, 2, len(keys))
}

func TestMoreMemoryScalesTheRequest(t *testing.T) {
	for requests, want := range map[string]string{`{}`: "0", `{"memory": "64Mi"}`: "200Mi", `{"memory": "16Mi"}`: "50Mi"} {
		sr := newStepRun(func(sr *v1alpha1.StepRun) {
			sr.Spec.Settings.MaxMemory = "200Mi"
			sr.Spec.JobTemplate = template(`"containers": [{"name": "main", "resources": {"limits": {"memory": "64Mi"}, "requests": ` + requests + `}}]`)
		})
		var limits []string
		for limit := memoryLimit(sr); limit != ""; limit = moreMemory(sr, limit) {
			limits, sr.Status.Attempts = append(limits, limit), []v1alpha1.Attempt{{MemoryLimit: limit}}
		}
		testkit.Equal(t, []string{"64Mi", "128Mi", "200Mi"}, limits)
		job, err := buildJob(sr, runnerDelivery{image: "runner"})
		testkit.Must(t, err)
		for _, container := range append(job.Spec.Template.Spec.InitContainers, job.Spec.Template.Spec.Containers...) {
			testkit.Equal(t, "200Mi "+want, fmt.Sprint(container.Resources.Limits.Memory(), container.Resources.Requests.Memory()))
		}
	}
}

func TestOnlyRepeatedSetbacksDelayTheNextAttempt(t *testing.T) {
	for outcomes, want := range map[string]time.Duration{
		"Failed": 0, "Disrupted Failed": 10 * time.Second, "Disrupted Disrupted Disrupted": 20 * time.Second,
		"Failed Failed OutOfMemory": 0, "Failed Failed Queued": 0, strings.Repeat("Failed ", 200): maxBackOff,
	} {
		sr := newStepRun()
		for outcome := range strings.FieldsSeq(outcomes) {
			sr.Status.Attempts = append(sr.Status.Attempts, v1alpha1.Attempt{Outcome: outcome, CompletionTime: transition.Stamp(noon)})
		}
		testkit.Equal(t, want, after(backOffEnd(sr)))
	}
}

func TestTheAttemptsOfALargeGroupStaySmallAndKeepTheirFailures(t *testing.T) {
	sr := newStepRun(groupOf(protocol.MaxReplicas))
	sr.Status.Attempts = []v1alpha1.Attempt{{Job: jobName(sr), Outcome: v1alpha1.OutcomeFailed}}
	for range 2 * maxAttempts {
		openAttempt(sr)
		last := &sr.Status.Attempts[len(sr.Status.Attempts)-1]
		last.Outcome, last.Ranks = v1alpha1.OutcomeQueued, make([]v1alpha1.Rank, protocol.MaxReplicas)
	}
	ranks := 0
	for _, attempt := range sr.Status.Attempts {
		ranks += len(attempt.Ranks)
	}
	testkit.Equal(t, []int{maxAttempts, maxRanks, 1, 2*maxAttempts + 1},
		[]int{len(sr.Status.Attempts), ranks, countOutcome(sr, v1alpha1.OutcomeFailed), attemptNumber(sr)})
}
