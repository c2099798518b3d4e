// Package plan checks a workflow, splits it into segments and decides what runs next.
// It does no I/O and reads no clock, so a laptop and a cluster make the same decisions.
package plan

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/problem"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
	"github.com/roiergasias/roiergasias/internal/workflow/script"
)

// Target is where a workflow is to run.
type Target int

// The targets. A cluster also needs an image, and a store if files cross pods.
const (
	Laptop Target = iota
	Cluster
)

// Options say what a workflow is compiled for.
type Options struct {
	Target Target
	// Scheduled says that a CronWorkflow starts it, so that run.scheduledTime exists.
	Scheduled bool
	// Unsent says that the spec comes from a file, so that submit is still to send its local data.
	Unsent bool

	// started says that the run has begun, and so is not validated again.
	started bool
	// python is spec.python, or once the run has started the recorded one.
	python string
}

// Plan is a valid workflow, ready to run.
type Plan struct {
	// Steps are in the order of the file, those of finally last.
	Steps []*Step
	// Segments each come after those that they wait for.
	Segments []Segment
	// Warnings are about things that are allowed, but may surprise.
	Warnings []Warning

	// spec is the result of Filled.
	spec    *v1alpha1.WorkflowSpec
	options Options
	timeout time.Duration
	byName  map[string]*Step
	byCall  map[string][]*Step
	// order has each step after its ancestors.
	order     []*Step
	localData []LocalData

	inputWarnings struct {
		once sync.Once
		list []Warning
	}
}

// Step is a declared step and its place in the plan.
type Step struct {
	*v1alpha1.Step
	// Index is its position in Plan.Steps.
	Index int
	// Parents are the indexes of the steps that it waits for, without those that are ancestors of another parent.
	Parents []int
	// Finally says that it is a step of finally.
	Finally bool
	// Segment is the index of its segment.
	Segment int

	path      path
	ancestors stepSet
	pod       *pod
	script    script.Script
	condition *condition
	limit     time.Duration
	idleLimit time.Duration
	task      *task
	// unusable says why this release cannot run a step of a run that an earlier one started.
	unusable string
	// reads lists all that the step refers to; decisive and readers say who reads the step's own values.
	reads    []ref.Ref
	decisive []string
	readers  map[string][]*Step
	// warnedUploads has the indexes of the uploads that a warning before the run is about.
	warnedUploads []int
	// sharedUploads is protocol.Step.SharedUploads, for a step that is no sweep.
	sharedUploads map[int]string
	// followed says that a step other than those of finally comes after it.
	followed bool
	// scriptParams names the params that it reads anywhere but in the URL of an upload.
	scriptParams map[string]bool
	// lists names the decisive values that only combinationsFrom reads.
	lists []string

	sweepFacts
}

// sweepFacts is what Compile finds out about a sweep.
type sweepFacts struct {
	// params are the run's.
	params    map[string]string
	paramAxes *paramAxes
	// listSweeps names the sweeps without a winner that its matrixFrom reads.
	listSweeps []string
	// listAxes are those of a combinationsFrom that names a param. listParam is that param, if the step reads it nowhere else.
	listAxes  []string
	listParam ref.Ref
	// combinationParams names the params that it reads anywhere but in the fields that give it axes.
	combinationParams []string
	// podAxes are the uses of its axes in its pod, which the scheduler must fill in.
	podAxes []use
	// count is the number of combinations, or -1 if it is not known before the run.
	count int
	// badSweep says that one of the sweep's fields has a mistake.
	badSweep bool
	expanded atomic.Pointer[expansion]
}

// Segment is a chain of steps that one pod runs.
type Segment struct {
	// Steps are indexes into Plan.Steps.
	Steps []int
	// Why explains why the first step does not share the pod of the step before it.
	Why string
	// Image and Node are as the file gives them, references included.
	Image, Node string
}

// Compile checks a spec and plans it. Its error is a problem.List. The plan keeps the spec.
func Compile(spec *v1alpha1.WorkflowSpec, options Options) (*Plan, error) {
	if !options.started {
		options.python = spec.Python
	}
	c := &compiler{Plan: &Plan{options: options, byName: map[string]*Step{}}}
	c.Lenient = options.started
	c.filler = newFiller(spec, &c.Collector, options.Target)
	c.spec = c.filler.fill()
	c.checkWorkflow()
	c.checkPython()
	if !c.declareSteps() {
		return nil, slices.Concat(c.filler.explain(c.Problems), c.Waived)
	}
	c.link()
	for _, step := range c.Steps {
		c.checkStep(step)
		for _, parent := range step.Parents {
			c.Steps[parent].followed = c.Steps[parent].followed || !step.Finally
		}
	}
	c.findCalls()
	c.checkCombinations()
	c.checkControls()
	c.mergePods()
	c.resolveReferences()
	c.checkDestinations()
	c.findLocalData()
	c.split()
	c.checkStoreNeed()
	if len(c.Problems) > 0 {
		return nil, c.filler.explain(c.Problems)
	}
	c.markUnusable()
	return c.Plan, nil
}

type path = problem.Path

// compiler builds a Plan. It continues after a mistake, so that all are reported at once.
type compiler struct {
	*Plan
	problem.Collector
	filler  *filler
	repeats repeats
	costs   costs
}

// Overlaps reports whether something else can run while a step does, so that its output needs a label.
func (p *Plan) Overlaps(step *Step) bool {
	return step.Sweep() || slices.ContainsFunc(p.Steps, func(other *Step) bool {
		return other != step && !other.ancestors.has(step.Index) && !step.ancestors.has(other.Index)
	})
}

// EnvSources lists the envFrom entries of every container in the steps' pods, jobTemplates included. One may repeat.
func (p *Plan) EnvSources() []corev1.EnvFromSource {
	var sources []corev1.EnvFromSource
	for _, step := range p.Steps {
		pod := &step.pod.Template.Spec.Template.Spec
		for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
			sources = append(sources, container.EnvFrom...)
		}
	}
	return sources
}

// StorageClasses lists the classes of the steps' workspace volumes, each once. The name "" is the cluster's default.
func (p *Plan) StorageClasses() []string {
	var names []string
	for _, step := range p.Steps {
		if workspace := step.pod.Workspace; workspace != nil && !slices.Contains(names, workspace.StorageClassName) {
			names = append(names, workspace.StorageClassName)
		}
	}
	return names
}

// Step returns the step of that name, or nil.
func (p *Plan) Step(name string) *Step { return p.byName[name] }

func (p *Plan) names() []string {
	names := make([]string, len(p.Steps))
	for i, step := range p.Steps {
		names[i] = step.Name
	}
	return names
}

// stored reports whether the run has a store. A laptop always has one.
func (p *Plan) stored() bool { return p.options.Target == Laptop || p.spec.Store != nil }
