package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
)

// The operator reads only the Workflow's own namespace, so a Role is enough for this.
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get

// admit compiles a Workflow, and records its plan before any StepRun starts.
// ready is false if the reconcile ends here.
func (r *WorkflowReconciler) admit(ctx context.Context, wf *v1alpha1.Workflow) (p *plan.Plan, ready bool, err error) {
	if err := plan.CheckFormat(&wf.Status); err != nil {
		// A later release started this run, and can finish it once it is installed again.
		r.warn(wf, "NewerFormat", err.Error())
		return nil, false, nil
	}
	p, err = r.plans.of(wf)
	if err == nil && wf.Status.Plan != nil {
		if err = p.CheckRecord(&wf.Status); err == nil {
			return p, true, nil
		}
	}
	if wf.Status.Plan != nil {
		return nil, false, r.stopThenFail(ctx, wf, err)
	}
	before := wf.DeepCopy()
	if err != nil {
		r.invalidate(wf, err.Error())
	} else if err := r.begin(ctx, p, wf); err != nil {
		return nil, false, err
	}
	saved, err := r.saveThenAnnounce(ctx, before, wf)
	if !saved || wf.Status.Phase.Final() {
		return nil, false, err
	}
	r.inform(wf, "Planned", fmt.Sprintf("steps: %d, segments: %d", len(p.Steps), len(p.Segments)))
	for _, warning := range p.Warnings {
		r.warn(wf, "Planned", warning.String())
	}
	return p, true, nil
}

// stopThenFail ends a started run whose plan cannot be used, for example because its status was edited.
// The run fails only after its pods have stopped.
func (r *WorkflowReconciler) stopThenFail(ctx context.Context, wf *v1alpha1.Workflow, cause error) error {
	stepRuns, err := r.uncachedStepRuns(ctx, wf)
	if err != nil {
		return err
	}
	var active []string
	for _, sr := range stepRuns {
		if !sr.Status.Phase.Final() && !sr.Spec.Held {
			active = append(active, sr.Name)
		}
	}
	before := wf.DeepCopy()
	if len(active) == 0 {
		r.invalidate(wf, cause.Error())
	} else {
		transition.SetState(&wf.Status.State, &wf.Status.Conditions, v1alpha1.Running, v1alpha1.ReasonStopping,
			cause.Error()+"; its steps are stopping", r.clock.Now())
	}
	if saved, err := r.saveThenAnnounce(ctx, before, wf); !saved {
		return err
	}
	return r.stop(ctx, wf, active, v1alpha1.ReasonCancelled)
}

// begin gives the Workflow its first status, or fails it.
func (r *WorkflowReconciler) begin(ctx context.Context, p *plan.Plan, wf *v1alpha1.Workflow) error {
	if missing := plan.CheckInlinePython(&wf.Spec); len(missing) > 0 {
		r.invalidate(wf, missing.Error())
		return nil
	}
	for _, sample := range p.Samples(wf) {
		job, err := buildJob(&sample, runnerDelivery{image: r.runnerImage})
		if err == nil {
			job.OwnerReferences = nil
			if err = r.Create(ctx, job, client.DryRunAll); !namesInvalidField(err) {
				continue
			}
		}
		r.invalidate(wf, fmt.Sprintf("the pod settings of step %s make an invalid Job: %v", sample.Spec.Steps[0], err))
		return nil
	}
	earlier, err := r.earlierRun(ctx, wf)
	if err != nil || wf.Status.Phase.Final() {
		return err
	}
	namespace := &corev1.Namespace{}
	if wf.Spec.Store != nil {
		if err := r.uncached.Get(ctx, client.ObjectKey{Name: wf.Namespace}, namespace); err != nil {
			return fmt.Errorf("identify the namespace for the store: %w", err)
		}
	}
	if err := r.createKept(ctx, wf, p.KeptStepRuns(wf, earlier, r.clock.Now())); rejected(err) {
		r.invalidate(wf, err.Error())
		return nil
	} else if err != nil {
		r.warn(wf, v1alpha1.ReasonJobRefused, err.Error())
		return err
	}
	wf.Status = p.Begin(wf, earlier, plan.ClusterOrigin(namespace.UID), r.clock.Now())
	p.AllowCacheLooks(&wf.Status)
	return nil
}

// earlierRun reads the run that spec.reuse names, if any. It fails wf if that run cannot be used.
func (r *WorkflowReconciler) earlierRun(ctx context.Context, wf *v1alpha1.Workflow) (*plan.Earlier, error) {
	name, earlier := wf.Spec.Reuse, &v1alpha1.Workflow{}
	if name == "" {
		return nil, nil
	}
	err := r.uncached.Get(ctx, client.ObjectKey{Namespace: wf.Namespace, Name: name}, earlier)
	if apierrors.IsNotFound(err) || name == wf.Name {
		r.invalidate(wf, fmt.Sprintf("spec.reuse: there is no earlier Workflow %q in this namespace", name))
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := plan.CheckFormat(&earlier.Status); err != nil {
		r.invalidate(wf, fmt.Sprintf("spec.reuse: a later release ran %s: %v", name, err))
		return nil, nil
	}
	stepRuns, err := r.uncachedStepRuns(ctx, earlier)
	return &plan.Earlier{Workflow: earlier, StepRuns: stepRuns}, err
}

// namesInvalidField reports whether an error comes from the API server's own validation. A quota or a policy can also
// answer "invalid", but may accept the real Job although it refuses the sample.
func namesInvalidField(err error) bool {
	var refusal *apierrors.StatusError
	return errors.As(err, &refusal) && apierrors.IsInvalid(err) && !deniedByPolicy(err) && refusal.ErrStatus.Details != nil &&
		slices.ContainsFunc(refusal.ErrStatus.Details.Causes, func(cause metav1.StatusCause) bool { return cause.Field != "" })
}

func (r *WorkflowReconciler) invalidate(wf *v1alpha1.Workflow, message string) {
	transition.SetState(&wf.Status.State, &wf.Status.Conditions, v1alpha1.Failed, v1alpha1.ReasonInvalid, message, r.clock.Now())
}
