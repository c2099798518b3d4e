package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// StepRun is one segment of a Workflow, or one combination of a sweep: a ConfigMap and a Job.
// The operator creates it. Read its status for detail; its spec is internal.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=rsr,categories=roiergasias
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=".status.node"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.reason"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=".status.message"
// +kubebuilder:printcolumn:name="Steps",type=string,JSONPath=".spec.steps",priority=1
// +operator-sdk:csv:customresourcedefinitions:displayName="Step Run",resources={{Job,v1,""},{ConfigMap,v1,""},{Service,v1,""},{Pod,v1,""}}
type StepRun struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is internal.
	Spec StepRunSpec `json:"spec"`

	// Status reports on the Job and its steps.
	// +optional
	Status StepRunStatus `json:"status,omitzero"`
}

// StepRunList is a list of StepRuns.
// +kubebuilder:object:root=true
type StepRunList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []StepRun `json:"items"`
}

// StepRunSpec is internal.
type StepRunSpec struct {
	// Segment is the number of the segment in the Workflow's plan, from 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100000
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	Segment int32 `json:"segment"`

	// Steps names the steps that run, in order.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	Steps []StepName `json:"steps"`

	// Index is the index of the combination in a sweep.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Index *int32 `json:"index,omitempty"`

	// Matrix holds the axes of the combination.
	// +kubebuilder:validation:MaxProperties=32
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Matrix map[string]Line `json:"matrix,omitempty"`

	// Work is the runner's instructions, as versioned JSON.
	// +kubebuilder:validation:MaxLength=1048576
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	Work string `json:"work"`

	// JobTemplate is the Job template with all pod settings merged in.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	JobTemplate *runtime.RawExtension `json:"jobTemplate,omitempty"`

	// Retries is the number of extra attempts after a failure.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Retries int32 `json:"retries,omitempty"`

	// WorkflowYAML is the segment as a version 0.1 file, for a template that brings its own command.
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	WorkflowYAML *WorkflowYAML `json:"workflowYAML,omitempty"`

	// Settings are what the operator needs to know from the Workflow's spec. StepRuns of release 0.2.0 have none.
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Settings *SegmentSettings `json:"settings,omitempty"`

	// Kept is the result of a combination that is taken over from an earlier run. Such a StepRun has no Work and gets no Job.
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Kept *KeptResult `json:"kept,omitempty"`

	// Held says that the segment's turn has not come. Its pod may start, and Work is a draft from which it only prepares.
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Held bool `json:"held,omitempty"`

	// Hit is the report of a look that found all the steps in the cache. Such a StepRun gets no Job.
	// +kubebuilder:validation:MaxLength=4096
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Hit string `json:"hit,omitempty"`

	// Stop terminates the segment. It holds the reason: Cancelled or Timeout.
	// +kubebuilder:validation:MaxLength=128
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Stop string `json:"stop,omitempty"`
}

// KeptResult is how a combination ended in an earlier run.
type KeptResult struct {
	// From is the run that made it.
	From RunReference `json:"from"`

	// Result becomes the StepRun's status.
	Result StepResult `json:"result"`
}

// SegmentSettings are copied into every StepRun of a run, so they name large data and never hold it.
type SegmentSettings struct {
	// Finally says that the steps are finally steps.
	Finally bool `json:"finally,omitempty"`

	// Cache says that at least one of the steps is cached.
	Cache bool `json:"cache,omitempty"`

	// Python says that at least one of the steps has python, so that the pod needs uv.
	Python bool `json:"python,omitempty"`

	// Workspace is the volume for the workspace, if it has one.
	Workspace *Workspace `json:"workspace,omitempty"`

	// Entrypoint says that the image's entrypoint starts the runner.
	Entrypoint bool `json:"entrypoint,omitempty"`

	// Replicas is the number of ranks, if the step is a group. One rank is a group too.
	Replicas int32 `json:"replicas,omitempty"`

	// MaxMemory is the step's maxMemory. The Job template's first container has a memory limit that is no greater.
	MaxMemory Quantity `json:"maxMemory,omitempty"`

	// EarlyHandoff says that the segment succeeds without waiting for its Job to complete.
	EarlyHandoff bool `json:"earlyHandoff,omitempty"`

	// Ahead says that the pods of the next segments may start once this one has a node.
	Ahead bool `json:"ahead,omitempty"`

	// InlineFiles says that the pod needs spec.files of the Workflow that owns this StepRun.
	InlineFiles bool `json:"inlineFiles,omitempty"`

	// SourceConfigMap names the ConfigMap that holds the shipped code.
	// +kubebuilder:validation:MaxLength=253
	SourceConfigMap string `json:"sourceConfigMap,omitempty"`

	// StoreBucket says that the store is a bucket.
	StoreBucket bool `json:"storeBucket,omitempty"`

	// StoreSecret names the Secret with the bucket's credentials.
	// +kubebuilder:validation:MaxLength=253
	StoreSecret string `json:"storeSecret,omitempty"`

	// StoreClaim names the PersistentVolumeClaim that holds the store.
	// +kubebuilder:validation:MaxLength=253
	StoreClaim string `json:"storeClaim,omitempty"`
}

// StepRunStatus reports on a segment.
type StepRunStatus struct {
	State `json:",inline"`

	// Conditions are Complete and Failed, as on a Job.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=type
	// +operator-sdk:csv:customresourcedefinitions:type=status,xDescriptors={"urn:alm:descriptor:io.kubernetes.conditions"}
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// JobUID is the UID of the segment's one Job, which has the StepRun's name.
	// If each attempt has a Job of its own, it is that of the latest.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	JobUID string `json:"jobUID,omitempty"`

	// Ahead says what became of a Job that started before the segment's turn: Held, Used, Leaving or Gone.
	// That Job has a name of its own.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Ahead string `json:"ahead,omitempty"`

	// Node is the node of the latest attempt.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Node string `json:"node,omitempty"`

	// BlockedSince is when the pod began to wait for something that the user must fix, such as an image or a Secret.
	// The segment fails if that lasts too long.
	// +optional
	BlockedSince *metav1.MicroTime `json:"blockedSince,omitempty"`

	// WaitingSince is when a segment of finally began to wait for its pod, after a cancel or the run's timeout.
	// +optional
	WaitingSince *metav1.MicroTime `json:"waitingSince,omitempty"`

	// Attempts lists the segment's pods, or its attempts on a laptop, oldest first.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Attempts []Attempt `json:"attempts,omitempty"`

	// Steps has the results of the latest attempt that ended, for the steps that it reached.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	// +optional
	Steps []StepDetail `json:"steps,omitempty"`

	// Live shows how far a pod with several steps is, before it ends. Nothing is decided by it.
	// +optional
	Live *LiveSteps `json:"live,omitempty"`
}

// LiveSteps is what the runner has told of its steps in a pod's log.
type LiveSteps struct {
	// Pod is the pod's name.
	// +kubebuilder:validation:MaxLength=253
	Pod string `json:"pod"`

	// Steps has the steps that have succeeded, and then the one that runs.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	Steps []StepDetail `json:"steps"`
}

// Attempt is one try at a segment.
type Attempt struct {
	// Pod is the pod's name. In a group it is that of rank 0.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Pod string `json:"pod,omitempty"`

	// Node is the pod's node.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Node string `json:"node,omitempty"`

	// Outcome is Succeeded, Failed, OutOfMemory, Disrupted, Queued, GaveWay or Cancelled, and empty until the attempt ends.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Outcome string `json:"outcome,omitempty"`

	// StartTime is when the runner started.
	// +optional
	StartTime *metav1.MicroTime `json:"startTime,omitempty"`

	// CompletionTime is when the attempt ended.
	// +optional
	CompletionTime *metav1.MicroTime `json:"completionTime,omitempty"`

	// Job names the attempt's own Job, in a step with replicas or maxMemory.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Job string `json:"job,omitempty"`

	// MemoryLimit is the memory limit of each of its pods, in a step with maxMemory.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	MemoryLimit string `json:"memoryLimit,omitempty"`

	// Ranks has an entry for each rank of a group, from rank 0. The oldest attempts of a large group lose theirs.
	// +kubebuilder:validation:MaxItems=1024
	// +listType=atomic
	// +optional
	Ranks []Rank `json:"ranks,omitempty"`

	// FailedRank is the rank that failed or was disrupted first, and so ended the attempt of a group.
	// +optional
	FailedRank *int32 `json:"failedRank,omitempty"`
}

// Rank says where one rank of a group runs. It is empty on a laptop, and until the rank has a pod.
type Rank struct {
	// Pod is the pod's name.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Pod string `json:"pod,omitempty"`

	// Node is the pod's node.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Node string `json:"node,omitempty"`
}

// StepDetail is a step's result and where its time went.
type StepDetail struct {
	StepResult `json:",inline"`

	// FetchMillis is the time spent on inputs and downloads, before the script.
	// +optional
	FetchMillis int64 `json:"fetchMillis,omitempty"`

	// StoreMillis is the time spent on outputs and uploads, after the script.
	// +optional
	StoreMillis int64 `json:"storeMillis,omitempty"`
}
