package load

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/roiergasias/roiergasias/internal/workflow/yamlsrc"
)

// A path leads from the manifest's root to a value, by keys and list indexes.

func child(path []any, step any) []any { return append(slices.Clip(path), step) }

func pathKey(path []any) string {
	steps := make([]string, len(path))
	for i, step := range path {
		steps[i] = fmt.Sprint(step)
	}
	return strings.Join(steps, "\x00")
}

// subject names the value at path in a message.
func subject(path []any) string {
	if len(path) == 0 {
		return "a workflow file"
	}
	if key, ok := path[len(path)-1].(string); ok {
		return fmt.Sprintf("%.80s", key)
	}
	return "an item of " + subject(path[:len(path)-1])
}

// find follows path as far as the file does, and reports whether that is all the way.
// An item of a list is its own key.
func (d *Document) find(path []any) (yamlsrc.Pair, bool) {
	at := yamlsrc.Pair{Key: d.root, Value: d.root}
	for _, step := range path {
		next, ok := follow(at.Value, step)
		if !ok {
			return at, false
		}
		at = next
	}
	return at, true
}

func follow(n *yaml.Node, step any) (yamlsrc.Pair, bool) {
	index, isIndex := step.(int)
	if !isIndex {
		return yamlsrc.Lookup(n, fmt.Sprint(step))
	}
	item, ok := yamlsrc.Item(n, index)
	return yamlsrc.Pair{Key: item, Value: item}, ok
}

// isUnread reports whether a mistake was already recorded for path or for a value that holds it.
func (d *Document) isUnread(path []any) bool {
	for i := range path {
		if d.unread[pathKey(path[:i+1])] {
			return true
		}
	}
	return false
}
