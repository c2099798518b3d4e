package v1alpha1

// Step is one script, with what it reads and what it passes on.
type Step struct {
	// Name is unique in the workflow: lower-case letters, digits and hyphens.
	Name StepName `json:"name"`

	// Run is the script. A reference such as ${{ params.rate }} always reaches it as text, never as code.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=524288
	Run string `json:"run"`

	// Shell is the interpreter and its arguments; the script's path is appended.
	// The default is bash -eo pipefail where there is a bash, else sh -e, with pipefail if sh has it.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Shell []Line `json:"shell,omitempty"`

	// Needs names the steps that must end first. Absent means the step before; [] means none.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	// +optional
	Needs []StepName `json:"needs,omitzero"`

	// Env holds variables for the script, over the workflow's.
	// +kubebuilder:validation:MaxProperties=256
	// +optional
	Env map[string]Text `json:"env,omitempty"`

	// Python replaces the workflow's python for this step. "" means none.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Python *string `json:"python,omitempty"`

	// Inputs are globs that narrow the code and the ancestors' outputs that the step starts with.
	// Absent means all of them; [] means none. "!PATTERN" leaves out what it matches.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Inputs []Line `json:"inputs,omitzero"`

	// Outputs are globs for the files that later steps get. One that matches nothing fails the step.
	// "!PATTERN" leaves out what it matches. If the step removes a file that they match, later steps do not get it.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Outputs []Line `json:"outputs,omitempty"`

	// Download lists objects or prefixes to fetch before the script.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Download []Transfer `json:"download,omitempty"`

	// Upload lists files or directories to publish after the script succeeds.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Upload []Transfer `json:"upload,omitempty"`

	// Matrix runs the step once for each combination of its axes' values.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	Matrix map[string]Axis `json:"matrix,omitempty"`

	// MatrixFrom takes axes from values that hold JSON lists, such as rate: steps.plan.rates.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	MatrixFrom map[string]Line `json:"matrixFrom,omitempty"`

	// Combinations lists maps with the same keys. Each key is an axis. All sources of axes are crossed.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	// +optional
	Combinations []Combination `json:"combinations,omitzero"`

	// CombinationsFrom names a value or a param that holds such a list as JSON, such as steps.plan.trials.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	CombinationsFrom string `json:"combinationsFrom,omitempty"`

	// Sample draws combinations at random from ranges.
	// +optional
	Sample *Sample `json:"sample,omitempty"`

	// Exclude drops each combination that has all the values of one of these maps.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Exclude []Combination `json:"exclude,omitempty"`

	// Best picks one combination. Later steps get only its files, values and axes.
	// +optional
	Best *Best `json:"best,omitempty"`

	// MaxFailures is how many combinations may fail without failing the step. Later steps get those that succeeded,
	// and there must be one.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +optional
	MaxFailures int32 `json:"maxFailures,omitempty"`

	// Parallelism is the most combinations that run at once. The workflow's parallelism applies too.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Parallelism *int32 `json:"parallelism,omitempty"`

	// When is a CEL condition, such as steps.train.accuracy > 0.95. The step is skipped if it is false.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	When string `json:"when,omitempty"`

	// Approval makes the step wait until its name is in spec.approved.
	// +optional
	Approval bool `json:"approval,omitempty"`

	// Retries is the number of extra attempts after a failure. Eviction and preemption do not use up a retry.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +optional
	Retries int32 `json:"retries,omitempty"`

	// Timeout limits the running time of each attempt, such as 90m. Queueing does not count.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Timeout string `json:"timeout,omitempty"`

	// IdleTimeout fails an attempt whose script writes no output and no value for this long, such as 20m.
	// In a group, it is enough that one rank writes.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	IdleTimeout string `json:"idleTimeout,omitempty"`

	// Replicas runs the script in this many pods together, as for torchrun: a number from 1 to 256, or a reference.
	// When one of them fails or is disrupted, all stop.
	// +optional
	Replicas Number `json:"replicas,omitempty"`

	// MaxMemory lets a step that is killed for memory start again with twice its memory limit, up to this.
	// That does not use up a retry.
	// +optional
	MaxMemory Quantity `json:"maxMemory,omitempty"`

	// Cache takes the result from the store when the script and all that it reads are unchanged.
	// +optional
	Cache bool `json:"cache,omitempty"`

	// Isolate gives the step a pod of its own.
	// +optional
	Isolate bool `json:"isolate,omitempty"`

	PodSettings `json:",inline"`

	// Origin is written by the roiergasias command when it expands uses. You do not write it.
	// +optional
	Origin *Origin `json:"origin,omitempty"`
}

// Transfer pairs a place in a bucket with a place in the workspace.
type Transfer struct {
	// URL is an object or a prefix: s3://, gs://, azblob:// or file://. A download may also be one file at https:// or http://.
	// A relative file:// download is local data, which only roiergasias submit can send to a cluster.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	URL string `json:"url"`

	// Path is a file or a directory, relative to the workspace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Path string `json:"path"`

	// Optional leaves a download out if there is nothing at its URL. One that is denied or unreachable still fails the step.
	// +optional
	Optional bool `json:"optional,omitempty"`

	// SHA256 is the digest that a download must have, in hexadecimal. Any other fails the step, and the message shows it.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	SHA256 string `json:"sha256,omitempty"`
}

// Best names the value that decides a sweep. The lowest index wins a tie, and NaN is ignored.
// +kubebuilder:validation:XValidation:rule="has(self.max) != has(self.min)",message="give one of max and min"
type Best struct {
	// Max picks the combination that wrote the greatest number for this value.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Max string `json:"max,omitempty"`

	// Min picks the combination that wrote the least number for this value.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Min string `json:"min,omitempty"`

	// StopAfter stops poor combinations early. From this write of the value on, a combination is stopped if its
	// best so far is worse than the median of at least three others' at that write. A cluster needs a store for it.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	StopAfter *int32 `json:"stopAfter,omitempty"`
}
