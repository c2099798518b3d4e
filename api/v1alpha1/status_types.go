package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MaxMessage is the most bytes in any message of a status.
const MaxMessage = 4096

// MaxWarnings is the most warnings that a step shows.
const MaxWarnings = 10

// State is what runs, segments and steps all report.
type State struct {
	// Phase is Pending, Running, Suspended, Succeeded, Failed or Cancelled; a step can also be Skipped.
	// The last four are final.
	// +operator-sdk:csv:customresourcedefinitions:type=status,xDescriptors={"urn:alm:descriptor:io.kubernetes.phase"}
	// +optional
	Phase Phase `json:"phase,omitempty"`

	// Reason says in one word why it waits or how it ended.
	// +kubebuilder:validation:MaxLength=128
	// +operator-sdk:csv:customresourcedefinitions:type=status,xDescriptors={"urn:alm:descriptor:io.kubernetes.phase:reason"}
	// +optional
	Reason string `json:"reason,omitempty"`

	// Message says the same in a sentence.
	// +kubebuilder:validation:MaxLength=4096
	// +operator-sdk:csv:customresourcedefinitions:type=status,xDescriptors={"urn:alm:descriptor:text"}
	// +optional
	Message string `json:"message,omitempty"`

	// StartTime is when it started.
	// +optional
	StartTime *metav1.MicroTime `json:"startTime,omitempty"`

	// CompletionTime is when it reached a final phase.
	// +optional
	CompletionTime *metav1.MicroTime `json:"completionTime,omitempty"`
}

// WorkflowStatus summarises a run. Detail, such as each combination of a sweep, is on the StepRuns.
type WorkflowStatus struct {
	State `json:",inline"`

	// Progress is the number of steps that succeeded, and of all steps.
	// +kubebuilder:validation:MaxLength=32
	// +operator-sdk:csv:customresourcedefinitions:type=status,xDescriptors={"urn:alm:descriptor:text"}
	// +optional
	Progress string `json:"progress,omitempty"`

	// Conditions are Complete and Failed, as on a Job.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=type
	// +operator-sdk:csv:customresourcedefinitions:type=status,xDescriptors={"urn:alm:descriptor:io.kubernetes.conditions"}
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Steps has one entry for each step, those of finally last.
	// +kubebuilder:validation:MaxItems=1100
	// +listType=atomic
	// +operator-sdk:csv:customresourcedefinitions:type=status
	// +optional
	Steps []StepSummary `json:"steps,omitempty"`

	// Notify says whether the messages of spec.notify were sent. It may change after the run has ended.
	// +optional
	Notify *NotifyStatus `json:"notify,omitempty"`

	// Plan is internal: what was decided for this run and must survive an upgrade.
	// +optional
	Plan *RecordedPlan `json:"plan,omitempty"`
}

// StepResult is the state of one step, or of one combination of a sweep.
type StepResult struct {
	// Name is the step's name.
	Name StepName `json:"name"`

	State `json:",inline"`

	// ExitCode is the exit status of a script that failed.
	// +optional
	ExitCode *int32 `json:"exitCode,omitempty"`

	// FailedRank is the rank of a group that failed first. The message, the exit code and the last lines are its own.
	// +optional
	FailedRank *int32 `json:"failedRank,omitempty"`

	// LastLines is the end of a failed step's output.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	LastLines string `json:"lastLines,omitempty"`

	// Values are what the step wrote to $ROI_VALUES, as many as fit. No value is ever truncated.
	// +kubebuilder:validation:MaxProperties=1024
	// +optional
	Values map[string]Line `json:"values,omitempty"`

	// ValuesOmitted says that the step wrote more values than are shown. The store has them all.
	// +optional
	ValuesOmitted bool `json:"valuesOmitted,omitempty"`

	// Lists describes the values that combinationsFrom reads and that are too large to show.
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	// +optional
	Lists []ListSummary `json:"lists,omitempty"`

	// Usage is the memory, CPU and GPU that its script used. A cached step has none.
	// +optional
	Usage *Usage `json:"usage,omitempty"`

	// Warnings say where the step may not do what its author thinks, each with its cause and its fix.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Warnings []Line `json:"warnings,omitempty"`
}

// StepSummary summarises one declared step.
type StepSummary struct {
	StepResult `json:",inline"`

	// Node is the node that ran the step last.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Node string `json:"node,omitempty"`

	// Attempts counts the attempts of a step that is not a sweep, once there is more than one.
	// +optional
	Attempts int32 `json:"attempts,omitempty"`

	// Matrix counts the combinations of a sweep.
	// +optional
	Matrix *MatrixSummary `json:"matrix,omitempty"`

	// ReusedFrom is the run that produced the result of a step that was not run again.
	// +optional
	ReusedFrom *RunReference `json:"reusedFrom,omitempty"`

	// WaitingSince is when a step of finally began to wait for its approval or its StepRun, after a cancel or the run's timeout.
	// +optional
	WaitingSince *metav1.MicroTime `json:"waitingSince,omitempty"`

	// Key is internal: a digest of the step's definition, which reuse compares.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Key string `json:"key,omitempty"`
}

// MatrixSummary counts the combinations of a sweep.
type MatrixSummary struct {
	// Total is the number of combinations.
	Total int32 `json:"total"`

	// Started is how many have started or were kept from an earlier run. They start in the order of their indexes.
	// +optional
	Started int32 `json:"started,omitempty"`

	// Succeeded is how many have succeeded.
	// +optional
	Succeeded int32 `json:"succeeded,omitempty"`

	// Failed is how many have failed.
	// +optional
	Failed int32 `json:"failed,omitempty"`

	// Stopped is how many were stopped early.
	// +optional
	Stopped int32 `json:"stopped,omitempty"`

	// FailedIndexes lists those that have failed, as in "1,4-6".
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	FailedIndexes string `json:"failedIndexes,omitempty"`

	// StoppedIndexes lists those that were stopped early, in the same form.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	StoppedIndexes string `json:"stoppedIndexes,omitempty"`

	// Kept lists the combinations that were not run again, by the run that made them.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	// +optional
	Kept []KeptCombinations `json:"kept,omitempty"`

	// Best is the index of the winner.
	// +optional
	Best *int32 `json:"best,omitempty"`

	// UploadWarning says how the combinations' uploads may replace each other. It is also among the step's warnings.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	UploadWarning string `json:"uploadWarning,omitempty"`
}

// KeptCombinations are the combinations of a sweep that one earlier run made.
type KeptCombinations struct {
	// From is that run.
	From RunReference `json:"from"`

	// Indexes lists them, as in "1,4-6".
	// +kubebuilder:validation:MaxLength=4096
	Indexes string `json:"indexes"`
}

// RunReference identifies a run, also after its Workflow is deleted.
type RunReference struct {
	// Name is the Workflow's name.
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// UID is the Workflow's UID, under which the store keeps its results.
	// +kubebuilder:validation:MaxLength=128
	UID string `json:"uid"`

	// Commit is the git commit of its code.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Commit string `json:"commit,omitempty"`

	// Dirty says that its code had changes that were not committed.
	// +optional
	Dirty bool `json:"dirty,omitempty"`

	// OtherCode says that its code differs from this run's, apart from the workflow file.
	// +optional
	OtherCode bool `json:"otherCode,omitempty"`

	// Code is internal: a digest of its code.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Code string `json:"code,omitempty"`
}

// RecordedPlan holds the decisions that are made once for a run.
type RecordedPlan struct {
	// Version is the format of this record.
	Version int32 `json:"version"`

	// Segments gives for each entry of status.steps the number of its segment, from 1.
	// +kubebuilder:validation:MaxItems=1100
	// +listType=atomic
	Segments []int32 `json:"segments"`

	// Origin identifies the namespace of a cluster, or the laptop, in the store.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Origin string `json:"origin,omitempty"`

	// CacheLooks is there if the run has cached steps, whose hits a small pod may find.
	// +optional
	CacheLooks *CacheLooks `json:"cacheLooks,omitempty"`

	// Python is spec.python as it was when the run started.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Python string `json:"python,omitempty"`

	// Workspace is spec.workspace as it was when the run started.
	// +optional
	Workspace *Workspace `json:"workspace,omitempty"`

	// Entrypoint is spec.entrypoint as it was when the run started.
	// +optional
	Entrypoint *bool `json:"entrypoint,omitempty"`

	// Resumes says which steps continue the unfinished work of earlier runs.
	// +kubebuilder:validation:MaxItems=1100
	// +listType=atomic
	// +optional
	Resumes []Resume `json:"resumes,omitempty"`

	// RerunCombinations is spec.rerunCombinations as it was when the run started.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	// +optional
	RerunCombinations []Line `json:"rerunCombinations,omitempty"`

	// Halt is what stopped the steps early: Cancelled or Timeout.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Halt string `json:"halt,omitempty"`

	// HaltTime is when the run was cancelled or timed out, even if only finally was left by then.
	// +optional
	HaltTime *metav1.MicroTime `json:"haltTime,omitempty"`

	// Stuck is what the steps were waiting for when the run timed out.
	// +optional
	Stuck *StuckStep `json:"stuck,omitempty"`

	// FinallyCancelled says that spec.cancelFinally was set at some time.
	// +optional
	FinallyCancelled bool `json:"finallyCancelled,omitempty"`
}

// StuckStep is a step that could not go on.
type StuckStep struct {
	// Step is the step's name.
	Step StepName `json:"step"`

	// Reason says in one word why it waited.
	// +kubebuilder:validation:MaxLength=128
	Reason string `json:"reason"`

	// Message says the same in a sentence.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Message string `json:"message,omitempty"`
}

// Resume lists the earlier runs whose unfinished work a step may continue, by UID, the latest first.
type Resume struct {
	// Step is the step's name.
	Step StepName `json:"step"`

	// Uploads are the runs in which its script may have finished before an upload failed.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Uploads []Line `json:"uploads,omitempty"`

	// Checkpoints are the runs whose checkpoint it may start from.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Checkpoints []Line `json:"checkpoints,omitempty"`

	// Withheld are the runs whose checkpoint it does not get, because something changed. A later run with resume gets it.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Withheld []Line `json:"withheld,omitempty"`
}
