package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// codeLabel marks the ConfigMaps that hold shipped code.
const codeLabel = "roiergasias.io/code"

// submittedAnnotation holds, on such a ConfigMap, when a submit created it, or a CronWorkflow was last submitted with it.
const submittedAnnotation = "roiergasias.io/submitted"

// collectorDelay is more than the garbage collector needs between reading an object's owners and deleting it.
const collectorDelay = time.Second

// CodeConfigMap returns the ConfigMap that holds an archive of code. It is named for its content, so all
// runs of the same code share it.
func CodeConfigMap(archive []byte) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{
			Name:   "roiergasias-code-" + tree.DigestOf(archive).Hex()[:24],
			Labels: map[string]string{codeLabel: "true"},
		},
		Immutable:  new(true),
		BinaryData: map[string][]byte{v1alpha1.CodeKey: archive},
	}
}

// putCode makes sure that the code is there, and returns its ConfigMap.
func (c *Client) putCode(ctx context.Context, code *corev1.ConfigMap) (*corev1.ConfigMap, error) {
	for {
		found := &corev1.ConfigMap{}
		err := c.Get(ctx, c.key(code.Name), found)
		if apierrors.IsNotFound(err) {
			found = code.DeepCopy()
			found.Namespace, found.Annotations = c.Namespace, submittedNow()
			err = c.Create(ctx, found)
		}
		switch {
		case apierrors.IsAlreadyExists(err):
		case err != nil:
			return nil, err
		case found.DeletionTimestamp != nil:
			if err := runs.Pause(ctx, collectorDelay/10); err != nil {
				return nil, fmt.Errorf("the ConfigMap %s is still being deleted: %w", code.Name, err)
			}
		case !bytes.Equal(found.BinaryData[v1alpha1.CodeKey], code.BinaryData[v1alpha1.CodeKey]):
			return nil, fmt.Errorf("the ConfigMap %s holds other code than its name says: delete it and submit again", code.Name)
		default:
			return found, nil
		}
	}
}

func submittedNow() map[string]string {
	return map[string]string{submittedAnnotation: time.Now().UTC().Format(time.RFC3339Nano)}
}

// appliedByUser reports whether the code came from kubectl or the like. Objects that do not own it use it,
// so it must get no owner, with which it would be deleted.
func appliedByUser(code *corev1.ConfigMap) bool {
	return len(code.OwnerReferences) == 0 && code.Annotations[submittedAnnotation] == ""
}

// adoptCode adds an owner to the code's ConfigMap, and creates it again if it was deleted with its last owner.
func (c *Client) adoptCode(ctx context.Context, code *corev1.ConfigMap, owner metav1.OwnerReference) error {
	for waited := false; ; {
		found := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: code.Name, Namespace: c.Namespace}}
		err := c.Patch(ctx, found, client.RawPatch(types.StrategicMergePatchType, ownerPatch(owner)))
		switch {
		case apierrors.IsNotFound(err) || err == nil && found.DeletionTimestamp != nil:
			_, err = c.putCode(ctx, code)
		case err != nil:
		case waited || !c.mayBeCollected(ctx, found.OwnerReferences, owner):
			return nil
		default:
			waited, err = true, runs.Pause(ctx, collectorDelay)
		}
		if err != nil {
			return err
		}
	}
}

// ownerPatch adds an owner. Owner references merge by UID, so it cannot undo another submit's patch.
func ownerPatch(owner metav1.OwnerReference) []byte {
	metadata := map[string]any{"ownerReferences": []any{owner}}
	if owner.Kind == "CronWorkflow" {
		// It may be an owner already. The object must change all the same, so that another submit's releaseOldCode conflicts.
		metadata["annotations"] = submittedNow()
	}
	patch, _ := json.Marshal(map[string]any{"metadata": metadata}) // It has only strings.
	return patch
}

// mayBeCollected reports whether the garbage collector may have decided to delete an object with these owners before
// the new owner was added. That cannot happen while an earlier owner exists.
func (c *Client) mayBeCollected(ctx context.Context, owners []metav1.OwnerReference, owner metav1.OwnerReference) bool {
	earlier := without(owners, owner.UID)
	const enough = 5
	for _, ref := range earlier[:min(len(earlier), enough)] {
		found := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind}}
		if c.Get(ctx, c.key(ref.Name), found) == nil && found.UID == ref.UID && found.DeletionTimestamp == nil {
			return false
		}
	}
	return len(earlier) > 0
}

// dropIfUnowned removes the code of a submit that failed. Another submit that needs it creates it again.
func (c *Client) dropIfUnowned(ctx context.Context, code *corev1.ConfigMap) {
	if len(code.OwnerReferences) == 0 {
		// It fails, as it should, if the ConfigMap has gained an owner.
		_ = c.Delete(ctx, code, client.Preconditions{UID: &code.UID, ResourceVersion: &code.ResourceVersion})
	}
}

// ShippedCode returns the ConfigMap with the code of a spec, or nil if the spec names none.
func (c *Client) ShippedCode(ctx context.Context, spec *v1alpha1.WorkflowSpec) (*corev1.ConfigMap, error) {
	name := codeName(spec)
	if name == "" {
		return nil, nil
	}
	var found corev1.ConfigMap
	if err := c.Get(ctx, c.key(name), &found); err != nil {
		return nil, err
	}
	return CodeConfigMap(found.BinaryData[v1alpha1.CodeKey]), nil
}

func codeName(spec *v1alpha1.WorkflowSpec) string {
	return ptr.Deref(spec.Source, v1alpha1.Source{}).ConfigMapName
}

func without(owners []metav1.OwnerReference, uid types.UID) []metav1.OwnerReference {
	return slices.DeleteFunc(slices.Clone(owners), func(ref metav1.OwnerReference) bool { return ref.UID == uid })
}
