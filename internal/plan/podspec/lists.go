package podspec

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/mergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

type schema = strategicpatch.LookupPatchMeta

// mergeObjects is a strategic merge, and changes both objects. The library takes time by the square of a list's length,
// so it gets no list with keys, but only each pair of entries that have one key. No struct in the patch may have a directive.
func mergeObjects(original, patch object, fields schema) (object, error) {
	if err := moveLists(original, patch, fields); err != nil {
		return nil, err
	}
	return strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(original, patch, fields)
}

// moveLists merges the lists with keys that both sides have into the original, and takes them out of the patch.
func moveLists(original, patch object, fields schema) error {
	for name, value := range patch {
		switch old := original[name].(type) {
		case object:
			inner, _, err := fields.LookupPatchMetadataForStruct(name)
			if value, ok := value.(object); ok && err == nil {
				if err := moveLists(old, value, inner); err != nil {
					return err
				}
			}
		case []any:
			inner, meta, err := fields.LookupPatchMetadataForSlice(name)
			value, ok := value.([]any)
			if !ok || err != nil || !slices.Contains(meta.GetPatchStrategies(), "merge") {
				continue
			}
			if key := meta.GetPatchMergeKey(); key != "" {
				if original[name], err = mergeLists(old, value, key, inner); err != nil {
					return err
				}
				delete(patch, name)
			} else if slices.Contains(old, nil) || slices.Contains(value, nil) { // The library may panic.
				return fmt.Errorf("an item of %s is null", name)
			}
		}
	}
	return nil
}

// mergeLists gives the library's order: the patch's entries in their own order, and each of the others
// before the first of those that followed it in the original.
func mergeLists(original, patch []any, key string, fields schema) (_ []any, err error) {
	keyOf := func(entry any) any { return entry.(object)[key] }
	if err := checkKeys(key, patch, original); err != nil {
		return nil, err
	}
	place, rank, known := make(map[any]int, len(original)), map[any]int{}, len(original)
	for i, entry := range slices.Backward(original) {
		place[keyOf(entry)] = i
	}
	for i, entry := range patch {
		name := keyOf(entry)
		rank[name] = cmp.Or(rank[name], i+1)
		if at, shared := place[name]; !shared {
			place[name], original = len(original), append(original, entry)
		} else if original[at], err = mergeObjects(original[at].(object), entry.(object), fields); err != nil {
			return nil, err
		}
	}
	if err := checkKeys(key, original); err != nil { // A null in the patch deletes even a key.
		return nil, err
	}
	// The untouched entries have rank 0, and so come first.
	slices.SortStableFunc(original, func(a, b any) int {
		return cmp.Or(rank[keyOf(a)]-rank[keyOf(b)], place[keyOf(a)]-place[keyOf(b)])
	})
	merged, patched := make([]any, 0, len(original)), 0
	for patched < len(original) && rank[keyOf(original[patched])] == 0 {
		patched++
	}
	untouched := original[:patched]
	for _, entry := range original[patched:] {
		for at := place[keyOf(entry)]; at < known && len(untouched) > 0 && place[keyOf(untouched[0])] < at; untouched = untouched[1:] {
			merged = append(merged, untouched[0])
		}
		merged = append(merged, entry)
	}
	return append(merged, untouched...), nil
}

func checkKeys(key string, lists ...[]any) error {
	for _, item := range slices.Concat(lists...) {
		entry, _ := item.(object)
		if _, has := entry[key]; !has {
			return mergepatch.ErrNoMergeKey(entry, key)
		}
	}
	return nil
}
