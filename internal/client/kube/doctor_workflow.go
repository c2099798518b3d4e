package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/storage/store"
)

// checkWorkflow checks what a workflow needs of the cluster. spec may be nil.
func (c *Client) checkWorkflow(ctx context.Context, spec *v1alpha1.WorkflowSpec, report func(check string, findings ...Finding)) {
	var p *plan.Plan
	var err error
	if spec != nil {
		// A laptop's plan has the same pods, and needs no image.
		p, err = plan.Compile(spec, plan.Options{Target: plan.Laptop, Scheduled: true})
		spec = plan.Filled(spec)
	}
	report("nodes", c.checkNodes(ctx, p))
	report("store", c.checkStore(ctx, spec)...)
	if err != nil {
		report("envFrom", Finding{Verdict: Uncertain, Fact: "not checked, since the workflow is invalid", Fix: "see why: validate FILE"})
	} else if p != nil {
		report("envFrom", c.checkEnvFrom(ctx, p)...)
		report("notify", c.CheckReceivers(ctx, spec)...)
		report("workspace", c.checkWorkspaces(ctx, p.StorageClasses())...)
	}
}

// checkEnvFrom looks for each Secret and ConfigMap in envFrom without which a pod cannot start.
func (c *Client) checkEnvFrom(ctx context.Context, p *plan.Plan) []Finding {
	var findings []Finding
	var checked []string
	for _, source := range p.EnvSources() {
		var kind, name, command string
		if ref := source.SecretRef; ref != nil && !ptr.Deref(ref.Optional, false) {
			kind, name, command = "Secret", ref.Name, "secret generic"
		} else if ref := source.ConfigMapRef; ref != nil && !ptr.Deref(ref.Optional, false) {
			kind, name, command = "ConfigMap", ref.Name, "configmap"
		}
		if key := kind + "/" + name; name != "" && !slices.Contains(checked, key) {
			checked = append(checked, key)
			fix := fmt.Sprintf("create it: kubectl -n %s create %s %s --from-env-file FILE", c.Namespace, command, name)
			findings = append(findings, c.checkExists(ctx, kind, name, fix))
		}
	}
	return findings
}

func (c *Client) checkNodes(ctx context.Context, p *plan.Plan) Finding {
	nodes := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NodeList"}}
	if err := c.List(ctx, nodes, client.HasLabels{v1alpha1.NodeLabel}); err != nil {
		return c.unchecked(err, "list nodes")
	}
	labelled := map[string]bool{}
	for _, node := range nodes.Items {
		labelled[node.Labels[v1alpha1.NodeLabel]] = true
	}
	var missing []string
	for _, segment := range cmp.Or(p, &plan.Plan{}).Segments {
		// A name with a reference is known only during a run.
		if node := segment.Node; node != "" && !strings.Contains(node, "${{") && !labelled[node] {
			missing = append(missing, node)
		}
	}
	switch missing = slices.Compact(slices.Sorted(slices.Values(missing))); {
	case len(missing) > 0:
		return Finding{
			Verdict: Broken, Fact: fmt.Sprintf("no node has the label %s with the value %s", v1alpha1.NodeLabel, strings.Join(missing, " or ")),
			Fix: fmt.Sprintf("label one for each: kubectl label node NODE %s=%s", v1alpha1.NodeLabel, missing[0]),
		}
	case len(labelled) == 0:
		return Finding{Fact: "no node has the label " + v1alpha1.NodeLabel + ", which only steps with node need"}
	}
	return Finding{Fact: "steps can ask for " + strings.Join(slices.Sorted(maps.Keys(labelled)), ", ")}
}

func (c *Client) checkStore(ctx context.Context, spec *v1alpha1.WorkflowSpec) []Finding {
	switch {
	case spec == nil:
		return []Finding{{Verdict: Uncertain, Fact: "not checked, since there is no workflow file here", Fix: "name one: doctor FILE"}}
	case spec.Store == nil:
		return []Finding{{Fact: "the workflow has none, so its files and logs end with their pods"}}
	case spec.Store.ClaimName != "":
		return []Finding{c.checkExists(ctx, "PersistentVolumeClaim", spec.Store.ClaimName, "create it, with an access mode that lets every node of the run mount it")}
	}
	return append([]Finding{checkBucket(ctx, spec.Store.URL)}, c.checkStoreSecret(ctx, spec.Store)...)
}

func (c *Client) checkStoreSecret(ctx context.Context, s *v1alpha1.Store) []Finding {
	if s == nil || s.SecretName == "" {
		return nil
	}
	fix := fmt.Sprintf("create it: kubectl -n %s create secret generic %s --from-env-file FILE", c.Namespace, s.SecretName)
	return []Finding{c.checkExists(ctx, "Secret", s.SecretName, fix)}
}

// CheckPodSources looks for the store's Secret and for what envFrom names. It does not look into them.
func (c *Client) CheckPodSources(ctx context.Context, spec *v1alpha1.WorkflowSpec, p *plan.Plan) []Finding {
	return slices.Compact(append(c.checkStoreSecret(ctx, plan.StoreOf(spec)), c.checkEnvFrom(ctx, p)...))
}

// checkExists reads only metadata, so a Secret's content never comes to this machine.
func (c *Client) checkExists(ctx context.Context, kind, name, fix string) Finding {
	err := c.Get(ctx, c.key(name), &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}})
	switch {
	case apierrors.IsNotFound(err):
		return Finding{Verdict: Broken, Fact: fmt.Sprintf("there is no %s %s in namespace %s", kind, name, c.Namespace), Fix: fix, Missing: true}
	case err != nil:
		return c.unchecked(err, "get the "+kind+" "+name)
	}
	return Finding{Fact: fmt.Sprintf("the %s %s exists", kind, name)}
}

func checkBucket(ctx context.Context, url string) Finding {
	ctx, cancel := context.WithTimeout(bucket.WithRetryTimeout(ctx, 0), 3*dialTimeout)
	defer cancel()
	s, err := store.Open(ctx, url, nil)
	if err == nil {
		err = s.Close()
	}
	switch {
	case errors.Is(err, store.ErrNewerFormat):
		return broken(err)
	case bucket.IsNoBucket(err):
		return Finding{Verdict: Broken, Fact: err.Error(), Fix: "correct spec.store.url, or create the bucket"}
	case err != nil:
		return Finding{
			Verdict: Broken, Fact: err.Error(),
			Fix: "logs, fetch and gc use your own credentials, not the Secret's: set them as for the provider's own tools " +
				"(for S3: AWS_PROFILE or AWS_ACCESS_KEY_ID, and AWS_ENDPOINT_URL)",
		}
	}
	return Finding{Fact: location.Redact(url) + " can be read with your credentials"}
}
