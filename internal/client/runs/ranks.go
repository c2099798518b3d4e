package runs

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/text/indexes"
	"github.com/roiergasias/roiergasias/internal/text/natural"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// IsGroup reports whether a step has replicas.
func (r *Run) IsGroup(step string) bool {
	definition := r.Definition(step)
	return definition != nil && definition.Replicas != ""
}

// Ranks returns the size of a group. It is 0 for any other step, and for a group that has not started or was kept.
func (r *Run) Ranks(step Step) int {
	stepRun := r.StepRun(step)
	switch {
	case stepRun == nil:
		return 0
	case stepRun.Spec.Settings != nil:
		return int(stepRun.Spec.Settings.Replicas)
	case len(stepRun.Status.Attempts) > 0:
		return len(stepRun.Status.Attempts[len(stepRun.Status.Attempts)-1].Ranks)
	}
	return 0
}

// FailedRank returns the rank whose failure failed a step, or else 0.
func (r *Run) FailedRank(step Step) int {
	if status := r.Status(step); status.FailedRank != nil && status.Phase == v1alpha1.Failed {
		return int(*status.FailedRank)
	}
	return 0
}

// CheckRank returns an error unless a step may have a rank. Every step has rank 0.
func (r *Run) CheckRank(step Step, rank int) error {
	switch count := r.Ranks(step); {
	case rank == 0:
		return nil
	case !r.IsGroup(step.Name):
		return Errorf(ErrNotFound, "step %s has no replicas, so it has no rank %d", step, rank)
	case count > 0 && (rank < 0 || rank >= count):
		return Errorf(ErrNotFound, "step %s has no rank %d; it has %s, and they count from 0", step, rank, units.Count(count, "rank"))
	case rank < 0 || rank >= protocol.MaxReplicas:
		return Errorf(ErrNotFound, "step %s has no rank %d; ranks go from 0 to at most %d", step, rank, protocol.MaxReplicas-1)
	}
	return nil
}

// RanksByNode returns the nodes of an attempt's ranks in order, and the ranks on each.
func RanksByNode(attempt v1alpha1.Attempt) (nodes []string, ranks map[string][]int) {
	ranks = map[string][]int{}
	for rank, at := range attempt.Ranks {
		if at.Node != "" {
			ranks[at.Node] = append(ranks[at.Node], rank)
		}
	}
	return slices.SortedFunc(maps.Keys(ranks), natural.Compare), ranks
}

// DescribePlaces says where an attempt ran, as in "rank 0 on node1, rank 1-2 on node2". It is empty on a laptop.
func DescribePlaces(attempt v1alpha1.Attempt) string {
	const mostNodes = 8
	nodes, ranks := RanksByNode(attempt)
	if len(nodes) == 0 {
		return attempt.Node
	}
	slices.SortFunc(nodes, func(a, b string) int { return ranks[a][0] - ranks[b][0] })
	for i, node := range nodes {
		nodes[i] = fmt.Sprintf("rank %s on %s", clip.Head(string(indexes.Of(ranks[node])), 40), node)
	}
	return clip.List(nodes, mostNodes)
}

// Nodes names the nodes of a group's latest attempt, or counts them if they are many. For any other step it is empty.
func (r *Run) Nodes(step Step) string {
	stepRun := r.StepRun(step)
	if stepRun == nil || len(stepRun.Status.Attempts) == 0 {
		return ""
	}
	nodes, _ := RanksByNode(stepRun.Status.Attempts[len(stepRun.Status.Attempts)-1])
	if len(nodes) > 2 {
		return units.Count(len(nodes), "node")
	}
	return strings.Join(nodes, ", ")
}
