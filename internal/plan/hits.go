package plan

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/indexes"
)

// This file lets a cached segment wait for a look in the cache, and gives it the hit that the look found.
// It acts only on a segment that the scheduler has admitted, so a hit gets its turn exactly as a pod does.

// maxAnswers is how many looks' hits may wait for their turn at once.
const maxAnswers = 16

// hitState is what one decision knows of the looks.
type hitState struct {
	// waiting has the segments that were admitted, and wait for a look.
	waiting []*liveSegment
	// reports has the hits that were found, by segment and index. It is nil until it is needed.
	reports map[[2]int]string
}

// AllowCacheLooks records in a run's first status that it may have looks, if it can use any.
func (p *Plan) AllowCacheLooks(status *v1alpha1.WorkflowStatus) {
	store := p.spec.Store
	if store != nil && !strings.HasPrefix(store.URL, "file:") && slices.ContainsFunc(p.Steps, func(step *Step) bool { return step.Cache }) {
		status.Plan.CacheLooks = &v1alpha1.CacheLooks{}
	}
}

// EndCacheLook records the termination message of the current look, which is empty if it gave none.
func EndCacheLook(looks *v1alpha1.CacheLooks, message string) {
	answer, _ := protocol.DecodeHitAnswer(message)
	done := answer.Done.Below(maxSegmentNumber)
	if len(answer.Hits) > 0 && len(looks.Answers) < maxAnswers {
		looks.Answers = append(looks.Answers, message)
	} else {
		// Each look thus settles some segment, and the looks come to an end.
		done = append(done, indexes.Set(looks.Current.Segments).Below(maxSegmentNumber)...)
	}
	done = append(done, indexes.Set(looks.Done).Below(maxSegmentNumber)...)
	slices.Sort(done)
	looks.Done, looks.Current.Ended = string(indexes.Of(slices.Compact(done))), true
}

// maxSegmentNumber is above the number of any segment.
const maxSegmentNumber = 2000

// hit returns the report of a hit that a look has found, or "".
func (r *run) hit(s *liveSegment, index int) string {
	looks := r.Status.Plan.CacheLooks
	if looks == nil {
		return ""
	}
	if r.hits.reports == nil {
		r.hits.reports = map[[2]int]string{}
		for _, message := range looks.Answers {
			answer, _ := protocol.DecodeHitAnswer(message)
			for _, hit := range answer.Hits {
				r.hits.reports[[2]int{hit.Segment, hit.Index}] = hit.Report
			}
		}
	}
	return r.hits.reports[[2]int{s.number, index}]
}

// awaitsLook gives a StepRun that is about to start its hit, or reports that it must wait for a look first.
func (r *run) awaitsLook(s *liveSegment, sr *v1alpha1.StepRun) bool {
	if sr.Spec.Hit = r.hit(s, index(sr)); sr.Spec.Hit != "" || !r.mayLook(s) {
		return false
	}
	r.hits.waiting = append(r.hits.waiting, s)
	r.room--
	if s.active() == 0 {
		summary := r.summary(r.open(s)[0])
		summary.Reason, summary.Message = v1alpha1.ReasonStarting, "looking for its result in the cache"
	}
	return true
}

// mayLook reports whether a look could spare a segment its pods.
func (r *run) mayLook(s *liveSegment) bool {
	looks := r.Status.Plan.CacheLooks
	if looks == nil || looks.Off || indexes.Set(looks.Done).Has(s.number) {
		return false
	}
	steps := r.open(s)
	return len(steps) > 0 && !slices.ContainsFunc(steps, r.needsOwnPod) && canStandIn(steps[0].pod)
}

func (r *run) needsOwnPod(step *Step) bool {
	onVolume := func(t v1alpha1.Transfer) bool { return strings.HasPrefix(t.URL, "file:///") }
	// Only its bytes tell what such a web address gives.
	unknown := func(t v1alpha1.Transfer) bool { return strings.HasPrefix(t.URL, "http") && t.SHA256 == "" }
	return !step.Cache || step.task != nil || step.unusable != "" || slices.Contains(r.wf.Spec.Rerun, step.Name) ||
		len(recordedResume(&r.Status, step.Name).Uploads) > 0 ||
		slices.ContainsFunc(step.Download, onVolume) || slices.ContainsFunc(step.Upload, onVolume) || slices.ContainsFunc(step.Download, unknown)
}

// planLook begins a look for the segments that wait, or ends one for which none waits any more.
func (r *run) planLook() {
	looks := r.Status.Plan.CacheLooks
	if looks == nil {
		return
	}
	r.forgetAnswers(looks)
	admitted := len(r.hits.waiting)
	waiting := slices.DeleteFunc(r.hits.waiting, func(s *liveSegment) bool { return !r.hasOpen(s) || r.stopping() && !s.isFinally() })
	if len(waiting) < admitted {
		r.wakeBy(r.now) // Their room is free again.
	}
	if len(waiting) > 0 && looks.Current == nil {
		looks.Count++
		looks.Current = &v1alpha1.CacheLook{Pod: lookName(r.wf, looks.Count), Finally: waiting[0].isFinally()}
		return // The record is saved before the pod is created.
	}
	switch look := looks.Current; {
	case look == nil || look.Ended:
	case r.stopping() && !look.Finally, r.suspended(), len(waiting) == 0 && (len(r.Start) < r.maxStarts || r.Status.Plan.FinallyCancelled):
		look.Ended = true
	case len(waiting) > 0 && look.StartTime == nil:
		r.Look, look.Segments = r.buildLook(waiting)
	}
}

// forgetAnswers drops those whose segments have ended.
func (r *run) forgetAnswers(looks *v1alpha1.CacheLooks) {
	looks.Answers = slices.DeleteFunc(looks.Answers, func(message string) bool {
		answer, _ := protocol.DecodeHitAnswer(message)
		return !slices.ContainsFunc(answer.Hits, func(hit protocol.Hit) bool {
			return hit.Segment >= 1 && hit.Segment <= len(r.segments) && r.hasOpen(r.segments[hit.Segment-1])
		})
	})
}

func lookName(wf *v1alpha1.Workflow, number int32) string {
	return fmt.Sprintf("%s-cache-%s", cut(strings.ReplaceAll(wf.Name, ".", "-"), 48), shortDigest([]any{wf.UID, number})[:8])
}

// sweepRoom is how many more combinations of a step may run at once.
func sweepRoom(s *liveSegment, step *Step) int {
	return max(1, int(ptr.Deref(step.Parallelism, MaxCombinations))-s.active())
}
