package controllers

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// +kubebuilder:rbac:groups="",resources=events,verbs=list;watch

const bySubject = "subject"

// warnings holds the two causes of delay that Kubernetes reports only in events. Events have no labels,
// and a field selector cannot say "or", so each cause has its own cache.
type warnings struct {
	// refusals say that a quota or an admission policy refused the pod of a Job.
	refusals cache.Cache
	// mounts say that the volume of a pod cannot be mounted.
	mounts cache.Cache
}

func watchWarnings(ctx context.Context, mgr ctrl.Manager, namespaces []string) (w warnings, err error) {
	if w.refusals, err = watchEvents(ctx, mgr, namespaces, "Job", "FailedCreate"); err != nil {
		return w, err
	}
	w.mounts, err = watchEvents(ctx, mgr, namespaces, "Pod", "FailedMount")
	return w, err
}

func watchEvents(ctx context.Context, mgr ctrl.Manager, namespaces []string, kind, reason string) (cache.Cache, error) {
	events, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
		DefaultNamespaces:    namespaceConfigs(namespaces),
		DefaultFieldSelector: fields.SelectorFromSet(fields.Set{"involvedObject.kind": kind, "reason": reason}),
		DefaultTransform:     cache.TransformStripManagedFields(),
		NewInformer:          ourEvents{mgr.GetCache()}.newInformer,
	})
	if err != nil {
		return nil, err
	}
	if err := events.IndexField(ctx, &corev1.Event{}, bySubject, func(object client.Object) []string {
		event, ok := object.(*corev1.Event)
		if !ok {
			return nil
		}
		return []string{string(event.InvolvedObject.UID)}
	}); err != nil {
		return nil, err
	}
	return events, mgr.Add(events)
}

// latestWarning returns the newest event about an object, or nil.
func latestWarning(ctx context.Context, events client.Reader, subject client.Object) (*corev1.Event, error) {
	var list corev1.EventList
	err := events.List(ctx, &list, client.InNamespace(subject.GetNamespace()), client.MatchingFields{bySubject: string(subject.GetUID())})
	var latest *corev1.Event
	for i := range list.Items {
		if latest == nil || latest.LastTimestamp.Before(&list.Items[i].LastTimestamp) {
			latest = &list.Items[i]
		}
	}
	return latest, err
}

// warningText drops the prefix that Kubernetes adds once it has combined ten similar events.
func warningText(event *corev1.Event) string {
	return strings.TrimPrefix(event.Message, "(combined from similar events): ")
}
