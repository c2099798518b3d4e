// Package controllers holds the operator's reconcilers, one for each kind. They need no state of their own:
// each reconcile reads the cluster, decides with plain values, and writes the status once.
package controllers

import (
	"context"
	"errors"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/operator/notes"
)

// Options configure the reconcilers.
type Options struct {
	// RunnerImage is the image from which each pod's init container copies the runner.
	RunnerImage string
	// UVImage is the image from which a pod with python gets uv. Without it, the step's image must have uv.
	UVImage string
	// ImageVolume mounts those images instead, unless the API server refuses.
	ImageVolume bool
	// Namespaces are those to watch; none means all.
	Namespaces []string
	// IgnoreNotes keeps the operator from reading pods' logs. Steps that share a pod then show when that pod ends.
	IgnoreNotes bool
	// Clock is the real one unless a test sets it.
	Clock clock.PassiveClock
}

// workers is how many objects of one kind are reconciled at once. A reconcile mostly waits for the API server.
const workers = 8

// Cache indexes.
const (
	byOwner   = "owner"
	byStepRun = "stepRun"
	byStem    = "stem"
	byLack    = "lack"
)

// CacheOptions keeps only our own Jobs and pods in memory, and of each object only what is read.
func CacheOptions(namespaces []string) cache.Options {
	ours, err := labels.NewRequirement(v1alpha1.StepRunLabel, selection.Exists, nil)
	if err != nil {
		panic(err) // The label is a constant.
	}
	labelled := cache.ByObject{Label: labels.NewSelector().Add(*ours)}
	return cache.Options{
		DefaultNamespaces: namespaceConfigs(namespaces),
		DefaultTransform:  trim,
		ByObject:          map[client.Object]cache.ByObject{&batchv1.Job{}: labelled, &corev1.Pod{}: labelled},
	}
}

func namespaceConfigs(namespaces []string) map[string]cache.Config {
	if len(namespaces) == 0 {
		return nil
	}
	configs := map[string]cache.Config{}
	for _, namespace := range namespaces {
		configs[namespace] = cache.Config{}
	}
	return configs
}

// Setup adds the reconcilers to a manager whose cache has CacheOptions.
func Setup(ctx context.Context, mgr ctrl.Manager, options Options) error {
	indexer := mgr.GetFieldIndexer()
	if err := errors.Join(
		indexer.IndexField(ctx, &v1alpha1.StepRun{}, byOwner, ownerUID),
		indexer.IndexField(ctx, &v1alpha1.Workflow{}, byOwner, ownerUID),
		indexer.IndexField(ctx, &corev1.Pod{}, byStepRun, stepRunLabel),
		indexer.IndexField(ctx, &batchv1.Job{}, byStepRun, stepRunLabel),
		indexer.IndexField(ctx, &v1alpha1.StepRun{}, byRoom, roomKey),
		indexer.IndexField(ctx, &v1alpha1.StepRun{}, byStem, indexAttemptJobs(stem)),
		indexer.IndexField(ctx, &v1alpha1.StepRun{}, byLack, indexAttemptJobs(lackOf)),
	); err != nil {
		return fmt.Errorf("index the cache: %w", err)
	}
	warnings, err := watchWarnings(ctx, mgr, options.Namespaces)
	if err != nil {
		return fmt.Errorf("watch warnings: %w", err)
	}
	var follower *notes.Follower
	if !options.IgnoreNotes {
		if follower, err = newFollower(mgr); err != nil {
			return fmt.Errorf("follow notes: %w", err)
		}
	}
	// The older recorder, because OperatorHub's validator takes a rule for events.k8s.io for a removed API.
	events := mgr.GetEventRecorderFor("roiergasias")
	shared := clients{Client: mgr.GetClient(), uncached: mgr.GetAPIReader(), events: events, clock: options.Clock}
	if shared.clock == nil {
		shared.clock = clock.RealClock{}
	}
	return errors.Join(
		(&WorkflowReconciler{clients: shared, runnerImage: options.RunnerImage, plans: newPlans()}).setup(mgr),
		(&StepRunReconciler{clients: shared, runner: runnerDelivery{options.RunnerImage, options.UVImage, options.ImageVolume}, warnings: warnings, notes: follower}).setup(mgr),
		(&NoticeReconciler{clients: shared, runnerImage: options.RunnerImage}).setup(mgr),
		(&CronWorkflowReconciler{clients: shared, runnerImage: options.RunnerImage}).setup(mgr),
	)
}

func stepRunLabel(child client.Object) []string {
	return []string{child.GetLabels()[v1alpha1.StepRunLabel]}
}

// indexAttemptJobs indexes the StepRuns that have a Job for each attempt, unless their key is empty.
func indexAttemptJobs(key func(*v1alpha1.StepRun) string) client.IndexerFunc {
	return func(object client.Object) []string {
		if sr, ok := object.(*v1alpha1.StepRun); ok && hasJobPerAttempt(sr) && key(sr) != "" {
			return []string{key(sr)}
		}
		return nil
	}
}

func ownerUID(object client.Object) []string {
	if owner := metav1.GetControllerOf(object); owner != nil {
		return []string{string(owner.UID)}
	}
	return nil
}
