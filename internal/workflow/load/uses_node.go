package load

import (
	"maps"
	"slices"
	"sort"

	"github.com/roiergasias/roiergasias/internal/plan/problem"
)

// place is where a value is written.
type place struct {
	file *Document
	path []any
}

func (p place) to(steps ...any) place { return place{p.file, slices.Concat(p.path, steps)} }

// String gives the file, the line and the column.
func (p place) String() string { return p.mistake(problem.Problem{Key: true}, nil).Pos.String() }

// mistake puts a problem at the place. usedAt is the uses that led there, or nil.
func (p place) mistake(what problem.Problem, usedAt *place) Error {
	line, column := p.file.position(p.path, what)
	if usedAt != nil && usedAt.file != p.file {
		what.Message += " (used at " + usedAt.String() + ")"
	}
	return Error{Position{p.file.Path, line, column}, what.Message, p.file.source.Line(line)}
}

// node is a value for JSON that knows its place. It is not changed once others can see it.
// The methods that only read take nil for an absent value.
type node struct {
	at place
	// A map has fields, a list has items, and anything else is a leaf.
	fields map[string]*node
	items  []*node
	leaf   any
	// spans say where the parts of a text came from, if it was put together.
	spans []span
	// usedAt is, on a step, the uses that brought it in.
	usedAt *place
}

// span says that a text, from start on, is that of source from offset on.
type span struct {
	start  int
	source *node
	offset int
}

// valueAt returns what the converter made of the value at a path of keys, or nil.
func (d *Document) valueAt(path []any) any {
	var value any = d.object
	for _, key := range path {
		fields, _ := value.(map[string]any)
		name, _ := key.(string)
		value = fields[name]
	}
	return value
}

func (d *Document) nodeAt(path []any) *node { return newNode(place{d, path}, d.valueAt(path)) }

func newNode(at place, value any) *node {
	n := &node{at: at}
	switch v := value.(type) {
	case map[string]any:
		n.fields = make(map[string]*node, len(v))
		for key, field := range v {
			n.fields[key] = newNode(at.to(key), field)
		}
	case []any:
		n.items = make([]*node, len(v))
		for i, item := range v {
			n.items[i] = newNode(at.to(i), item)
		}
	default:
		n.leaf = value
	}
	return n
}

func (n *node) plain() any {
	switch {
	case n.fields != nil:
		fields := make(map[string]any, len(n.fields))
		for key, field := range n.fields {
			fields[key] = field.plain()
		}
		return fields
	case n.items != nil:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = item.plain()
		}
		return items
	}
	return n.leaf
}

func (n *node) entries() map[string]*node {
	if n == nil {
		return nil
	}
	return n.fields
}

func (n *node) list() []*node {
	if n == nil {
		return nil
	}
	return n.items
}

func (n *node) text() string {
	if n == nil {
		return ""
	}
	text, _ := n.leaf.(string)
	return text
}

func (n *node) keys() []string { return slices.Sorted(maps.Keys(n.entries())) }

// get follows keys.
func (n *node) get(keys ...string) *node {
	for _, key := range keys {
		n = n.entries()[key]
	}
	return n
}

// mapFields returns a map with what change makes of each field. It leaves out those that become nil.
func (n *node) mapFields(change func(key string, value *node) *node) *node {
	changed := &node{at: n.at, fields: make(map[string]*node, len(n.fields))}
	for _, key := range n.keys() {
		if value := change(key, n.fields[key]); value != nil {
			changed.fields[key] = value
		}
	}
	return changed
}

// locate returns where a byte of the text was written. The offset -1 stands for all of it.
func (n *node) locate(offset int) (place, int) {
	if offset < 0 || len(n.spans) == 0 {
		return n.at, offset
	}
	s := n.spans[max(0, sort.Search(len(n.spans), func(i int) bool { return n.spans[i].start > offset })-1)]
	return s.source.locate(s.offset + offset - s.start)
}

// trace returns where a problem with the expanded spec n was written, its offset there, and the uses that led to it.
func (n *node) trace(p problem.Problem) (at place, offset int, usedAt *place) {
	for i, step := range p.Path {
		var next *node
		if key, ok := step.(string); ok {
			next = n.fields[key]
		} else if index, ok := step.(int); ok && index < len(n.items) {
			next = n.items[index]
		}
		if next == nil {
			return n.at.to(p.Path[i:]...), p.Offset, usedAt
		}
		if n = next; n.usedAt != nil {
			usedAt = n.usedAt
		}
	}
	at, offset = n.locate(p.Offset)
	return at, offset, usedAt
}
