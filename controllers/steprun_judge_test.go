package controllers

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// reported returns the result of an attempt whose steps reached these states.
func reported(states ...protocol.State) attemptResult {
	result := attemptResult{failure: failure{reason: v1alpha1.ReasonPodFailed, message: "crashed"}, disruption: "evicted"}
	result.report.Message, result.report.ExitCode = "exited with code 3", 3
	for _, state := range states {
		result.report.Steps = append(result.report.Steps, protocol.StepReport{State: state})
	}
	return result
}

func attempts(results ...attemptResult) []observedAttempt {
	var list []observedAttempt
	for i := range results {
		list = append(list, observedAttempt{name: fmt.Sprint("p", i), result: &results[i]})
	}
	return list
}

func TestJudge(t *testing.T) {
	var (
		success   = reported(protocol.Succeeded, protocol.Succeeded)
		scriptErr = reported(protocol.Succeeded, protocol.Failed)
		crash     = reported()
		evicted   = *with(new(reported(protocol.Succeeded, protocol.Interrupted)), func(r *attemptResult) { r.disrupted = true })
		deleted   = func(r attemptResult) attemptResult { r.deleted = true; return r }
		oom       = func(r attemptResult) attemptResult { r.outOfMemory = "ran out of memory"; return r }
		noImage   = &wait{v1alpha1.Pending, "ErrImagePull", "no image", true}
		noNode    = pending("Unschedulable", "no node")
		jobFailed = &failure{reason: v1alpha1.ReasonPodFailed, message: "backoff limit"}
	)
	oneRetry := func(sr *v1alpha1.StepRun) { sr.Spec.Retries = 1 }
	finally := func(waited time.Duration) func(*v1alpha1.StepRun) {
		return func(sr *v1alpha1.StepRun) {
			sr.Spec.Settings.Finally, sr.Status.WaitingSince = true, transition.Stamp(noon.Add(-waited))
		}
	}
	blocked := func(d time.Duration) func(*v1alpha1.StepRun) {
		return func(sr *v1alpha1.StepRun) { sr.Status.BlockedSince = transition.Stamp(noon.Add(-d)) }
	}
	for name, c := range map[string]struct {
		change   func(*v1alpha1.StepRun)
		seen     observation
		halted   bool
		want     string
		outcomes []string
		requeue  time.Duration
	}{
		"no attempt yet": {want: "Pending/Starting: waiting for its pod"},

		"success waits for the workload": {
			seen: observation{attempts: attempts(success)},
			want: "Running/: the steps are done; waiting for the Job to complete", outcomes: []string{"Succeeded"},
		},
		"success": {seen: observation{attempts: attempts(success), ended: true, completed: true}, want: "Succeeded/: ", outcomes: []string{"Succeeded"}},
		"early hand-off": {
			change: func(sr *v1alpha1.StepRun) { sr.Spec.Settings.EarlyHandoff = true },
			seen:   observation{attempts: attempts(success)}, want: "Succeeded/: ", outcomes: []string{"Succeeded"},
		},
		"a sidecar fails a successful attempt": {
			seen: observation{attempts: []observedAttempt{{name: "p", failed: true, result: &success}}}, want: "Succeeded/: ", outcomes: []string{"Succeeded"},
		},
		"an attempt after the success": {
			seen: observation{attempts: attempts(success, crash), ended: true}, want: "Succeeded/: ", outcomes: []string{"Succeeded", "Cancelled"},
		},
		"a lost report": {seen: observation{ended: true, completed: true, reportLost: true}, want: "Succeeded/: "},
		"an interrupted attempt completes the workload": {
			seen: observation{attempts: attempts(evicted), ended: true, completed: true, reportLost: true, completesIfInterrupted: true},
			want: "Failed/Disrupted: step b failed: was interrupted: evicted", outcomes: []string{"Disrupted"},
		},

		"a failed script": {
			seen: observation{attempts: attempts(scriptErr)}, want: "Failed/StepFailed: step b failed: exited with code 3", outcomes: []string{"Failed"},
		},
		"a failed script in a deleted attempt": {
			seen: observation{attempts: attempts(deleted(scriptErr))}, want: "Failed/StepFailed: step b failed: exited with code 3", outcomes: []string{"Failed"},
		},
		"a script that ran out of memory": {
			seen: observation{attempts: attempts(oom(scriptErr))},
			want: "Failed/OutOfMemory: step b failed: exited with code 3 after it ran out of memory", outcomes: []string{"Failed"},
		},
		"a retry is left": {
			change: oneRetry, seen: observation{attempts: attempts(scriptErr)},
			want: "Running/Retrying: exited with code 3; retry 1 of 1 follows", outcomes: []string{"Failed"},
		},
		"a store keeps the earlier attempt's steps": {
			change: func(sr *v1alpha1.StepRun) { sr.Spec.Settings.StoreClaim = "c" }, seen: observation{attempts: attempts(evicted, crash)},
			want: "Failed/PodFailed: step b failed: crashed", outcomes: []string{"Disrupted", "Failed"},
		},
		"without a store they are lost": {
			seen: observation{attempts: attempts(evicted, crash)}, want: "Failed/PodFailed: step a failed: crashed", outcomes: []string{"Disrupted", "Failed"},
		},

		"a deleted attempt": {
			seen: observation{attempts: attempts(deleted(crash))},
			want: "Running/Disrupted: evicted; a new pod will start, and this does not count as a retry", outcomes: []string{"Disrupted"},
		},
		"an attempt that disappeared": {
			change: func(sr *v1alpha1.StepRun) { sr.Status.Attempts = []v1alpha1.Attempt{{Pod: "gone"}} },
			want:   "Running/Disrupted: the pod disappeared; a new pod will start, and this does not count as a retry", outcomes: []string{"Disrupted"},
		},
		"a queue's preemption": {
			seen: observation{attempts: attempts(evicted), suspended: true, wait: pending("Queued", "waits")},
			want: "Pending/Queued: waits", outcomes: []string{"Queued"},
		},
		"too many disruptions": {
			seen:     observation{attempts: attempts(slices.Repeat([]attemptResult{evicted}, 10)...)},
			want:     "Failed/Disrupted: step b failed: its pod was disrupted 10 times; the last cause: evicted",
			outcomes: slices.Repeat([]string{"Disrupted"}, 10),
		},

		"a stop waits for the attempt":  {change: stopped, seen: observation{active: true, ending: true}, want: "Pending/Stopping: its pod is being stopped"},
		"a stop waits for the workload": {change: stopped, want: "Pending/Stopping: its pod is being stopped"},
		"stopped": {
			change: stopped, seen: observation{attempts: attempts(evicted), ending: true},
			want: "Cancelled/Cancelled: the run was cancelled", outcomes: []string{"Cancelled"},
		},

		"a refusal is retried": {seen: observation{refusal: errors.New("quota"), failure: jobFailure(nil)}, want: "Pending/JobRefused: quota", requeue: 10 * time.Second},
		"a permanent refusal":  {seen: observation{refusal: permanentError{errors.New("bad")}}, want: "Failed/Invalid: step a failed: bad"},
		"a deleted workload":   {seen: observation{failure: jobFailure(nil)}, want: "Failed/JobDeleted: step a failed: its Job was deleted"},
		"a failed workload":    {seen: observation{failure: jobFailed}, want: "Failed/PodFailed: step a failed: its Job failed: backoff limit"},
		"a step explains a failed workload": {
			change: oneRetry, seen: observation{attempts: attempts(scriptErr), failure: jobFailed},
			want: "Failed/StepFailed: step b failed: exited with code 3", outcomes: []string{"Failed"},
		},

		"blocked": {change: blocked(time.Minute), seen: observation{wait: noImage}, want: "Pending/ErrImagePull: no image", requeue: 4 * time.Minute},
		"blocked for too long": {
			change: blocked(5 * time.Minute), seen: observation{wait: noImage},
			want: "Failed/ErrImagePull: step a failed: its pod could not start for 5 minutes: no image",
		},
		"no longer blocked": {change: blocked(time.Hour), seen: observation{wait: noNode}, want: "Pending/Unschedulable: no node"},

		"finally has no deadline before a halt": {change: finally(time.Hour), seen: observation{wait: noNode, awaitsStart: true}, want: "Pending/Unschedulable: no node"},
		"finally has none in a queue":           {change: finally(time.Hour), halted: true, seen: observation{wait: noNode}, want: "Pending/Unschedulable: no node"},
		"other steps have none":                 {halted: true, seen: observation{wait: noNode, awaitsStart: true}, want: "Pending/Unschedulable: no node"},
		"finally before its deadline": {
			change: finally(time.Minute), halted: true, seen: observation{wait: noNode, awaitsStart: true},
			want: "Pending/Unschedulable: no node", requeue: 9 * time.Minute,
		},
		"finally at its deadline": {
			change: finally(10 * time.Minute), halted: true, seen: observation{wait: noNode, awaitsStart: true},
			want: "Failed/Timeout: step a failed: it could not start for 10 minutes after the run was cancelled or timed out: no node",
		},
	} {
		t.Run(name, func(t *testing.T) {
			sr := newStepRun(c.change)
			requeue := judge(sr, &c.seen, c.halted, noon)
			var outcomes []string
			for _, attempt := range sr.Status.Attempts {
				outcomes = append(outcomes, attempt.Outcome)
			}
			testkit.Equal(t, c.want, fmt.Sprintf("%s/%s: %s", sr.Status.Phase, sr.Status.Reason, sr.Status.Message))
			testkit.Equal(t, c.outcomes, outcomes)
			testkit.Equal(t, c.requeue, after(requeue))
		})
	}
}
