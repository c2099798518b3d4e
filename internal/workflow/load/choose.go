package load

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/roiergasias/roiergasias/internal/workflow/yamlsrc"
)

const (
	workflowKind = "Workflow"
	cronKind     = "CronWorkflow"
)

// choose returns the one workflow among the file's documents, or nil with a mistake recorded.
func (d *Document) choose() *yaml.Node {
	documents := expandLists(d.source.Documents)
	if len(documents) == 0 {
		if len(d.source.Documents) > 0 {
			d.mistakes.Add(d.source.Documents[0], "this list holds no workflow")
		}
		return nil
	}
	if len(documents) == 1 {
		return documents[0]
	}
	workflows := slices.DeleteFunc(slices.Clone(documents), func(n *yaml.Node) bool { return !isWorkflow(n) })
	switch len(workflows) {
	case 0:
		d.mistakes.Add(documents[0], "none of the file's %d documents is a Workflow or a CronWorkflow", len(documents))
	case 1:
		d.Warnings = append(d.Warnings, fmt.Sprintf("%s: using the workflow on line %d and ignoring the file's other documents; apply those with kubectl",
			d.Path, workflows[0].Line))
		return workflows[0]
	default:
		d.mistakes.Add(workflows[1], "a second workflow starts here, after the one on line %d; give each a file of its own", workflows[0].Line)
	}
	return nil
}

// expandLists replaces each List, as kubectl get prints one, with its items.
func expandLists(documents []*yaml.Node) []*yaml.Node {
	var all []*yaml.Node
	for _, document := range documents {
		if items, ok := yamlsrc.Lookup(document, "items"); ok && strings.HasSuffix(textAt(document, "kind"), "List") {
			all = append(all, yamlsrc.Items(items.Value)...)
		} else {
			all = append(all, document)
		}
	}
	return all
}

func isWorkflow(n *yaml.Node) bool {
	kind := textAt(n, "kind")
	return kind == workflowKind || kind == cronKind || kind == "" && has(n, "spec", "steps") || isLegacy(n)
}

// isLegacy reports whether n is a version 0.1 file. Such a file may have any keys besides version and task.
func isLegacy(n *yaml.Node) bool {
	return has(n, "version") && has(n, "task") ||
		has(n, "version", "task") && !has(n, "apiVersion", "kind", "spec", "steps")
}

// has reports whether the map n has any of the keys.
func has(n *yaml.Node, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		_, ok := yamlsrc.Lookup(n, key)
		return ok
	})
}

func textAt(n *yaml.Node, key string) string {
	if pair, ok := yamlsrc.Lookup(n, key); ok {
		return pair.Value.Value
	}
	return ""
}
