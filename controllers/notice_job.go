package controllers

import (
	"encoding/base64"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/notice"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

const (
	noticeContainer = "notify"
	// noticeTimeout is how long a notice's Job may be refused, and then how long it may take.
	noticeTimeout = 10 * time.Minute
	// The operator deletes a notice's Job. These end one whose run is gone.
	noticeJobDeadline = noticeTimeout + time.Minute
	noticeJobTTL      = time.Hour
	// noticePods is how many pods a Job tries, if they are evicted or killed.
	noticePods = 5
)

// noticeJobName has at most 57 characters, so that a pod's name is not cut.
func noticeJobName(wf *v1alpha1.Workflow, n v1alpha1.Notice) string {
	run := strings.ReplaceAll(wf.Name[:min(len(wf.Name), 37)], ".", "-")
	return "notify-" + strings.TrimRight(run, "-") + "-" + notice.ID(wf, n)[:12]
}

// buildNoticeJob takes none of the workflow's settings, since the notice may be about a mistake in them.
func buildNoticeJob(wf *v1alpha1.Workflow, n v1alpha1.Notice, body *notice.Body, image string) *batchv1.Job {
	labels := map[string]string{v1alpha1.NoticeLabel: wf.Name}
	job := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: noticeJobName(wf, n), Namespace: wf.Namespace, Labels: labels},
		Spec: batchv1.JobSpec{
			BackoffLimit:            new(int32(noticePods - 1)),
			ActiveDeadlineSeconds:   new(int64(noticeJobDeadline.Seconds())),
			TTLSecondsAfterFinished: new(int32(noticeJobTTL.Seconds())),
			PodFailurePolicy: &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
				Action: batchv1.PodFailurePolicyActionFailJob, // The runner has done the retrying.
				OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{
					ContainerName: new(noticeContainer), Operator: batchv1.PodFailurePolicyOnExitCodesOpIn, Values: []int32{protocol.ExitFailed},
				},
			}}},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: map[string]string{v1alpha1.ContainerAnnotation: noticeContainer}},
				Spec: corev1.PodSpec{
					RestartPolicy: corev1.RestartPolicyNever, TerminationGracePeriodSeconds: new(int64(5)),
					AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
					SecurityContext: &corev1.PodSecurityContext{
						RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
					},
					Containers: []corev1.Container{noticeSender(n, body, image)},
				},
			},
		},
	}
	// The notice of a run's end has no owner, so that it still goes out if a script deletes the run at once.
	if n.Event == v1alpha1.EventApproval {
		job.OwnerReferences = ownedBy(wf, "Workflow")
	}
	return job
}

func noticeSender(n v1alpha1.Notice, body *notice.Body, image string) corev1.Container {
	amounts := func(cpu, memory string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
	}
	return corev1.Container{
		Name: noticeContainer, Image: image, Command: []string{"/runner", protocol.NotifyCommand},
		Env: []corev1.EnvVar{
			{Name: protocol.NoticeEnv, Value: base64.StdEncoding.EncodeToString(body.JSON())},
			{Name: protocol.NotifyURLEnv, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
				LocalObjectReference: corev1.LocalObjectReference{Name: n.SecretName}, Key: v1alpha1.NotifyKey,
			}}},
		},
		Resources:              corev1.ResourceRequirements{Requests: amounts("50m", "64Mi"), Limits: amounts("200m", "128Mi")},
		TerminationMessagePath: protocol.ReportPath,
		SecurityContext:        lockedDown(),
	}
}
