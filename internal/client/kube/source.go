package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
)

// source reads runs from the Kubernetes API, and their data from the stores that they name.
type source struct {
	buckets
	client    *Client
	namespace string
}

// Runs returns the runs in a namespace, or with "" in all. It makes no request yet. Stores are opened
// with the user's own credentials, from the environment and the provider's ordinary chain.
func (c *Client) Runs(namespace string) runs.Source {
	return &source{client: c, namespace: namespace}
}

func (c *source) String() string { return where(c.namespace) }

func where(namespace string) string {
	if namespace == "" {
		return "in any namespace"
	}
	return fmt.Sprintf("in namespace %q", namespace)
}

func (c *source) List(ctx context.Context, selector string) ([]v1alpha1.Workflow, error) {
	parsed, err := runs.ParseSelector(selector)
	if err != nil {
		return nil, err
	}
	return c.list(ctx, c.namespace, client.MatchingLabelsSelector{Selector: parsed})
}

func (c *source) list(ctx context.Context, namespace string, options ...client.ListOption) ([]v1alpha1.Workflow, error) {
	workflows, _, err := listAll[v1alpha1.Workflow](ctx, c.client, &v1alpha1.WorkflowList{}, append(options, client.InNamespace(namespace))...)
	if err != nil {
		return nil, c.explain(err, "list", "workflows", namespace)
	}
	for i := range workflows {
		setKind(&workflows[i])
	}
	runs.SortNewestFirst(workflows)
	return workflows, nil
}

// setKind restores the kind, which the client drops, so that a printed run is a whole manifest.
func setKind(workflow *v1alpha1.Workflow) {
	workflow.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Workflow"))
	workflow.ManagedFields = nil
}

// listAll reads every page of a list like empty, and returns the resource version at which it was taken.
func listAll[Item any](ctx context.Context, c client.Client, empty client.ObjectList, options ...client.ListOption) ([]Item, string, error) {
	list, _, err := pager.New(func(ctx context.Context, next metav1.ListOptions) (runtime.Object, error) {
		page := empty.DeepCopyObject().(client.ObjectList)
		return page, c.List(ctx, page, append(slices.Clip(options), client.Limit(next.Limit), client.Continue(next.Continue))...)
	}).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, "", err
	}
	var items []Item
	err = meta.EachListItem(list, func(item runtime.Object) error {
		items = append(items, *any(item).(*Item))
		return nil
	})
	return items, list.(metav1.ListInterface).GetResourceVersion(), err
}

func (c *source) Get(ctx context.Context, name string) (*runs.Run, error) {
	namespace := c.namespace
	if before, after, ok := strings.Cut(name, "/"); ok {
		namespace, name = before, after
	}
	if namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		return nil, runs.Errorf(runs.ErrNotFound, "%q is not the name of a namespace", namespace).WithAdvice("a run is NAME or NAMESPACE/NAME")
	}
	workflow, err := c.find(ctx, namespace, name)
	if err != nil {
		return nil, err
	}
	run, _, err := c.withStepRuns(ctx, workflow)
	return run, err
}

func (c *source) find(ctx context.Context, namespace, name string) (*v1alpha1.Workflow, error) {
	direct := namespace != "" && len(validation.IsDNS1123Subdomain(name)) == 0
	if direct {
		workflow := &v1alpha1.Workflow{}
		err := c.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, workflow)
		if err == nil {
			setKind(workflow)
			return workflow, nil
		}
		if !apierrors.IsNotFound(err) {
			return nil, c.explain(err, "get", "workflows", namespace)
		}
	}
	known, err := c.list(ctx, namespace)
	if direct && errors.Is(err, runs.ErrForbidden) {
		return nil, runs.Errorf(runs.ErrNotFound, "there is no run %q %s", name, where(namespace)).WithAdvice("check the name and the namespace")
	}
	if err != nil {
		return nil, err
	}
	if name == runs.Latest && len(known) > 0 {
		return &known[0], nil
	}
	named := slices.DeleteFunc(slices.Clone(known), func(w v1alpha1.Workflow) bool { return w.Name != name })
	switch len(named) {
	case 0:
		return nil, runs.UnknownRun(where(namespace), name, known)
	case 1:
		return &named[0], nil
	default:
		return nil, runs.Errorf(runs.ErrBadRequest, "%d namespaces have a run %q", len(named), name).
			WithAdvice("say which, as in %s/%s", named[0].Namespace, name)
	}
}

// withStepRuns also returns the version of the list of StepRuns.
func (c *source) withStepRuns(ctx context.Context, workflow *v1alpha1.Workflow) (*runs.Run, string, error) {
	stepRuns, version, err := listAll[v1alpha1.StepRun](ctx, c.client, &v1alpha1.StepRunList{}, childrenOf(workflow)...)
	if err != nil {
		return nil, "", c.explain(err, "list", "stepruns", workflow.Namespace)
	}
	// An earlier run of the same name may still have children.
	stepRuns = slices.DeleteFunc(stepRuns, func(s v1alpha1.StepRun) bool { return !metav1.IsControlledBy(&s, workflow) })
	return runs.NewRun(workflow, stepRuns), version, nil
}

func childrenOf(workflow *v1alpha1.Workflow) []client.ListOption {
	return []client.ListOption{client.InNamespace(workflow.Namespace), client.MatchingLabels{v1alpha1.WorkflowLabel: workflow.Name}}
}

// patchBackoff allows many retries, since each status write of a busy run can cause a conflict.
var patchBackoff = wait.Backoff{Steps: 30, Duration: 5 * time.Millisecond, Factor: 1.15, Jitter: 1}

// Control uses an optimistic lock, because a merge patch replaces the whole list of approvals.
func (c *source) Control(ctx context.Context, run *runs.Run, r runs.Request) error {
	verb, after := "get", &v1alpha1.Workflow{}
	err := retry.RetryOnConflict(patchBackoff, func() error {
		before := &v1alpha1.Workflow{}
		verb = "get"
		if err := c.client.Get(ctx, client.ObjectKeyFromObject(run.Workflow), before); err != nil {
			return err
		}
		if err := r.Check(run, before); err != nil {
			return err
		}
		after = before.DeepCopy()
		r.Apply(&after.Spec)
		verb = "patch"
		return c.client.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
	if apierrors.IsNotFound(err) {
		return runs.Deleted(run)
	}
	// An older CRD drops the field without an error.
	if err == nil && r.Verb == runs.ForceCancel && !after.Spec.CancelFinally {
		return runs.Errorf(runs.ErrBadRequest, "run %s is cancelled, but this cluster's operator is too old to stop finally", run.Workflow.Name).
			WithAdvice("upgrade it, or delete the run")
	}
	return c.explain(err, verb, "workflows", run.Workflow.Namespace)
}

func (c *source) Delete(ctx context.Context, run *runs.Run) error {
	err := c.client.Delete(ctx, run.Workflow.DeepCopy(),
		client.Preconditions{UID: &run.Workflow.UID}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil // It is already deleted. A run with the same name is a different run.
	}
	return c.explain(err, "delete", "workflows", run.Workflow.Namespace)
}
