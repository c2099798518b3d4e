package runs

import (
	"slices"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/storage/store"
)

// Origin is the other run that made a step's result.
type Origin struct {
	// Kept means that retry took the result over. Otherwise it came from the cache.
	Kept bool `json:"kept,omitempty"`
	// Run has no UID if release 0.2.0 cached the result.
	Run store.Maker `json:"run"`
	// OtherCode and OtherData say that the run differs from this one.
	OtherCode bool `json:"otherCode,omitempty"`
	OtherData bool `json:"otherData,omitempty"`
	// Stale says that the step itself may have read what differs, so that running it now may give another result.
	Stale bool `json:"stale,omitempty"`
}

// Short names the run: "cached from digits-x7k2p".
func (o *Origin) Short() string {
	verb := "cached"
	if o.Kept {
		verb = "kept"
	}
	if o.Run.Name == "" {
		return verb + " from a run of release 0.2.0"
	}
	return verb + " from " + o.Run.Name
}

// String adds the run's commit, and how it differs from this one.
func (o *Origin) String() string {
	text := o.Short() + commitRemark(o.Run)
	var other string
	switch {
	case o.OtherCode && o.OtherData:
		other = "other code and data"
	case o.OtherCode:
		other = "other code"
	case o.OtherData:
		other = "other data"
	default:
		return text
	}
	if o.Stale {
		return text + ", made with " + other
	}
	return text + ", which had " + other + " outside this step's inputs"
}

// KeptOrigin returns the origin of a kept step or combination as far as the status knows it, or nil if it is not kept.
// A sweep without an index counts as kept only if all of it is.
func (r *Run) KeptOrigin(step Step) *Origin {
	summary, err := r.Summary(step.Name)
	if err != nil {
		return nil
	}
	from := summary.ReusedFrom
	if step.Index != nil {
		from = plan.KeptFrom(summary, step.Index)
	}
	if from == nil {
		return nil
	}
	return &Origin{
		Kept: true, Run: store.Maker{UID: from.UID, Name: from.Name, Namespace: r.Workflow.Namespace, Commit: from.Commit, Dirty: from.Dirty},
		OtherCode: from.OtherCode, Stale: from.OtherCode && r.seesAllCode(step.Name),
	}
}

// seesAllCode is false for a step with inputs, which retry keeps only if the code that they match is unchanged.
func (r *Run) seesAllCode(step string) bool {
	definition := r.Definition(step)
	return definition == nil || definition.Inputs == nil
}

// mayBeTakenOver reports whether the store may say that another run made a step's result.
func (r *Run) mayBeTakenOver(step string) bool {
	definition := r.Definition(step)
	if summary, err := r.Summary(step); err == nil && (summary.ReusedFrom != nil || summary.Matrix != nil && len(summary.Matrix.Kept) > 0) {
		return true
	}
	// A retry may have done only the uploads.
	return definition != nil && (definition.Cache || len(definition.Upload) > 0 && r.Workflow.Spec.Reuse != "")
}

// origin says where a stored result came from, or returns nil if its script ran in this run, which is own.
func (r *Run) origin(own store.Maker, result store.Result) *Origin {
	step, maker := result.Step.Name, result.Provenance.Maker
	kept := r.KeptOrigin(result.Step)
	switch {
	case maker.UID == "" && kept == nil && result.Cached:
		return &Origin{}
	case maker.UID == "":
		return kept
	case maker.UID == own.UID && !result.Cached:
		return nil
	}
	origin := &Origin{Kept: kept != nil || !result.Cached, Run: maker, OtherCode: !maker.SameCode(own)}
	// The cache key covers all that a step reads, so a hit is stale only if a later retry kept it.
	origin.Stale = origin.Kept && origin.OtherCode && r.seesAllCode(step)
	return origin
}

// markOtherData compares the downloads behind each origin with those that the run's other steps got.
func markOtherData(steps []stepLineage) {
	type source struct{ step, path, url string }
	got := map[source][]store.Download{}
	for _, s := range steps {
		if s.Origin != nil && s.Origin.Kept {
			continue
		}
		for _, d := range s.Provenance.Downloads {
			for _, key := range []source{{url: d.URL}, {step: s.Step.Name, path: d.Path}} {
				got[key] = append(got[key], d)
			}
		}
	}
	differs := func(key source, d store.Download) bool {
		return len(got[key]) > 0 && !slices.ContainsFunc(got[key], func(now store.Download) bool { return now.Digest == d.Digest })
	}
	for _, s := range steps {
		if s.Origin == nil {
			continue
		}
		own := slices.ContainsFunc(s.Provenance.Downloads, func(d store.Download) bool { return differs(source{url: d.URL}, d) })
		earlier := slices.ContainsFunc(s.Provenance.EarlierData, func(d store.StepDownload) bool {
			return differs(source{url: d.URL}, d.Download) || differs(source{step: d.Step, path: d.Path}, d.Download)
		})
		s.Origin.OtherData, s.Origin.Stale = own || earlier, s.Origin.Stale || own && s.Origin.Kept
	}
}

// hasRun reports whether a step's script may have started, in this run or in the one that it is kept from.
func hasRun(summary *v1alpha1.StepSummary) bool {
	return summary.ReusedFrom != nil || summary.StartTime != nil && summary.Phase != v1alpha1.Skipped
}
