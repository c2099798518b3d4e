package runner

import (
	"maps"
	"slices"
	"strings"
)

// variables is an environment.
type variables map[string]string

func parseEnviron(environ []string) variables {
	v := make(variables, len(environ))
	for _, entry := range environ {
		if name, value, ok := strings.Cut(entry, "="); ok {
			v[name] = value
		}
	}
	return v
}

func (v variables) get(name string) string { return v[name] }

func (v variables) environ() []string {
	environ := make([]string, 0, len(v))
	for name, value := range v {
		environ = append(environ, name+"="+value)
	}
	return environ
}

func (v variables) names() []string { return slices.Sorted(maps.Keys(v)) }

// take removes the variables whose names have the prefix, and returns them without it.
func (v variables) take(prefix string) variables {
	taken := variables{}
	for name, value := range v {
		if short, ok := strings.CutPrefix(name, prefix); ok {
			taken[short] = value
			delete(v, name)
		}
	}
	return taken
}
