package load

import (
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// This file merges the settings of a used file, its step and the call into one step. The rules are those by
// which the planner merges a workflow's and a step's. It cannot be asked, since the references must stay.

// overlay returns the fields of lower with those of upper over them. Either may be nil.
func (u *unit) overlay(lower, upper *node) *node {
	if lower == nil {
		return upper
	} else if upper == nil {
		return lower
	}
	return mergeMaps(withoutOverridden(lower, upper.get("jobTemplate")), upper, func(key string, below, above *node) *node {
		switch key {
		case "env", "resources", "workspace":
			return mergeDeep(below, above)
		case "jobTemplate":
			u.refuseDirectives(below)
			u.refuseDirectives(above)
			schema, _ := strategicpatch.NewPatchMetaFromStruct(batchv1.JobTemplateSpec{}) // It fails only for what is no struct.
			return mergeTemplates(below, above, schema)
		}
		return above
	})
}

// mergeMaps asks both about each key that both maps have.
func mergeMaps(lower, upper *node, both func(key string, below, above *node) *node) *node {
	if lower.fields == nil || upper.fields == nil {
		return upper
	}
	merged := &node{at: lower.at, fields: maps.Clone(lower.fields)}
	for key, above := range upper.fields {
		if below := lower.fields[key]; below != nil {
			above = both(key, below, above)
		}
		merged.fields[key] = above
	}
	return merged
}

func mergeDeep(lower, upper *node) *node {
	return mergeMaps(lower, upper, func(_ string, below, above *node) *node { return mergeDeep(below, above) })
}

// withoutOverridden drops the fields that a later jobTemplate sets. In one step, they would win over it.
func withoutOverridden(settings, template *node) *node {
	pod := template.get("spec", "template", "spec")
	if pod == nil {
		return settings
	}
	var container *node
	if containers := pod.get("containers").list(); len(containers) > 0 {
		container = containers[0]
	}
	return settings.mapFields(func(key string, value *node) *node {
		switch {
		case key == "node" && pod.get("nodeSelector", v1alpha1.NodeLabel) != nil,
			(key == "image" || key == "envFrom") && container.get(key) != nil:
			return nil
		case key == "resources":
			return value.mapFields(func(kind string, amounts *node) *node {
				kept := maps.Clone(amounts.fields)
				maps.DeleteFunc(kept, func(name string, _ *node) bool { return container.get(key, kind, name) != nil })
				return &node{at: amounts.at, fields: kept}
			})
		}
		return value
	})
}

// refuseDirectives reports keys such as $patch, whose meaning depends on what they are merged into.
func (u *unit) refuseDirectives(n *node) {
	u.x.spend(n.at, 0)
	for _, key := range n.keys() {
		if strings.HasPrefix(key, "$") {
			u.failKey(n.fields[key], "%.80s cannot be used where uses gives a step two jobTemplates; keep only one of them", key)
		}
		u.refuseDirectives(n.fields[key])
	}
	for _, item := range n.items {
		u.refuseDirectives(item)
	}
}

// mergeTemplates is Kubernetes' strategic merge: a list is replaced, unless its items have a key.
func mergeTemplates(lower, upper *node, schema strategicpatch.LookupPatchMeta) *node {
	return mergeMaps(lower, upper, func(key string, below, above *node) *node {
		if above.items == nil {
			if inner, _, err := schema.LookupPatchMetadataForStruct(key); err == nil {
				return mergeTemplates(below, above, inner)
			}
			return mergeDeep(below, above)
		}
		inner, meta, err := schema.LookupPatchMetadataForSlice(key)
		if err != nil || meta.GetPatchMergeKey() == "" || !slices.Contains(meta.GetPatchStrategies(), "merge") {
			return above
		}
		return mergeItems(below, above, meta.GetPatchMergeKey(), key == "containers", inner)
	})
}

// mergeItems merges the items with the same id, and if pairFirst also the first of each list.
func mergeItems(lower, upper *node, id string, pairFirst bool, schema strategicpatch.LookupPatchMeta) *node {
	merged, index := &node{at: upper.at, items: append([]*node{}, lower.items...)}, map[any]int{}
	keyOf := func(item *node) any {
		if field := item.get(id); field != nil {
			return field.leaf
		}
		return item
	}
	for i, item := range lower.items {
		index[keyOf(item)] = i
	}
	for i, item := range upper.items {
		at, found := index[keyOf(item)]
		if pairFirst && i == 0 {
			at, found = 0, len(lower.items) > 0
		}
		if found {
			merged.items[at] = mergeTemplates(merged.items[at], item, schema)
		} else {
			merged.items = append(merged.items, item)
		}
	}
	return merged
}
