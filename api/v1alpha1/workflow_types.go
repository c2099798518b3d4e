package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Workflow is one run of a pipeline.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=rwf,categories=roiergasias
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Steps",type=string,JSONPath=".status.progress"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.reason"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=".status.message"
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="a Workflow's name has at most 63 characters"
// +operator-sdk:csv:customresourcedefinitions:displayName="Workflow",resources={{StepRun,v1alpha1,""},{Job,v1,""},{ConfigMap,v1,""},{Pod,v1,""}}
type Workflow struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what to run. Only suspend, cancel, cancelFinally, approved, parallelism and ttlAfterFinished may change.
	// +kubebuilder:validation:XValidation:rule="has(self.steps) ? has(oldSelf.steps) && self.steps == oldSelf.steps : !has(oldSelf.steps)",fieldPath=".steps",message="cannot change, as a Workflow is one run: to run it again use roiergasias submit or retry, or apply it under a new name"
	// +kubebuilder:validation:XValidation:rule="has(self.finally) ? has(oldSelf.finally) && self.finally == oldSelf.finally : !has(oldSelf.finally)",fieldPath=".finally",message="cannot change, as a Workflow is one run: to run it again use roiergasias submit or retry, or apply it under a new name"
	// +kubebuilder:validation:XValidation:rule="has(self.params) ? has(oldSelf.params) && self.params == oldSelf.params : !has(oldSelf.params)",fieldPath=".params",message="cannot change, as a Workflow is one run: to run it again use roiergasias submit or retry, or apply it under a new name"
	// +kubebuilder:validation:XValidation:rule="has(self.env) ? has(oldSelf.env) && self.env == oldSelf.env : !has(oldSelf.env)",fieldPath=".env",message="cannot change, as a Workflow is one run: to run it again use roiergasias submit or retry, or apply it under a new name"
	// +kubebuilder:validation:XValidation:rule="has(self.files) ? has(oldSelf.files) && self.files == oldSelf.files : !has(oldSelf.files)",fieldPath=".files",message="cannot change, as a Workflow is one run: to run it again use roiergasias submit or retry, or apply it under a new name"
	// +kubebuilder:validation:XValidation:rule="has(self.source) ? has(oldSelf.source) && self.source == oldSelf.source : !has(oldSelf.source)",fieldPath=".source",message="cannot change, as a Workflow is one run: to run it again use roiergasias submit or retry, or apply it under a new name"
	// +kubebuilder:validation:XValidation:rule="has(self.store) ? has(oldSelf.store) && self.store == oldSelf.store : !has(oldSelf.store)",fieldPath=".store",message="cannot change, as a Workflow is one run: to run it again use roiergasias submit or retry, or apply it under a new name"
	// +kubebuilder:validation:XValidation:rule="has(self.image) ? has(oldSelf.image) && self.image == oldSelf.image : !has(oldSelf.image)",fieldPath=".image",message="cannot change, as a Workflow is one run: to run it again use roiergasias submit or retry, or apply it under a new name"
	// +kubebuilder:validation:XValidation:rule="has(self.node) ? has(oldSelf.node) && self.node == oldSelf.node : !has(oldSelf.node)",fieldPath=".node",message="cannot change, as a Workflow is one run: to run it again use roiergasias submit or retry, or apply it under a new name"
	// +kubebuilder:validation:XValidation:rule="has(self.resources) ? has(oldSelf.resources) && self.resources == oldSelf.resources : !has(oldSelf.resources)",fieldPath=".resources",message="cannot change, as a Workflow is one run: to run it again use roiergasias submit or retry, or apply it under a new name"
	// +kubebuilder:validation:XValidation:rule="has(self.envFrom) ? has(oldSelf.envFrom) && self.envFrom == oldSelf.envFrom : !has(oldSelf.envFrom)",fieldPath=".envFrom",message="cannot change, as a Workflow is one run: to run it again use roiergasias submit or retry, or apply it under a new name"
	// +kubebuilder:validation:XValidation:rule="has(self.jobTemplate) ? has(oldSelf.jobTemplate) && self.jobTemplate == oldSelf.jobTemplate : !has(oldSelf.jobTemplate)",fieldPath=".jobTemplate",message="cannot change, as a Workflow is one run: to run it again use roiergasias submit or retry, or apply it under a new name"
	// +kubebuilder:validation:XValidation:rule="has(self.timeout) ? has(oldSelf.timeout) && self.timeout == oldSelf.timeout : !has(oldSelf.timeout)",fieldPath=".timeout",message="cannot change, as a Workflow is one run: to run it again use roiergasias submit or retry, or apply it under a new name"
	// +kubebuilder:validation:XValidation:rule="has(self.handoff) ? has(oldSelf.handoff) && self.handoff == oldSelf.handoff : !has(oldSelf.handoff)",fieldPath=".handoff",message="cannot change, as a Workflow is one run: to run it again use roiergasias submit or retry, or apply it under a new name"
	// +kubebuilder:validation:XValidation:rule="has(self.reuse) ? has(oldSelf.reuse) && self.reuse == oldSelf.reuse : !has(oldSelf.reuse)",fieldPath=".reuse",message="cannot change, as a Workflow is one run: to run it again use roiergasias submit or retry, or apply it under a new name"
	// +kubebuilder:validation:XValidation:rule="has(self.rerun) ? has(oldSelf.rerun) && self.rerun == oldSelf.rerun : !has(oldSelf.rerun)",fieldPath=".rerun",message="cannot change, as a Workflow is one run: to run it again use roiergasias submit or retry, or apply it under a new name"
	// +kubebuilder:validation:XValidation:rule="has(self.workflowYAML) ? has(oldSelf.workflowYAML) && self.workflowYAML == oldSelf.workflowYAML : !has(oldSelf.workflowYAML)",fieldPath=".workflowYAML",message="cannot change, as a Workflow is one run: to run it again use roiergasias submit or retry, or apply it under a new name"
	// +kubebuilder:validation:XValidation:rule="!oldSelf.?cancel.orValue(false) || self.?cancel.orValue(false)",fieldPath=".cancel",message="cannot be unset: to run the Workflow again use roiergasias retry"
	Spec WorkflowSpec `json:"spec"`

	// Status says where the run is, and why it waits or failed.
	// +optional
	Status WorkflowStatus `json:"status,omitzero"`
}

// WorkflowList is a list of Workflows.
// +kubebuilder:object:root=true
type WorkflowList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Workflow `json:"items"`
}

// WorkflowSpec is a pipeline and the controls of its run.
// +kubebuilder:validation:XValidation:rule="has(self.steps) != has(self.workflowYAML)",message="give one of steps and workflowYAML"
type WorkflowSpec struct {
	// Steps run in order, or as their needs say.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Steps []Step `json:"steps,omitempty"`

	// Finally lists steps that run last, whatever happened. They can read run.phase, run.failedStep and run.message.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Finally []Step `json:"finally,omitempty"`

	// Notify lists who is sent a message when the run ends or waits for approval.
	// It is read when the run starts, and later edits are ignored.
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Notify []Receiver `json:"notify,omitempty"`

	// Params are strings that steps read as ${{ params.NAME }}.
	// +kubebuilder:validation:MaxProperties=256
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Params map[string]Text `json:"params,omitempty"`

	// Env holds variables for every script.
	// +kubebuilder:validation:MaxProperties=256
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Env map[string]Text `json:"env,omitempty"`

	// Python names the file in the code that lists the steps' Python packages: uv.lock, pyproject.toml or a requirements
	// file. uv installs them before the script. It is read when the run starts, and later edits are ignored.
	// +kubebuilder:validation:MaxLength=1024
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Python string `json:"python,omitempty"`

	// Files is code, inline by path. A file that starts with #! is executable.
	// +kubebuilder:validation:MaxProperties=1000
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Files map[string]Text `json:"files,omitempty"`

	// Root is the directory that holds the code: that of this file, which is the default, or one above it, such as "..".
	// Only the roiergasias command reads it.
	// +kubebuilder:validation:MaxLength=256
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Root string `json:"root,omitempty"`

	// Source is the directory that roiergasias submit shipped. Files override it.
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Source *Source `json:"source,omitempty"`

	// Store keeps outputs, logs, checkpoints and the cache. Without one, files cannot pass between pods.
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Store *Store `json:"store,omitempty"`

	PodSettings `json:",inline"`

	// Parallelism is the most segments that run at once. The default on a cluster is no limit. It may change.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100000
	// +operator-sdk:csv:customresourcedefinitions:type=spec,xDescriptors={"urn:alm:descriptor:com.tectonic.ui:number"}
	// +optional
	Parallelism *int32 `json:"parallelism,omitempty"`

	// Timeout is a deadline for the steps, such as 12h, counted from the start of the run.
	// +kubebuilder:validation:MaxLength=64
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Timeout string `json:"timeout,omitempty"`

	// TTLAfterFinished deletes the Workflow this long after it ends, such as 7d. It may change.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h|d))+)$')",message="must be a duration, such as 30m, 12h or 7d"
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="TTL After Finished"
	// +optional
	TTLAfterFinished string `json:"ttlAfterFinished,omitempty"`

	// Handoff says when the next segment may start. JobComplete, the default, waits for the Job, so that
	// its GPU and quota are free. With Early it starts when the runner has stored its results.
	// Ahead also starts its pod while the last one still works, and so holds a node early.
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Handoff Handoff `json:"handoff,omitempty"`

	// Suspend keeps new segments from starting. It may change.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,xDescriptors={"urn:alm:descriptor:com.tectonic.ui:booleanSwitch"}
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// Cancel terminates the running steps; finally still runs. It may be set, but never unset.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,xDescriptors={"urn:alm:descriptor:com.tectonic.ui:booleanSwitch"}
	// +optional
	Cancel bool `json:"cancel,omitempty"`

	// CancelFinally cancels the run and stops its finally steps too. Unsetting it has no effect.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,xDescriptors={"urn:alm:descriptor:com.tectonic.ui:booleanSwitch"}
	// +optional
	CancelFinally bool `json:"cancelFinally,omitempty"`

	// Approved names the steps with approval that may start. It may change.
	// +kubebuilder:validation:MaxItems=1100
	// +listType=atomic
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Approved []StepName `json:"approved,omitempty"`

	// Reuse names an earlier Workflow in this namespace whose finished, unchanged steps are not run again.
	// +kubebuilder:validation:MaxLength=63
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Reuse string `json:"reuse,omitempty"`

	// Rerun names steps that run even if reuse or the cache has a result for them.
	// +kubebuilder:validation:MaxItems=1100
	// +listType=atomic
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Rerun []StepName `json:"rerun,omitempty"`

	// RerunCombinations names combinations, such as train[3], that run even if reuse or the cache has a result for them.
	// It is read when the run starts, and later edits are ignored.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	RerunCombinations []Line `json:"rerunCombinations,omitempty"`

	// Resume gives each step that runs again its checkpoint from the Workflow in reuse, even if the step or
	// the code has changed. It is read when the run starts, and later edits are ignored.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,xDescriptors={"urn:alm:descriptor:com.tectonic.ui:booleanSwitch"}
	// +optional
	Resume bool `json:"resume,omitempty"`

	// Until names a step. Only it, the steps that it waits for, and finally run; the others are skipped.
	// It is read when the run starts, and later edits are ignored.
	// +kubebuilder:validation:MaxLength=63
	// +operator-sdk:csv:customresourcedefinitions:type=spec
	// +optional
	Until string `json:"until,omitempty"`

	// WorkflowYAML is a version 0.1 file, in place of steps.
	// +operator-sdk:csv:customresourcedefinitions:type=spec,displayName="Version 0.1 File"
	// +optional
	WorkflowYAML *WorkflowYAML `json:"workflowYAML,omitempty"`
}

// Handoff says when a segment counts as done.
// +kubebuilder:validation:Enum=JobComplete;Early;Ahead
// +kubebuilder:validation:MaxLength=32
type Handoff string

// The kinds of hand-off.
const (
	HandoffJobComplete Handoff = "JobComplete"
	HandoffEarly       Handoff = "Early"
	HandoffAhead       Handoff = "Ahead"
)

// Source says where shipped code is. roiergasias submit writes it.
// +kubebuilder:validation:XValidation:rule="!(has(self.configMapName) && has(self.manifest))",message="give at most one of configMapName and manifest"
type Source struct {
	// ConfigMapName names a ConfigMap that holds the code as code.tar.gz.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ConfigMapName string `json:"configMapName,omitempty"`

	// Manifest is the digest under which the store holds the code.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Manifest string `json:"manifest,omitempty"`

	// Data is the digest under which the store holds the local data of relative file:// downloads.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Data string `json:"data,omitempty"`

	// Digest identifies the content of all the code.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Digest string `json:"digest,omitempty"`

	// Inputs holds, for each step with inputs, a digest of the code that they match. reuse compares it.
	// +kubebuilder:validation:MaxProperties=1100
	// +optional
	Inputs map[string]Line `json:"inputs,omitempty"`

	// Python holds, for each file that a python field names, a digest of it and of all that it includes. reuse compares it.
	// +kubebuilder:validation:MaxProperties=1101
	// +optional
	Python map[string]Line `json:"python,omitempty"`

	// DigestWithoutFile is Digest without the workflow file itself. A retry keeps checkpoints if it is unchanged.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	DigestWithoutFile string `json:"digestWithoutFile,omitempty"`

	// Unmatched holds the patterns of inputs that match no code, each with the ignore rule that hid its files, if any.
	// +kubebuilder:validation:MaxProperties=256
	// +optional
	Unmatched map[string]Line `json:"unmatched,omitempty"`

	// Warnings are about the code as a whole. Status shows them on the first step.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Warnings []Line `json:"warnings,omitempty"`
}

// Store is a bucket or a volume claim.
// +kubebuilder:validation:XValidation:rule="has(self.url) != has(self.claimName)",message="give one of url and claimName"
// +kubebuilder:validation:XValidation:rule="!has(self.secretName) || has(self.url)",message="secretName goes with url"
type Store struct {
	// URL is a bucket with an optional prefix: s3://, gs:// or azblob://.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	URL string `json:"url,omitempty"`

	// SecretName names a Secret with the bucket's credentials. Scripts do not get its variables.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	SecretName string `json:"secretName,omitempty"`

	// ClaimName names a PersistentVolumeClaim that every pod of the run can mount.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ClaimName string `json:"claimName,omitempty"`
}

// WorkflowYAML is a version 0.1 file.
type WorkflowYAML struct {
	// Name is the file's name, without .yaml.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=248
	Name string `json:"name"`

	// YAML is the file's text.
	// +kubebuilder:validation:MaxLength=524288
	YAML string `json:"yaml"`
}
