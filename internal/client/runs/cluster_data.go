package runs

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/storage/store"
)

func (c *onCluster) Result(ctx context.Context, run *Run, step Step) (*Result, error) {
	return readResult(ctx, func() (*store.Store, error) { return c.storeOf(ctx, run, "outputs and values") }, run, step)
}

func (c *onCluster) HasCheckpoint(ctx context.Context, run *Run, step string) (bool, error) {
	return hasCheckpoint(ctx, func() (*store.Store, error) { return c.storeOf(ctx, run, "checkpoints") }, run, step)
}

func (c *onCluster) Code(ctx context.Context, run *Run) (*Files, error) {
	shipped, err := c.shippedCode(ctx, run)
	if err != nil {
		return nil, err
	}
	return withInline(shipped, run.Workflow.Spec.Files)
}

func (c *onCluster) shippedCode(ctx context.Context, run *Run) (*Files, error) {
	source := run.Workflow.Spec.Source
	if source == nil || source.ConfigMapName+source.Manifest == "" {
		return &Files{}, nil
	}
	if source.ConfigMapName == "" {
		s, err := c.storeOf(ctx, run, "code")
		if err != nil {
			return nil, err
		}
		return storedFiles(ctx, s, source.Manifest)
	}
	var configMap corev1.ConfigMap
	err := c.client.Get(ctx, client.ObjectKey{Namespace: run.Workflow.Namespace, Name: source.ConfigMapName}, &configMap)
	if apierrors.IsNotFound(err) {
		return nil, fail(ErrNothingStored, "the ConfigMap %s, which held the code of run %s, was deleted", source.ConfigMapName, run.Workflow.Name)
	}
	if err != nil {
		return nil, c.explain(err, "get", "configmaps", run.Workflow.Namespace)
	}
	files, err := archivedFiles(configMap.BinaryData[v1alpha1.CodeKey])
	if err != nil {
		return nil, fmt.Errorf("the code in the ConfigMap %s cannot be read: %w", source.ConfigMapName, err)
	}
	return files, nil
}
