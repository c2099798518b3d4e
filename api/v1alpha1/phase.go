package v1alpha1

// Phase is the state of a run, a segment or a step.
// +kubebuilder:validation:MaxLength=32
type Phase string

// The phases. Only a step can be Skipped.
const (
	Pending   Phase = "Pending"
	Running   Phase = "Running"
	Suspended Phase = "Suspended"
	Succeeded Phase = "Succeeded"
	Failed    Phase = "Failed"
	Cancelled Phase = "Cancelled"
	Skipped   Phase = "Skipped"
)

// Final reports whether the phase can no longer change.
func (p Phase) Final() bool {
	return p == Succeeded || p == Failed || p == Cancelled || p == Skipped
}

// The values of Attempt.Outcome. Only OutcomeFailed uses up a retry.
const (
	OutcomeSucceeded = "Succeeded"
	OutcomeFailed    = "Failed"
	OutcomeCancelled = "Cancelled"
	OutcomeDisrupted = "Disrupted"
	OutcomeQueued    = "Queued"
	// OutcomeOutOfMemory is that of an attempt after which the step starts again with more memory.
	OutcomeOutOfMemory = "OutOfMemory"
	// OutcomeGaveWay is that of a half-placed group that gave up its nodes for another.
	OutcomeGaveWay = "GaveWay"
)

// Condition types.
const (
	// ConditionComplete is true once a run or a segment has succeeded.
	ConditionComplete = "Complete"
	// ConditionFailed is true once a run or a segment has failed or was cancelled.
	ConditionFailed = "Failed"
	// ConditionReady is true while a CronWorkflow is valid and not suspended.
	ConditionReady = "Ready"
)

// Reasons that Roiergasias sets. A waiting pod can also show one of Kubernetes' own, such as
// ImagePullBackOff or Unschedulable.
const (
	ReasonInvalid          = "Invalid"
	ReasonStepFailed       = "StepFailed"
	ReasonTimeout          = "Timeout"
	ReasonCancelled        = "Cancelled"
	ReasonSuspended        = "Suspended"
	ReasonAwaitingApproval = "AwaitingApproval"
	ReasonAwaitingTurn     = "AwaitingTurn"
	ReasonQueued           = "Queued"
	ReasonDeactivated      = "Deactivated"
	ReasonStarting         = "Starting"
	ReasonRetrying         = "Retrying"
	ReasonStopping         = "Stopping"
	ReasonCached           = "Cached"
	ReasonReused           = "Reused"
	ReasonConditionFalse   = "ConditionFalse"
	ReasonStoppedEarly     = "StoppedEarly"
	ReasonEmptyMatrix      = "EmptyMatrix"
	ReasonValueSkipped     = "ValueSkipped"
	ReasonNotReached       = "NotReached"
	ReasonNotRequested     = "NotRequested"
	ReasonBadValue         = "BadValue"
	ReasonDisrupted        = "Disrupted"
	ReasonNodeLost         = "NodeLost"
	ReasonOutOfMemory      = "OutOfMemory"
	ReasonPodFailed        = "PodFailed"
	ReasonPodRefused       = "PodRefused"
	ReasonJobRefused       = "JobRefused"
	ReasonJobDeleted       = "JobDeleted"
	ReasonStepRunDeleted   = "StepRunDeleted"
	ReasonReportLost       = "ReportLost"
	ReasonAbandoned        = "Abandoned"
	ReasonGaveWay          = "GaveWay"
)
