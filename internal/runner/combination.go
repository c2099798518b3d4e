package runner

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
	"github.com/roiergasias/roiergasias/internal/workflow/sweep"
)

// This file does for a list that is too large for the scheduler what the scheduler does for other axes.

// maxRecordedAxis is the most bytes of an axis in a result's provenance.
const maxRecordedAxis = 256

// readCombination takes the combination's axes from the stored list, if it has one, and adds them to the step's work.
func (s *stepRun) readCombination(ctx context.Context) error {
	if s.work.List == nil || s.axes != nil {
		return nil
	}
	list, err := s.readList(ctx)
	if err != nil {
		return err
	}
	row, axes := *s.work.Index%len(list.Rows), map[string]string{}
	list.Put(row, axes)
	s.work.Values, s.work.Axes, s.work.About.Axes = merged(s.work.Values), merged(s.work.Axes), merged(s.work.About.Axes)
	list.Identify(row, s.work.Axes)
	for name, value := range axes {
		s.work.Values[ref.Ref{Kind: ref.Matrix, Name: name}.String()] = value
		s.work.About.Axes[name] = clip.Head(value, maxRecordedAxis)
	}
	s.axes = axes
	if s.debugging {
		return nil
	}
	return s.compareUploads(ctx, list)
}

func (s *stepRun) readList(ctx context.Context) (*sweep.List, error) {
	from, err := ref.Parse(s.work.List.Ref)
	if err != nil {
		return nil, err
	}
	text, err := s.lineage.value(ctx, from)
	if err != nil {
		return nil, err
	}
	list, err := parseList(s.work.List.Ref, text)
	if err != nil {
		return nil, fmt.Errorf("could not read its axes: %w", err)
	}
	if n := len(list.Rows); n == 0 || n != s.work.List.Length || s.work.Index == nil {
		return nil, fmt.Errorf("could not read its axes: %s has %d combinations in the store, and the run counted %d", from, n, s.work.List.Length)
	}
	return list, nil
}

type parsedList struct {
	text string
	list *sweep.List
}

// lastList saves a laptop, where all combinations run in one process, from parsing the list for each. It is only read.
var lastList atomic.Pointer[parsedList]

func parseList(source, text string) (*sweep.List, error) {
	if last := lastList.Load(); last != nil && last.text == text {
		return last.list, nil
	}
	list, err := sweep.ParseList(source, text)
	if err == nil {
		lastList.Store(&parsedList{text, list})
	}
	return list, err
}

// compareUploads compares those of all combinations, so that the first to start refuses the sweep.
func (s *stepRun) compareUploads(ctx context.Context, list *sweep.List) error {
	if len(s.step.Upload) == 0 {
		return nil
	}
	found, err := s.Shared.overlapsOf(s.step.Name, func() (sweep.Overlaps, error) { return s.findOverlaps(ctx, list) })
	if err != nil {
		return err
	}
	for _, text := range found.Refusals {
		return fmt.Errorf("cannot start: %s", text)
	}
	for _, i := range slices.Sorted(maps.Keys(found.Warnings)) {
		s.warn("%s", found.Warnings[i])
	}
	s.step.SharedUploads = found.Shared
	return nil
}

func (s *stepRun) findOverlaps(ctx context.Context, list *sweep.List) (sweep.Overlaps, error) {
	crossed, rows := s.work.List.Crossed, len(list.Rows)
	uploads := sweep.Uploads{Axes: func(index int) map[string]string {
		axes := merged(crossed[index/rows])
		list.Put(index%rows, axes)
		return axes
	}}
	for _, t := range s.step.Upload {
		uploads.URLs = append(uploads.URLs, t.URL)
	}
	var targets []sweep.Target
	for index := range len(crossed) * rows {
		axes := uploads.Axes(index)
		find := func(r ref.Ref) (string, error) {
			if r.Kind == ref.Matrix {
				return axes[r.Name], nil
			}
			return s.lineage.value(ctx, r)
		}
		for i, t := range s.step.Upload {
			url, err := ref.Expand(t.URL, find)
			if err != nil {
				return sweep.Overlaps{}, err
			}
			name, err := ref.Expand(t.Path, find)
			if err != nil {
				return sweep.Overlaps{}, err
			}
			targets = append(targets, sweep.NewTarget(index, i, name, location.Canonical(url)))
		}
	}
	return uploads.Overlaps(targets), nil
}

// merged returns a new map, in which the later ones win.
func merged(all ...map[string]string) map[string]string {
	result := map[string]string{}
	for _, one := range all {
		maps.Copy(result, one)
	}
	return result
}

// withAxes returns a step's values as later steps read them: an axis wins over a value of the same name.
func withAxes(values, axes map[string]string) map[string]string {
	if len(axes) == 0 {
		return values
	}
	return merged(values, axes)
}
