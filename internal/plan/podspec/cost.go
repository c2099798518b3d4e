package podspec

import "strings"

// MergeCost says how costly it is to merge two layers: the sum of the squares of the lengths of the lists that meet.
func MergeCost(base, own Layer) (cost int) {
	for name, length := range base.lists {
		if other := own.lists[name]; other > 0 && name != "containers" {
			cost += (length + other) * (length + other)
		}
	}
	// The fields of each layer are merged as a list of one container.
	containers := base.lists["containers"] + own.lists["containers"]
	return cost + containers*containers
}

// countLists adds up the lengths of the lists in a template, by the names of their fields.
func countLists(value any, field string, lists map[string]int) {
	switch value := value.(type) {
	case []any:
		lists[field] += len(value)
		for _, item := range value {
			countLists(item, field, lists)
		}
	case object:
		for key, item := range value {
			// A directive such as $setElementOrder/env is applied to the list that it names.
			countLists(item, key[strings.LastIndex(key, "/")+1:], lists)
		}
	}
}
