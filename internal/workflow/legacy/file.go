// Package legacy reads and splits version 0.1 files, the format of the first Roiergasias.
package legacy

import (
	"slices"

	"github.com/roiergasias/roiergasias/internal/workflow/legacy/action"
)

// File is a valid version 0.1 file.
type File struct {
	Environment []Entry
	Tasks       []Task
}

// Entry is one item of an environment list. Its variables do not see each other.
type Entry []action.Variable

// Task is a list of steps, and the node they ask for, if any.
type Task struct {
	Node  string
	Steps []Step
}

// StepKind is the one key of a step.
type StepKind string

// The kinds of step.
const (
	Print       StepKind = "print"
	Execute     StepKind = "execute"
	Environment StepKind = "environment"
)

// Step prints or executes its Texts, or sets its Entries.
type Step struct {
	Kind    StepKind
	Texts   []string
	Entries []Entry
}

// Split reports whether every task names a node, which makes each a segment of its own.
func (f *File) Split() bool {
	return !slices.ContainsFunc(f.Tasks, func(t Task) bool { return t.Node == "" })
}

// Actions returns what task i does, preceded by all that set variables before it,
// so that the task can run alone.
func (f *File) Actions(i int) []action.Action {
	actions := f.setUp()
	for _, step := range f.environmentStepsBefore(i) {
		actions = append(actions, step.action())
	}
	return f.Tasks[i].appendActions(actions)
}

// AllActions returns what the whole file does.
func (f *File) AllActions() []action.Action {
	actions := f.setUp()
	for _, task := range f.Tasks {
		actions = task.appendActions(actions)
	}
	return actions
}

// setUp makes an action of each top-level entry, since each sees those above it.
func (f *File) setUp() []action.Action {
	var actions []action.Action
	for _, entry := range f.Environment {
		actions = append(actions, action.Action{Set: entry})
	}
	return actions
}

func (f *File) environmentStepsBefore(i int) []Step {
	var steps []Step
	for _, task := range f.Tasks[:i] {
		for _, step := range task.Steps {
			if step.Kind == Environment {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

func (t Task) appendActions(actions []action.Action) []action.Action {
	for _, step := range t.Steps {
		actions = append(actions, step.action())
	}
	return actions
}

func (s Step) action() action.Action {
	switch s.Kind {
	case Print:
		return action.Action{Print: s.Texts}
	case Execute:
		return action.Action{Execute: s.Texts}
	default:
		return action.Action{Set: slices.Concat(s.Entries...)}
	}
}
