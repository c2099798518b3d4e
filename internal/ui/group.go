package ui

import "github.com/roiergasias/roiergasias/internal/client/runs"

// groupView describes a step with replicas, or one of its combinations.
type groupView struct {
	Ranks int `json:"ranks"`
	// Attempts is in the order of instanceView.Attempts.
	Attempts []groupAttempt `json:"attempts"`
}

type groupAttempt struct {
	// Nodes has each rank's node. It is empty on a laptop.
	Nodes      []string `json:"nodes,omitempty"`
	FailedRank *int32   `json:"failedRank,omitempty"`
}

// groupOf returns nil for a step that is no group, or whose size is not known.
func groupOf(run *runs.Run, step runs.Step) *groupView {
	view := &groupView{Ranks: run.Ranks(step), Attempts: []groupAttempt{}}
	if view.Ranks == 0 {
		return nil
	}
	for _, attempt := range run.Attempts(step) {
		shown := groupAttempt{FailedRank: attempt.FailedRank}
		if attempt.Node != "" {
			for _, rank := range attempt.Ranks {
				shown.Nodes = append(shown.Nodes, rank.Node)
			}
		}
		view.Attempts = append(view.Attempts, shown)
	}
	return view
}
