package runner

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// This file warns of what a rank wrote and its group does not keep.

// maxNames is how many of its values, and of its checkpoint's files, a rank names to rank 0.
const maxNames = 100

func (s *stepRun) valueNames() []string {
	w := newWritten(nil)
	w.limits = s.step.Lists
	_ = w.readFile(s.path(valuesFile)) // An error costs only a warning.
	names := slices.Sorted(maps.Keys(w.values))
	return names[:min(len(names), maxNames)]
}

// addedToCheckpoint names files in $ROI_CHECKPOINT that the rank did not start with.
func (s *stepRun) addedToCheckpoint() (names []string) {
	_ = fs.WalkDir(os.DirFS(s.checkpointDir()), ".", func(name string, d fs.DirEntry, err error) error {
		switch temporary := strings.HasSuffix(name, ".tmp"); {
		case err != nil || len(names) == maxNames:
			return fs.SkipAll
		case d.IsDir() && temporary:
			return fs.SkipDir
		case !d.IsDir() && !temporary && !s.restored.Has(name):
			names = append(names, name)
		}
		return nil
	})
	return names
}

func (s *stepRun) warnOfDroppedValues(parts []part) {
	for i, p := range parts {
		lost := slices.DeleteFunc(p.Values, func(name string) bool { _, has := s.result.Values[name]; return has })
		if len(lost) > 0 {
			s.warn("rank %d wrote %s to $ROI_VALUES and rank 0 did not, but only the values of rank 0 count; write them there", i+1, list(lost))
			return
		}
	}
}

func (s *stepRun) warnOfDroppedCheckpoint(parts []part) {
	for i, p := range parts {
		lost := slices.DeleteFunc(p.Checkpoint, func(name string) bool {
			_, err := os.Lstat(filepath.Join(s.checkpointDir(), name))
			return err == nil
		})
		if len(lost) > 0 {
			s.warn("rank %d wrote %s to $ROI_CHECKPOINT, but only the checkpoint of rank 0 is kept, so a new attempt starts without it; "+
				"save all state in rank 0, or keep shards in a place that all ranks share", i+1, list(lost))
			return
		}
	}
}

// warnOfDroppedFiles names the files of the first rank that lost some to a lower one with other content.
func (s *stepRun) warnOfDroppedFiles(lists []tree.Tree, merged tree.Tree) {
	for rank, files := range lists {
		lost := slices.DeleteFunc(slices.Clone(files), func(e tree.Entry) bool {
			kept, _ := merged.Find(e.Path)
			return e.Kind == tree.Dir || kept.Same(e) || leftAlone(e, s.inputs.files)
		})
		if len(lost) > 0 {
			s.warn("what rank %d wrote to %s is dropped, since a lower rank wrote something else there; "+
				"put the rank in the name, or write it in one rank only", rank, list(lost.Paths()))
			return
		}
	}
}
