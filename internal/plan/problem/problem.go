// Package problem collects the mistakes in a spec, each with its place.
package problem

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/roiergasias/roiergasias/internal/text/suggest"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// Problem is one mistake in a spec.
type Problem struct {
	Path Path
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

// place is the same for two problems in one place.
func (p Problem) place() string {
	text := strconv.AppendBool(strconv.AppendInt(make([]byte, 0, 128), int64(p.Offset), 10), p.Key)
	for _, part := range p.Path {
		switch part := part.(type) {
		case int:
			text = strconv.AppendInt(append(text, 0), int64(part), 10)
		case string:
			text = append(append(text, 0), part...)
		default:
			text = fmt.Append(append(text, 0), part)
		}
	}
	return string(text)
}

// List lists all the mistakes in a spec.
type List []Problem

func (ps List) Error() string {
	texts := make([]string, len(ps))
	for i, p := range ps {
		texts[i] = p.Field() + ": " + p.Message
	}
	return strings.Join(texts, "; ")
}

// Path leads from the spec to a place, by keys (string) and indexes (int).
type Path []any

// To returns a new Path that goes further.
func (p Path) To(parts ...any) Path { return slices.Concat(p, parts) }

// Collector collects problems, one for each place: steps that inherit a bad setting all find it.
type Collector struct {
	Problems List
	seen     map[string]bool
	// Lenient sets each problem aside in Waived, so that compiling goes on as if the rule did not exist.
	Lenient bool
	Waived  List
}

func (c *Collector) add(p Problem) {
	place := p.place()
	if c.seen[place] {
		return
	}
	if c.seen == nil {
		c.seen = map[string]bool{}
	}
	c.seen[place] = true
	if c.Lenient {
		c.Waived = append(c.Waived, p)
	} else {
		c.Problems = append(c.Problems, p)
	}
}

// Fail reports the value at a place.
func (c *Collector) Fail(at Path, format string, args ...any) {
	c.FailAt(at, -1, format, args...)
}

// FailAlways reports a problem that is never waived, because compiling cannot safely go on with it.
func (c *Collector) FailAlways(at Path, format string, args ...any) {
	defer func(was bool) { c.Lenient = was }(c.Lenient)
	c.Lenient = false
	c.Fail(at, format, args...)
}

// FailAt reports a byte within the text at a place.
func (c *Collector) FailAt(at Path, offset int, format string, args ...any) {
	c.add(Problem{Path: at, Offset: offset, Message: fmt.Sprintf(format, args...)})
}

// FailKey reports the last key of a place.
func (c *Collector) FailKey(at Path, format string, args ...any) {
	c.add(Problem{Path: at, Offset: -1, Key: true, Message: fmt.Sprintf(format, args...)})
}

// Within reports a size past its limit.
func (c *Collector) Within(at Path, size, limit int, unit string) bool {
	if size > limit {
		c.Fail(at, "%v has %d %s, and the limit is %d", at[len(at)-1], size, unit, limit)
	}
	return size <= limit || c.Lenient
}

// Hint suggests a name, until there are so many problems that looking for names would be what takes the time.
func (c *Collector) Hint(name string, valid []string) string {
	if len(c.Problems) > 100 {
		return ""
	}
	return suggest.Hint(name, valid)
}

// HintOr suggests a name if one is close, and else gives the advice.
func (c *Collector) HintOr(name string, valid []string, advice string) string {
	if hint := c.Hint(name, valid); hint != "" {
		return hint
	}
	return "; " + advice
}

// CheckObjectName reports a name that Kubernetes would refuse.
func (c *Collector) CheckObjectName(at Path, name string) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		c.Fail(at, "%q is not a Kubernetes name; use lower-case letters, digits, hyphens and dots", name)
	}
}

// RefuseReferences reports a reference in a field where nothing fills it in.
func (c *Collector) RefuseReferences(at Path, text, field, advice string) {
	if uses, _ := ref.Scan(text); len(uses) > 0 {
		c.FailAt(at, uses[0].Offset, "references do not work in %s; %s", field, advice)
	}
}
