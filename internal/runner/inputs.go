package runner

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/roiergasias/roiergasias/internal/tree"
)

// inputs is what a step starts with.
type inputs struct {
	files tree.Tree
	// unmatched holds the patterns that selected nothing.
	unmatched []string
}

// layer is the part of an ancestor's outputs that a step selects.
type layer struct {
	from  *ancestor
	files tree.Tree
}

// gather lays the ancestors' outputs over the code, as far as the step's inputs select them.
func (s *stepRun) gather(ctx context.Context) (*inputs, error) {
	if s.step.Inputs != nil && len(s.step.Inputs) == 0 {
		return &inputs{}, nil
	}
	ancestors, err := s.lineage.withFiles(ctx)
	if err != nil {
		return nil, fmt.Errorf("could not get its inputs: %w", err)
	}
	var layers []layer
	var trees []tree.Tree
	for _, a := range slices.Concat([]*ancestor{{files: s.code}}, ancestors) {
		files := a.files
		if s.step.Inputs != nil {
			if files, _, err = files.Select(s.step.Inputs); err != nil {
				return nil, fmt.Errorf("has bad inputs: %w", err)
			}
		}
		layers, trees = append(layers, layer{a, files}), append(trees, files)
	}
	in := &inputs{files: trees[0]}
	if len(trees) > 1 {
		in.files = tree.Overlay(trees...)
	}
	if in.files, err = settleConflicts(in.files, layers[1:], s.work.Finally); err != nil {
		return nil, err
	}
	if s.step.Inputs != nil {
		_, in.unmatched, err = in.files.Select(s.step.Inputs)
	}
	return in, err
}

// settleConflicts fails if unrelated ancestors disagree on a path of files, or with leaveOut drops that path.
func settleConflicts(files tree.Tree, layers []layer, leaveOut bool) (tree.Tree, error) {
	conflicts := findConflicts(layers)
	if len(conflicts) == 0 {
		return files, nil
	}
	var paths []string
	parents := files.Parents()
	for _, name := range slices.Sorted(maps.Keys(conflicts)) {
		// A later step may have put a file in place of the whole directory.
		if _, ok := files.Find(name); ok || parents[name] {
			paths = append(paths, name)
		}
	}
	if len(paths) > 0 && !leaveOut {
		steps := conflicts[paths[0]]
		paths = slices.DeleteFunc(paths, func(name string) bool { return conflicts[name] != steps })
		return nil, fmt.Errorf("cannot join steps %s and %s, whose outputs differ at %s; rename one, or leave it out with inputs",
			steps[0], steps[1], list(paths))
	}
	return slices.DeleteFunc(slices.Clone(files), func(e tree.Entry) bool {
		name := e.Path
		for name != "." && conflicts[name] == [2]string{} {
			name = path.Dir(name)
		}
		return name != "."
	}), nil
}

// findConflicts returns two steps for each path whose last writers disagree.
func findConflicts(layers []layer) map[string][2]string {
	inLine := true
	for i := 1; i < len(layers); i++ {
		inLine = inLine && layers[i].from.descendsFrom(layers[i-1].from)
	}
	if inLine {
		return nil
	}
	type claim struct {
		from  *ancestor
		entry tree.Entry
	}
	claims := map[string][]claim{}
	for _, l := range layers {
		stake := func(e tree.Entry) {
			standing := slices.DeleteFunc(claims[e.Path], func(c claim) bool { return l.from.descendsFrom(c.from) })
			claims[e.Path] = append(standing, claim{l.from, e})
		}
		for _, e := range l.files {
			stake(e)
		}
		for dir := range l.files.Parents() {
			stake(tree.Entry{Path: dir, Kind: tree.Dir})
		}
	}
	conflicts := map[string][2]string{}
	for name, rivals := range claims {
		if i := slices.IndexFunc(rivals, func(c claim) bool { return !c.entry.Same(rivals[0].entry) }); i > 0 {
			conflicts[name] = [2]string{rivals[0].from.Name, rivals[i].from.Name}
		}
	}
	return conflicts
}
