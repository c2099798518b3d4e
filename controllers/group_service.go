package controllers

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// This file keeps the headless Service that gives the ranks of a group their DNS names. Services are never watched.

// +kubebuilder:rbac:groups="",resources=services,verbs=get;create;delete

// serviceDeleted marks a StepRun whose Service is deleted, so that it is not looked for again.
const serviceDeleted = "roiergasias.io/service-deleted"

var errServiceTaken = errors.New("another Service already has the name of this group's Service")

func buildService(sr *v1alpha1.StepRun) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: stem(sr), Namespace: sr.Namespace, Labels: childLabels(sr, nil), OwnerReferences: ownedBy(sr, "StepRun")},
		Spec: corev1.ServiceSpec{
			ClusterIP: corev1.ClusterIPNone, PublishNotReadyAddresses: true, Selector: map[string]string{v1alpha1.StepRunLabel: sr.Name},
		},
	}
}

// findService returns the group's Service, or nil.
func (w *jobWorkload) findService(ctx context.Context) (*corev1.Service, error) {
	service := &corev1.Service{}
	if err := w.uncached.Get(ctx, client.ObjectKey{Namespace: w.sr.Namespace, Name: stem(w.sr)}, service); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if !metav1.IsControlledBy(service, w.sr) {
		return nil, errServiceTaken
	}
	return service, nil
}

// ensureService looks before it creates, because a quota counts a second create as one more Service, or refuses it.
func (w *jobWorkload) ensureService(ctx context.Context) error {
	if !isGroup(w.sr) {
		return nil
	}
	if service, err := w.findService(ctx); service != nil || err != nil {
		return err
	}
	if err := w.Create(ctx, buildService(w.sr)); err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("its group needs a Service: %w", err)
	}
	return nil
}

// releaseService deletes the Service of a group that has ended, since a quota on Services is often small.
func (w *jobWorkload) releaseService(ctx context.Context) error {
	if !isGroup(w.sr) || !w.sr.Status.Phase.Final() || metav1.HasAnnotation(w.sr.ObjectMeta, serviceDeleted) {
		return nil
	}
	service, err := w.findService(ctx)
	if service != nil {
		err = w.remove(ctx, service)
	}
	if err != nil && !errors.Is(err, errServiceTaken) {
		return err
	}
	return w.mark(ctx, w.sr, serviceDeleted)
}
