package load

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/problem"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// The files uses*.go replace each step that has uses with the steps of the file that it names. Such a step is a call.
// They work on nodes, which remember where each value was written, so that the planner's errors can point there.

// The limits of uses. They keep a few small files that use each other from growing without bound.
const (
	// MaxUsesDepth is the longest chain of calls.
	MaxUsesDepth = 5
	// MaxUsedBytes bounds the used files together. Each counts once.
	MaxUsedBytes = 1 << 20
	// MaxExpandedBytes bounds the work of an expansion. A value counts with its text and nodeCost.
	MaxExpandedBytes = 8 << 20

	nodeCost = 32
	maxCalls = plan.MaxSteps
)

// expander holds the state of one expansion.
type expander struct {
	doc *Document
	// files has the used files by their real paths, and read is their size together.
	files map[string]*Document
	read  int
	// byName has every step and call by its full name.
	byName map[string]*entry
	// scripts has the references in each script, since a file may be used many times.
	scripts map[*node][]ref.Use
	// params are those of the result.
	params map[string]*node

	steps, calls, spent int
	// stopped says that a limit was passed, and that there is no result.
	stopped bool
}

// expand replaces the spec with one that has no uses.
func (d *Document) expand() {
	if !d.hasUses() {
		return
	}
	x := &expander{doc: d, files: map[string]*Document{}, byName: map[string]*entry{}, scripts: map[*node][]ref.Use{}}
	top := &unit{x: x, file: d, spec: d.nodeAt(d.specPath())}
	if d.Cron != nil && !x.useTemplate(top) {
		d.unread[pathKey(d.specPath())] = true
		return
	}
	if spec := x.expandSpec(top); x.stopped {
		d.unread[pathKey(d.specPath())] = true
	} else {
		d.setSpec(spec)
	}
	if has(d.root, "apiVersion") {
		d.Notes = append(d.Notes, d.Path+": kubectl refuses uses and with; for kubectl, expand them with submit --dry-run")
	}
}

func (d *Document) hasUses() bool {
	isCall := func(value any) bool {
		fields, _ := value.(map[string]any)
		_, uses := fields["uses"]
		_, with := fields["with"]
		return uses || with
	}
	path := d.specPath()
	steps, _ := d.valueAt(child(path, "steps")).([]any)
	finally, _ := d.valueAt(child(path, "finally")).([]any)
	return slices.ContainsFunc(slices.Concat(steps, finally), isCall) || d.Cron != nil && isCall(d.valueAt(path[:len(path)-1]))
}

func (x *expander) expandSpec(top *unit) *node {
	x.params = maps.Clone(top.spec.get("params").entries())
	if x.params == nil {
		x.params = map[string]*node{}
	}
	lists := map[string][]*entry{}
	for _, field := range []string{"steps", "finally"} {
		lists[field] = top.declare(top.spec.get(field))
	}
	spec := top.spec.mapFields(func(key string, value *node) *node {
		switch key {
		case "steps", "finally":
			return &node{at: value.at, items: top.emit(lists[key], []*node{})}
		case "params", "files", "source", "workflowYAML":
			return value
		}
		return scope{unit: top}.rewrite(value)
	})
	if len(x.params) > 0 {
		spec.fields["params"] = &node{at: top.spec.at.to("params"), fields: x.params}
	} else {
		delete(spec.fields, "params")
	}
	return spec
}

// setSpec keeps what was decided about the spec as it was written.
func (d *Document) setSpec(expanded *node) {
	var spec v1alpha1.WorkflowSpec
	data, err := json.Marshal(expanded.plain())
	if err == nil {
		err = json.Unmarshal(data, &spec)
	}
	if err != nil {
		d.mistakes.Add(d.root, "%v", err)
	}
	was := d.Spec()
	if spec.Root = was.Root; d.printed {
		spec.Cancel, spec.CancelFinally, spec.Suspend, spec.Approved = was.Cancel, was.CancelFinally, was.Suspend, was.Approved
	}
	*was, d.expanded = spec, expanded
}

// spend counts the work for a value with this much text, and reports whether there was room for it.
func (x *expander) spend(at place, text int) bool {
	if x.spent += nodeCost + text; x.spent > MaxExpandedBytes {
		x.stop(at, "with uses expanded, the workflow takes more than the limit of %d MiB", MaxExpandedBytes>>20)
	}
	return !x.stopped
}

// spendOn is spend for a node and all that is in it.
func (x *expander) spendOn(at place, n *node) {
	if !x.spend(at, len(n.text())) {
		return
	}
	for key, field := range n.fields {
		x.spent += len(key)
		x.spendOn(at, field)
	}
	for _, item := range n.items {
		x.spendOn(at, item)
	}
}

func (x *expander) stop(at place, format string, args ...any) {
	if !x.stopped {
		x.stopped = true
		x.doc.usesMistakes = append(x.doc.usesMistakes, at.mistake(problem.Problem{Offset: -1, Message: fmt.Sprintf(format, args...)}, nil))
	}
}

// fail reports a byte of a node's text, or with the offset -1 all of the node.
func (u *unit) fail(n *node, offset int, format string, args ...any) {
	at, offset := n.locate(offset)
	u.report(at, problem.Problem{Offset: offset}, format, args...)
}

// failKey reports the key of a node.
func (u *unit) failKey(n *node, format string, args ...any) {
	u.report(n.at, problem.Problem{Key: true}, format, args...)
}

func (u *unit) report(at place, p problem.Problem, format string, args ...any) {
	if d := u.x.doc; !u.full() && !at.file.isUnread(at.path) {
		p.Message = fmt.Sprintf(format, args...)
		d.usesMistakes = append(d.usesMistakes, at.mistake(p, u.usedAt))
	}
}

// full says that there are enough mistakes to show, so that no more time should go into hints.
func (u *unit) full() bool { return len(u.x.doc.usesMistakes) > maxShown }

// hoist adds a literal value to the params of the result, and returns the reference to it.
// So it is treated as any param is, in a script, a condition or a jobTemplate.
func (u *unit) hoist(name string, value *node) ref.Ref {
	r := ref.Ref{Kind: ref.Params, Name: u.prefix + name}
	if r.Name[0] <= '9' {
		r.Name = "_" + r.Name
	}
	limit, _ := plan.MaxEntries("params")
	switch other := u.x.params[r.Name]; {
	case other == value:
		return r
	case other != nil:
		u.failKey(value, "param %q becomes the run's param %q, which %s declares too; rename one of them, or the step", name, r.Name, other.at)
		return r
	case !ref.ValidName(r.Name):
		u.failKey(value, "param %q becomes the run's param %q, which has more than 63 characters; shorten its name, or that of the step", name, r.Name)
	case len(u.x.params) >= limit:
		u.x.stop(value.at, "with those of the used files, the workflow has more than the limit of %d params", limit)
	}
	u.x.params[r.Name] = value
	return r
}
