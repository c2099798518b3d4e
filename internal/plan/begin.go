package plan

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
)

// recordVersion is the format of status.plan.
const recordVersion = 1

// ForRun compiles a run that exists. Once it has started it is not validated again, since an earlier
// release with fewer rules may have accepted it.
func ForRun(wf *v1alpha1.Workflow, target Target) (*Plan, error) {
	_, scheduled := wf.Annotations[v1alpha1.ScheduledTimeAnnotation]
	options := Options{Target: target, Scheduled: scheduled}
	if record := wf.Status.Plan; record != nil {
		options.started, options.python = true, record.Python
	}
	return Compile(asStarted(wf), options)
}

// asStarted returns a run's spec without later edits of the pod settings that no rule of the CRD freezes.
// It has no notify, which only the status has as it was.
func asStarted(wf *v1alpha1.Workflow) *v1alpha1.WorkflowSpec {
	record := wf.Status.Plan
	if record == nil || len(wf.Spec.Notify) == 0 && ptr.Equal(record.Workspace, wf.Spec.Workspace) && ptr.Equal(record.Entrypoint, wf.Spec.Entrypoint) {
		return &wf.Spec
	}
	spec := wf.Spec
	spec.Workspace, spec.Entrypoint = record.Workspace, record.Entrypoint
	spec.Notify = nil
	return &spec
}

// Begin returns a run's first status. It records what is decided only once: the segments, and the steps
// that are taken over from earlier, which is nil without spec.reuse. Create KeptStepRuns before it is saved.
func (p *Plan) Begin(wf *v1alpha1.Workflow, earlier *Earlier, origin string, now time.Time) v1alpha1.WorkflowStatus {
	status := v1alpha1.WorkflowStatus{Plan: &v1alpha1.RecordedPlan{Version: recordVersion, Origin: origin, Python: p.options.python}}
	status.Plan.RerunCombinations = slices.Clone(wf.Spec.RerunCombinations)
	settings := wf.Spec.PodSettings.DeepCopy()
	status.Plan.Workspace, status.Plan.Entrypoint = settings.Workspace, settings.Entrypoint
	keys := p.keys(wf)
	kept := p.reuse(wf, earlier, keys)
	reused := 0
	for i, step := range p.Steps {
		var summary v1alpha1.StepSummary
		summary.Name, summary.Phase, summary.Matrix = step.Name, v1alpha1.Pending, kept[i].matrix
		if kept[i].Keep {
			summary = takeOver(kept[i])
			reused++
		} else if p.leftOut(wf, step) {
			summary.State = v1alpha1.State{Phase: v1alpha1.Skipped, Reason: v1alpha1.ReasonNotRequested, Message: leftOutMessage(wf)}
		}
		if resume := kept[i].Resume; len(resume.Uploads)+len(allCheckpoints(resume)) > 0 {
			resume.Step = step.Name
			status.Plan.Resumes = append(status.Plan.Resumes, resume)
		}
		summary.Key = keys[i].String()
		status.Steps = append(status.Steps, summary)
		status.Plan.Segments = append(status.Plan.Segments, count(step.Segment+1))
	}
	status.Progress = fmt.Sprintf("%d/%d", reused, len(p.Steps))
	transition.SetState(&status.State, &status.Conditions, v1alpha1.Pending, "", "", now)
	return status
}

// KeptStepRuns returns the StepRuns that a run begins with: one for each combination that it keeps. They have ended already.
func (p *Plan) KeptStepRuns(wf *v1alpha1.Workflow, earlier *Earlier, now time.Time) (stepRuns []v1alpha1.StepRun) {
	if earlier == nil {
		return nil
	}
	for _, kept := range p.Reuse(wf, earlier) {
		for _, sr := range kept.stepRuns {
			transition.Keep(sr, now)
			stepRuns = append(stepRuns, *sr)
		}
	}
	return stepRuns
}

// CheckFormat refuses a run that a later release planned in a format that this one does not know.
func CheckFormat(status *v1alpha1.WorkflowStatus) error {
	if record := status.Plan; record != nil && record.Version > recordVersion {
		return fmt.Errorf("the run's plan has format %d, and this release reads up to %d", record.Version, recordVersion)
	}
	return nil
}

// CheckRecord says why a run's recorded plan cannot be followed, if it cannot. Call it before Next.
func (p *Plan) CheckRecord(status *v1alpha1.WorkflowStatus) error {
	record := status.Plan
	if len(record.Segments) != len(p.Steps) || len(status.Steps) != len(p.Steps) || status.StartTime == nil {
		return fmt.Errorf("the run's recorded plan does not match its %d steps", len(p.Steps))
	}
	for _, number := range record.Segments {
		if number < 1 || int(number) > len(p.Steps) {
			return fmt.Errorf("the run's recorded plan has no segment %d", number)
		}
	}
	return nil
}

// count converts a number that the limits keep small.
func count(n int) int32 { return int32(n) }
