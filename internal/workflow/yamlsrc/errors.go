package yamlsrc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Error is a mistake in a YAML text. Line and Column count from 1, in characters.
type Error struct {
	Line, Column int
	Problem      string
}

func (e Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Problem)
}

// Errors is a list of mistakes.
type Errors []Error

func (e Errors) Error() string {
	lines := make([]string, len(e))
	for i, err := range e {
		lines[i] = err.Error()
	}
	return strings.Join(lines, "\n")
}

// maxErrors bounds memory. Far fewer errors are shown.
const maxErrors = 10_000

// Add records a mistake at n, unless there are maxErrors already.
func (e *Errors) Add(n *yaml.Node, format string, args ...any) {
	if len(*e) < maxErrors {
		*e = append(*e, Error{n.Line, n.Column, fmt.Sprintf(format, args...)})
	}
}

// Expect reports whether n is of the given kind, and records a mistake about what if it is not.
func (e *Errors) Expect(n *yaml.Node, kind yaml.Kind, what string) bool {
	if n.Kind == kind && !IsNull(n) {
		return true
	}
	advice := ""
	switch {
	case kind == yaml.ScalarNode && n.Kind == yaml.MappingNode:
		advice = `; put it in quotes if it holds ": " or starts with "{"`
	case kind == yaml.SequenceNode && n.Kind == yaml.ScalarNode && !IsNull(n):
		advice = "; put it in [ ]"
	case kind == yaml.SequenceNode && n.Kind == yaml.MappingNode:
		advice = `; start each item with "- "`
	}
	e.Add(n, "%s must be %s, not %s%s", what, kindNames[kind], Describe(n), advice)
	return false
}

// Sorted returns the mistakes in file order, without the repeats that aliases cause.
func (e Errors) Sorted() Errors {
	seen := make(map[Error]bool, len(e))
	sorted := slices.DeleteFunc(slices.Clone(e), func(err Error) bool {
		repeat := seen[err]
		seen[err] = true
		return repeat
	})
	slices.SortStableFunc(sorted, func(a, b Error) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return sorted
}
