package load

import (
	"path/filepath"
	"reflect"
	"slices"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// This file names the steps and links them. declare goes first, since needs and references may point forwards.

// unit is the workflow's own file, or one use of another.
type unit struct {
	x    *expander
	file *Document
	spec *node
	// parent is nil, and prefix and calls are empty, for the workflow's own file.
	parent *unit
	usedAt *place
	prefix string
	calls  []string

	entries []*entry
	// with has the values for its params, in the names of the result.
	with map[string]*node
	// start has the steps that its first ones wait for, and when the condition of all.
	start []*node
	when  *node
	// under and over are the settings that a step's own override, and those that override a step's own.
	under, over *node
}

// entry is a step or a call.
type entry struct {
	*node
	unit *unit
	// name is the full name.
	name string
	// used is nil for a step. A broken call counts as a step, so that the rest can be checked.
	used   *unit
	broken bool
	// ends caches lastSteps.
	ends []string
}

// isSetting reports whether a field of a file or of a call passes on to the steps.
func isSetting(key string) bool {
	return key == "env" || key == "python" || fieldsOf(reflect.TypeFor[v1alpha1.PodSettings]()).types[key] != nil
}

func (u *unit) declare(list *node) (entries []*entry) {
	x := u.x
	for _, item := range list.list() {
		e := &entry{node: item, unit: u, name: item.get("name").text()}
		isCall := item.get("uses") != nil
		if isCall {
			x.calls++
		} else {
			x.steps++
		}
		if x.calls > maxCalls {
			x.stop(item.at, "with uses expanded, the workflow has more than the limit of %d steps with uses", maxCalls)
		} else if x.steps > plan.MaxSteps+plan.MaxFinally {
			x.stop(item.at, "with uses expanded, the workflow has more than the limit of %d steps", plan.MaxSteps)
		}
		if needs := item.get("needs"); needs != nil {
			x.spendOn(item.at, needs)
		}
		if x.stopped {
			return nil
		}
		if named := u.name(e); isCall {
			u.declareCall(e, named)
		} else if with := item.get("with"); with != nil {
			u.failKey(with, "with goes with uses; to give a script variables, use env")
		}
		entries = append(entries, e)
	}
	u.entries = append(u.entries, entries...)
	return entries
}

// name gives an entry its full name, and reports whether that is valid and its alone.
func (u *unit) name(e *entry) bool {
	own := e.name
	if !ref.ValidStep(own) {
		return false // The planner says why.
	}
	e.name = u.prefix + own
	switch other := u.x.byName[e.name]; {
	case other != nil && other.unit == u:
		u.fail(e.get("name"), -1, "two steps are named %q", own)
	case other != nil:
		u.fail(e.get("name"), -1, "this step and the one at %s are both named %q once uses is expanded; rename one of them", other.get("name").at, e.name)
	case !ref.ValidStep(e.name):
		u.x.byName[e.name] = e
		u.fail(e.get("name"), -1, "step %q becomes %q, which has %d characters, and the limit is 63; shorten its name, or that of the step that uses this file",
			own, e.name, len(e.name))
	default:
		u.x.byName[e.name] = e
		return true
	}
	return false
}

func (u *unit) declareCall(e *entry, named bool) {
	for _, key := range e.keys() {
		switch {
		case key == "run":
			u.failKey(e.get(key), "a step has one of run and uses")
		case key == "approval":
			u.failKey(e.get(key), "approval does not go with uses; put a step with approval before this one")
		case !slices.Contains([]string{"name", "uses", "with", "needs", "when"}, key) && !isSetting(key):
			u.failKey(e.get(key), "%s does not go with uses; set it on the steps in %.200s", key, e.get("uses").text())
		}
	}
	uses := e.get("uses")
	file := u.open(uses)
	if e.broken = file == nil || !named; e.broken {
		return
	}
	e.used = &unit{x: u.x, file: file, spec: file.spec, parent: u, usedAt: &uses.at, prefix: e.name + "-", calls: append(slices.Clip(u.calls), e.name)}
	e.used.declare(file.spec.get("steps"))
}

// find returns what a name means in the unit's file, or nil. A file knows its own steps and those that it uses.
func (u *unit) find(name string) *entry {
	e := u.x.byName[u.prefix+name]
	if e == nil {
		return nil
	}
	for at := e.unit; at != nil; at = at.parent {
		if at == u {
			return e
		}
	}
	return nil
}

func (u *unit) stepHint(name string) string {
	var names []string
	for _, e := range u.entries {
		names = append(names, e.get("name").text())
	}
	if hint := u.hint(name, names); hint != "" || u.parent == nil {
		return hint
	}
	return "; a used file knows only its own steps, and gets values through its params"
}

// last returns the step whose values are those of the entry.
func (e *entry) last() string {
	if e.used == nil {
		return e.name
	}
	return e.used.entries[len(e.used.entries)-1].last()
}

// lastSteps returns the steps to wait for in order to wait for all of the entry.
func (e *entry) lastSteps() []string {
	if e.used == nil {
		return []string{e.name}
	}
	if e.ends != nil {
		return e.ends
	}
	followed, entries := map[*entry]bool{}, e.used.entries
	for i, inner := range entries {
		if inner.get("needs") == nil && i > 0 {
			followed[entries[i-1]] = true
		}
		for _, need := range inner.get("needs").list() {
			followed[e.used.find(need.text())] = true
		}
	}
	for _, inner := range entries {
		if !followed[inner] {
			e.ends = append(e.ends, inner.lastSteps()...)
		}
	}
	if e.ends == nil { // The planner reports the cycle.
		e.ends = []string{e.last()}
	}
	return e.ends
}

// needs returns the steps that an entry waits for. previous is nil for the first entry.
func (u *unit) needs(e, previous *entry) (needs []*node) {
	add := func(at place, need *entry) {
		for _, name := range need.lastSteps() {
			if u.x.spend(at, len(name)) {
				needs = append(needs, &node{at: at, leaf: name})
			}
		}
	}
	written := e.get("needs")
	if written == nil && previous != nil {
		add(e.at, previous)
	}
	for _, item := range written.list() {
		if need := u.find(item.text()); need != nil {
			add(item.at, need)
		} else if !u.full() {
			u.fail(item, -1, "step %q needs unknown step %.80q%s", e.get("name").text(), item.text(), u.stepHint(item.text()))
		}
	}
	if len(needs) == 0 {
		return u.start
	}
	return needs
}

// emit appends the steps of the entries to a list.
func (u *unit) emit(entries []*entry, steps []*node) []*node {
	var previous *entry
	for _, e := range entries {
		if u.x.stopped {
			break
		}
		needs := u.needs(e, previous)
		if previous = e; e.used != nil {
			u.bindCall(e, needs)
			steps = e.used.emit(e.used.entries, steps)
			continue
		}
		step := u.step(e)
		if e.get("needs") != nil && u.parent == nil || !isDefault(needs, steps) {
			step.fields["needs"] = &node{at: e.at.to("needs"), items: append([]*node{}, needs...)}
		}
		u.x.spendOn(e.at, step)
		steps = append(steps, step)
	}
	return steps
}

// isDefault reports whether a step that follows these gets such needs if it has none.
func isDefault(needs, before []*node) bool {
	if len(before) == 0 {
		return len(needs) == 0
	}
	return len(needs) == 1 && needs[0].text() == before[len(before)-1].get("name").text()
}

// bindCall hands to the used file all that its steps get from the call.
func (u *unit) bindCall(e *entry, needs []*node) {
	used, caller := e.used, scope{unit: u, inCall: true}
	used.start, used.when = needs, and(u.when, caller.condition(e.get("when")))
	used.with = map[string]*node{}
	for _, name := range e.get("with").keys() {
		if value := e.get("with", name); u.checkWith(used, name, value) {
			used.with[name] = caller.rewrite(value)
		}
	}
	used.settle()
	used.under = u.overlay(u.under, scope{unit: used}.settings(used.spec))
	used.over = u.overlay(caller.settings(e.node), u.over)
}

// step returns a step of the result, without its needs.
func (u *unit) step(e *entry) *node {
	s := scope{unit: u}
	step := e.mapFields(func(key string, value *node) *node {
		switch {
		case key == "name":
			return &node{at: value.at, leaf: e.name}
		case e.broken, key == "needs", key == "with":
			return nil
		case key == "run", key == "shell", key == "origin":
			return value
		case key == "when":
			return s.condition(value)
		case key == "combinationsFrom":
			return s.list(value)
		case key == "matrixFrom":
			return value.mapFields(func(_ string, from *node) *node { return s.list(from) })
		}
		return s.rewrite(value)
	})
	if e.broken {
		step.fields["run"] = &node{at: e.at, leaf: "false"}
	}
	step = u.overlay(u.overlay(u.under, step), u.over)
	if when := and(u.when, step.get("when")); when != nil {
		step.fields["when"] = when
	}
	if origin := u.origin(e); origin != nil {
		if written := e.get("origin"); written != nil {
			u.failKey(written, "origin is written by the expansion of uses, and cannot be expanded again")
		}
		step.fields["origin"] = origin
	}
	step.at, step.usedAt = e.at, u.usedAt
	return step
}

// origin returns nil for a step of the workflow's own file whose script needs no help.
func (u *unit) origin(e *entry) *node {
	plain := map[string]any{}
	if u.file != u.x.doc {
		plain["file"] = filepath.ToSlash(u.file.File)
	}
	if len(u.calls) > 0 {
		calls := make([]any, len(u.calls))
		for i, call := range u.calls {
			calls[i] = call
		}
		plain["calls"] = calls
	}
	origin := newNode(e.at.to("origin"), plain)
	if references := (scope{unit: u}).script(e.node); len(references) > 0 {
		origin.fields["references"] = &node{at: origin.at, fields: references}
	}
	if len(origin.fields) == 0 {
		return nil
	}
	return origin
}
