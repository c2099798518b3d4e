package runner

import (
	"math/big"
	"slices"

	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

const commitEnv = "ROI_COMMIT"

// maxEarlierData bounds the ancestors' downloads that a result repeats.
const maxEarlierData = 64

// recordProvenance notes what the script is about to start with. The downloads have added themselves.
func (s *stepRun) recordProvenance() {
	p, about := &s.result.Provenance, s.work.About
	if p.Maker = s.maker(); s.checkpoint != nil && s.checkpoint.basis.Maker.UID != p.Maker.UID {
		p.Resumed = s.checkpoint.basis.Maker
	}
	p.Step, p.Params, p.Axes, p.Image = s.id, about.Params, about.Axes, about.Image
	var code, received tree.Tree
	for _, e := range s.inputs.files {
		if original, ok := s.inputs.code.Find(e.Path); ok && original.Same(e) {
			code = append(code, e)
		} else {
			received = append(received, e)
		}
	}
	p.Code, p.Received = digestOfAny(code), digestOfAny(received)
	p.EarlierData = earlierData(s.inputs.ancestors)
}

func (r *segmentRun) maker() store.Maker {
	run, about := r.work.Run, r.work.About
	return store.Maker{
		UID: run.UID, Name: run.Name, Namespace: run.Namespace, Code: about.Code, WholeCode: about.WholeCode,
		Commit: about.Commit, Branch: about.Branch, Dirty: about.Dirty,
	}
}

func digestOfAny(files tree.Tree) tree.Digest {
	if len(files) == 0 {
		return ""
	}
	return files.Digest()
}

// earlierData lists the distinct downloads of the ancestors.
func earlierData(ancestors []*ancestor) (all []store.StepDownload) {
	for _, a := range ancestors {
		for i := range a.results {
			for _, download := range a.results[i].Provenance.Downloads {
				if len(all) == maxEarlierData {
					return all
				}
				if one := (store.StepDownload{Step: a.Name, Download: download}); !slices.Contains(all, one) {
					all = append(all, one)
				}
			}
		}
	}
	return all
}

// parents locates the results of the nearest ancestors that succeeded.
func (l *lineage) parents() (links []store.Link) {
	var behind big.Int
	for _, a := range slices.Backward(l.ancestors) {
		if a.Run != "" && behind.Bit(a.position) == 0 {
			links = append(links, store.Link{Run: a.Run, Step: store.Step{Name: a.Name, Index: a.Best}, Combinations: a.Combinations, Absent: a.Absent, Kept: a.Kept})
			behind.Or(&behind, &a.descent)
		}
	}
	slices.Reverse(links)
	return links
}
