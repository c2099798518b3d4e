package tree

import "slices"

// Overlay lays each Tree over those before it. Directories merge. Otherwise the
// later entry wins, so a file may replace a directory, and the reverse.
func Overlay(layers ...Tree) Tree {
	var merged []Entry
	dirs := map[string]bool{}  // directories in later layers
	files := map[string]bool{} // files and symlinks in later layers
	for _, layer := range slices.Backward(layers) {
		for _, e := range layer {
			if !dirs[e.Path] && !files[e.Path] && !below(files, e.Path) {
				merged = append(merged, e)
			}
		}
		for _, e := range layer {
			if e.Kind == Dir {
				dirs[e.Path] = true
			} else {
				files[e.Path] = true
			}
			for dir := range ancestors(e.Path) {
				dirs[dir] = true
			}
		}
	}
	parents := Tree(merged).Parents()
	return sorted(slices.DeleteFunc(merged, func(e Entry) bool { return parents[e.Path] }))
}

func below(set map[string]bool, name string) bool {
	for dir := range ancestors(name) {
		if set[dir] {
			return true
		}
	}
	return false
}

// Without returns t without the entries at the given paths, which must be sorted.
func (t Tree) Without(paths []string) Tree {
	if len(paths) == 0 {
		return t
	}
	return slices.DeleteFunc(slices.Clone(t), func(e Entry) bool {
		_, found := slices.BinarySearch(paths, e.Path)
		return found
	})
}

// Changes lists the paths at which two Trees differ.
type Changes struct {
	Added, Removed, Changed []string
}

// Diff returns what changed from before to after.
func Diff(before, after Tree) Changes {
	var c Changes
	for _, e := range after {
		if old, ok := before.Find(e.Path); !ok {
			c.Added = append(c.Added, e.Path)
		} else if !old.Same(e) {
			c.Changed = append(c.Changed, e.Path)
		}
	}
	for _, e := range before {
		if _, ok := after.Find(e.Path); !ok {
			c.Removed = append(c.Removed, e.Path)
		}
	}
	return c
}
