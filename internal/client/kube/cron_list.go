package kube

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
)

// Crons returns the CronWorkflows of a Source, of which a laptop has none. A selector matches
// a CronWorkflow's own labels together with those that it gives its runs.
func Crons(ctx context.Context, s runs.Source, selector string) ([]v1alpha1.CronWorkflow, error) {
	cluster, ok := s.(*source)
	parsed, err := runs.ParseSelector(selector)
	if !ok || err != nil {
		return nil, err
	}
	crons, _, err := listAll[v1alpha1.CronWorkflow](ctx, cluster.client, &v1alpha1.CronWorkflowList{}, client.InNamespace(cluster.namespace))
	for i := range crons {
		crons[i].SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("CronWorkflow"))
		crons[i].ManagedFields = nil
	}
	return slices.DeleteFunc(crons, func(cron v1alpha1.CronWorkflow) bool {
		return !parsed.Matches(labels.Merge(cron.Labels, cronspec.NewRun(&cron, cron.CreationTimestamp.Time).Labels))
	}), cluster.client.explainRequest(err, "list", "cronworkflows", cluster.namespace)
}

// CheckNamespace returns a runs.ErrBadRequest if a Source is a namespace that is known not to exist.
// The API server lists such a namespace as empty.
func CheckNamespace(ctx context.Context, s runs.Source) error {
	cluster, ok := s.(*source)
	if !ok || cluster.namespace == "" {
		return nil
	}
	if len(validation.IsDNS1123Label(cluster.namespace)) > 0 ||
		apierrors.IsNotFound(cluster.client.Get(ctx, client.ObjectKey{Name: cluster.namespace}, &corev1.Namespace{})) {
		return runs.Errorf(runs.ErrBadRequest, "there is no namespace %q", cluster.namespace).WithAdvice("choose another with -n")
	}
	return nil
}
