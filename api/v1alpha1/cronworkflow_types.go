package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CronWorkflow starts Workflows on a schedule, as a CronJob starts Jobs.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=rcw,categories=roiergasias
// +kubebuilder:printcolumn:name="Schedule",type=string,JSONPath=".spec.schedule"
// +kubebuilder:printcolumn:name="Timezone",type=string,JSONPath=".spec.timeZone"
// +kubebuilder:printcolumn:name="Last Schedule",type=date,JSONPath=".status.lastScheduleTime"
// +kubebuilder:printcolumn:name="Last Look",type=date,JSONPath=".status.changed.lastLookTime"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=".status.conditions[?(@.type==\"Ready\")].message"
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 52",message="a CronWorkflow's name has at most 52 characters"
// +operator-sdk:csv:customresourcedefinitions:displayName="Cron Workflow",resources={{Workflow,v1alpha1,""}}
type CronWorkflow struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what to run and when. All of it may change; started Workflows are not affected.
	Spec CronWorkflowSpec `json:"spec"`

	// Status says what runs and when it last did.
	// +optional
	Status CronWorkflowStatus `json:"status,omitzero"`
}

// CronWorkflowList is a list of CronWorkflows.
// +kubebuilder:object:root=true
type CronWorkflowList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CronWorkflow `json:"items"`
}

// CronWorkflowSpec has CronJob's fields under CronJob's names.
type CronWorkflowSpec struct {
	// Schedule is in cron format, such as "0 3 * * *" or "@daily".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	Schedule string `json:"schedule"`

	// TimeZone is the schedule's zone, such as Europe/Athens. The default is UTC.
	// +kubebuilder:validation:MaxLength=128
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	TimeZone string `json:"timeZone,omitempty"`

	// ConcurrencyPolicy says what happens while an earlier run is active. Allow, the default, starts
	// another; Forbid waits for it; Replace deletes it.
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	ConcurrencyPolicy ConcurrencyPolicy `json:"concurrencyPolicy,omitempty"`

	// StartingDeadlineSeconds is how late a run may still start. The default is no limit.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	StartingDeadlineSeconds *int64 `json:"startingDeadlineSeconds,omitempty"`

	// SuccessfulJobsHistoryLimit is how many succeeded Workflows are kept. The default is 3.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	SuccessfulJobsHistoryLimit *int32 `json:"successfulJobsHistoryLimit,omitempty"`

	// FailedJobsHistoryLimit is how many failed or cancelled Workflows are kept. The default is 1.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	FailedJobsHistoryLimit *int32 `json:"failedJobsHistoryLimit,omitempty"`

	// Suspend keeps new runs from starting.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,xDescriptors={"urn:alm:descriptor:com.tectonic.ui:booleanSwitch"}
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// Changed lists URLs of objects or prefixes, which may use the template's params. At each time, a run
	// starts only if what lies there differs from what the last successful run was started for.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Changed []Line `json:"changed,omitempty"`

	// WorkflowTemplate is the Workflow to start. Its steps can read run.scheduledTime.
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	WorkflowTemplate WorkflowTemplate `json:"workflowTemplate"`
}

// ConcurrencyPolicy says what a CronWorkflow does while an earlier run is active.
// +kubebuilder:validation:Enum=Allow;Forbid;Replace
// +kubebuilder:validation:MaxLength=32
type ConcurrencyPolicy string

// The concurrency policies.
const (
	AllowConcurrent   ConcurrencyPolicy = "Allow"
	ForbidConcurrent  ConcurrencyPolicy = "Forbid"
	ReplaceConcurrent ConcurrencyPolicy = "Replace"
)

// WorkflowTemplate describes the Workflows that a CronWorkflow starts.
type WorkflowTemplate struct {
	// Metadata holds their labels and annotations.
	// +optional
	Metadata TemplateMetadata `json:"metadata,omitzero"`

	// Spec is their spec.
	Spec WorkflowSpec `json:"spec"`
}

// TemplateMetadata holds labels and annotations.
type TemplateMetadata struct {
	// Labels go on each Workflow.
	// +kubebuilder:validation:MaxProperties=256
	// +optional
	Labels map[string]Line `json:"labels,omitempty"`

	// Annotations go on each Workflow.
	// +kubebuilder:validation:MaxProperties=256
	// +optional
	Annotations map[string]Text `json:"annotations,omitempty"`
}

// CronWorkflowStatus says what a CronWorkflow runs and when it last did.
type CronWorkflowStatus struct {
	// Active lists the Workflows that have not ended, the newest 1000 at most.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	// +operator-sdk:csv:customresourcedefinitions:type=status
	// +optional
	Active []RunReference `json:"active,omitempty"`

	// LastScheduleTime is the scheduled time of the latest Workflow that was started.
	// +operator-sdk:csv:customresourcedefinitions:type=status
	// +optional
	LastScheduleTime *metav1.Time `json:"lastScheduleTime,omitempty"`

	// LastSuccessfulTime is when a Workflow last succeeded.
	// +operator-sdk:csv:customresourcedefinitions:type=status
	// +optional
	LastSuccessfulTime *metav1.Time `json:"lastSuccessfulTime,omitempty"`

	// Changed says when the URLs in spec.changed were last listed, and what was found.
	// +operator-sdk:csv:customresourcedefinitions:type=status
	// +optional
	Changed *ChangedStatus `json:"changed,omitempty"`

	// Succeeded holds the scheduled times whose runs have succeeded, also once those are deleted. backfill skips them.
	// +optional
	Succeeded SucceededTimes `json:"succeeded,omitzero"`

	// Conditions holds Ready, which gives the next run's time or says why there is none.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=type
	// +operator-sdk:csv:customresourcedefinitions:type=status,xDescriptors={"urn:alm:descriptor:io.kubernetes.conditions"}
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
