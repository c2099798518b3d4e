package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Labels and annotations of the runs that a user starts for a CronWorkflow.
const (
	// StartedByLabel holds StartedByTrigger or StartedByBackfill. A run that the schedule started has none.
	StartedByLabel = "roiergasias.io/started-by"
	// StartedByTrigger marks a run of the command trigger.
	StartedByTrigger = "trigger"
	// StartedByBackfill marks a run of the command backfill.
	StartedByBackfill = "backfill"
	// RetryForLabel holds, on the retry of a CronWorkflow's run, that CronWorkflow's UID.
	RetryForLabel = "roiergasias.io/retry-for"
	// KeepForAnnotation holds a duration. For that long after a run's end, neither history limits nor ttlAfterFinished delete it.
	KeepForAnnotation = "roiergasias.io/keep-for"
)

// MaxTimeSpans is how many spans of succeeded times a CronWorkflow remembers.
const MaxTimeSpans = 500

// SucceededTimes are the scheduled times whose runs have succeeded.
type SucceededTimes struct {
	// Spans lists the times, the earliest first. Times that follow each other share a span.
	// +kubebuilder:validation:MaxItems=500
	// +listType=atomic
	// +optional
	Spans []TimeSpan `json:"spans,omitempty"`

	// ForgottenUntil is the end of the latest span that was dropped to make room. Nothing is added up to that time.
	// +optional
	ForgottenUntil *metav1.Time `json:"forgottenUntil,omitempty"`
}

// TimeSpan stands for two times, and all the times of a schedule between them.
type TimeSpan struct {
	// From is the first time.
	From metav1.Time `json:"from"`

	// To is the last time.
	To metav1.Time `json:"to"`

	// Schedule is the schedule as it was then. A single time may have none.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Schedule string `json:"schedule,omitempty"`

	// TimeZone is that schedule's zone.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
}
