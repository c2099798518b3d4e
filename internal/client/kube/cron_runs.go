package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
)

// How long a run stays after its end, whatever the history limits and ttlAfterFinished.
const (
	// keepUnseen is for a run that a command follows. That command may have been killed.
	keepUnseen = "24h"
	// keepSeen leaves time for another command that follows the same run.
	keepSeen = "10s"
)

// The errors of StartCronRun for a name that is in use.
var (
	// ErrStarted means that something else has just started the run.
	ErrStarted = errors.New("the run has been started already")
	// ErrNameTaken means that a run that is not the CronWorkflow's has the name.
	ErrNameTaken = errors.New("a run that is not this schedule's has that name; delete it first")
)

// CronRuns returns the runs that a CronWorkflow owns, and their retries, the newest first.
func (c *Client) CronRuns(ctx context.Context, cron *v1alpha1.CronWorkflow) ([]v1alpha1.Workflow, error) {
	from := &source{client: c}
	owned, err := from.list(ctx, cron.Namespace, client.MatchingLabels{v1alpha1.CronWorkflowLabel: cron.Name})
	if err != nil {
		return nil, err
	}
	retries, err := from.list(ctx, cron.Namespace, client.MatchingLabels{v1alpha1.RetryForLabel: string(cron.UID)})
	all := slices.Concat(slices.DeleteFunc(owned, func(wf v1alpha1.Workflow) bool { return !metav1.IsControlledBy(&wf, cron) }), retries)
	runs.SortNewestFirst(all)
	return all, err
}

// CheckCron returns a runs.ErrBadRequest if the operator has found a CronWorkflow invalid.
func CheckCron(cron *v1alpha1.CronWorkflow) error {
	ready := meta.FindStatusCondition(cron.Status.Conditions, v1alpha1.ConditionReady)
	if ready != nil && ready.Reason == v1alpha1.ReasonInvalid && ready.ObservedGeneration == cron.Generation {
		return runs.Errorf(runs.ErrBadRequest, "CronWorkflow %s is invalid: %s", cron.Name, ready.Message)
	}
	return nil
}

// CronRun asks for one run of a CronWorkflow.
type CronRun struct {
	Name string
	Time time.Time
	// By is the value of v1alpha1.StartedByLabel.
	By string
	// Followed keeps the run after its end, until Seen is called.
	Followed bool
}

// StartCronRun creates a run from a CronWorkflow's template. The client must be in that CronWorkflow's namespace.
func (c *Client) StartCronRun(ctx context.Context, cron *v1alpha1.CronWorkflow, run CronRun) (*v1alpha1.Workflow, error) {
	wf := cronspec.NewRun(cron, run.Time)
	wf.Name, wf.Labels[v1alpha1.StartedByLabel] = run.Name, run.By
	wf.OwnerReferences[0].BlockOwnerDeletion = nil // It would need a permission on the CronWorkflow's finalizers.
	if run.Followed {
		wf.Annotations[v1alpha1.KeepForAnnotation] = keepUnseen
	}
	code, err := c.codeToShare(ctx, &wf.Spec)
	if apierrors.IsNotFound(err) {
		if now, err := c.GetCron(ctx, cron.Name); err == nil && now.UID == cron.UID && now.Generation != cron.Generation {
			return c.StartCronRun(ctx, now, run) // A submit has just replaced the code.
		}
		return nil, runs.Errorf(runs.ErrBadRequest, "the ConfigMap %s with the code of CronWorkflow %s is gone", codeName(&wf.Spec), cron.Name).WithAdvice("submit it again")
	}
	if err == nil {
		err = c.Submit(ctx, wf, code)
	}
	if apierrors.IsAlreadyExists(err) {
		other := &v1alpha1.Workflow{}
		if c.Get(ctx, c.key(wf.Name), other) == nil && (!metav1.IsControlledBy(other, cron) || other.Labels[v1alpha1.CronWorkflowLabel] != cron.Name) {
			return nil, ErrNameTaken
		}
		return nil, ErrStarted
	}
	setKind(wf)
	return wf, c.Explain(err)
}

// codeToShare returns the ConfigMap that a new run must own too, so that a submit of its CronWorkflow cannot take the code away.
// It returns nil for one that submit did not create, since that must not be deleted with the run.
func (c *Client) codeToShare(ctx context.Context, spec *v1alpha1.WorkflowSpec) (*corev1.ConfigMap, error) {
	if codeName(spec) == "" {
		return nil, nil
	}
	var found corev1.ConfigMap
	if err := c.Get(ctx, c.key(codeName(spec)), &found); err != nil {
		return nil, err
	}
	if code := CodeConfigMap(found.BinaryData[v1alpha1.CodeKey]); code.Name == found.Name && len(found.OwnerReferences) > 0 {
		return code, nil
	}
	return nil, nil
}

// Seen lets a run that was started as Followed be deleted like any other. If it fails, the run only stays longer.
func (c *Client) Seen(ctx context.Context, wf *v1alpha1.Workflow) {
	if wf.Annotations[v1alpha1.KeepForAnnotation] == keepUnseen {
		patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:%q}}}`, wf.UID, v1alpha1.KeepForAnnotation, keepSeen)
		_ = c.Patch(ctx, wf.DeepCopy(), client.RawPatch(types.MergePatchType, patch))
	}
}
