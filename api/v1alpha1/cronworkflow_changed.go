package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// ChangeAnnotation is on a run that a change started, and on a retry of that run. It names the CronWorkflow,
	// the scheduled time and the digest of the data. Only the operator reads its value.
	ChangeAnnotation = "roiergasias.io/change"
	// LookLabel is on the pod that looks at a CronWorkflow's changed. Its value is the CronWorkflow's name.
	LookLabel = "roiergasias.io/look"
)

// ChangedStatus says what a CronWorkflow knows about the URLs in its changed.
type ChangedStatus struct {
	// Message says what the last look found.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`

	// Result is how the last look ended: Changed, Unchanged, Empty or Failed.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Result LookResult `json:"result,omitempty"`

	// LastLookTime is when the last look ended.
	// +optional
	LastLookTime *metav1.Time `json:"lastLookTime,omitempty"`

	// LastScheduleTime is the scheduled time of that look.
	// +optional
	LastScheduleTime *metav1.Time `json:"lastScheduleTime,omitempty"`

	// Succeeded is the data of the latest run that a change started and that succeeded.
	// +optional
	Succeeded *SeenData `json:"succeeded,omitempty"`

	// Looking is the current look.
	// +optional
	Looking *Look `json:"looking,omitempty"`

	// Alert tells the template's receivers of the last time that looks began to fail.
	// +optional
	Alert *LookAlert `json:"alert,omitempty"`
}

// LookAlert is about the first of a series of failed looks.
type LookAlert struct {
	// ScheduledTime is the scheduled time of that look.
	ScheduledTime metav1.Time `json:"scheduledTime"`

	// Message says why it failed.
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message"`

	// Notices has an entry for each receiver.
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	Notices []Notice `json:"notices"`
}

// LookResult is how a look ended.
type LookResult string

// The results of a look. Only LookChanged starts a run.
const (
	LookChanged   LookResult = "Changed"
	LookUnchanged LookResult = "Unchanged"
	LookEmpty     LookResult = "Empty"
	LookFailed    LookResult = "Failed"
)

// SeenData is what a look found, and the run that it started.
type SeenData struct {
	// Digest stands for the URLs, and for the names and versions of their objects.
	// +kubebuilder:validation:MaxLength=128
	Digest string `json:"digest"`

	// ScheduledTime is the scheduled time of the look.
	ScheduledTime metav1.Time `json:"scheduledTime"`

	// Run is the Workflow's name. It may have been deleted.
	// +kubebuilder:validation:MaxLength=253
	Run string `json:"run"`
}

// Look is one listing of the URLs in changed.
type Look struct {
	// Pod is the name of the pod that lists them.
	// +kubebuilder:validation:MaxLength=253
	Pod string `json:"pod"`

	// ScheduledTime is the time that the look is for.
	ScheduledTime metav1.Time `json:"scheduledTime"`

	// StartTime is when the look began.
	StartTime metav1.Time `json:"startTime"`

	// Generation is that of the CronWorkflow. After an edit, the look begins again.
	Generation int64 `json:"generation"`

	// Ended says that only its pod is left to delete.
	// +optional
	Ended bool `json:"ended,omitempty"`

	// LostPods counts the pods that ended without an answer.
	// +optional
	LostPods int32 `json:"lostPods,omitempty"`
}
