package runner

import (
	"path"
	"slices"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// This file works out which files a step can start with: the code, with what each ancestor wrote laid
// over it, and less what each removed.

// conflicts names two steps for each path at which unrelated ancestors disagree.
type conflicts map[string][2]string

// merge applies the ancestors' changes to the code. Each ancestor comes after its own.
func merge(code tree.Tree, ancestors []*ancestor) (tree.Tree, conflicts) {
	var h *history
	for i := 1; i < len(ancestors) && h == nil; i++ {
		if !ancestors[i].descendsFrom(ancestors[i-1]) {
			h = newHistory(ancestors)
		}
	}
	if len(ancestors) == 0 {
		return code, nil
	}
	layers := []tree.Tree{code}
	for _, a := range ancestors {
		if len(a.removed) > 0 {
			layers = []tree.Tree{tree.Overlay(layers...).Without(a.removed)}
		}
		layers = append(layers, h.current(a))
	}
	files := tree.Overlay(layers...)
	return files, h.conflicts(files)
}

// history holds the changes of ancestors that ran side by side. A nil one stands for a plain chain.
type history struct {
	changes map[string][]change
	// unchanged holds the paths that each ancestor passed on just as it got them.
	unchanged map[*ancestor]map[string]bool
}

// change is what one ancestor left at a path. The entry of a removed file has no Kind.
type change struct {
	by    *ancestor
	entry tree.Entry
}

func newHistory(ancestors []*ancestor) *history {
	h := &history{changes: map[string][]change{}, unchanged: map[*ancestor]map[string]bool{}}
	for _, a := range ancestors {
		record := func(e tree.Entry) { h.changes[e.Path] = append(h.changes[e.Path], change{a, e}) }
		h.unchanged[a] = map[string]bool{}
		for _, name := range a.unchanged {
			h.unchanged[a][name] = true
		}
		var written tree.Tree
		for _, e := range a.files {
			if got := h.latest(e.Path, a); len(got) > 0 && !slices.ContainsFunc(got, differsFrom(e)) {
				h.unchanged[a][e.Path] = true
			} else if !h.unchanged[a][e.Path] {
				written = append(written, e)
				record(e)
			}
		}
		for dir := range written.Parents() {
			record(tree.Entry{Path: dir, Kind: tree.Dir})
		}
		for _, name := range a.removed {
			record(tree.Entry{Path: name})
		}
	}
	return h
}

func differsFrom(e tree.Entry) func(change) bool {
	return func(c change) bool { return !c.entry.Same(e) }
}

// latest returns the changes to a path that no later one replaced, in the order of the steps.
// If reader is set, only its own ancestors count.
func (h *history) latest(name string, reader *ancestor) []change {
	var latest []change
	for _, c := range slices.Backward(h.changes[name]) {
		replaced := slices.ContainsFunc(latest, func(later change) bool { return later.by.descendsFrom(c.by) })
		if !replaced && (reader == nil || reader.descendsFrom(c.by)) {
			latest = append(latest, c)
		}
	}
	slices.Reverse(latest)
	return latest
}

// current returns an ancestor's files, less those that it only passed on and that another branch has changed.
func (h *history) current(a *ancestor) tree.Tree {
	if h == nil || len(h.unchanged[a]) == 0 {
		return a.files
	}
	notDir := func(c change) bool { return c.entry.Kind == tree.File || c.entry.Kind == tree.Symlink }
	return slices.DeleteFunc(slices.Clone(a.files), func(e tree.Entry) bool {
		if !h.unchanged[a][e.Path] {
			return false
		}
		for dir := path.Dir(e.Path); dir != "."; dir = path.Dir(dir) {
			if slices.ContainsFunc(h.latest(dir, nil), notDir) {
				return true
			}
		}
		return slices.ContainsFunc(h.latest(e.Path, nil), func(c change) bool { return !a.descendsFrom(c.by) && !c.entry.Same(e) })
	})
}

func (h *history) conflicts(files tree.Tree) conflicts {
	if h == nil {
		return nil
	}
	found := conflicts{}
	for name := range h.changes {
		rivals := h.latest(name, nil)
		// One branch may remove an empty directory while another writes into it.
		if slices.ContainsFunc(rivals, func(c change) bool { return c.entry.Kind == tree.Dir }) {
			rivals = slices.DeleteFunc(rivals, func(c change) bool { return c.entry.Kind == "" })
		}
		if i := slices.IndexFunc(rivals, differsFrom(rivals[0].entry)); i > 0 && !belowFile(files, name) {
			found[name] = [2]string{rivals[0].by.Name, rivals[i].by.Name}
		}
	}
	return found
}

// belowFile reports whether a later step has put a file in place of a directory above name.
func belowFile(files tree.Tree, name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if e, ok := files.Find(dir); ok && e.Kind != tree.Dir {
			return true
		}
	}
	return false
}

// leaveOut returns files without what lies at or below a path of the conflicts.
func (c conflicts) leaveOut(files tree.Tree) tree.Tree {
	if len(c) == 0 {
		return files
	}
	return slices.DeleteFunc(slices.Clone(files), func(e tree.Entry) bool {
		name := e.Path
		for name != "." && c[name] == [2]string{} {
			name = path.Dir(name)
		}
		return name != "."
	})
}
