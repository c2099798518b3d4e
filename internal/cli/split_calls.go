package cli

import (
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/plan"
)

// callLines says which steps each step with uses became. It is empty for a workflow without one.
func callLines(p *plan.Plan, palette terminal.Palette) []string {
	var calls []string
	for _, step := range p.Steps {
		for _, call := range step.Calls() {
			if !slices.Contains(calls, call) {
				calls = append(calls, call)
			}
		}
	}
	if len(calls) == 0 {
		return nil
	}
	table := &terminal.Table{Header: []string{"CALL", "FROM", "STEPS"}}
	for _, call := range calls {
		var files, steps []string
		for _, step := range p.Named(call) {
			if steps = append(steps, step.Name); step.Origin != nil && !slices.Contains(files, step.Origin.File) {
				files = append(files, step.Origin.File)
			}
		}
		table.Add(terminal.Cell{Text: call}, terminal.Cell{Text: strings.Join(files, ", ")}, terminal.Cell{Text: strings.Join(steps, ", ")})
	}
	return append([]string{""}, table.Lines(palette, 0)...)
}

// fromFile names, after a step's caption, the file that a step with uses took it from.
func fromFile(step *plan.Step) string {
	if len(step.Calls()) == 0 {
		return ""
	}
	return " (" + step.Origin.File + ")"
}
