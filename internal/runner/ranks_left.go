package runner

import (
	"context"
	"slices"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner/group"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// This file keeps the files of all ranks when a group ends without a result.

// unmatchedPatience is how long a rank that is done keeps its pod, to hear whether rank 0 lacks an output too.
const unmatchedPatience = 5 * time.Second

// tellUnmatched tells the other ranks which outputs rank 0 did not write.
func (s *stepRun) tellUnmatched() {
	if !s.follows() {
		s.link.Post(unmatchedStage, append([]string{}, s.unmatched...))
	}
}

// rescueUndeclared stores the other files of a rank that lacks the same output as rank 0, since its name may be a typo.
func (s *stepRun) rescueUndeclared(ctx context.Context) tree.Digest {
	if s.stored == nil || len(s.unmatched) == 0 || len(s.undeclared) == 0 {
		return ""
	}
	waiting, cancel := context.WithTimeout(ctx, unmatchedPatience)
	defer cancel()
	lacks, err := group.Receive[[]string](waiting, s.link, unmatchedStage, "list its outputs")
	if err != nil || !slices.ContainsFunc(s.unmatched, func(pattern string) bool { return slices.Contains(lacks[0], pattern) }) {
		return ""
	}
	return s.storeLeft(ctx, s.scanPlainFiles(ctx, s.undeclared[:min(len(s.undeclared), maxRescued)]))
}

// handOverLeft stores the outputs of another rank than 0 after its group has stopped.
// With a lost link, rank 0 may never hear of them.
func (s *stepRun) handOverLeft(ctx context.Context, f failure) {
	if !s.followed || s.stored == nil || f.state == protocol.StoppedEarly || f.cause != nil && f.cause.Lost {
		return
	}
	if outputs, err := s.scanOutputs(ctx); err != nil {
		s.notice("what it left was not stored: %v", err)
	} else {
		s.link.Post(leftStage, s.storeLeft(ctx, outputs.files))
	}
}

// storeLeft returns the manifest of the files, or "" if none were stored.
func (s *stepRun) storeLeft(ctx context.Context, files tree.Tree) tree.Digest {
	if len(files) == 0 {
		return ""
	}
	manifest, _, err := s.stored.Put(ctx, s.workspace.Dir(), files, s.meter("storing what it left"))
	if err != nil {
		s.notice("what it left was not stored: %v", err)
		return ""
	}
	return manifest
}

// addWhatRanksLeft adds the files of the other ranks to those that rank 0 left.
func (s *stepRun) addWhatRanksLeft(ctx context.Context, left store.Result) error {
	if len(s.step.Outputs) == 0 {
		return nil
	}
	if !s.merging {
		s.link.AwaitOthers()
	}
	parts, stopped := group.Arrived[part](s.link, partStage), group.Arrived[tree.Digest](s.link, leftStage)
	manifests := []tree.Digest{left.Outputs}
	for rank := 1; rank < s.link.Size; rank++ {
		manifests = append(manifests, parts[rank].Outputs, parts[rank].Rescued, stopped[rank])
	}
	lists, err := s.readLists(ctx, slices.DeleteFunc(manifests, func(d tree.Digest) bool { return d == "" }))
	if err != nil || len(lists) == 0 {
		return err
	}
	// Rescued files are no whole list, so a file that one list lacks was not removed. The lowest rank wins.
	slices.Reverse(lists)
	layers := slices.Clone(lists)
	for _, list := range lists {
		layers = append(layers, slices.DeleteFunc(slices.Clone(list), func(e tree.Entry) bool { return leftAlone(e, s.inputs.files) }))
	}
	files := tree.Overlay(layers...)
	if len(files) == 0 {
		return nil
	}
	if left.Outputs, err = s.stored.PutList(ctx, files); err != nil {
		return err
	}
	return s.stored.SaveUnfinished(ctx, s.id, left)
}
