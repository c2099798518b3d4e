package v1alpha1

// Labels and annotations.
const (
	// WorkflowLabel holds the Workflow's name on each of its children, pods included.
	WorkflowLabel = "roiergasias.io/workflow"
	// StepRunLabel holds the StepRun's name on its ConfigMap, Job and pods.
	StepRunLabel = "roiergasias.io/steprun"
	// StepLabel holds the name of a segment's first step.
	StepLabel = "roiergasias.io/step"
	// CronWorkflowLabel holds the CronWorkflow's name on the Workflows that it starts.
	CronWorkflowLabel = "roiergasias.io/cronworkflow"
	// NoticeLabel holds the Workflow's name on the Job and the pod that send one of its notices. They have no WorkflowLabel.
	NoticeLabel = "roiergasias.io/notice"
	// PipelineLabel holds the name in the workflow file, which all runs of that file share.
	PipelineLabel = "roiergasias.io/pipeline"
	// NodeLabel is the node label that the node field selects on.
	NodeLabel = "node.roiergasias"
	// QueueLabel names a Kueue queue. It is copied from a Workflow to its Jobs.
	QueueLabel = "kueue.x-k8s.io/queue-name"

	// ScheduledTimeAnnotation holds the RFC 3339 time for which a CronWorkflow started a Workflow.
	ScheduledTimeAnnotation = "roiergasias.io/scheduled-time"
	// FileAnnotation holds the path of the file that a run came from, for retry.
	FileAnnotation = "roiergasias.io/file"
	// ParamsAnnotation lists, with commas, the params that -p overrode, for retry.
	ParamsAnnotation = "roiergasias.io/params"
	// ChangedDataAnnotation lists, with commas, the steps whose downloads retry found changed. It is read when the run starts.
	ChangedDataAnnotation = "roiergasias.io/changed-data"
	// CommitAnnotation holds the git commit that a run's code came from. Steps get it as ROI_COMMIT.
	CommitAnnotation = "roiergasias.io/commit"
	// BranchAnnotation holds the branch of that commit, unless the head was detached.
	BranchAnnotation = "roiergasias.io/branch"
	// DirtyAnnotation is "true" if the code had changes that were not committed, and otherwise "false".
	DirtyAnnotation = "roiergasias.io/dirty"
	// ContainerAnnotation names, on a pod, the container that runs the steps. kubectl reads it too.
	ContainerAnnotation = "kubectl.kubernetes.io/default-container"

	// CodeKey is the binaryData key under which a ConfigMap holds code, as a gzipped tar archive.
	CodeKey = "code.tar.gz"
)
