package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	releases "k8s.io/apimachinery/pkg/util/version"
	kubeversion "k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/version"
)

// Verdict is the outcome of a check.
type Verdict int

// The verdicts. Uncertain is for what could not be checked, or need not stop a run.
const (
	Healthy Verdict = iota
	Uncertain
	Broken
)

// Finding is the result of one check.
type Finding struct {
	Check   string
	Verdict Verdict
	// Fact is what was found, and Fix what to do about it.
	Fact, Fix string
	// Missing says that an object was looked for and is not there.
	Missing bool
}

const (
	versionLabel = "app.kubernetes.io/version"
	// oldestKubernetes is the bundle's minKubeVersion, which only OLM v0 enforces.
	oldestKubernetes = "1.31.0"
	installAdvice    = "install the operator: kubectl apply -f install.yaml, from a release or from make build-installer"
)

// Diagnose checks the cluster, and what spec needs of it unless spec is nil.
func (c *Client) Diagnose(ctx context.Context, spec *v1alpha1.WorkflowSpec, report func(Finding)) {
	reportAs := func(check string, findings ...Finding) {
		for _, finding := range findings {
			finding.Check = check
			report(finding)
		}
	}
	connection := c.checkConnection(ctx)
	if reportAs("connection", connection); connection.Verdict == Broken {
		return
	}
	reportAs("CRDs", c.checkCRDs(ctx))
	operator, finding := c.checkOperator(ctx)
	if reportAs("operator", finding); operator != nil {
		reportAs("version", checkVersion(cmp.Or(operator.Labels[versionLabel], operator.Spec.Template.Labels[versionLabel])))
	}
	reportAs("permissions", c.checkPermissions(ctx))
	c.checkWorkflow(ctx, spec, reportAs)
}

// PreventsTrial reports whether a finding of Diagnose means that no Workflow could run.
func (f Finding) PreventsTrial() bool {
	return f.Verdict == Broken && slices.Contains([]string{"connection", "CRDs", "operator", "permissions"}, f.Check)
}

// unchecked is for a request that failed. Something that the user may not read can still be healthy.
func (c *Client) unchecked(err error, what string) Finding {
	if apierrors.IsForbidden(err) {
		return Finding{Verdict: Uncertain, Fact: "not checked, since you may not " + what}
	}
	return broken(c.Explain(err))
}

func broken(err error) Finding {
	if explained, ok := errors.AsType[*runs.Error](err); ok {
		return Finding{Verdict: Broken, Fact: explained.Cause, Fix: explained.Advice}
	}
	return Finding{Verdict: Broken, Fact: err.Error()}
}

func (c *Client) checkConnection(ctx context.Context) Finding {
	body, err := c.Core.RESTClient().Get().AbsPath("/version").MaxRetries(0).Timeout(2 * dialTimeout).Do(ctx).Raw()
	if err != nil {
		return broken(c.Explain(err))
	}
	var server kubeversion.Info
	if json.Unmarshal(body, &server) != nil || server.GitVersion == "" {
		return Finding{Verdict: Broken, Fact: location.Redact(c.Config.Host) + " does not answer as Kubernetes", Fix: "check the server in your kubeconfig"}
	}
	if err := c.Get(ctx, client.ObjectKey{Name: c.Namespace}, &corev1.Namespace{}); err != nil && !apierrors.IsForbidden(err) {
		return broken(c.Explain(err))
	}
	fact := fmt.Sprintf("Kubernetes %s at %s, namespace %s", server.GitVersion, location.Redact(c.Config.Host), c.Namespace)
	if release, err := releases.ParseGeneric(server.GitVersion); err == nil && release.LessThan(releases.MustParseGeneric(oldestKubernetes)) {
		return Finding{Verdict: Uncertain, Fact: fact, Fix: "upgrade the cluster: the operator needs Kubernetes " + oldestKubernetes + " or later"}
	}
	return Finding{Fact: fact}
}

func (c *Client) checkCRDs(ctx context.Context) Finding {
	var served metav1.APIResourceList
	body, err := c.Core.RESTClient().Get().AbsPath("/apis", v1alpha1.GroupVersion.String()).Do(ctx).Raw()
	if err == nil {
		err = json.Unmarshal(body, &served)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return c.unchecked(err, "read the cluster's APIs")
	}
	missing := slices.DeleteFunc([]string{"Workflow", "StepRun", "CronWorkflow"}, func(kind string) bool {
		return slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == kind })
	})
	if len(missing) > 0 {
		return Finding{Verdict: Broken, Fact: "the cluster does not serve " + strings.Join(missing, ", "), Fix: installAdvice}
	}
	return Finding{Fact: "Workflow, StepRun and CronWorkflow are served as " + v1alpha1.GroupVersion.String()}
}

func (c *Client) checkOperator(ctx context.Context) (*appsv1.Deployment, Finding) {
	var found appsv1.DeploymentList
	selector := client.MatchingLabels{"app.kubernetes.io/name": "roiergasias", "control-plane": "controller-manager"}
	if err := c.List(ctx, &found, selector); err != nil {
		return nil, c.unchecked(err, "list Deployments in all namespaces")
	}
	if len(found.Items) == 0 {
		return nil, Finding{Verdict: Broken, Fact: "no namespace has its Deployment", Fix: installAdvice}
	}
	at := slices.IndexFunc(found.Items, func(d appsv1.Deployment) bool {
		watched, _ := watchedNamespaces(&d)
		return len(watched) == 0 || slices.Contains(watched, c.Namespace)
	})
	operator := &found.Items[max(at, 0)]
	name := operator.Namespace + "/" + operator.Name
	_, setting := watchedNamespaces(operator)
	switch {
	case at < 0:
		return operator, Finding{
			Verdict: Broken, Fact: fmt.Sprintf("%s does not watch namespace %s", name, c.Namespace),
			Fix: "add the namespace to " + setting + ", or choose another with -n",
		}
	case operator.Status.ReadyReplicas == 0:
		return operator, Finding{
			Verdict: Broken, Fact: name + " has no ready pod",
			Fix: fmt.Sprintf("see why: kubectl -n %s describe pods -l control-plane=controller-manager", operator.Namespace),
		}
	case setting == "":
		return operator, Finding{
			Verdict: Uncertain, Fact: name + " is ready, but its " + watchVariable + " comes from a source that was not checked",
			Fix: "see that it is empty or has " + c.Namespace,
		}
	}
	return operator, Finding{Fact: name + " is ready"}
}

const watchVariable = "WATCH_NAMESPACE"

// watchedNamespaces returns the namespaces that an operator watches, none for all, and the setting that decides
// them. The setting is empty if the value comes from outside the Deployment.
func watchedNamespaces(operator *appsv1.Deployment) (namespaces []string, setting string) {
	const annotation = "olm.targetNamespaces"
	pod := &operator.Spec.Template
	list, setting := pod.Annotations[annotation], "its OperatorGroup"
	for _, container := range pod.Spec.Containers {
		for _, variable := range container.Env {
			switch from := variable.ValueFrom; {
			case variable.Name != watchVariable:
			case from == nil:
				list, setting = variable.Value, watchVariable+" in its Deployment"
			case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace":
				list, setting = operator.Namespace, watchVariable+" in its Deployment"
			case from.FieldRef == nil || !strings.Contains(from.FieldRef.FieldPath, annotation):
				list, setting = "", ""
			}
		}
	}
	if setting != "" && operator.Labels["app.kubernetes.io/managed-by"] == "Helm" {
		setting = "watchNamespaces in its Helm values" // That also grants the permissions.
	}
	return strings.Fields(strings.ReplaceAll(list, ",", " ")), setting
}

func checkVersion(operator string) Finding {
	switch ours := version.Version(); strings.TrimPrefix(operator, "v") {
	case ours:
		return Finding{Fact: "this program and the operator are both " + ours}
	case "":
		return Finding{Verdict: Uncertain, Fact: "not checked, since the operator's Deployment lacks the label " + versionLabel}
	default:
		return Finding{
			Verdict: Uncertain, Fact: fmt.Sprintf("this program is %s and the operator is %s", ours, operator),
			Fix: "upgrade the older of the two: it refuses the fields and stored formats that it does not know",
		}
	}
}

type permission struct {
	group, resource string
	verbs           []string
}

// needed lists what the commands do in a namespace, and neededForEnvFile what only --env-file does.
var (
	needed = []permission{
		{v1alpha1.GroupVersion.Group, "workflows", []string{"create", "get", "list", "watch", "patch", "delete"}},
		{v1alpha1.GroupVersion.Group, "cronworkflows", []string{"create", "get", "list", "patch", "delete"}},
		{v1alpha1.GroupVersion.Group, "stepruns", []string{"list", "watch"}},
		{"", "configmaps", []string{"create", "get", "list", "patch", "delete"}},
		{"", "pods", []string{"list", "watch"}},
		{"", "pods/log", []string{"get"}},
	}
	neededForEnvFile = []permission{{"", "secrets", []string{"create", "patch", "delete"}}}
)

func (c *Client) checkPermissions(ctx context.Context) Finding {
	lacking, err := c.lacking(ctx, needed)
	if err != nil {
		return c.unchecked(err, "ask what you may do")
	}
	if lacking != "" {
		return Finding{
			Verdict: Broken, Fact: "you may not " + lacking,
			Fix: fmt.Sprintf("ask an administrator to run: kubectl -n %s create rolebinding NAME --clusterrole edit --user YOU", c.Namespace),
		}
	}
	finding := Finding{Fact: "you may submit, watch and manage runs in namespace " + c.Namespace}
	if lacking, _ := c.lacking(ctx, neededForEnvFile); lacking != "" { // It is only an addition.
		finding.Fact += ", but not use --env-file, as you may not " + lacking
	}
	return finding
}

// lacking says which of the permissions the user does not have, or returns "".
func (c *Client) lacking(ctx context.Context, permissions []permission) (string, error) {
	var lacking []string
	for _, need := range permissions {
		var denied []string
		resource, subresource, _ := strings.Cut(need.resource, "/")
		for _, verb := range need.verbs {
			review := &authorizationv1.SelfSubjectAccessReview{}
			review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
				Namespace: c.Namespace, Verb: verb, Group: need.group, Resource: resource, Subresource: subresource,
			}
			if err := c.Create(ctx, review); err != nil {
				return "", err
			}
			if !review.Status.Allowed {
				denied = append(denied, verb)
			}
		}
		if len(denied) > 0 {
			lacking = append(lacking, strings.Join(denied, ", ")+" "+need.resource)
		}
	}
	return strings.Join(lacking, "; "), nil
}
