package plan

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// ancestors returns those that a segment's runner needs: the ones that pass files on, the ones whose values
// it reads, and the nearest ones. Listing all of them would make a long chain's total size quadratic.
func (r *run) ancestors(steps []*Step) []protocol.Ancestor {
	var read stepSet
	for _, step := range steps {
		for _, value := range step.reads {
			if value.Kind == ref.Steps {
				read.add(r.byName[value.Step].Index)
			}
		}
	}
	all := slices.DeleteFunc(slices.Clone(r.order), func(step *Step) bool { return !steps[0].ancestors.has(step.Index) })
	if len(all) == 0 {
		return nil
	}
	// standIn maps a listed ancestor to itself, and an omitted one to its nearest listed ancestors.
	// That keeps their order, which decides whether two versions of a file override or conflict.
	standIn := make([]string, len(r.Steps))
	var told []protocol.Ancestor
	var needs []string
	for i, step := range all {
		needs = needs[:0]
		for _, parent := range step.Parents {
			if standIn[parent] != "" {
				needs = append(needs, standIn[parent])
			}
		}
		slices.Sort(needs)
		needs = slices.Compact(needs)
		switch joins := len(needs) > 1; {
		case joins, len(step.Outputs) > 0, read.has(step.Index), len(all)-i <= protocol.NearAncestors:
			standIn[step.Index] = step.Name
			told = append(told, r.ancestor(step, slices.Clone(needs)))
		case len(needs) == 1:
			standIn[step.Index] = needs[0]
		}
	}
	return told
}

func (r *run) ancestor(step *Step, needs []string) protocol.Ancestor {
	ancestor := protocol.Ancestor{Name: step.Name, Needs: needs}
	summary := r.summary(step)
	if summary.Phase != v1alpha1.Succeeded {
		return ancestor
	}
	ancestor.Run = ptr.Deref(KeptFrom(summary, nil), v1alpha1.RunReference{UID: string(r.wf.UID)}).UID
	// Without a store, Compile has checked that no input of this segment matches those outputs.
	ancestor.Outputs = len(step.Outputs) > 0 && r.stored()
	switch m := summary.Matrix; {
	case m == nil:
	case m.Best != nil:
		ancestor.Best = new(int(*m.Best))
	default:
		ancestor.Combinations, ancestor.Absent, ancestor.Kept = int(m.Total), Absent(m), KeptPlaces(m)
		if own := step.OwnName(); own != step.Name {
			ancestor.Dir = own
		}
	}
	return ancestor
}
