package controllers

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// +kubebuilder:rbac:groups="",resources=events,verbs=create;patch

// clients are shared by all reconcilers. The embedded client reads from the cache.
type clients struct {
	client.Client
	// uncached reads from the API server. Use it before an action that cannot be undone.
	uncached client.Reader
	events   record.EventRecorder
	clock    clock.PassiveClock
}

// saveStatus writes the status if it changed. saved is false if the object was changed or deleted since it was read.
// The caller must then stop acting on it; the watch triggers another reconcile.
func (c clients) saveStatus(ctx context.Context, before, after client.Object) (saved bool, err error) {
	if equality.Semantic.DeepEqual(before, after) {
		return true, nil
	}
	err = c.Status().Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// remove deletes an object and its children, but not a newer object of the same name.
func (c clients) remove(ctx context.Context, object client.Object) error {
	return c.removeIf(ctx, object, client.Preconditions{UID: new(object.GetUID())})
}

// removeIf does nothing if the object is gone or no longer meets the preconditions.
func (c clients) removeIf(ctx context.Context, object client.Object, preconditions client.Preconditions) error {
	err := c.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground), preconditions)
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// cachedStepRuns lists the StepRuns of a Workflow without copying them, so they must not be changed.
func (c clients) cachedStepRuns(ctx context.Context, namespace string, owner types.UID) ([]v1alpha1.StepRun, error) {
	var list v1alpha1.StepRunList
	err := c.List(ctx, &list, client.InNamespace(namespace), client.MatchingFields{byOwner: string(owner)}, client.UnsafeDisableDeepCopy)
	return list.Items, err
}

// maxEventMessage keeps an event short; the status has the whole message.
const maxEventMessage = 1024

func (c clients) inform(object client.Object, reason, message string) {
	c.events.Event(object, corev1.EventTypeNormal, reason, clip.Head(message, maxEventMessage))
}

func (c clients) warn(object client.Object, reason, message string) {
	c.events.Event(object, corev1.EventTypeWarning, reason, clip.Head(message, maxEventMessage))
}

// requeueAt asks for another reconcile at a time, unless that is zero.
func (c clients) requeueAt(t time.Time) ctrl.Result {
	if t.IsZero() {
		return ctrl.Result{}
	}
	return ctrl.Result{RequeueAfter: max(t.Sub(c.clock.Now()), time.Millisecond)}
}

func ownedBy(owner client.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, v1alpha1.GroupVersion.WithKind(kind))}
}

// isCurrent reports whether an object from the cache is the latest. If not, its watch triggers another reconcile.
func isCurrent[T any, P interface {
	*T
	client.Object
}](ctx context.Context, uncached client.Reader, object P) (bool, error) {
	current := P(new(T))
	err := uncached.Get(ctx, client.ObjectKeyFromObject(object), current)
	return err == nil && current.GetResourceVersion() == object.GetResourceVersion(), client.IgnoreNotFound(err)
}
