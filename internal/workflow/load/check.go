package load

import (
	"cmp"
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
	"github.com/roiergasias/roiergasias/internal/plan/problem"
	"github.com/roiergasias/roiergasias/internal/workflow/yamlsrc"
)

// Check plans the workflow for target. Its error is of type Errors, and holds every mistake
// in the file, both those from reading it and those from planning it.
func (d *Document) Check(target plan.Target) (*plan.Plan, error) {
	scheduled := d.Cron != nil || d.Workflow.Annotations[v1alpha1.ScheduledTimeAnnotation] != ""
	p, err := plan.Compile(d.Spec(), plan.Options{Target: target, Scheduled: scheduled, Unsent: true})
	problems, ok := errors.AsType[problem.List](err)
	if err != nil && !ok {
		return nil, err
	}
	mistakes := slices.Concat(d.report(d.mistakes), d.usesMistakes, d.placeInSpec(problems))
	// The schedule's own fields may read the params of a template that could not be expanded.
	if d.Cron != nil && (d.expanded != nil || len(d.usesMistakes) == 0) {
		mistakes = append(mistakes, d.report(d.place([]any{"spec"}, cronspec.Check(&d.Cron.Spec, target)))...)
	}
	if len(mistakes) > 0 {
		return nil, d.sorted(mistakes)
	}
	return p, err
}

// placeInSpec is place for the planner's problems, which may lie in a used file.
func (d *Document) placeInSpec(problems problem.List) Errors {
	if d.expanded == nil {
		return d.report(d.place(d.specPath(), problems))
	}
	// A place gets one mistake, though its file is used many times, or the expansion has found it too.
	seen := map[Position]bool{}
	for _, mistake := range d.usesMistakes {
		seen[mistake.Pos] = true
	}
	var placed Errors
	for _, p := range problems[:min(len(problems), maxPlaced)] {
		at, offset, usedAt := d.expanded.trace(p)
		if p.Offset = offset; at.file.isUnread(at.path) {
			continue
		}
		if mistake := at.mistake(p, usedAt); !seen[mistake.Pos] {
			seen[mistake.Pos], placed = true, append(placed, mistake)
		}
	}
	return placed
}

// sorted puts the mistakes of this file first, and those of each file in its order.
func (d *Document) sorted(mistakes Errors) Errors {
	file := func(e Error) string {
		if e.Pos.File == d.Path {
			return ""
		}
		return e.Pos.File
	}
	slices.SortStableFunc(mistakes, func(a, b Error) int {
		return cmp.Or(cmp.Compare(file(a), file(b)), a.Pos.Line-b.Pos.Line, a.Pos.Column-b.Pos.Column)
	})
	return slices.Compact(mistakes)
}

// place gives each problem its position in the file. It leaves out problems with values that could not be read.
func (d *Document) place(base []any, problems problem.List) yamlsrc.Errors {
	var placed yamlsrc.Errors
	for _, p := range problems {
		if len(placed) == maxPlaced {
			break
		}
		if path := slices.Concat(base, p.Path); !d.isUnread(path) {
			line, column := d.position(path, p)
			placed = append(placed, yamlsrc.Error{Line: line, Column: column, Problem: p.Message})
		}
	}
	return placed
}

func (d *Document) position(path []any, p problem.Problem) (line, column int) {
	if d.Bare {
		return d.root.Line, d.root.Column
	}
	at, found := d.find(path)
	if !found || p.Key || at.Value.Kind != yaml.ScalarNode {
		return at.Key.Line, at.Key.Column
	}
	return d.source.Inside(at.Value, p.Offset)
}
