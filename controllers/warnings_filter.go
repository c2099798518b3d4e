package controllers

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// ourEvents keeps events about other Jobs and pods out of a cache. No selector can do that.
type ourEvents struct{ cached client.Reader }

func (o ourEvents) newInformer(source toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	all := toolscache.ToListerWatcherWithContext(source)
	return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := all.ListWithContext(ctx, options)
			if events, ok := list.(*corev1.EventList); ok && err == nil {
				// Copy the slice, or the memory of the whole list would stay in use.
				events.Items = slices.Clone(slices.DeleteFunc(events.Items, func(event corev1.Event) bool { return o.foreign(ctx, &event) }))
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			changes, err := all.WatchWithContext(ctx, options)
			if err != nil {
				return nil, err
			}
			return watch.Filter(changes, func(change watch.Event) (watch.Event, bool) {
				event, ok := change.Object.(*corev1.Event)
				adds := change.Type == watch.Added || change.Type == watch.Modified
				return change, !ok || !adds || !o.foreign(ctx, event)
			}), nil
		},
	}, example, resync, indexers)
}

// foreign reports whether an event is about a Job or a pod that is not ours. It looks for the StepRun, because the event
// may arrive before its subject. A Job has the name of its StepRun; a pod adds a suffix, and may cut the name short.
// The Job of one attempt adds its number to a stem, and each of its pods a rank and a suffix.
func (o ourEvents) foreign(ctx context.Context, event *corev1.Event) bool {
	unknown := func(name string, object client.Object) bool {
		return apierrors.IsNotFound(o.cached.Get(ctx, client.ObjectKey{Namespace: event.Namespace, Name: name}, object, client.UnsafeDisableDeepCopy))
	}
	name := event.InvolvedObject.Name
	if event.InvolvedObject.Kind != "Pod" {
		return unknown(name, &v1alpha1.StepRun{}) && o.unknownStem(ctx, event.Namespace, dropSuffix(name))
	}
	return unknown(dropSuffix(name), &v1alpha1.StepRun{}) && unknown(name, &corev1.Pod{}) &&
		o.unknownStem(ctx, event.Namespace, dropSuffix(dropSuffix(dropSuffix(name))))
}

func (o ourEvents) unknownStem(ctx context.Context, namespace, stem string) bool {
	var list v1alpha1.StepRunList
	err := o.cached.List(ctx, &list, client.InNamespace(namespace), client.MatchingFields{byStem: stem}, client.UnsafeDisableDeepCopy)
	return err == nil && len(list.Items) == 0
}

func dropSuffix(name string) string { return name[:max(strings.LastIndex(name, "-"), 0)] }
