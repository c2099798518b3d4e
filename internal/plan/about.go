package plan

import (
	"cmp"
	"regexp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// Every StepRun and every result carries the run's params, so their size is bounded.
const (
	maxRecordedText = 256
	recordedRoom    = 8 << 10
)

// Anyone can write an annotation, and scripts get this one as a variable.
var commitID = regexp.MustCompile(`^[0-9a-fA-F]{4,64}$`)

// About returns a run's commit and identifies its code.
func About(wf *v1alpha1.Workflow) protocol.About {
	source := ptr.Deref(wf.Spec.Source, v1alpha1.Source{})
	about := protocol.About{
		Code:      shortDigest([]any{cmp.Or(source.DigestWithoutFile, source.Digest), wf.Spec.Files}),
		WholeCode: shortDigest([]any{source.Digest, wf.Spec.Files}),
	}
	if commit := wf.Annotations[v1alpha1.CommitAnnotation]; commitID.MatchString(commit) {
		about.Commit, about.Dirty = commit, wf.Annotations[v1alpha1.DirtyAnnotation] == "true"
		about.Branch = clip.Head(wf.Annotations[v1alpha1.BranchAnnotation], maxRecordedText)
	}
	return about
}

// about is what a segment's runner records with each result.
func (r *run) about(axes map[string]string, image string) protocol.About {
	about := About(r.wf)
	about.Params, about.Axes = recorded(r.spec.Params), recorded(axes)
	if r.options.Target == Cluster {
		about.Image = image
	}
	return about
}

// recorded returns the texts that fit, the shortest first.
func recorded(texts map[string]string) map[string]string {
	names := keys(texts)
	slices.SortStableFunc(names, func(a, b string) int { return len(texts[a]) - len(texts[b]) })
	fitting, room := map[string]string{}, recordedRoom
	for _, name := range names {
		text := clip.Head(texts[name], maxRecordedText)
		if room -= len(name) + len(text); room < 0 {
			break
		}
		fitting[name] = text
	}
	return fitting
}

// madeBy says which run made a result that the retry keeps, and whether that run had other code.
// keptFrom is nil for the earlier run's own result.
func (r *retry) madeBy(keptFrom *v1alpha1.RunReference) *v1alpha1.RunReference {
	earlier := r.earlier.Workflow
	from := ptr.Deref(keptFrom, v1alpha1.RunReference{Name: earlier.Name, UID: string(earlier.UID), Commit: r.before.Commit, Dirty: r.before.Dirty})
	if from.Code == "" { // It is the earlier run's own result, or release 0.2.0 kept it.
		if from.Code = r.before.Code; sameCode(&r.wf.Spec, &earlier.Spec) {
			from.Code = r.current.Code // Release 0.2.0 digested the same code in another way.
		}
	}
	from.OtherCode = from.Code != r.current.Code
	return &from
}
