package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// This file runs a Job that starts ahead of its segment's turn. status.ahead is saved before each action:
//
//	Held -> Used             its pods get the Work, and it is the segment's one Job
//	Held -> Leaving -> Gone  it is deleted, and the segment gets the usual Job under another name
//
// Only a pod with the Work runs a script. So whatever happens to the Job before it is Used, nothing ran and nothing counts.

// holdPod makes a Job's pods wait for their Work.
func holdPod(job *batchv1.Job) {
	pod := &job.Spec.Template
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, v1alpha1.AheadAnnotation, "true")
	delete(pod.Annotations, v1alpha1.WorkAnnotation)
	mountAnnotation(&pod.Spec, "turn", protocol.TurnDir, protocol.TurnFile, v1alpha1.WorkAnnotation)
	main := &pod.Spec.Containers[0]
	if len(main.Command) > 0 {
		main.Command = []string{protocol.RunnerPath, protocol.HoldCommand, protocol.WorkPath}
	}
	for i := range main.Env {
		if main.Env[i].Name == protocol.EntrypointEnv {
			main.Env[i].Value = protocol.HoldCommand
		}
	}
}

// undecided reports whether a StepRun is not ready for the usual reconcile.
func undecided(sr *v1alpha1.StepRun) bool {
	return sr.Spec.Held || sr.Status.Ahead == v1alpha1.AheadHeld || sr.Status.Ahead == v1alpha1.AheadLeaving
}

// reconcileAhead takes a StepRun as far as it can go. proceed says that its turn has come, and that it is known which Job runs it.
func (r *StepRunReconciler) reconcileAhead(ctx context.Context, wf *v1alpha1.Workflow, sr *v1alpha1.StepRun) (proceed bool, err error) {
	w := &jobWorkload{clients: r.clients, runner: r.runner, warnings: r.warnings, kueue: &r.kueue, sr: sr, now: r.clock.Now()}
	for undecided(sr) {
		before := sr.DeepCopy()
		switch sr.Status.Ahead {
		case "":
			r.setAhead(sr, v1alpha1.AheadHeld, "its pod is starting ahead")
		case v1alpha1.AheadHeld:
			err = r.tendHeld(ctx, wf, w)
		case v1alpha1.AheadLeaving:
			err = r.deleteAhead(ctx, sr)
		}
		if err != nil {
			return false, err
		}
		if saved, err := r.saveStatus(ctx, before, sr); !saved {
			return false, err
		}
		if r.recent.note(before, sr); sr.Status.Ahead == before.Status.Ahead {
			return false, nil
		}
	}
	// The pod that waits gets its Work before anything else is done. w has no other pods.
	err = w.releasePods(ctx)
	return err == nil, err
}

// setAhead records no start time, as the segment starts only when its turn comes.
func (r *StepRunReconciler) setAhead(sr *v1alpha1.StepRun, ahead, message string) {
	status := &sr.Status
	status.Node = ""
	status.Ahead, status.State = ahead, v1alpha1.State{Phase: v1alpha1.Pending, Reason: v1alpha1.ReasonHeld, Message: message}
	switch ahead {
	case v1alpha1.AheadUsed:
		status.Reason, status.StartTime = v1alpha1.ReasonStarting, transition.Stamp(r.clock.Now())
	case v1alpha1.AheadLeaving:
		status.Reason, status.JobUID = "", ""
		status.Message = "its pod starts when its turn comes, because " + message
	}
}

// tendHeld creates the Job, and decides whether it stays, leaves or is used.
func (r *StepRunReconciler) tendHeld(ctx context.Context, wf *v1alpha1.Workflow, w *jobWorkload) error {
	sr := w.sr
	if sr.Spec.Stop != "" || wf.Status.Phase.Final() {
		r.setAhead(sr, v1alpha1.AheadLeaving, "the run has stopped")
		return nil
	}
	var err error
	if sr.Spec.Held {
		var proceed bool
		if proceed, err = w.build(ctx, wf.Spec.Files); !proceed {
			return err
		}
	} else if w.job, err = findJob(ctx, r.Client, sr); err != nil {
		return err
	}
	seen, err := w.observe(ctx)
	if err != nil {
		return err
	}
	why := w.whyUnfit(seen)
	if why == "" && !w.canTakeWork(ctx) {
		why = "the one that started ahead cannot take its instructions"
	} else if why == "" && sr.Spec.Held {
		why, err = w.whoNeedsRoom(ctx)
	}
	switch sr.Status.JobUID = seen.uid; {
	case why != "":
		r.setAhead(sr, v1alpha1.AheadLeaving, why)
	case !sr.Spec.Held:
		r.setAhead(sr, v1alpha1.AheadUsed, "its pod started ahead")
	case w.heldNode() != "":
		r.setAhead(sr, v1alpha1.AheadHeld, "its pod is held on node "+w.heldNode())
		sr.Status.Node = w.heldNode()
	case seen.wait != nil && seen.wait.reason == corev1.PodReasonUnschedulable:
		r.setAhead(sr, v1alpha1.AheadHeld, "its pod would start ahead, but has no node yet: "+seen.wait.message)
	}
	return err
}

func (w *jobWorkload) heldNode() string {
	if len(w.pods) == 0 {
		return ""
	}
	return w.pods[0].Spec.NodeName
}

// canTakeWork is false if the Work is too large, or a policy keeps the operator from annotating the pod.
// That is tried once: when the pod has got its node, or else when its turn comes.
func (w *jobWorkload) canTakeWork(ctx context.Context) bool {
	switch sr := w.sr; {
	case len(sr.Spec.Work) > protocol.MaxTurnWork:
		return false
	case sr.Status.Node != "", sr.Spec.Held && w.heldNode() == "":
		return true
	}
	return len(w.pods) > 0 && w.giveWork(ctx, &w.pods[0], client.DryRunAll) == nil
}

// whyUnfit says why a held Job is of no use, or returns "". A pod without a node stays: it may get one, or make the cluster grow.
func (w *jobWorkload) whyUnfit(seen *observation) string {
	lost := func(pod corev1.Pod) bool {
		return podEnded(&pod) || pod.DeletionTimestamp != nil || mainState(&pod).Terminated != nil || strandedSince(&pod) != nil
	}
	switch wait := seen.wait; {
	case seen.refusal != nil || wait != nil && wait.reason == v1alpha1.ReasonPodRefused:
		return "it was refused ahead"
	case seen.suspended:
		return "a queue holds its Job"
	case seen.failure != nil || len(w.pods) > 1 || w.job.Status.Failed > 0 || slices.ContainsFunc(w.pods, lost) || wait != nil && wait.reason == v1alpha1.ReasonNodeLost:
		return "the one that started ahead was lost"
	case wait != nil && wait.blocked:
		return "it could not start ahead: " + wait.reason
	}
	return ""
}

func (r *StepRunReconciler) deleteAhead(ctx context.Context, sr *v1alpha1.StepRun) error {
	meta := metav1.ObjectMeta{Namespace: sr.Namespace, Name: sr.AheadName()}
	for _, object := range []client.Object{&batchv1.Job{ObjectMeta: meta}, &corev1.ConfigMap{ObjectMeta: meta}} {
		if err := r.removeIf(ctx, object, client.Preconditions{}); err != nil {
			return err
		}
	}
	sr.Status.Ahead = v1alpha1.AheadGone
	return nil
}

// releasePods gives the Work to each pod of a Job that was started ahead, also to those that replace its first.
func (w *jobWorkload) releasePods(ctx context.Context) error {
	if sr := w.sr; sr.Status.Ahead != v1alpha1.AheadUsed || sr.Spec.Stop != "" || sr.Status.Phase.Final() {
		return nil
	}
	var errs []error
	for i := range w.pods {
		if pod := &w.pods[i]; !podEnded(pod) && pod.DeletionTimestamp == nil && !metav1.HasAnnotation(pod.ObjectMeta, v1alpha1.WorkAnnotation) {
			errs = append(errs, client.IgnoreNotFound(w.giveWork(ctx, pod)))
		}
	}
	return errors.Join(errs...)
}

func (w *jobWorkload) giveWork(ctx context.Context, pod *corev1.Pod, options ...client.PatchOption) error {
	if err := w.annotatePod(ctx, pod, v1alpha1.WorkAnnotation, w.sr.Spec.Work, options...); err != nil {
		return fmt.Errorf("give pod %s its instructions: %w", pod.Name, err)
	}
	return nil
}

// sinceTurn keeps the time that a pod was held out of the times of its attempt.
func sinceTurn(sr *v1alpha1.StepRun, started *metav1.MicroTime) *metav1.MicroTime {
	if sr.Status.Ahead == v1alpha1.AheadUsed && started.Before(sr.Status.StartTime) {
		return sr.Status.StartTime
	}
	return started
}
