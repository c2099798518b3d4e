package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// +kubebuilder:rbac:groups="",resources=pods,verbs=get;create;delete
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=create;delete
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=get

func cacheLookMeta(wf *v1alpha1.Workflow) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: currentCacheLook(wf).Pod, Namespace: wf.Namespace, OwnerReferences: ownedBy(wf, "Workflow"),
		Labels: map[string]string{v1alpha1.CacheLookLabel: wf.Name},
	}
}

// createLook creates a look's pod, and a segment's ConfigMap with the look's request in the place of its work.
func (c clients) createLook(ctx context.Context, meta metav1.ObjectMeta, look *plan.CacheLook, files map[string]string, image string) error {
	configMap, err := buildConfigMap(&v1alpha1.StepRun{Spec: v1alpha1.StepRunSpec{Work: string(protocol.Compact(look.Request))}}, files)
	if err != nil {
		return permanentError{err}
	}
	configMap.ObjectMeta = *meta.DeepCopy()
	pod := buildCacheLookPod(meta, look, image)
	if err := c.placeNearClaim(ctx, pod, look); err != nil {
		return err
	}
	if err := client.IgnoreAlreadyExists(c.Create(ctx, configMap)); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(c.Create(ctx, pod))
}

// removeLook deletes both. What a policy keeps it from deleting goes with its owner.
func (c clients) removeLook(ctx context.Context, meta metav1.ObjectMeta) error {
	err := errors.Join(client.IgnoreNotFound(c.Delete(ctx, &corev1.Pod{ObjectMeta: meta}, client.GracePeriodSeconds(0))),
		client.IgnoreNotFound(c.Delete(ctx, &corev1.ConfigMap{ObjectMeta: meta})))
	if refusedForNow(err) {
		return nil
	}
	return err
}

// buildCacheLookPod returns a pod that has the steps' variables, identity, code and store, and asks for no node and no device.
func buildCacheLookPod(meta metav1.ObjectMeta, look *plan.CacheLook, image string) *corev1.Pod {
	settings := look.Settings
	pod := smallPod(meta, &plan.Look{Pod: *look.Pod}, image, cacheLookLimit+time.Minute)
	spec := &pod.Spec
	spec.EnableServiceLinks = look.Pod.Spec.EnableServiceLinks // A variable may refer to one.
	main := &spec.Containers[0]
	main.Command, main.Args = []string{"/runner", protocol.HitsCommand, protocol.WorkPath}, nil
	// It holds lists of files, and the parts of an upload.
	main.Resources.Limits = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1"), corev1.ResourceMemory: resource.MustParse("512Mi")}
	exposeToCacheKey(main)
	mount(spec, "work", protocol.ScratchDir, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	mount(spec, "segment", protocol.ConfigDir, configMapVolume(pod.Name))
	if settings.SourceConfigMap != "" {
		mount(spec, "source", protocol.SourceDir, configMapVolume(settings.SourceConfigMap))
	}
	addStore(spec, settings)
	return pod
}

// placeNearClaim keeps a look from drawing the store's volume to a node where the steps cannot use it.
func (c clients) placeNearClaim(ctx context.Context, pod *corev1.Pod, look *plan.CacheLook) error {
	name, claim := look.Settings.StoreClaim, &corev1.PersistentVolumeClaim{}
	if name == "" {
		return nil
	}
	if err := c.uncached.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: name}, claim); err != nil {
		return err
	}
	if claim.Status.Phase != corev1.ClaimBound {
		// Its first pod decides where its volume is made.
		return permanentError{fmt.Errorf("the claim %s has no volume yet", name)}
	}
	if !slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany) && look.Template != nil {
		theirs := &look.Template.Spec.Template.Spec
		pod.Spec.NodeSelector, pod.Spec.Affinity, pod.Spec.Tolerations = theirs.NodeSelector, theirs.Affinity, theirs.Tolerations
	}
	return nil
}
