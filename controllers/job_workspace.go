package controllers

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/podspec"
)

// This file gives a pod the disk that it works on, and takes it back.

// +kubebuilder:rbac:groups="",resources=pods,verbs=delete

const (
	// releaseAfter lets those who follow a pod's log read its end before the pod is deleted.
	releaseAfter = 15 * time.Second
	// openShiftGroups holds the groups that a namespace's pods may have, as in 1000620000/10000.
	openShiftGroups = "openshift.io/sa.scc.supplemental-groups"

	diskAdvice = "; to work on a volume, set workspace: {size: ...}, or raise ephemeral-storage in resources"
)

// workVolume returns the volume for the workspace. Kubernetes creates the claim of an ephemeral volume, and deletes it with the pod.
func workVolume(sr *v1alpha1.StepRun) (corev1.VolumeSource, error) {
	workspace := sr.Spec.Settings.Workspace
	if workspace == nil {
		return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}, nil
	}
	if err := podspec.CheckQuantity(string(workspace.Size)); err != nil {
		return corev1.VolumeSource{}, fmt.Errorf("the size of the workspace: %w", err)
	}
	claim := &corev1.PersistentVolumeClaimTemplate{ObjectMeta: metav1.ObjectMeta{Labels: childLabels(sr, nil)}}
	claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(string(workspace.Size))}
	if workspace.StorageClassName != "" {
		claim.Spec.StorageClassName = new(workspace.StorageClassName)
	}
	return corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: claim}}, nil
}

// openWorkspace gives a pod an fsGroup, since only root can write to a new volume without one.
func (w *jobWorkload) openWorkspace(ctx context.Context, pod *corev1.PodSpec) error {
	if w.sr.Spec.Settings.Workspace == nil || !needsGroup(pod) {
		return nil
	}
	namespace := &corev1.Namespace{}
	if err := w.uncached.Get(ctx, client.ObjectKey{Name: w.sr.Namespace}, namespace); err != nil {
		return fmt.Errorf("find the group for the workspace: %w", err)
	}
	pod.SecurityContext = cmp.Or(pod.SecurityContext, &corev1.PodSecurityContext{})
	pod.SecurityContext.FSGroup = new(groupIn(namespace))
	pod.SecurityContext.FSGroupChangePolicy = cmp.Or(pod.SecurityContext.FSGroupChangePolicy, new(corev1.FSGroupChangeOnRootMismatch))
	return nil
}

// needsGroup is false for a pod that has an fsGroup or asks for root. It is also false if the template mounts a volume
// that outlives the pod, because the kubelet would change the group of every file there.
func needsGroup(pod *corev1.PodSpec) bool {
	shared := ptr.Deref(pod.SecurityContext, corev1.PodSecurityContext{})
	user := cmp.Or(ptr.Deref(pod.Containers[0].SecurityContext, corev1.SecurityContext{}).RunAsUser, shared.RunAsUser)
	return shared.FSGroup == nil && ptr.Deref(user, 1) != 0 && !slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool {
		writable := v.PersistentVolumeClaim != nil && !v.PersistentVolumeClaim.ReadOnly || v.CSI != nil && !ptr.Deref(v.CSI.ReadOnly, false)
		return writable && !strings.HasPrefix(v.Name, podspec.ReservedPrefix)
	})
}

var firstNumber = regexp.MustCompile(`^[0-9]+`)

// groupIn returns a group that the namespace allows. On OpenShift that is the first of its range.
func groupIn(namespace *corev1.Namespace) int64 {
	if group, err := strconv.ParseInt(firstNumber.FindString(namespace.Annotations[openShiftGroups]), 10, 64); err == nil {
		return group
	}
	return nonRootUser
}

// releaseTime returns when to delete a pod that has ended, or zero. Its claim lasts as long as the pod exists.
// So the pod goes once the StepRun and the Job have recorded its end, unless it has the only log that the CLI can read.
func (w *jobWorkload) releaseTime(pod *corev1.Pod) time.Time {
	settings := ptr.Deref(w.sr.Spec.Settings, v1alpha1.SegmentSettings{})
	if settings.Workspace == nil || !settings.StoreBucket || pod.DeletionTimestamp != nil || slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer) {
		return time.Time{}
	}
	recorded := w.sr.Status.CompletionTime
	for _, attempt := range w.sr.Status.Attempts {
		if ownsPod(&attempt, pod) {
			recorded = cmp.Or(attempt.CompletionTime, recorded)
		}
	}
	if recorded == nil {
		return time.Time{}
	}
	return recorded.Add(releaseAfter)
}

// mentionWorkspace adds what a pod without a node asks for, because the scheduler names neither a claim's size nor its class.
func mentionWorkspace(w *wait, workspace *v1alpha1.Workspace) *wait {
	if workspace != nil && w.reason == corev1.PodReasonUnschedulable {
		class := "the default storage class"
		if workspace.StorageClassName != "" {
			class = "the storage class " + workspace.StorageClassName
		}
		w.message += fmt.Sprintf(" (its workspace needs a volume of %s, of %s)",
			workspace.Size, class)
	}
	return w
}

// adviseOnDisk names the cure for a pod that was evicted for the disk space that it used.
func adviseOnDisk(pod *corev1.Pod, result *attemptResult) {
	switch pressure := podCondition(pod, corev1.DisruptionTarget, corev1.ConditionTrue); {
	case pressure == nil && pod.Status.Reason == "Evicted" && len(failedContainers(pod)) > 0:
		result.failure.message = strings.TrimSuffix(result.failure.message, ".") + diskAdvice
	// Only the kubelet's message says which resource the node ran out of.
	case pressure != nil && strings.Contains(pressure.Message, string(corev1.ResourceEphemeralStorage)):
		result.disruption = strings.TrimRight(result.disruption, ". ") + diskAdvice
	}
}
