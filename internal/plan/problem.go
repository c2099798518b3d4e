package plan

import (
	"fmt"
	"slices"
	"strings"
)

// Problem is one mistake in a spec.
type Problem struct {
	// Path leads from the spec to the place, by keys (string) and indexes (int).
	Path []any
	// Offset is the byte within the text at Path, or -1 for all of it.
	Offset int
	// Key says that the mistake is the last key of Path, not its value.
	Key     bool
	Message string
}

// Field returns the place as Kubernetes writes it: spec.steps[1].run.
func (p Problem) Field() string {
	var field strings.Builder
	field.WriteString("spec")
	for _, part := range p.Path {
		if index, ok := part.(int); ok {
			fmt.Fprintf(&field, "[%d]", index)
		} else {
			fmt.Fprintf(&field, ".%s", part)
		}
	}
	return field.String()
}

// Problems lists all the mistakes in a spec.
type Problems []Problem

func (ps Problems) Error() string {
	texts := make([]string, len(ps))
	for i, p := range ps {
		texts[i] = p.Field() + ": " + p.Message
	}
	return strings.Join(texts, "; ")
}

type path []any

func (p path) to(parts ...any) path { return slices.Concat(p, parts) }

// report collects problems, one for each place: steps that inherit a bad setting all find it.
type report struct {
	problems Problems
	seen     map[string]bool
	// lenient sets each problem aside in waived, so that compiling goes on as if the rule did not exist.
	lenient bool
	waived  Problems
}

func (r *report) add(p Problem) {
	place := fmt.Sprint(p.Path, p.Offset, p.Key)
	if r.seen[place] {
		return
	}
	if r.seen == nil {
		r.seen = map[string]bool{}
	}
	r.seen[place] = true
	if r.lenient {
		r.waived = append(r.waived, p)
	} else {
		r.problems = append(r.problems, p)
	}
}

func (r *report) fail(at path, format string, args ...any) {
	r.failAt(at, -1, format, args...)
}

// failAlways reports a problem that is never waived, because compiling cannot safely go on with it.
func (r *report) failAlways(at path, format string, args ...any) {
	defer func(was bool) { r.lenient = was }(r.lenient)
	r.lenient = false
	r.fail(at, format, args...)
}

func (r *report) failAt(at path, offset int, format string, args ...any) {
	r.add(Problem{Path: at, Offset: offset, Message: fmt.Sprintf(format, args...)})
}

func (r *report) failKey(at path, format string, args ...any) {
	r.add(Problem{Path: at, Offset: -1, Key: true, Message: fmt.Sprintf(format, args...)})
}

// within reports a size past its limit.
func (r *report) within(at path, size, limit int, unit string) bool {
	if size > limit {
		r.fail(at, "%v has %d %s, and the limit is %d", at[len(at)-1], size, unit, limit)
	}
	return size <= limit || r.lenient
}
