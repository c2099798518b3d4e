package plan

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// usage is how much of a segment's report and of its ConfigMap its steps may take.
type usage struct{ report, text int }

func (l usage) plus(other usage) usage { return usage{l.report + other.report, l.text + other.text} }

func (p *Plan) load(step *Step) usage {
	l := usage{report: protocol.StepRoom, text: len(step.script.Text)}
	if len(step.decisive) > 0 {
		l.report += protocol.DecisiveRoom
	}
	for _, env := range []map[string]string{p.spec.Env, step.Env, ptr.Deref(step.Origin, v1alpha1.Origin{}).References} {
		for name, value := range env {
			l.text += len(name) + len(value)
		}
	}
	return l
}

// split puts each step into the segment of the step before it, unless something forbids that.
func (p *Plan) split() {
	children := make([]int, len(p.Steps))
	for _, step := range p.Steps {
		for _, parent := range step.Parents {
			if !step.Finally {
				children[parent]++
			}
		}
	}
	var loads []usage
	for _, step := range p.order {
		why := p.boundary(step, children, loads)
		if why == "" {
			step.Segment = p.Steps[step.Parents[0]].Segment
		} else {
			step.Segment = len(p.Segments)
			p.Segments = append(p.Segments, Segment{Why: why, Image: step.pod.Container().Image, Node: step.pod.Node()})
			loads = append(loads, usage{report: protocol.FixedRoom})
		}
		p.Segments[step.Segment].Steps = append(p.Segments[step.Segment].Steps, step.Index)
		loads[step.Segment] = loads[step.Segment].plus(p.load(step))
	}
}

// boundary says why a step starts a segment, or returns "".
func (p *Plan) boundary(step *Step, children []int, loads []usage) string {
	switch {
	case step.Finally:
		return "a step of finally runs whatever happened before"
	case len(step.Parents) == 0 && len(p.Segments) == 0:
		return "the first step"
	case len(step.Parents) == 0:
		return "it waits for no step"
	case len(step.Parents) > 1:
		return fmt.Sprintf("it joins %d branches", len(step.Parents))
	}
	parent := p.Steps[step.Parents[0]]
	if differs := podDifference(parent.pod, step.pod); differs != "" {
		return differs
	}
	total := loads[parent.Segment].plus(p.load(step))
	switch {
	case step.task != nil:
		return "each task that names a node is a segment"
	case step.alone() != "":
		return "it has " + step.alone()
	case children[parent.Index] > 1:
		return "the graph forks after " + parent.Name
	case parent.alone() != "":
		return parent.Name + " has " + parent.alone()
	case total.report > protocol.Room:
		return "the pod's report has no room for it"
	case total.text > maxSharedText:
		return "the pod's ConfigMap has no room for it"
	}
	return ""
}

// alone names the field that gives the step a segment of its own, or returns "".
func (s *Step) alone() string {
	switch {
	case s.Sweep():
		return s.SweepField()
	case s.Replicas != "":
		return "replicas"
	case s.MaxMemory != "":
		return "maxMemory"
	case s.When != "":
		return "when"
	case s.Approval:
		return "approval"
	case s.Retries > 0:
		return "retries"
	case s.Isolate:
		return "isolate"
	}
	return ""
}

func podDifference(a, b *pod) string {
	switch {
	case a.key == b.key:
		return ""
	case a.Node() != b.Node():
		return "the node changes"
	case a.Container().Image != b.Container().Image:
		return "the image changes"
	case !equality.Semantic.DeepEqual(a.Container().Resources, b.Container().Resources):
		return "the resources change"
	case !equality.Semantic.DeepEqual(a.Container().EnvFrom, b.Container().EnvFrom):
		return "envFrom changes"
	case !ptr.Equal(a.Workspace, b.Workspace):
		return "the workspace changes"
	case a.Entrypoint != b.Entrypoint:
		return "entrypoint changes"
	}
	return "the jobTemplate changes"
}
