package protocol

// A step with replicas is a group: that many runners, its ranks, run the same Work together. Step.Replicas has their
// number. The others keep a link to the runner of rank 0, which starts all scripts at once, stops them all, and commits.
// The runner gives the script its own variables, such as RANK and MASTER_ADDR, so a pod's spec has none of them.

// MaxReplicas is the most ranks in a group.
const MaxReplicas = 256

// What the operator gives each pod of a group, also of a group of one. The runner keeps these variables from scripts.
const (
	// GroupEnvPrefix starts the name of each.
	GroupEnvPrefix = "ROI_GROUP_"
	// GroupRankEnv is the pod's completion index.
	GroupRankEnv = GroupEnvPrefix + "RANK"
	// GroupLeaderEnv is the DNS name of rank 0's pod in this attempt.
	GroupLeaderEnv = GroupEnvPrefix + "LEADER"
	// GroupKeyEnv is a text that all pods of one attempt share, and no other attempt or StepRun has.
	GroupKeyEnv = GroupEnvPrefix + "KEY"
	// GroupGPUsEnv is the number of GPUs of each pod. It may be absent.
	GroupGPUsEnv = GroupEnvPrefix + "GPUS"

	// LeaderAnnotation is put on the pods of the other ranks as soon as rank 0's pod has an IP address, and holds that.
	// A downward API volume at GroupDir shows it as the file LeaderFile. A cluster's DNS may remember for 30 seconds
	// that a name did not exist, so a runner does not rely on GroupLeaderEnv alone.
	LeaderAnnotation = "roiergasias.io/leader"
	GroupDir         = "/roiergasias/group"
	LeaderFile       = "leader"

	// LinkPort is where rank 0's runner listens in a pod. MasterPort is left to its script.
	LinkPort   = 29499
	MasterPort = 29500
)

// Cause says which rank ended an attempt of a group, and how.
//
// The ranks agree on how an attempt ended before they exit, so all that still have the link report the same:
//
//	What happened              State of the step   Report.Cause     Exit status
//	Rank N failed first        Failed              {N}              ExitFailed
//	Rank N got SIGTERM         Interrupted         {N}              ExitInterrupted
//	Rank N's runner is gone    Interrupted         {N, Lost}        ExitInterrupted
//	timeout or idleTimeout     TimedOut            nil              ExitFailed
//	Idle after an OOM kill     Failed              nil              ExitFailed, with OutOfMemory; only with maxMemory
//	Merging or uploads failed  Failed              nil              ExitFailed, from rank 0 alone
//
// After a failure, the Message, ExitCode, OutOfMemory and Tail are rank N's, and the Message starts with "rank N: ".
// A script that crashes because its peer was interrupted or lost is no failure. A rank exits after a failure only once
// all scripts are gone and rank 0 has saved its checkpoint, so the Job may fail as soon as any pod does.
//
// Another rank than 0 exits with ExitSucceeded as soon as its own part is done, which says nothing about the step.
// The step has succeeded when rank 0 reports so. A group of one has no link, and reports as any step does.
type Cause struct {
	Rank int `json:"r"`
	// Lost says that the rank's runner vanished or fell silent. Only its pod can tell why. If that was killed for
	// memory or failed by itself, the rank has failed. Otherwise it was disrupted.
	// A rank that is cut off names one on the other side.
	Lost bool `json:"l,omitempty"`
}

// GroupReport chooses, from the reports of an attempt by rank, the one that speaks for the group. A report may be nil.
// The result is nil if none does: rank 0 has left no report, and the others at most that their own part is done.
func GroupReport(reports []*Report) (chosen *Report) {
	most := 0
	for rank, r := range reports {
		if weight := r.weight(rank); weight > most {
			chosen, most = r, weight
		}
	}
	return chosen
}

// weight is greater for a report that knows more of how its group ended.
func (r *Report) weight(rank int) int {
	if r == nil || len(r.Steps) == 0 {
		return 0
	}
	switch state := r.Steps[len(r.Steps)-1].State; {
	case state == Failed || state == TimedOut:
		return 4
	case state == Interrupted && (r.Cause == nil || !r.Cause.Lost):
		return 3
	case state == Interrupted:
		return 2
	case rank > 0:
		return 0
	case state == Started:
		return 1
	}
	return 5
}
