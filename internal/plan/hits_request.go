package plan

import (
	"bytes"
	"encoding/json"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/podspec"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/indexes"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// This file builds the request of a look: the segments that wait for it, and those that would start next if these are hits.

// The limits of one request. A later look takes the rest.
const (
	maxLookWorks = 200
	maxLookBytes = 512 << 10
)

// CacheLook describes the pod of a look.
type CacheLook struct {
	Request protocol.HitRequest
	// Pod has what the look takes from the steps' pods. Template is the whole template of the first.
	Pod      *corev1.PodTemplateSpec
	Template *batchv1.JobTemplateSpec
	Settings *v1alpha1.SegmentSettings
}

// RecallLook returns the look that reads the results of a segment which has succeeded.
func RecallLook(sr *v1alpha1.StepRun) (*CacheLook, error) {
	template, err := podspec.Decode(sr.Spec.JobTemplate)
	if err != nil {
		return nil, err
	}
	return &CacheLook{
		Request: protocol.HitRequest{Recall: json.RawMessage(sr.Spec.Work)}, Pod: standIn(template), Template: template,
		Settings: &v1alpha1.SegmentSettings{StoreClaim: sr.Spec.Settings.StoreClaim, StoreSecret: sr.Spec.Settings.StoreSecret},
	}, nil
}

type lookBuilder struct {
	// run is a copy, in whose status the segments of the request have succeeded.
	*run
	look     *CacheLook
	identity []byte
	included map[*liveSegment]bool
	// opaque has the included steps that no later step of the request may read from, and closed those that none may follow.
	opaque, closed stepSet
	works, bytes   int
}

// buildLook also returns the segments that get no other look if this one gives no answer.
func (r *run) buildLook(waiting []*liveSegment) (*CacheLook, string) {
	imagined := *r
	imagined.Status = editable(r.Status)
	first := r.open(waiting[0])[0]
	look := &CacheLook{Pod: standIn(&first.pod.Template), Settings: SegmentSettings(&r.wf.Spec, []string{first.Name})}
	look.Template, _ = first.pod.resolve(func(value ref.Ref) (string, error) {
		text, _ := r.find(value, nil)
		return text, nil
	})
	look.Request.Room, look.Request.Later = min(r.room, MaxCombinations)+len(waiting), map[int]protocol.LaterStep{}
	b := &lookBuilder{run: &imagined, look: look, identity: encode(look.Pod), included: map[*liveSegment]bool{}}
	settled, overtakes := []int{waiting[0].number}, false
	for _, s := range r.segments {
		admitted := slices.Contains(waiting, s)
		if r.mayLook(s) && !admitted && !s.begun() {
			look.Request.Later[s.number] = laterStep(r.open(s)[0])
		}
		if (admitted || !overtakes && b.wouldFollow(s)) && b.add(s, admitted) {
			if admitted || !r.isCostly(s.steps[0]) {
				settled = append(settled, s.number)
			}
		} else if r.wf.Spec.Parallelism != nil && r.hasOpen(s) {
			overtakes = true // This one gets its turn before the later ones, and it may fail.
		}
	}
	slices.Sort(settled)
	return look, string(indexes.Of(slices.Compact(settled)))
}

func laterStep(step *Step) protocol.LaterStep {
	later := protocol.LaterStep{Name: step.Name}
	if step.Sweep() {
		later.Index = new(0)
	}
	return later
}

// wouldFollow reports whether a segment is sure to start once those in the request are hits, whatever values they have.
func (b *lookBuilder) wouldFollow(s *liveSegment) bool {
	if s.begun() || s.isFinally() || !b.mayLook(s) || len(b.after(s)) == 0 {
		return false
	}
	for _, parent := range s.steps[0].Parents {
		if before := b.segmentOf(b.Steps[parent]); b.closed.has(parent) || !b.included[before] && !b.ended([]*liveSegment{before}) {
			return false
		}
	}
	return !slices.ContainsFunc(b.open(s), func(step *Step) bool {
		unsure := func(value ref.Ref) bool {
			return b.skipped(value) || value.Kind == ref.Steps && b.opaque.has(b.byName[value.Step].Index)
		}
		// An upload is seen outside the run, so it waits until the scheduler has admitted its step.
		return len(step.Upload) > 0 || step.Approval && !slices.Contains(b.wf.Spec.Approved, step.Name) ||
			slices.ContainsFunc(step.reads, unsure) || !b.surelyHolds(step)
	})
}

// surelyHolds is false for a condition on a value that is not known yet.
func (b *lookBuilder) surelyHolds(step *Step) bool {
	if step.condition == nil {
		return true
	}
	unknown := slices.ContainsFunc(step.reads, func(value ref.Ref) bool {
		return value.Kind == ref.Steps && b.included[b.segmentOf(b.byName[value.Step])]
	})
	holds, err := step.condition.holds(b.lookup(step, nil))
	return !unknown && err == nil && holds
}

// after numbers the segments of the request that a segment waits for.
func (b *lookBuilder) after(s *liveSegment) (numbers []int) {
	for _, parent := range s.steps[0].Parents {
		if before := b.segmentOf(b.Steps[parent]); b.included[before] {
			numbers = append(numbers, before.number)
		}
	}
	return numbers
}

// add puts a segment into the request, if it can share the look's pod and all that it needs is known.
func (b *lookBuilder) add(s *liveSegment, admitted bool) bool {
	steps := b.open(s)
	first := steps[0]
	if !bytes.Equal(encode(standIn(&first.pod.Template)), b.identity) {
		return false
	}
	segment := protocol.HitSegment{Number: s.number, After: b.after(s), Room: 1, Again: admitted || b.isCostly(first)}
	if first.Sweep() {
		b.addCombinations(s, &segment)
	} else if sr, err := b.buildStepRun(s, steps, nil, nil); err == nil && b.hit(s, 0) == "" {
		b.addWork(&segment, sr.Spec.Work)
	}
	if len(segment.Works) == 0 {
		return false
	}
	b.look.Request.Segments, b.included[s] = append(b.look.Request.Segments, segment), true
	for _, step := range steps {
		b.summary(step).Phase = v1alpha1.Succeeded
	}
	return true
}

func (b *lookBuilder) addCombinations(s *liveSegment, segment *protocol.HitSegment) {
	step := s.steps[0]
	m, err := step.expandMatrix(b.lookup(step, nil))
	if err != nil {
		return
	}
	segment.Room = sweepRoom(s, step)
	for _, index := range s.unstarted(m.size) {
		if b.hit(s, index) != "" {
			continue
		}
		sr, err := b.buildStepRun(s, []*Step{step}, new(count(index)), m.combination(index))
		if segment.Partial = err != nil || !b.addWork(segment, sr.Spec.Work); segment.Partial {
			break
		}
	}
	// Only the scheduler picks a winner, and knows the axes and the outcome of combinations that had pods.
	if b.opaque.add(step.Index); step.Best != nil || len(s.stepRuns) > 0 {
		b.closed.add(step.Index)
	}
	if summary := b.summary(step); summary.Matrix == nil && len(segment.Works) > 0 {
		summary.Matrix = &v1alpha1.MatrixSummary{Total: count(m.size)}
	}
}

func (b *lookBuilder) addWork(segment *protocol.HitSegment, work string) bool {
	if b.works >= maxLookWorks || b.bytes+len(work) > maxLookBytes {
		return false
	}
	b.works, b.bytes = b.works+1, b.bytes+len(work)
	segment.Works = append(segment.Works, json.RawMessage(work))
	return true
}
