package plan

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// This file decides which pods start ahead of their turn. It runs after all else is decided, and the rest of the
// scheduler does not see a held StepRun. So a step gets its turn, or is skipped, exactly as it is by default.

// lookAhead fills in Hold and Drop.
func (r *run) lookAhead() {
	if r.spec.Handoff != v1alpha1.HandoffAhead || r.options.Target != Cluster {
		return
	}
	holds := map[*liveSegment]bool{}
	for _, sr := range r.held {
		s := r.segments[sr.Spec.Segment-1]
		switch {
		case slices.ContainsFunc(r.Start, func(started v1alpha1.StepRun) bool { return started.Name == sr.Name && started.Spec.Hit == "" }):
		case r.room > 0 && r.awaitsTurn(s):
			r.room--
			holds[s] = true
			for _, step := range r.open(s) {
				if summary := r.summary(step); summary.Reason == "" {
					summary.Message = sr.Status.Message
				}
			}
		default:
			r.Drop, r.NeedsFreshRead = append(r.Drop, sr), true
		}
	}
	for _, s := range r.steps() {
		if r.room <= 0 || len(r.Start)+len(r.Hold) >= r.maxStarts {
			return
		}
		if !holds[s] && r.awaitsTurn(s) && r.isNext(s) {
			r.startAhead(s)
		}
	}
}

// awaitsTurn reports whether a segment has not started, and still may.
func (r *run) awaitsTurn(s *liveSegment) bool {
	return !s.begun() && r.hasOpen(s) && !r.stopping() && !r.suspended()
}

// isNext reports whether all that a segment still waits for has a node.
func (r *run) isNext(s *liveSegment) bool {
	unplaced := func(sr *v1alpha1.StepRun) bool { return !sr.Status.Phase.Final() && sr.Status.Node == "" }
	for _, index := range s.steps[0].Parents {
		parent := r.segmentOf(r.Steps[index])
		if r.ended([]*liveSegment{parent}) {
			continue
		}
		matrix := r.summary(parent.steps[0]).Matrix
		if !parent.begun() || slices.ContainsFunc(parent.stepRuns, unplaced) || matrix != nil && int(matrix.Total) > len(parent.stepRuns) {
			return false
		}
		// A pod of a higher priority could preempt the one that it waits for.
		if parent.steps[0].pod.Template.Spec.Template.Spec.PriorityClassName != s.steps[0].pod.Template.Spec.Template.Spec.PriorityClassName {
			return false
		}
	}
	return !r.ready(s)
}

func (r *run) startAhead(s *liveSegment) {
	steps := r.open(s)
	first := steps[0]
	if !canHold(first) || r.wf.Labels[v1alpha1.QueueLabel] != "" || r.mayLook(s) || r.hit(s, 0) != "" {
		return
	}
	claims := MountsClaim(&first.pod.Template.Spec.Template.Spec, ptr.Deref(r.spec.Store, v1alpha1.Store{}).ClaimName)
	for _, other := range r.segments {
		if slices.ContainsFunc(other.stepRuns, func(sr *v1alpha1.StepRun) bool { return MayNeedRoom(sr, claims) }) {
			return
		}
	}
	// An error shows when the step's turn comes.
	if sr, err := r.buildStepRun(s, steps, nil, nil); err == nil && len(sr.Spec.Work) <= protocol.MaxTurnWork {
		sr.Spec.Held = true
		r.room--
		r.Hold = append(r.Hold, sr)
	}
}

// canHold reports whether a step is sure to get one pod, whose settings are known already.
func canHold(step *Step) bool {
	if step.When != "" || step.Approval || step.Sweep() || step.Replicas != "" || step.MaxMemory != "" || step.task != nil || step.unusable != "" {
		return false
	}
	return !slices.ContainsFunc(step.pod.uses, func(u use) bool { return u.ref.Kind == ref.Steps }) && canWait(&step.pod.Template)
}

// canWait is false for a Job whose wait would count against a deadline or a queue, or that has containers which the runner cannot hold.
func canWait(job *batchv1.JobTemplateSpec) bool {
	pod := &job.Spec.Template
	return job.Spec.ActiveDeadlineSeconds == nil && pod.Spec.ActiveDeadlineSeconds == nil &&
		!ptr.Deref(job.Spec.Suspend, false) && job.Labels[v1alpha1.QueueLabel] == "" && pod.Labels[v1alpha1.QueueLabel] == "" &&
		len(pod.Spec.InitContainers) == 0 && len(pod.Spec.Containers) == 1
}

// MountsClaim reports whether a pod has a volume that other pods may need. storeClaim is empty unless the store is one.
func MountsClaim(pod *corev1.PodSpec, storeClaim string) bool {
	return storeClaim != "" || slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
}

// MayNeedRoom reports whether a held pod of the same run could be in a StepRun's way. claims says that the held pod
// mounts a claim. A pod that waits for such a volume shows only as starting.
func MayNeedRoom(sr *v1alpha1.StepRun, claims bool) bool {
	status := &sr.Status
	if sr.Spec.Held || status.Phase.Final() || status.Ahead == v1alpha1.AheadHeld {
		return false
	}
	usual := []string{"", v1alpha1.ReasonStarting, v1alpha1.ReasonRetrying}
	return !slices.Contains(usual, status.Reason) || claims && status.Phase != v1alpha1.Running
}
