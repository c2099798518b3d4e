package ui

import (
	"cmp"
	"path"
	"slices"

	"github.com/charmbracelet/x/ansi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/notice"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// The types here are what the page gets. web/js/types.d.ts describes their fields.

const (
	// listedText is the most bytes of a param that the page is sent with each run.
	listedText = 500
	// listedValue is the size of the longest value by which the list can be filtered.
	listedValue = 64
)

type state struct {
	Phase   v1alpha1.Phase `json:"phase"`
	Reason  string         `json:"reason,omitempty"`
	Message string         `json:"message,omitempty"`
	Start   int64          `json:"start,omitempty"`
	End     int64          `json:"end,omitempty"`
}

type listedRun struct {
	state
	Key          string                 `json:"key"`
	Name         string                 `json:"name"`
	Namespace    string                 `json:"namespace,omitempty"`
	Pipeline     string                 `json:"pipeline,omitempty"`
	Created      int64                  `json:"created"`
	Params       map[string]string      `json:"params,omitempty"`
	Labels       map[string]string      `json:"labels,omitempty"`
	Counts       map[v1alpha1.Phase]int `json:"counts"`
	Headline     map[string]string      `json:"headline,omitempty"`
	WarningCount int                    `json:"warningCount,omitempty"`
	Suspend      bool                   `json:"suspend,omitempty"`
	Cancel       bool                   `json:"cancel,omitempty"`
	StepNames    []string               `json:"stepNames,omitempty"`
	Values       map[string]string      `json:"values,omitempty"`
}

type runView struct {
	listedRun
	UID      string     `json:"uid"`
	Steps    []stepView `json:"steps"`
	Timeline []lane     `json:"timeline"`
	NotHeld  string     `json:"notHeld,omitempty"`
	File     string     `json:"file,omitempty"`
	Commit   string     `json:"commit,omitempty"`
	Branch   string     `json:"branch,omitempty"`
	Reuse    string     `json:"reuse,omitempty"`
	CanRetry bool       `json:"canRetry,omitempty"`
	// Warnings are about the run as a whole.
	Warnings []string `json:"warnings,omitempty"`
}

// shape is what never changes about a step.
type shape struct {
	Name    string   `json:"name"`
	Needs   []string `json:"needs"`
	Finally bool     `json:"finally,omitempty"`
	Segment int      `json:"segment"`
	Script  string   `json:"script,omitempty"`
	When    string   `json:"when,omitempty"`
	// Call is the innermost step with uses that it came from, and File the file that that names.
	Call string `json:"call,omitempty"`
	File string `json:"file,omitempty"`
}

type stepView struct {
	shape
	state
	Node           string            `json:"node,omitempty"`
	AwaitsApproval bool              `json:"awaitsApproval,omitempty"`
	ExitCode       *int32            `json:"exitCode,omitempty"`
	LastLines      string            `json:"lastLines,omitempty"`
	Values         map[string]string `json:"values,omitempty"`
	Warnings       []string          `json:"warnings,omitempty"`
	Usage          []string          `json:"usage,omitempty"`
	HasLineage     bool              `json:"hasLineage,omitempty"`
	ReusedFrom     string            `json:"reusedFrom,omitempty"`
	Sweep          *sweepView        `json:"sweep,omitempty"`
	Instances      []instanceView    `json:"instances"`
}

type sweepView struct {
	Total       int32  `json:"total"`
	Succeeded   int32  `json:"succeeded"`
	Failed      int32  `json:"failed"`
	Stopped     int32  `json:"stopped"`
	MaxFailures int32  `json:"maxFailures,omitempty"`
	Best        *int32 `json:"best,omitempty"`
	Goal        string `json:"goal,omitempty"`
}

type instanceView struct {
	state
	Index    *int              `json:"index,omitempty"`
	Axes     map[string]string `json:"axes,omitempty"`
	Values   map[string]string `json:"values,omitempty"`
	KeptFrom string            `json:"keptFrom,omitempty"`
	Attempts []string          `json:"attempts"`
	Memory   []string          `json:"memory,omitempty"`
	Group    *groupView        `json:"group,omitempty"`
}

func millis(t *metav1.MicroTime) int64 {
	if t == nil {
		return 0
	}
	return t.UnixMilli()
}

func stateOf(s v1alpha1.State) state {
	return state{cmp.Or(s.Phase, v1alpha1.Pending), s.Reason, s.Message, millis(s.StartTime), millis(s.CompletionTime)}
}

func listed(key string, workflow *v1alpha1.Workflow) listedRun {
	run := listedRun{
		state: stateOf(workflow.Status.State), Key: key, Name: workflow.Name, Namespace: workflow.Namespace,
		Pipeline: workflow.Labels[v1alpha1.PipelineLabel], Labels: workflow.Labels,
		Params: map[string]string{}, Counts: map[v1alpha1.Phase]int{}, Headline: runs.NewRun(workflow, nil).Headline(),
		Suspend: workflow.Spec.Suspend, Cancel: workflow.Spec.Cancel, Values: map[string]string{},
	}
	run.Created = cmp.Or(run.Start, workflow.CreationTimestamp.UnixMilli())
	run.WarningCount = len(notice.Warnings(&workflow.Status))
	for name, text := range workflow.Spec.Params {
		run.Params[name] = clip.Head(text, listedText)
	}
	for _, step := range workflow.Status.Steps {
		run.Counts[cmp.Or(step.Phase, v1alpha1.Pending)]++
		run.WarningCount += len(step.Warnings)
		run.StepNames = append(run.StepNames, step.Name)
		for name, text := range step.Values {
			if len(text) <= listedValue {
				run.Values[step.Name+"."+name] = text
			}
		}
	}
	return run
}

// shapeOf takes the edges from the plan, and the segments from the status, since a later release may
// split the same steps in another way. Steps that cannot be planned are shown without edges.
func shapeOf(run *runs.Run, target plan.Target) []shape {
	planned, _ := plan.ForRun(run.Workflow, target)
	shapes := []shape{}
	for i, name := range run.StepNames() {
		s := shape{Name: name, Needs: []string{}, Segment: i + 1}
		if definition := run.Definition(name); definition != nil {
			s.Script, s.When = definition.Run, definition.When
			if calls := definition.Calls(); len(calls) > 0 {
				s.Call, s.File = calls[len(calls)-1], definition.Origin.File
			}
		}
		if planned != nil && planned.Step(name) != nil {
			step := planned.Step(name)
			s.Finally, s.Segment = step.Finally, step.Segment+1
			for _, parent := range step.Parents {
				s.Needs = append(s.Needs, planned.Steps[parent].Name)
			}
		}
		shapes = append(shapes, s)
	}
	return shapes
}

func viewOf(key string, run *runs.Run, shapes []shape, axes *runs.StoredAxes) runView {
	workflow := run.Workflow
	view := runView{
		listedRun: listed(key, workflow), UID: string(workflow.UID), Steps: []stepView{},
		NotHeld: run.NotHeld(), Reuse: workflow.Spec.Reuse, Warnings: notice.Warnings(&workflow.Status),
	}
	_, view.File = path.Split(workflow.Annotations[v1alpha1.FileAnnotation])
	maker := run.Maker()
	view.Commit, view.Branch = runs.ShortCommit(maker), maker.Branch
	awaiting := run.AwaitingApproval()
	for i, s := range shapes {
		if recorded := workflow.Status.Plan; recorded != nil && i < len(recorded.Segments) {
			s.Segment = int(recorded.Segments[i])
		}
		step := stepViewOf(run, s, axes)
		step.AwaitsApproval = slices.Contains(awaiting, s.Name)
		view.Steps = append(view.Steps, step)
	}
	view.Timeline = timelineOf(run, view.Steps)
	return view
}

func stepViewOf(run *runs.Run, s shape, axes *runs.StoredAxes) stepView {
	summary, err := run.Summary(s.Name)
	if err != nil {
		summary = &v1alpha1.StepSummary{}
	}
	step := stepView{
		shape: s, state: stateOf(summary.State), Node: cmp.Or(run.Nodes(runs.Step{Name: s.Name}), summary.Node), ExitCode: summary.ExitCode,
		LastLines: ansi.Strip(summary.LastLines), Values: summary.Values, Warnings: summary.Warnings, Instances: []instanceView{},
		Usage: usageFacts(summary.Usage),
	}
	step.HasLineage = run.HasLineage(s.Name)
	if summary.ReusedFrom != nil {
		step.ReusedFrom = summary.ReusedFrom.Name
	}
	if run.IsSweep(s.Name) {
		step.Sweep = &sweepView{Goal: run.Goal(s.Name), MaxFailures: run.Definition(s.Name).MaxFailures}
		if m := summary.Matrix; m != nil {
			step.Sweep.Total, step.Sweep.Succeeded, step.Sweep.Failed, step.Sweep.Best = m.Total, m.Succeeded, m.Failed, m.Best
			step.Sweep.Stopped = m.Stopped
		}
	}
	for _, instance := range run.Instances(s.Name) {
		status := run.Status(instance)
		view := instanceView{
			state: stateOf(status.State), Index: instance.Index, Axes: axes.Of(run, instance), Values: status.Values, Attempts: []string{},
		}
		for _, attempt := range run.Attempts(instance) {
			view.Attempts = append(view.Attempts, attempt.Outcome)
			if attempt.MemoryLimit != "" {
				view.Memory = append(view.Memory, attempt.MemoryLimit)
			}
		}
		view.Group = groupOf(run, instance)
		if last := len(view.Attempts) - 1; last >= 0 && status.Phase == v1alpha1.Succeeded {
			view.Attempts[last] = string(status.Phase) // Whatever became of its pod afterwards.
		} else if last >= 0 && plan.StoppedEarly(status.State) {
			view.Attempts[last] = status.Reason
		}
		if origin := run.KeptOrigin(instance); origin != nil {
			view.KeptFrom = origin.Run.Name
		}
		step.Instances = append(step.Instances, view)
	}
	return step
}
