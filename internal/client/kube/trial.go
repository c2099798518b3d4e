package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// This file runs the trial of doctor --run. It has two Workflows, and only the second has the store.
// So a failure can be put down to its cause without reading any message.

// The checks of a trial.
const (
	checkPod     = "pod"
	checkRunner  = "runner"
	checkImage   = "image"
	checkAccess  = "pod's store"
	checkFiles   = "files"
	checkCleanUp = "clean-up"
)

const (
	trialPoll = 300 * time.Millisecond
	// stuckAfter gives the kubelet or the Job controller time for a second try.
	stuckAfter = 15 * time.Second
)

// Trial says what Try runs.
type Trial struct {
	// Spec gives the pod settings and the store. Its steps are not run.
	Spec *v1alpha1.WorkflowSpec
	// Queue is the Kueue queue, or "".
	Queue string
	// Timeout limits each of the two Workflows.
	Timeout time.Duration
	// Kill ends the clean-up, which the context does not.
	Kill <-chan struct{}
	// Report gets each finding, and Waiting each new cause of a wait.
	Report  func(Finding)
	Waiting func(cause string)
}

// trial is a Trial in progress.
type trial struct {
	Trial
	client *Client
	// name starts the names of all that it makes.
	name  string
	store *v1alpha1.Store
	// started has the Workflows that may exist.
	started []*trialRun
}

// trialRun is one Workflow of a trial, as it was last seen.
type trialRun struct {
	*runs.Run
	pods     []corev1.Pod
	hasStore bool
	// timedOut says that it neither ended nor got stuck in time.
	timedOut bool
}

// Try runs tiny workflows in the client's namespace, and removes them and their files.
func (c *Client) Try(ctx context.Context, options Trial) {
	t := &trial{Trial: options, client: c, name: plan.RunName("doctor"), store: plan.StoreOf(options.Spec)}
	defer t.cleanUp(ctx)

	image := t.Spec.Image
	run := t.run(ctx, t.podWorkflow(), false)
	if run == nil {
		return
	}
	if len(run.pods) > 0 {
		image = stepsImage(&run.pods[0])
	}
	passed := t.judge(run,
		Finding{Check: checkPod, Fact: "the operator made a pod, and the cluster accepted it"},
		Finding{Check: checkRunner, Fact: "the pod got the runner"},
		Finding{Check: checkImage, Fact: "a script ran in " + image})
	if others := t.otherImages(); passed && len(others) > 0 {
		t.Report(Finding{
			Check: checkImage, Verdict: Uncertain, Fact: "not tried: " + strings.Join(others, ", "),
			Fix: "to try a step's own image, give it as --image",
		})
	}
	switch {
	case !passed:
	case t.store == nil:
		t.Report(Finding{Check: checkFiles, Verdict: Uncertain, Fact: "not checked, since there is no store", Fix: "set spec.store, if files must pass between pods"})
	default:
		t.tryStore(ctx)
	}
}

// otherImages lists the images that steps name in place of the one that the trial runs.
func (t *trial) otherImages() []string {
	var images []string
	for _, step := range slices.Concat(t.Spec.Steps, t.Spec.Finally) {
		if step.Image != "" && step.Image != t.Spec.Image && !slices.Contains(images, step.Image) {
			images = append(images, step.Image)
		}
	}
	return images
}

func (t *trial) tryStore(ctx context.Context) {
	workflow, place := t.bucketWorkflow, location.Redact(t.store.URL)
	if t.store.ClaimName != "" {
		workflow, place = t.claimWorkflow, "the claim "+t.store.ClaimName
	}
	if run := t.run(ctx, workflow(), true); run != nil {
		t.judge(run,
			Finding{Check: checkAccess, Fact: "a pod wrote to " + place},
			Finding{Check: checkFiles, Fact: "a second pod read the first one's file"})
	}
}

// judge reports the checks that passed, in order, up to the one that failed.
func (t *trial) judge(run *trialRun, checks ...Finding) (passed bool) {
	passed = run.Workflow.Status.Phase == v1alpha1.Succeeded
	var failure Finding
	if !passed {
		failure = run.blame()
		if failure.Verdict = Broken; run.timedOut {
			failure.Fact = fmt.Sprintf("after %s, %s", units.Duration(t.Timeout), failure.Fact)
		}
	}
	for i, check := range checks {
		if check.Check == failure.Check {
			checks = checks[:i]
			break
		}
	}
	for _, check := range checks {
		t.Report(check)
	}
	if !passed {
		t.Report(failure)
	}
	return passed
}

// run starts a Workflow and waits for its result. It returns nil if there is none, and has then reported why.
func (t *trial) run(ctx context.Context, workflow *v1alpha1.Workflow, hasStore bool) *trialRun {
	run := &trialRun{Run: runs.NewRun(workflow, nil), hasStore: hasStore}
	err := ctx.Err()
	if err == nil {
		// A request that got no answer may still have made it.
		if err = t.client.Submit(ctx, workflow, nil); !refused(err) {
			t.started = append(t.started, run)
		}
	}
	if err == nil {
		err = t.await(ctx, run)
	}
	if err == nil {
		return run
	}
	if ctx.Err() == nil {
		finding := broken(t.client.Explain(err))
		finding.Check = checkPod
		t.Report(finding)
	}
	return nil
}

// await returns when the run has ended, is stuck, or has timed out.
func (t *trial) await(ctx context.Context, run *trialRun) error {
	start, moved, said := time.Now(), time.Now(), ""
	for {
		err := t.refresh(ctx, run)
		if err != nil && (!errors.Is(err, runs.ErrUnreachable) || time.Since(start) > t.Timeout) {
			return err
		}
		if !run.stuck() {
			moved = time.Now()
		}
		if run.Ended() || run.failed() || time.Since(moved) > stuckAfter {
			return nil
		}
		if run.timedOut = time.Since(start) > t.Timeout; run.timedOut {
			return nil
		}
		if step := run.current(); step.Reason != said && (step.Reason == v1alpha1.ReasonQueued || step.Reason == corev1.PodReasonUnschedulable) {
			said = step.Reason
			t.Waiting(step.Message)
		}
		if err := runs.Pause(ctx, trialPoll); err != nil {
			return err
		}
	}
}

func (t *trial) refresh(ctx context.Context, run *trialRun) error {
	now, err := t.client.Runs(t.client.Namespace).Get(ctx, run.Workflow.Name)
	if err != nil {
		return err
	}
	var pods corev1.PodList
	if err := t.client.List(ctx, &pods, childrenOf(now.Workflow)...); err != nil {
		return t.client.explainRequest(err, "list", "pods", t.client.Namespace)
	}
	run.Run, run.pods = now, pods.Items
	return nil
}
