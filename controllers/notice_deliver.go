package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/notice"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// This file follows one notice from the creation of its Job to its outcome.

const (
	// maxNoticeJobs keeps something that deletes finished Jobs at once from making a notice repeat for ever.
	maxNoticeJobs    = 3
	maxNoticeMessage = 1024
)

func setDelivery(n *v1alpha1.Notice, delivery v1alpha1.Delivery, message string) {
	n.Delivery, n.Message = delivery, clip.Head(message, maxNoticeMessage)
}

// composer returns what the notice at a position says, or nil if the API server no longer has it as Sending.
type composer func(position int) (*notice.Body, error)

// deliverAll moves on each notice that is on its way. It returns when to look again, and the Jobs that are spent.
// Delete those only after the notices are saved: a Job that is gone without a recorded outcome is created again.
func (r *NoticeReconciler) deliverAll(
	ctx context.Context, wf *v1alpha1.Workflow, notices []v1alpha1.Notice, compose composer,
) (requeue time.Time, spent []*batchv1.Job, _ error) {
	var errs []error
	for i := range notices {
		n := &notices[i]
		if n.Delivery != v1alpha1.Sending {
			continue
		}
		job, err := r.deliver(ctx, wf, n, func() (*notice.Body, error) { return compose(i) })
		if errs = append(errs, err); job != nil && n.Delivery != v1alpha1.Sending {
			spent = append(spent, job)
		}
		// Most notices take seconds. One that is stuck is looked at less and less often.
		now := r.clock.Now()
		requeue = earliest(requeue, now.Add(min(max(now.Sub(n.Time.Time)/5, time.Second), refusalRetryDelay)))
	}
	return requeue, spent, errors.Join(errs...)
}

// ownSpent gives spent Jobs an owner before their outcome is saved. Nothing else would find one that a kill then leaves behind.
func (c clients) ownSpent(ctx context.Context, spent []*batchv1.Job, owners []metav1.OwnerReference) error {
	var errs []error
	for _, job := range spent {
		if before := job.DeepCopy(); len(job.OwnerReferences) == 0 {
			job.OwnerReferences = owners
			errs = append(errs, client.IgnoreNotFound(c.Patch(ctx, job, client.MergeFrom(before))))
		}
	}
	return errors.Join(errs...)
}

// deliver updates a notice, and returns its Job if it has one.
func (r *NoticeReconciler) deliver(
	ctx context.Context, wf *v1alpha1.Workflow, n *v1alpha1.Notice, compose func() (*notice.Body, error),
) (*batchv1.Job, error) {
	job := &batchv1.Job{}
	if err := r.uncached.Get(ctx, client.ObjectKey{Namespace: wf.Namespace, Name: noticeJobName(wf, *n)}, job); apierrors.IsNotFound(err) {
		body, err := compose()
		if body == nil {
			return nil, err
		}
		return nil, r.createNoticeJob(ctx, wf, n, body)
	} else if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	if err := r.uncached.List(ctx, &pods, client.InNamespace(wf.Namespace), client.MatchingLabels{batchv1.ControllerUidLabel: string(job.UID)}); err != nil {
		return nil, err
	}
	if delivery, message := noticeOutcome(job, pods.Items); delivery != v1alpha1.Sending {
		setDelivery(n, delivery, message)
		return job, nil
	}
	cause, err := r.unblock(ctx, wf, job, pods.Items)
	if failed := jobCondition(job, batchv1.JobFailed); failed != nil {
		setDelivery(n, v1alpha1.NotSent, cmp.Or(n.Message, "its Job failed: "+failed.Message))
	} else if min(r.clock.Since(n.Time.Time), r.clock.Since(job.CreationTimestamp.Time)) >= noticeTimeout {
		setDelivery(n, v1alpha1.NotSent, gaveUp(cmp.Or(cause, n.Message, "its pod did not finish")))
	} else if err == nil {
		setDelivery(n, v1alpha1.Sending, cause)
	}
	return job, err
}

func gaveUp(cause string) string {
	return fmt.Sprintf("gave up after %.0f minutes: %s", noticeTimeout.Minutes(), cause)
}

// createNoticeJob tries at least once, however long the operator was down.
func (r *NoticeReconciler) createNoticeJob(ctx context.Context, wf *v1alpha1.Workflow, n *v1alpha1.Notice, body *notice.Body) error {
	if n.Jobs >= maxNoticeJobs {
		setDelivery(n, v1alpha1.NotSent, fmt.Sprintf("its Job was deleted %d times before its outcome was read; it may have arrived", n.Jobs))
		return nil
	}
	err := r.Create(ctx, buildNoticeJob(wf, *n, body, r.runnerImage))
	if err == nil {
		n.Jobs++
		setDelivery(n, v1alpha1.Sending, "")
		return nil
	} else if !refusedForNow(err) && !rejected(err) {
		return client.IgnoreAlreadyExists(err)
	}
	cause := "its Job was refused: " + err.Error()
	freed, freeErr := r.freeQuotaFor(ctx, wf, cause)
	switch {
	case malformed(err):
		setDelivery(n, v1alpha1.NotSent, cause)
	case !freed && r.clock.Since(n.Time.Time) >= noticeTimeout:
		setDelivery(n, v1alpha1.NotSent, gaveUp(cause))
	default:
		setDelivery(n, v1alpha1.Sending, cause)
	}
	return freeErr
}

// noticeOutcome reads the runner's own exit, so that an injected sidecar that runs on does not matter.
func noticeOutcome(job *batchv1.Job, pods []corev1.Pod) (delivery v1alpha1.Delivery, message string) {
	if jobComplete(job) {
		return v1alpha1.Sent, ""
	}
	delivery = v1alpha1.Sending
	for i := range pods {
		switch exit := mainState(&pods[i]).Terminated; {
		case exit == nil:
		case exit.ExitCode == protocol.ExitSucceeded:
			return v1alpha1.Sent, ""
		case exit.ExitCode == protocol.ExitFailed:
			delivery, message = v1alpha1.NotSent, cmp.Or(exit.Message, "its pod failed")
		}
	}
	return delivery, message
}

// unblock returns what keeps a notice's pod from running, if anything does. It removes the causes that it can.
func (r *NoticeReconciler) unblock(ctx context.Context, wf *v1alpha1.Workflow, job *batchv1.Job, pods []corev1.Pod) (cause string, _ error) {
	if jobSuspended(job) {
		return "its Job is suspended, as by a queue", r.joinQueue(ctx, wf, job)
	}
	for i := range pods {
		if pod := &pods[i]; !podEnded(pod) {
			if w := explainPod(pod, nil); w.reason != v1alpha1.ReasonStarting {
				cause = w.message
			}
			return cause, nil
		}
	}
	// A new Job has had no time for a pod, and the search reads all events of the namespace.
	if r.clock.Since(job.CreationTimestamp.Time) < 2*quotaRetryDelay {
		return "", nil
	}
	var events corev1.EventList
	err := r.uncached.List(ctx, &events, client.InNamespace(job.Namespace), client.MatchingFields{"involvedObject.uid": string(job.UID), "reason": "FailedCreate"})
	if err != nil || len(events.Items) == 0 {
		return "", err
	}
	cause = "its pod was refused: " + strings.TrimPrefix(warningText(&events.Items[len(events.Items)-1]), "Error creating: ")
	_, err = r.freeQuotaFor(ctx, wf, cause)
	return cause, err
}

// joinQueue gives a Job the run's queue. That is needed only where Kueue holds every Job that names none.
func (r *NoticeReconciler) joinQueue(ctx context.Context, wf *v1alpha1.Workflow, job *batchv1.Job) error {
	queue := wf.Labels[v1alpha1.QueueLabel]
	if queue == "" || job.Labels[v1alpha1.QueueLabel] != "" {
		return nil
	}
	before := job.DeepCopy()
	metav1.SetMetaDataLabel(&job.ObjectMeta, v1alpha1.QueueLabel, queue)
	return client.IgnoreNotFound(r.Patch(ctx, job, client.MergeFrom(before)))
}

// freeQuotaFor deletes one finished Job of the run, if such Jobs fill the quota that a refusal names.
func (r *NoticeReconciler) freeQuotaFor(ctx context.Context, wf *v1alpha1.Workflow, refusal string) (freed bool, _ error) {
	if !jobQuota.MatchString(refusal) {
		return false, nil
	}
	stepRuns, err := r.cachedStepRuns(ctx, wf.Namespace, wf.UID)
	if err != nil {
		return false, err
	}
	// The pod of a failed segment may be needed for debugging, so it goes last.
	for _, phase := range []v1alpha1.Phase{v1alpha1.Succeeded, v1alpha1.Cancelled, v1alpha1.Failed} {
		for i := range stepRuns {
			if sr := &stepRuns[i]; sr.Status.Phase == phase && sr.Spec.Settings != nil {
				if freed, err := (&jobWorkload{clients: r.clients, sr: sr}).deleteJob(ctx, sr); freed || err != nil {
					return freed, err
				}
			}
		}
	}
	return false, nil
}
