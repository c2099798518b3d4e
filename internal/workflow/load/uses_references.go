package load

import (
	"fmt"
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
	"github.com/roiergasias/roiergasias/internal/workflow/script"
)

// This file translates the references of a file into those of the result.

// scope is where a reference is written.
type scope struct {
	*unit
	// inCall is for a field of a step with uses.
	inCall bool
}

// checkWith reports whether a value of with is well formed, and for a param of the used file.
func (u *unit) checkWith(used *unit, name string, value *node) bool {
	params := used.spec.get("params")
	switch {
	case !u.x.spend(value.at, len(value.text())):
	case params.get(name) != nil:
		_, mistakes := ref.Scan(value.text())
		for _, m := range mistakes {
			u.fail(value, m.Offset, "%s", m.Problem)
		}
		return len(mistakes) == 0
	case used.file.isUnread([]any{"spec", "params"}) || u.full():
	case len(params.entries()) == 0:
		u.failKey(value, "unknown param %.80q: %s declares no params", name, used.file.Path)
	default:
		names := params.keys()
		u.failKey(value, "unknown param %.80q: %s declares %s%s", name, params.at, clip.List(names, 10), u.hint(name, names))
	}
	return false
}

// settle leaves in with only the values that hold references. The others replace the defaults of the params.
func (u *unit) settle() {
	if len(u.with) == 0 {
		return
	}
	params := u.spec.get("params").mapFields(func(name string, value *node) *node {
		u.x.spend(value.at, 0)
		given := u.with[name]
		if given == nil {
			return value
		}
		if uses, _ := ref.Scan(given.text()); len(uses) > 0 {
			return nil
		}
		delete(u.with, name)
		return &node{at: given.at, leaf: ref.Unescape(given.text())}
	})
	u.spec = u.spec.mapFields(func(_ string, value *node) *node { return value })
	u.spec.fields["params"] = params
}

// bindTemplate applies the with of a CronWorkflow's template, which has nothing to refer to but the run.
func (u *unit) bindTemplate(with *node) {
	u.with = map[string]*node{}
	for _, name := range with.keys() {
		value := with.get(name)
		uses, _ := ref.Scan(value.text())
		if i := slices.IndexFunc(uses, func(use ref.Use) bool { return use.Ref.Kind != ref.Run }); i >= 0 {
			u.fail(value, uses[i].Offset, "%s cannot be used here: the with of a workflowTemplate can read only run.name and run.scheduledTime", uses[i].Ref)
		} else if u.checkWith(u, name, value) {
			u.with[name] = value
		}
	}
	u.settle()
}

// resolve returns the text that a reference in n stands for, or nil if it stays as it is.
func (s scope) resolve(n *node, use ref.Use) *node {
	r := use.Ref
	switch r.Kind {
	case ref.Params:
		if value := s.with[r.Name]; value != nil {
			return value
		}
		params := s.spec.get("params")
		if value := params.get(r.Name); value != nil && s.parent != nil {
			known := len(s.x.params)
			if r = s.hoist(r.Name, value); len(s.x.params) > known {
				s.warnIfNotPassed(use.Ref, value)
			}
		} else if value == nil && (s.parent != nil || s.inCall) && !s.full() && !s.file.isUnread([]any{"spec", "params"}) {
			s.fail(n, use.Offset, "unknown param %q%s", r.Name, s.paramHint(r.Name))
		}
	case ref.Steps:
		if e := s.find(r.Step); e != nil {
			r.Step = e.last()
		} else if !s.full() {
			s.fail(n, use.Offset, "%s refers to unknown step %q%s", r, r.Step, s.stepHint(r.Step))
		}
	case ref.Matrix:
		if s.inCall {
			s.fail(n, use.Offset, "%s cannot be used here, because a step with uses has no matrix", r)
		}
	case ref.Run:
	}
	if r == use.Ref {
		return nil
	}
	return &node{at: n.at, leaf: r.Braced(), spans: []span{{0, n, use.Offset}}}
}

// warnIfNotPassed warns of a default that a step reads, although the caller has a param of that name.
// Most likely with was forgotten, and the run would succeed on the wrong value.
func (u *unit) warnIfNotPassed(param ref.Ref, value *node) {
	name, caller := param.Name, u.parent
	if value.at.file == u.file && (caller.with[name] != nil || caller.spec.get("params").get(name) != nil) {
		u.x.doc.Warnings = append(u.x.doc.Warnings, fmt.Sprintf(
			"%s: %s gets its own default for the param %s, not the value in %s; pass that with `with: {%s: %q}`, or set another value there",
			u.usedAt, u.file.Path, name, caller.file.Path, name, param.Braced()))
	}
}

func (s scope) paramHint(name string) string {
	if hint := s.hint(name, slices.Concat(s.spec.get("params").keys(), (&node{fields: s.with}).keys())); hint != "" {
		return hint
	}
	return "; declare it under params in this file"
}

// splice replaces each use in a text with what replacement returns for it, unless that is nil.
func (s scope) splice(n *node, uses []ref.Use, replacement func(ref.Use) *node) *node {
	var out strings.Builder
	var spans []span
	text, at := n.text(), 0
	for _, use := range uses {
		if part := replacement(use); part != nil {
			if !s.x.spend(n.at, len(part.text())) {
				return n
			}
			spans = append(spans, span{out.Len(), n, at}, span{out.Len() + use.Offset - at, part, 0})
			out.WriteString(text[at:use.Offset] + part.text())
			at = use.End
		}
	}
	if spans == nil {
		return n
	}
	return &node{at: n.at, leaf: out.String() + text[at:], spans: append(spans, span{out.Len(), n, at})}
}

// rewrite translates the references in every text of a value.
func (s scope) rewrite(n *node) *node {
	switch {
	case !s.x.spend(n.at, len(n.text())):
		return n
	case n.fields != nil:
		return n.mapFields(func(_ string, value *node) *node { return s.rewrite(value) })
	case n.items != nil:
		list := &node{at: n.at, items: make([]*node, len(n.items))}
		for i, item := range n.items {
			list.items[i] = s.rewrite(item)
		}
		return list
	}
	text := n.text()
	uses, _ := ref.Scan(text) // The planner reports the malformed ones.
	return s.splice(n, uses, func(use ref.Use) *node {
		part := s.resolve(n, use)
		if part != nil && joinsBadly(part.text(), text[use.End:]) {
			s.fail(n, use.Offset, `%s comes from %s, and its end would make "${{" of what follows here, or hide it; put something between them`, use.Ref, part.at)
			return nil
		}
		return part
	})
}

// joinsBadly reports whether two texts, put together, would have a reference more or less than they have apart.
func joinsBadly(before, after string) bool {
	return strings.HasSuffix(before, "$") && (strings.HasPrefix(after, "{{") || strings.HasPrefix(after, "${{")) ||
		strings.HasSuffix(before, "${") && (strings.HasPrefix(after, "{") || strings.HasPrefix(after, "${{"))
}

// bare is resolve for a field that holds references without braces, and so has no room for other text.
func (s scope) bare(n *node, use ref.Use) *node {
	part := s.resolve(n, use)
	if part == nil {
		return nil
	}
	only, ok := ref.Only(part.text())
	if !ok {
		s.fail(n, use.Offset, "%s is read here as a whole, so its value at %s must be one reference or have none", use.Ref, part.at)
		only = ref.Ref{Kind: ref.Run, Name: "name"} // It is always known, so no more errors follow.
	}
	return &node{at: part.at, leaf: only.String(), spans: []span{{0, part, 0}}}
}

func (s scope) condition(n *node) *node {
	if n.text() == "" || !s.x.spend(n.at, len(n.text())) {
		return nil
	}
	return s.splice(n, plan.ConditionReferences(n.text()), func(use ref.Use) *node { return s.bare(n, use) })
}

// list translates matrixFrom or combinationsFrom.
func (s scope) list(n *node) *node {
	r, err := plan.ListReference(n.text())
	if err != nil || !s.x.spend(n.at, len(n.text())) {
		return n
	}
	return s.splice(n, []ref.Use{{Ref: r, End: len(n.text())}}, func(use ref.Use) *node { return s.bare(n, use) })
}

// and joins two conditions, either of which may be nil.
func and(first, second *node) *node {
	if first == nil {
		return second
	} else if second == nil {
		return first
	}
	enclose := func(n *node) string {
		if strings.Contains(n.text(), "//") { // It may end in a comment.
			return "(" + n.text() + "\n)"
		}
		return "(" + n.text() + ")"
	}
	head := enclose(first) + " && "
	return &node{at: second.at, leaf: head + enclose(second), spans: []span{{1, first, 0}, {len(head) + 1, second, 0}}}
}

// script returns what the references in a step's script stand for. The script itself stays as it is.
func (s scope) script(step *node) map[string]*node {
	run := step.get("run")
	if run == nil || !s.x.spend(run.at, len(run.text())) {
		return nil
	}
	uses, scanned := s.x.scripts[run]
	if !scanned {
		uses = scriptUses(run.text())
		s.x.scripts[run] = uses
	}
	references, seen := map[string]*node{}, map[ref.Ref]bool{}
	for _, use := range uses {
		if seen[use.Ref] {
			continue
		}
		seen[use.Ref] = true
		if text := s.resolve(run, use); text != nil {
			references[use.Ref.String()] = text
		}
	}
	return references
}

// scriptUses leaves out the references in comments. Only the shell's parser knows those, and it is slow.
func scriptUses(run string) []ref.Use {
	uses, _ := ref.Scan(run)
	if !strings.Contains(run, "#") {
		return uses
	}
	parsed, mistakes := script.Rewrite(run, nil)
	if len(mistakes) > 0 {
		return uses
	}
	uses = nil
	for _, b := range parsed.Bindings {
		uses = append(uses, ref.Use{Ref: b.Ref, Offset: b.Offset})
	}
	return uses
}

// settings returns those fields of a file or of a call that pass on to the steps.
func (s scope) settings(n *node) *node {
	return n.mapFields(func(key string, value *node) *node {
		if !isSetting(key) {
			return nil
		}
		return s.rewrite(value)
	})
}
