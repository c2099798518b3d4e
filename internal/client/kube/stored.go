package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// Origin returns the identity under which stores record the runs of the client's namespace.
func (c *Client) Origin(ctx context.Context) (string, error) {
	var namespace corev1.Namespace
	if err := c.Get(ctx, client.ObjectKey{Name: c.Namespace}, &namespace); err != nil {
		return "", c.Explain(err)
	}
	return plan.ClusterOrigin(namespace.UID), nil
}

// KeepSource makes a store keep the code and the local data that were just put there. For a Workflow, that is for as
// long as it exists. Each submit of a CronWorkflow has a record of its own, which stays while anything uses it.
func KeepSource(ctx context.Context, s *store.Store, origin string, owner metav1.Object, source *v1alpha1.Source) error {
	whose := store.RunRecord{UID: string(owner.GetUID()), Name: owner.GetName(), Namespace: owner.GetNamespace(), Origin: origin}
	record := whose
	record.Code, record.Data = tree.Digest(source.Manifest), tree.Digest(source.Data)
	if _, ok := owner.(*v1alpha1.CronWorkflow); ok {
		record.UID, record.Owner = fmt.Sprintf("%s-%d", whose.UID, owner.GetGeneration()), whose.UID
		whose.Reuses = []string{record.UID}
		if _, err := s.Begin(ctx, whose); err != nil {
			return err
		}
	}
	run, err := s.Begin(ctx, record)
	if err != nil {
		return err
	}
	return run.Hold(ctx, record.Data) // The gc of release 0.2.0 does not know a record's Data.
}

// Inventory is what the objects of a namespace refer to in stores.
type Inventory struct {
	// Stores holds the URL of each store, once.
	Stores []string
	// Claims holds the names of the stores that are volume claims.
	Claims []string
	uids   map[string]bool
	code   map[string][]tree.Digest
	// sources holds each pair of code and data that is in use.
	sources map[[2]tree.Digest]bool
	// changing holds the UIDs of the CronWorkflows whose earlier template the operator may still start.
	changing map[string]bool
}

// Inventory reads the namespace's Workflows and CronWorkflows.
func (c *Client) Inventory(ctx context.Context) (*Inventory, error) {
	var workflows v1alpha1.WorkflowList
	var crons v1alpha1.CronWorkflowList
	for _, list := range []client.ObjectList{&crons, &workflows} {
		if err := c.List(ctx, list, c.inNamespace()); err != nil {
			return nil, c.Explain(err)
		}
	}
	inventory := &Inventory{uids: map[string]bool{}, code: map[string][]tree.Digest{}, sources: map[[2]tree.Digest]bool{}, changing: map[string]bool{}}
	for i := range crons.Items {
		inventory.add(&crons.Items[i], &crons.Items[i].Spec.WorkflowTemplate.Spec)
		inventory.changing[string(crons.Items[i].UID)] = operatorLags(&crons.Items[i])
	}
	for i := range workflows.Items {
		inventory.add(&workflows.Items[i], &workflows.Items[i].Spec)
		for _, uid := range plan.Reused(&workflows.Items[i].Status) {
			inventory.uids[uid] = true
		}
	}
	return inventory, nil
}

func (in *Inventory) add(owner metav1.Object, spec *v1alpha1.WorkflowSpec) {
	in.uids[string(owner.GetUID())] = true
	place := plan.StoreOf(spec)
	in.AddStore(place)
	if place == nil || spec.Source == nil {
		return
	}
	manifests := [2]tree.Digest{tree.Digest(spec.Source.Manifest), tree.Digest(spec.Source.Data)}
	in.sources[manifests] = true
	for _, manifest := range manifests {
		if url := strings.TrimRight(place.URL, "/"); manifest.Valid() {
			in.code[url] = append(in.code[url], manifest)
		}
	}
}

// needs reports whether a record in a store must stay.
func (in *Inventory) needs(record store.RunRecord) bool {
	if record.Owner == "" {
		return in.uids[record.UID]
	}
	return in.changing[record.Owner] || in.sources[[2]tree.Digest{record.Code, record.Data}]
}

// Code returns the manifests of the code and the local data in a store. GC needs them because a copy of a submitted
// object, made with kubectl, has no record in the store.
func (in *Inventory) Code(url string) []tree.Digest { return in.code[strings.TrimRight(url, "/")] }

// AddStore adds a store, which may be nil.
func (in *Inventory) AddStore(s *v1alpha1.Store) {
	switch {
	case s == nil:
	case s.URL != "" && !slices.Contains(in.Stores, s.URL):
		in.Stores = append(in.Stores, s.URL)
	case s.ClaimName != "" && !slices.Contains(in.Claims, s.ClaimName):
		in.Claims = append(in.Claims, s.ClaimName)
	}
}

// GC removes from a store what the namespace's deleted runs left, and nothing of any other namespace.
func (c *Client) GC(ctx context.Context, s *store.Store, options store.GCOptions) (store.GCReport, error) {
	var err error
	if options.Origin, err = c.Origin(ctx); err != nil {
		return store.GCReport{}, err
	}
	// Listed only after the store's records are, so that no record is newer than the list.
	list := sync.OnceValues(func() (*Inventory, error) { return c.Inventory(ctx) })
	options.Exists = func(_ context.Context, record store.RunRecord) (bool, error) {
		inventory, err := list()
		return err != nil || inventory.needs(record), err
	}
	return s.GC(ctx, options)
}
