package kube

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// submitTimeout limits the writes of a submit, which an interrupt does not cancel.
const submitTimeout = time.Minute

// Submit creates a Workflow, after the ConfigMap with its code, which may be nil. If it fails it leaves
// neither behind.
func (c *Client) Submit(ctx context.Context, workflow *v1alpha1.Workflow, code *corev1.ConfigMap) error {
	return c.SubmitWithSecret(ctx, workflow, code, nil)
}

// SubmitWithSecret is Submit for a Workflow that also needs the result of EnvSecret, which may be nil.
func (c *Client) SubmitWithSecret(ctx context.Context, workflow *v1alpha1.Workflow, code *corev1.ConfigMap, secret *corev1.Secret) error {
	workflow.Namespace = c.Namespace
	return c.withCode(ctx, code, func(ctx context.Context) (metav1.OwnerReference, func() error, error) {
		err := c.withEnvSecret(ctx, workflow, secret, func() error {
			return c.Create(ctx, workflow, client.FieldValidation(metav1.FieldValidationStrict))
		})
		// The Secret has its owner by now, and is deleted with it.
		return ownerReference("Workflow", workflow), func() error { return c.Delete(ctx, workflow) }, err
	})
}

// SubmitCron is Submit for a CronWorkflow. One of the same name is updated, and stays suspended if it was.
// before is what that was, and nil for a new one.
func (c *Client) SubmitCron(ctx context.Context, cron *v1alpha1.CronWorkflow, code *corev1.ConfigMap) (before *v1alpha1.CronWorkflow, err error) {
	cron.Namespace = c.Namespace
	err = c.withCode(ctx, code, func(ctx context.Context) (metav1.OwnerReference, func() error, error) {
		undo := func() error { return c.Delete(ctx, cron) }
		err := c.Create(ctx, cron, client.FieldValidation(metav1.FieldValidationStrict))
		if apierrors.IsAlreadyExists(err) {
			before, err = c.updateCron(ctx, cron)
			undo = func() error {
				_, err := c.updateCron(ctx, before)
				return err
			}
		}
		return ownerReference("CronWorkflow", cron), undo, err
	})
	if err != nil || before == nil {
		return nil, err
	}
	// If this fails, the next submit tries again. At the latest, the code is deleted with the CronWorkflow.
	_ = c.releaseOldCode(ctx, cron)
	return before, nil
}

func (c *Client) updateCron(ctx context.Context, cron *v1alpha1.CronWorkflow) (before *v1alpha1.CronWorkflow, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		before = &v1alpha1.CronWorkflow{}
		if err := c.Get(ctx, c.key(cron.Name), before); err != nil {
			return err
		}
		after := before.DeepCopy()
		after.Labels, after.Annotations = labels.Merge(after.Labels, cron.Labels), labels.Merge(after.Annotations, cron.Annotations)
		after.Spec = cron.Spec
		after.Spec.Suspend = cron.Spec.Suspend || before.Spec.Suspend
		patch := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
		if err := c.Patch(ctx, after, patch, client.FieldValidation(metav1.FieldValidationStrict)); err != nil {
			return err
		}
		*cron = *after
		return nil
	})
	return before, err
}

// withCode creates the code first, so that no pod waits for it. Then write creates the owner of the code.
func (c *Client) withCode(
	ctx context.Context, code *corev1.ConfigMap,
	write func(context.Context) (owner metav1.OwnerReference, undo func() error, err error),
) error {
	// The writes below cannot be interrupted, so first check that the cluster answers.
	if err := c.List(ctx, &v1alpha1.WorkflowList{}, c.inNamespace(), client.Limit(1)); err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), submitTimeout)
	defer cancel()
	if code == nil {
		_, _, err := write(ctx)
		return err
	}
	stored, err := c.putCode(ctx, code)
	if err != nil {
		return err
	}
	owner, undo, err := write(ctx)
	if appliedByUser(stored) {
		return err
	}
	if err == nil {
		if err = c.adoptCode(ctx, code, owner); err != nil {
			err = errors.Join(err, undo())
		}
	}
	if err != nil {
		c.dropIfUnowned(ctx, stored)
	}
	return err
}

// ownerReference leaves blockOwnerDeletion unset, which would need a permission on the owner's finalizers.
func ownerReference(kind string, owner metav1.Object) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind, Name: owner.GetName(), UID: owner.GetUID()}
}

func (c *Client) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: c.Namespace, Name: name}
}

func (c *Client) inNamespace() client.InNamespace { return client.InNamespace(c.Namespace) }
