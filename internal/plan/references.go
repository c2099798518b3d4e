package plan

import (
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/problem"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// use is one reference at its place in the spec.
type use struct {
	ref    ref.Ref
	at     path
	offset int
}

// stage is when a reference is resolved.
type stage int

const (
	// inRunner: by the runner, which can also read the store.
	inRunner stage = iota
	// atLaunch: by the scheduler, for each combination.
	atLaunch
	// beforeMatrix: by the scheduler, before there are combinations.
	beforeMatrix
	// asList: like beforeMatrix, but the length of the list is enough.
	asList
)

func (c *compiler) scan(at path, text string) []use {
	found, mistakes := c.repeats.scanText(text)
	for _, m := range mistakes {
		c.FailAt(at, m.Offset, "%s", m.Problem)
	}
	uses := make([]use, len(found))
	for i, u := range found {
		uses[i] = use{u.Ref, at, u.Offset}
	}
	return uses
}

// resolveReferences checks each reference, and records who reads which value.
func (c *compiler) resolveReferences() {
	shared, mounted := c.sharedUses(), c.filler.mountedUses()
	for _, step := range c.Steps {
		for _, name := range keys(shared) {
			if _, overridden := step.Env[name]; !overridden {
				c.resolve(step, shared[name], inRunner)
			}
		}
		c.resolve(step, slices.Concat(step.pod.uses, mounted[-1], mounted[step.Index]), atLaunch)
		if step.task == nil {
			c.resolve(step, c.throughOrigin(step, c.scriptUses(step)), inRunner)
			c.resolve(step, c.settingUses(step), inRunner)
			c.resolve(step, c.replicasUses(step), atLaunch)
			c.resolve(step, c.matrixUses(step), beforeMatrix)
			c.resolve(step, c.listUses(step), asList)
			c.resolve(step, c.compileCondition(step), beforeMatrix)
			c.checkArithmetic(step)
			c.warnOfStatusReads(step)
		}
	}
}

// sharedUses returns the distinct references in each of the workflow's variables, which every step resolves.
func (c *compiler) sharedUses() map[string][]use {
	shared, total := map[string][]use{}, 0
	for _, name := range keys(c.spec.Env) {
		seen := map[ref.Ref]bool{}
		for _, u := range c.scan(path{"env", name}, c.spec.Env[name]) {
			if !seen[u.ref] {
				seen[u.ref], shared[name] = true, append(shared[name], u)
			}
		}
		total += len(seen)
	}
	if !c.Within(path{"env"}, total, maxSharedReferences, "references") {
		return nil
	}
	return shared
}

func (c *compiler) scriptUses(step *Step) []use {
	at := step.path.To("run")
	if len(step.Run) > maxScript {
		return nil
	}
	rewritten, mistakes := c.repeats.rewrite(step.Run, step.Shell)
	for _, m := range mistakes {
		c.FailAt(at, m.Offset, "%s", m.Problem)
	}
	step.script = rewritten
	if len(mistakes) > 0 {
		return c.scan(at, step.Run) // There are no bindings, yet the other references may be wrong too.
	}
	var uses []use
	for _, b := range rewritten.Bindings {
		uses = append(uses, use{b.Ref, at, b.Offset})
	}
	return uses
}

func (c *compiler) settingUses(step *Step) []use {
	var uses []use
	for _, name := range keys(step.Env) {
		uses = append(uses, c.scan(step.path.To("env", name), step.Env[name])...)
	}
	for i, t := range step.Download {
		uses = append(uses, c.scan(step.path.To("download", i, "url"), t.URL)...)
		uses = append(uses, c.scan(step.path.To("download", i, "path"), t.Path)...)
		uses = append(uses, c.scan(step.path.To("download", i, "sha256"), t.SHA256)...)
	}
	for i, t := range step.Upload {
		uses = append(uses, c.scan(step.path.To("upload", i, "url"), t.URL)...)
		uses = append(uses, c.scan(step.path.To("upload", i, "path"), t.Path)...)
	}
	return uses
}

func (c *compiler) resolve(step *Step, uses []use, when stage) {
	for _, u := range uses {
		if len(c.Problems) > maxProblems {
			return
		}
		if problem := c.unresolved(step, u.ref, when); problem != "" {
			c.FailAt(u.at, u.offset, "%s", problem)
			if !c.Lenient || u.ref.Kind == ref.Steps && c.byName[u.ref.Step] == nil {
				continue
			}
		}
		first := !slices.Contains(step.reads, u.ref)
		if first && len(step.reads) == maxReferences {
			c.Fail(step.path, "step %q has more than the limit of %d distinct references", step.Name, maxReferences)
			return
		}
		step.noteUse(u, first, when)
		if u.ref.Kind == ref.Steps {
			c.byName[u.ref.Step].noteReader(step, u.ref.Name, first, when)
		}
	}
}

// noteUse records a reference of the step. first is false if it was recorded before.
func (s *Step) noteUse(u use, first bool, when stage) {
	if first {
		s.reads = append(s.reads, u.ref)
	}
	s.noteParam(u)
	s.noteCombinationParam(u)
	switch {
	case when == atLaunch && u.ref.Kind == ref.Matrix:
		s.podAxes = append(s.podAxes, u)
	case when == asList && u.ref.Kind == ref.Params && first:
		s.listParam = u.ref
	}
}

// noteReader records that a step reads one of this step's values.
func (s *Step) noteReader(reader *Step, name string, first bool, when stage) {
	if first {
		if s.readers == nil {
			s.readers = map[string][]*Step{}
		}
		s.readers[name] = append(s.readers[name], reader)
	}
	switch {
	case when == inRunner:
	case when != asList, s.Sweep() && s.Best == nil:
		s.decides(name)
	case !slices.Contains(s.decisive, name):
		s.decides(name)
		s.lists = append(s.lists, name)
	}
}

// decides notes that the scheduler reads all of one of the step's values.
func (s *Step) decides(name string) {
	s.lists = slices.DeleteFunc(s.lists, func(list string) bool { return list == name })
	if at, found := slices.BinarySearch(s.decisive, name); !found {
		s.decisive = slices.Insert(s.decisive, at, name)
	}
}

// unresolved says why a step cannot read a reference, or returns "".
func (c *compiler) unresolved(step *Step, r ref.Ref, when stage) string {
	switch r.Kind {
	case ref.Params:
		if _, ok := c.spec.Params[r.Name]; !ok {
			return unknownParam(&c.Collector, c.spec, r.Name)
		}
	case ref.Matrix:
		if when == beforeMatrix || when == asList {
			return r.String() + " cannot be used here, because this field is read once for the whole sweep"
		}
		if !step.mayHaveAxis(r.Name) {
			return "step " + quote(step.Name) + " has no matrix axis " + quote(r.Name) + c.Hint(r.Name, step.axes())
		}
	case ref.Steps:
		writer := c.byName[r.Step]
		if writer == nil {
			return r.String() + " refers to unknown step " + quote(r.Step) + c.Hint(r.Step, c.names())
		}
		if writer == step {
			return "step " + quote(step.Name) + " cannot read its own value " + r.String()
		}
		if !step.ancestors.has(writer.Index) {
			return "step " + quote(step.Name) + " reads " + r.String() + ", but does not wait for " + quote(r.Step) +
				"; add it to needs"
		}
	case ref.Run:
		return c.unresolvedRun(step, r.Name)
	}
	return ""
}

func unknownParam(problems *problem.Collector, spec *v1alpha1.WorkflowSpec, name string) string {
	return "unknown param " + quote(name) + problems.HintOr(name, keys(spec.Params), "declare it under params")
}

func (c *compiler) unresolvedRun(step *Step, name string) string {
	switch name {
	case "name":
	case "phase", "failedStep", "message":
		if !step.Finally {
			return "only the steps of finally can read run." + name
		}
	case "scheduledTime":
		if !c.options.Scheduled {
			return "run.scheduledTime exists only under a CronWorkflow"
		}
	default:
		return "unknown reference run." + name +
			c.HintOr(name, []string{"name", "phase", "failedStep", "message", "scheduledTime"},
				"there are run.name, run.phase, run.failedStep, run.message and run.scheduledTime")
	}
	return ""
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `\"`) + `"` }
