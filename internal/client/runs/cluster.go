package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

const (
	pageSize       = 500
	requestTimeout = 30 * time.Second
)

// onCluster reads runs from the Kubernetes API, and their data from the stores that they name.
type onCluster struct {
	controls
	buckets
	host      string
	namespace string
	// client gives up on a request in time; streams and core hold watches and logs open.
	client  client.Client
	streams client.WithWatch
	core    corev1client.CoreV1Interface
}

// Cluster returns the runs in a namespace, or with "" in all. It makes no request yet. Stores are opened
// with the user's own credentials, from the environment and the provider's ordinary chain.
func Cluster(config *rest.Config, namespace string) (Source, error) {
	c := &onCluster{host: config.Host, namespace: namespace}
	c.send = c.patch
	if err := c.connect(config); err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return c, nil
}

func (c *onCluster) connect(config *rest.Config) error {
	timeout := cmp.Or(config.Timeout, requestTimeout)
	config = rest.CopyConfig(config)
	config.QPS, config.Timeout = -1, 0
	untimed, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	timed := *untimed
	timed.Timeout = timeout

	// A fixed mapper saves the round trips of discovery.
	scheme, mapper := runtime.NewScheme(), meta.NewDefaultRESTMapper(nil)
	for _, kind := range []schema.GroupVersionKind{
		v1alpha1.GroupVersion.WithKind("Workflow"), v1alpha1.GroupVersion.WithKind("StepRun"),
		corev1.SchemeGroupVersion.WithKind("ConfigMap"), corev1.SchemeGroupVersion.WithKind("Pod"),
	} {
		mapper.Add(kind, meta.RESTScopeNamespace)
	}
	if err := errors.Join(v1alpha1.AddToScheme(scheme), corev1.AddToScheme(scheme)); err != nil {
		return err
	}
	if c.client, err = client.New(config, client.Options{HTTPClient: &timed, Scheme: scheme, Mapper: mapper}); err != nil {
		return err
	}
	if c.streams, err = client.NewWithWatch(config, client.Options{HTTPClient: untimed, Scheme: scheme, Mapper: mapper}); err != nil {
		return err
	}
	c.core, err = corev1client.NewForConfigAndClient(config, untimed)
	return err
}

func (c *onCluster) String() string { return where(c.namespace) }

func where(namespace string) string {
	if namespace == "" {
		return "in any namespace"
	}
	return fmt.Sprintf("in namespace %q", namespace)
}

func parseSelector(selector string) (labels.Selector, error) {
	parsed, err := labels.Parse(selector)
	if err != nil {
		return nil, fail(ErrBadRequest, "%q is not a label selector such as team=vision: %v", selector, err)
	}
	return parsed, nil
}

func (c *onCluster) List(ctx context.Context, selector string) ([]v1alpha1.Workflow, error) {
	parsed, err := parseSelector(selector)
	if err != nil {
		return nil, err
	}
	return c.list(ctx, c.namespace, client.MatchingLabelsSelector{Selector: parsed})
}

func (c *onCluster) list(ctx context.Context, namespace string, options ...client.ListOption) ([]v1alpha1.Workflow, error) {
	workflows, _, err := listAll(ctx, c.client, func(l *v1alpha1.WorkflowList) []v1alpha1.Workflow { return l.Items },
		append(options, client.InNamespace(namespace))...)
	if err != nil {
		return nil, c.explain(err, "list", "workflows", namespace)
	}
	for i := range workflows {
		setKind(&workflows[i])
	}
	sortNewestFirst(workflows)
	return workflows, nil
}

// setKind undoes the client's dropping of it, so that a printed run is a whole manifest.
func setKind(workflow *v1alpha1.Workflow) {
	workflow.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Workflow"))
	workflow.ManagedFields = nil
}

// listAll reads every page, and returns the version at which the list was taken.
func listAll[Item, List any, P interface {
	*List
	client.ObjectList
}](ctx context.Context, c client.Client, items func(P) []Item, options ...client.ListOption) ([]Item, string, error) {
	var all []Item
	next, limit := "", int64(pageSize)
	for {
		page := P(new(List))
		err := c.List(ctx, page, append(slices.Clip(options), client.Limit(limit), client.Continue(next))...)
		if apierrors.IsResourceExpired(err) && next != "" {
			all, next, limit = nil, "", 0 // One whole list cannot expire.
			continue
		}
		if err != nil {
			return nil, "", err
		}
		all = append(all, items(page)...)
		if next = page.GetContinue(); next == "" {
			return all, page.GetResourceVersion(), nil
		}
	}
}

func (c *onCluster) Get(ctx context.Context, name string) (*Run, error) {
	namespace := c.namespace
	if before, after, ok := strings.Cut(name, "/"); ok {
		namespace, name = before, after
	}
	if namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		return nil, fail(ErrNotFound, "%q is not the name of a namespace; a run is NAME or NAMESPACE/NAME", namespace)
	}
	workflow, err := c.find(ctx, namespace, name)
	if err != nil {
		return nil, err
	}
	run, _, err := c.withStepRuns(ctx, workflow)
	return run, err
}

func (c *onCluster) find(ctx context.Context, namespace, name string) (*v1alpha1.Workflow, error) {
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
	if direct && errors.Is(err, ErrForbidden) {
		return nil, fail(ErrNotFound, "there is no run %q %s; check the name and the namespace", name, where(namespace))
	}
	if err != nil {
		return nil, err
	}
	if name == Latest && len(known) > 0 {
		return &known[0], nil
	}
	named := slices.DeleteFunc(slices.Clone(known), func(w v1alpha1.Workflow) bool { return w.Name != name })
	switch len(named) {
	case 0:
		return nil, unknownRun(where(namespace), name, known)
	case 1:
		return &named[0], nil
	default:
		return nil, fail(ErrBadRequest, "%d namespaces have a run %q; say which, as in %s/%[2]s", len(named), name, named[0].Namespace)
	}
}

// withStepRuns also returns the version of the list of StepRuns.
func (c *onCluster) withStepRuns(ctx context.Context, workflow *v1alpha1.Workflow) (*Run, string, error) {
	stepRuns, version, err := listAll(ctx, c.client, func(l *v1alpha1.StepRunList) []v1alpha1.StepRun { return l.Items },
		childrenOf(workflow)...)
	if err != nil {
		return nil, "", c.explain(err, "list", "stepruns", workflow.Namespace)
	}
	// An earlier run of the same name may still have children.
	stepRuns = slices.DeleteFunc(stepRuns, func(s v1alpha1.StepRun) bool { return !metav1.IsControlledBy(&s, workflow) })
	return NewRun(workflow, stepRuns), version, nil
}

func childrenOf(workflow *v1alpha1.Workflow) []client.ListOption {
	return []client.ListOption{client.InNamespace(workflow.Namespace), client.MatchingLabels{v1alpha1.WorkflowLabel: workflow.Name}}
}

// patchBackoff outlasts the status writes of a busy run, each of which is a conflict.
var patchBackoff = wait.Backoff{Steps: 30, Duration: 5 * time.Millisecond, Factor: 1.15, Jitter: 1}

// patch sends a merge patch with the version that it was made from, since such a patch replaces the
// whole list of approvals.
func (c *onCluster) patch(ctx context.Context, run *Run, r request) error {
	verb, after := "get", &v1alpha1.Workflow{}
	err := retry.RetryOnConflict(patchBackoff, func() error {
		before := &v1alpha1.Workflow{}
		verb = "get"
		if err := c.client.Get(ctx, client.ObjectKeyFromObject(run.Workflow), before); err != nil {
			return err
		}
		if err := r.check(run, before); err != nil {
			return err
		}
		after = before.DeepCopy()
		r.apply(&after.Spec)
		verb = "patch"
		return c.client.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
	if apierrors.IsNotFound(err) {
		return deleted(run)
	}
	// An older CRD drops the field without an error.
	if err == nil && r.verb == force && !after.Spec.CancelFinally {
		return fail(ErrBadRequest, "run %s is cancelled, but this cluster's operator is too old to stop finally; upgrade it, or delete the run",
			run.Workflow.Name)
	}
	return c.explain(err, verb, "workflows", run.Workflow.Namespace)
}

func (c *onCluster) Delete(ctx context.Context, run *Run) error {
	err := c.client.Delete(ctx, run.Workflow.DeepCopy(),
		client.Preconditions{UID: &run.Workflow.UID}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil // It is gone already, and what has its name now is another run.
	}
	return c.explain(err, "delete", "workflows", run.Workflow.Namespace)
}
