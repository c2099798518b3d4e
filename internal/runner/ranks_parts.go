package runner

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/roiergasias/roiergasias/internal/runner/group"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// This file makes one result of what the ranks of a group wrote. Each stores its own files, and rank 0 merges the lists.

// part is what another rank adds to rank 0's result.
type part struct {
	Outputs, Uploads             tree.Digest
	Removed, Unmatched, Warnings []string
	Usage                        *store.Usage
	// Rescued holds its undeclared files, if an output may be misspelled.
	Rescued tree.Digest
	// Values and Checkpoint name some of what it wrote there, which the group does not keep.
	Values, Checkpoint []string
}

// handOver stores the files of another rank than 0, and sends their lists.
func (s *stepRun) handOver(ctx context.Context, c *call) error {
	if err := s.collect(ctx); err != nil {
		return err
	}
	if err := s.storeUploads(ctx, c); err != nil {
		return err
	}
	rescued := s.rescueUndeclared(ctx)
	s.closeLog(ctx) // The run may end as soon as rank 0 has the part.
	s.link.PostLast(partStage, part{
		Outputs: s.result.Outputs, Uploads: s.result.Uploads, Removed: s.result.Removed, Unmatched: s.unmatched,
		Warnings: s.warnings.all(), Usage: s.result.Usage, Rescued: rescued, Values: s.valueNames(), Checkpoint: s.addedToCheckpoint(),
	})
	return nil
}

// mergeParts adds the parts of the other ranks to rank 0's result.
func (s *stepRun) mergeParts(ctx context.Context, c *call) error {
	if s.link == nil {
		return nil
	}
	parts, err := group.Receive[part](ctx, s.link, partStage, "store the outputs")
	if err != nil {
		return err
	}
	s.merging = true
	outputs, uploads := []tree.Digest{s.result.Outputs}, []tree.Digest{s.result.Uploads}
	for _, p := range parts {
		outputs, uploads = append(outputs, p.Outputs), append(uploads, p.Uploads)
		s.result.Removed = append(s.result.Removed, p.Removed...)
		s.unmatched = slices.DeleteFunc(s.unmatched, func(pattern string) bool { return !slices.Contains(p.Unmatched, pattern) })
		if own := s.result.Usage; own != nil && p.Usage != nil {
			// Limits are for each pod, so the greatest peak is the one to know.
			own.PeakMemory, own.GPUPeakMemory = max(own.PeakMemory, p.Usage.PeakMemory), max(own.GPUPeakMemory, p.Usage.GPUPeakMemory)
		}
	}
	before := len(s.warnings.all())
	defer func() { s.scriptWarnings = slices.Concat(s.scriptWarnings, s.warnings.all()[before:]) }()
	s.takeWarnings(parts)
	s.warnOfDroppedValues(parts)
	s.warnOfDroppedCheckpoint(parts)
	if err := s.checkMatched(s.unmatched); err != nil || s.stored == nil {
		return err
	}
	if s.result.Outputs, s.outputs, err = s.mergeStored(ctx, outputs); err != nil {
		return fmt.Errorf("could not merge the outputs of its ranks: %w", err)
	}
	slices.Sort(s.result.Removed)
	s.result.Removed = slices.DeleteFunc(slices.Compact(s.result.Removed), s.outputs.Has)
	s.result.Unchanged = s.inputs.unchanged(s.outputs)
	return s.mergeUploads(ctx, c, uploads)
}

// takeWarnings repeats the other ranks' warnings, each for the first rank that gave it.
func (s *stepRun) takeWarnings(parts []part) {
	seen := s.warnings.all()
	for i, p := range parts {
		for _, text := range p.Warnings {
			if !slices.Contains(seen, text) {
				seen = append(seen, text)
				s.warn("rank %d: %s", i+1, text)
			}
		}
	}
}

func (s *stepRun) mergeUploads(ctx context.Context, c *call, manifests []tree.Digest) (err error) {
	var files tree.Tree
	if s.result.Uploads, files, err = s.mergeStored(ctx, manifests); err != nil {
		return fmt.Errorf("could not merge the uploads of its ranks: %w", err)
	}
	for _, t := range c.upload {
		selected, _, _ := files.Select([]string{tree.Literal(path.Clean(t.Path))}) // A literal is a valid pattern.
		if !slices.ContainsFunc(selected, func(e tree.Entry) bool { return e.Kind != tree.Dir }) {
			return fmt.Errorf("could not upload %s: %w", t.Path, errNoUpload)
		}
	}
	s.warnOfCollision(c.upload, files)
	return nil
}

func (s *stepRun) mergeStored(ctx context.Context, manifests []tree.Digest) (tree.Digest, tree.Tree, error) {
	lists, err := s.readLists(ctx, manifests)
	if err != nil {
		return "", nil, err
	}
	merged := mergeRanks(lists, s.inputs.files)
	s.warnOfDroppedFiles(lists, merged)
	manifest, err := s.stored.PutList(ctx, merged)
	return manifest, merged, err
}

func (s *stepRun) readLists(ctx context.Context, manifests []tree.Digest) (lists []tree.Tree, err error) {
	lists = make([]tree.Tree, len(manifests))
	for i := 0; i < len(lists) && err == nil; i++ {
		lists[i], err = s.stored.Store().Tree(ctx, manifests[i])
	}
	return lists, err
}

// leftAlone reports whether a rank's file is an input that it did not write.
func leftAlone(e tree.Entry, inputs tree.Tree) bool {
	got, ok := inputs.Find(e.Path)
	return ok && got.Same(e) && got.Modified == e.Modified
}

// mergeRanks joins the ranks' files. The lowest rank that wrote a path wins it. An input that a rank left alone
// never undoes what another rank did to it.
func mergeRanks(lists []tree.Tree, inputs tree.Tree) tree.Tree {
	untouched := func(e tree.Entry) bool { return leftAlone(e, inputs) }
	layers := []tree.Tree{slices.DeleteFunc(slices.Clone(lists[0]), func(e tree.Entry) bool {
		return !untouched(e) || slices.ContainsFunc(lists, func(list tree.Tree) bool { _, has := list.Find(e.Path); return !has })
	})}
	for _, list := range slices.Backward(lists) {
		layers = append(layers, slices.DeleteFunc(slices.Clone(list), untouched))
	}
	return tree.Overlay(layers...)
}
