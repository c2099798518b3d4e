package controllers

import (
	"context"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/podspec"
)

// This file decides when a held pod gives way. It does so for any trouble in its own run, which rules out a deadlock:
// a pod stays held only while the steps before it get on. For other runs it does so if it has what they lack.

// The byRoom index, and its keys.
const (
	byRoom    = "room"
	holdsRoom = "holds"
	wantsRoom = "wants"
)

// insufficient matches the scheduler's message.
var insufficient = regexp.MustCompile(`Insufficient ([^\s,]*[^\s,.])`)

func roomKey(object client.Object) []string {
	switch sr, ok := object.(*v1alpha1.StepRun); {
	case !ok:
	case sr.Spec.Held && sr.Status.Ahead == v1alpha1.AheadHeld:
		return []string{holdsRoom}
	case plan.MayNeedRoom(sr, true):
		return []string{wantsRoom}
	}
	return nil
}

// byRoomKey lists StepRuns of all namespaces. They must not be changed.
func (c clients) byRoomKey(ctx context.Context, key string) ([]v1alpha1.StepRun, error) {
	var list v1alpha1.StepRunList
	err := c.List(ctx, &list, client.MatchingFields{byRoom: key}, client.UnsafeDisableDeepCopy)
	return list.Items, err
}

// enqueueHeld reconciles the held StepRuns when another waits for a new cause.
func (r *StepRunReconciler) enqueueHeld(ctx context.Context, e event.UpdateEvent, q queue) {
	was, _ := e.ObjectOld.(*v1alpha1.StepRun)
	sr, _ := e.ObjectNew.(*v1alpha1.StepRun)
	if was == nil || sr == nil || !plan.MayNeedRoom(sr, true) || was.Status.Message == sr.Status.Message {
		return
	}
	held, err := r.byRoomKey(ctx, holdsRoom)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not list the held StepRuns")
	}
	for i := range held {
		if plan.MayNeedRoom(sr, false) || sameRun(sr, &held[i]) {
			q.Add(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&held[i])})
		}
	}
}

func sameRun(a, b *v1alpha1.StepRun) bool { return slices.Equal(ownerUID(a), ownerUID(b)) }

// whoNeedsRoom says why the held pod must give way, or returns "".
func (w *jobWorkload) whoNeedsRoom(ctx context.Context) (string, error) {
	template, err := podspec.Decode(w.sr.Spec.JobTemplate)
	if err != nil {
		return "", err
	}
	pod := &template.Spec.Template.Spec
	claims, placed := plan.MountsClaim(pod, w.sr.Spec.Settings.StoreClaim), w.heldNode() != ""
	others, err := w.byRoomKey(ctx, wantsRoom)
	for i := range others {
		switch other := &others[i]; {
		case sameRun(other, w.sr):
			if plan.MayNeedRoom(other, claims) {
				return "it gave way to step " + other.Spec.Steps[0], nil
			}
		case other.Namespace == w.sr.Namespace && anyQuota.MatchString(other.Status.Message),
			placed && other.Status.Reason == corev1.PodReasonUnschedulable && asksFor(pod.Containers[0].Resources, other.Status.Message):
			return "it gave way to another run", nil
		}
	}
	return "", err
}

// asksFor reports whether a container has any resource that the scheduler's message names.
func asksFor(resources corev1.ResourceRequirements, message string) bool {
	return slices.ContainsFunc(insufficient.FindAllStringSubmatch(message, -1), func(match []string) bool {
		_, requested := resources.Requests[corev1.ResourceName(match[1])]
		_, limited := resources.Limits[corev1.ResourceName(match[1])]
		return requested || limited
	})
}
