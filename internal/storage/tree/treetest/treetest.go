// Package treetest builds trees for tests from short descriptions.
package treetest

import (
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// Entry reads "dir/", "link->target", "file=content" or "file".
func Entry(spec string) tree.Entry {
	if name, ok := strings.CutSuffix(spec, "/"); ok && !strings.Contains(spec, "->") {
		return tree.Entry{Path: name, Kind: tree.Dir}
	}
	if name, target, ok := strings.Cut(spec, "->"); ok {
		return tree.Entry{Path: name, Kind: tree.Symlink, Target: target}
	}
	name, content, _ := strings.Cut(spec, "=")
	return tree.Entry{Path: name, Kind: tree.File, Size: int64(len(content)), Digest: tree.DigestOf([]byte(content))}
}

// Of reads entries that are separated by spaces. It does not validate them.
func Of(specs string) tree.Tree {
	var t tree.Tree
	for spec := range strings.FieldsSeq(specs) {
		t = append(t, Entry(spec))
	}
	slices.SortFunc(t, func(a, b tree.Entry) int { return strings.Compare(a.Path, b.Path) })
	return t
}
