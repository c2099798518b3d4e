package plan

import (
	"slices"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// This file is about the steps that the CLI made of uses. Only their origin tells them from other steps.

// Named returns the step of that name, or the steps of that call: a step that had uses.
func (p *Plan) Named(name string) []*Step {
	if step := p.byName[name]; step != nil {
		return []*Step{step}
	}
	return p.byCall[name]
}

// ConditionReferences returns the well-formed references in a when.
func ConditionReferences(when string) (uses []ref.Use) {
	for _, match := range findReferences(when) {
		if r, err := ref.Parse(when[match[0]:match[1]]); err == nil {
			uses = append(uses, ref.Use{Ref: r, Offset: match[0], End: match[1]})
		}
	}
	return uses
}

// standsFor returns the text that replaces a reference in the step's script, or "" if the reference means itself.
func (s *Step) standsFor(r ref.Ref) string {
	if s.Origin == nil {
		return ""
	}
	return s.Origin.References[r.String()]
}

// meant returns the one reference that a reference in the script stands for, or the zero Ref if it stands for a longer text.
func (s *Step) meant(r ref.Ref) ref.Ref {
	text := s.standsFor(r)
	if text == "" {
		return r
	}
	only, _ := ref.Only(text)
	return only
}

// throughOrigin replaces each use in the step's script with those of the text that it stands for.
func (c *compiler) throughOrigin(step *Step, uses []use) (all []use) {
	for _, u := range uses {
		text := step.standsFor(u.ref)
		if text == "" {
			all = append(all, u)
			continue
		}
		at := step.path.To("origin", "references", u.ref.String())
		c.checkText(at, text, maxVariable)
		all = append(all, c.scan(at, text)...)
	}
	return all
}

// definingOrigin returns the part of the origin that decides the step's result, or nil.
func (s *Step) definingOrigin() *v1alpha1.Origin {
	if s.Origin == nil {
		return nil
	}
	origin := &v1alpha1.Origin{References: s.Origin.References}
	if s.fillsDirectories() {
		origin.Calls = s.Origin.Calls
	}
	if len(origin.References)+len(origin.Calls) == 0 {
		return nil
	}
	return origin
}

// fillsDirectories reports whether later steps get the step's outputs under OwnName/INDEX/.
func (s *Step) fillsDirectories() bool { return s.Sweep() && s.Best == nil && len(s.Outputs) > 0 }

// findCalls fills byCall, and refuses a step that would get the files of two sweeps in one directory.
func (c *compiler) findCalls() {
	c.byCall = map[string][]*Step{}
	sweeps := map[string][]*Step{}
	for _, step := range c.Steps {
		for _, call := range step.Calls() {
			c.byCall[call] = append(c.byCall[call], step)
		}
		if step.fillsDirectories() {
			sweeps[step.OwnName()] = append(sweeps[step.OwnName()], step)
		}
	}
	for _, dir := range keys(sweeps) {
		if len(sweeps[dir]) > 1 {
			c.checkSharedDirectory(dir, sweeps[dir])
		}
	}
}

func (c *compiler) checkSharedDirectory(dir string, sweeps []*Step) {
	for _, reader := range c.Steps {
		if slices.Contains(reader.Inputs, "!"+dir) {
			continue
		}
		var first *Step
		for _, sweep := range sweeps {
			switch {
			case !reader.ancestors.has(sweep.Index) || !reader.mayTake(sweep):
			case first == nil:
				first = sweep
			default:
				c.Fail(reader.path.To("name"), `step %q would get the files of both %q and %q in %s/, mixed; give it inputs that leave them out, such as ["!%[4]s"]`,
					reader.Name, first.Name, sweep.Name, dir)
				return
			}
		}
	}
}

// workflowFiles lists, sorted, the run's own file and those that it uses. What they say is in the spec,
// so a retry need not compare them as code.
func workflowFiles(spec *v1alpha1.WorkflowSpec, own string) []string {
	files := []string{own}
	for _, step := range slices.Concat(spec.Steps, spec.Finally) {
		if step.Origin != nil && step.Origin.File != "" && !slices.Contains(files, step.Origin.File) {
			files = append(files, step.Origin.File)
		}
	}
	slices.Sort(files)
	return files
}
