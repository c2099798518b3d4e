// Package action holds what the steps of a version 0.1 file do, apart from their YAML,
// so that the runner needs no YAML library.
package action

import (
	"regexp"
	"strings"
)

// Action is one step. At most one of its fields is set.
type Action struct {
	Print   []string   `json:"print,omitempty"`
	Execute []string   `json:"execute,omitempty"`
	Set     []Variable `json:"set,omitempty"` // All are resolved before any is set.
}

// Variable is a name and its value.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

var reference = regexp.MustCompile(`\{\{env:[A-Za-z0-9_-]+\}\}`)

// Substitute replaces each {{env:NAME}} with getenv(NAME). The result is not scanned again.
func Substitute(text string, getenv func(name string) string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		return getenv(match[len("{{env:") : len(match)-len("}}")])
	})
}

// Resolve returns the variables with their values substituted, for the caller to set in order.
func Resolve(set []Variable, getenv func(name string) string) []Variable {
	resolved := make([]Variable, len(set))
	for i, v := range set {
		resolved[i] = Variable{v.Name, Substitute(v.Value, getenv)}
	}
	return resolved
}

// Split cuts a substituted command into its program and arguments. It cuts at every space, keeps
// empty pieces, and knows no quotes. The result has at least one piece.
func Split(command string) []string {
	pieces := strings.Split(command, " ")
	for i, piece := range pieces {
		pieces[i] = strings.TrimSpace(piece)
	}
	return pieces
}
