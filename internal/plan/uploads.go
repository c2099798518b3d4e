package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// This file keeps a sweep's combinations from replacing each other's uploads.
// Whether a path is a file or a directory is known only after the script, so only some overlaps are certain.

// target is where one upload of one combination goes.
type target struct {
	combination, upload int
	// url is canonical. If the path is a file it goes to object, and if a directory under prefix.
	url, object, prefix string
}

func newTarget(combination, upload int, name, url string) target {
	return target{combination, upload, url, location.PlaceFile(name, url), location.AsPrefix(url)}
}

// overlaps is what a sweep's uploads have in common. Its maps are by the index of the upload.
type overlaps struct {
	refusals, warnings map[int]string
	// shared is protocol.Step.SharedUploads.
	shared map[int]string
}

var errTooManyTargets = errors.New("there are too many uploads to compare")

// withAxes adds a combination's axes to a lookup.
func withAxes(find lookup, axes map[string]string) lookup {
	return func(r ref.Ref) (string, error) {
		if r.Kind == ref.Matrix {
			return axes[r.Name], nil
		}
		return find(r)
	}
}

// spend takes the room that one transfer needs, and reports whether there was enough.
func spend(room *int, texts ...string) bool {
	*room -= transferCost
	for _, text := range texts {
		*room -= len(text)
	}
	return *room >= 0
}

func (s *Step) targets(m *matrix, find lookup, room *int) ([]target, error) {
	var targets []target
	for i := 0; i < m.size && len(s.Upload) > 0; i++ {
		find := withAxes(find, m.combination(i))
		for n, t := range s.Upload {
			url, urlErr := expandLine(t.URL, find)
			name, pathErr := expandLine(t.Path, find)
			if !spend(room, t.URL, t.Path, url, name) {
				return nil, errTooManyTargets
			}
			if urlErr == nil && pathErr == nil { // Otherwise the step fails for that.
				targets = append(targets, newTarget(i, n, name, location.Canonical(url)))
			}
		}
	}
	return targets, nil
}

// claims holds, for each name, a target of each of the first two combinations that use it.
type claims map[string][]target

func (c claims) add(name string, t target) {
	if have := c[name]; len(have) == 0 || len(have) == 1 && have[0].combination != t.combination {
		c[name] = append(have, t)
	}
}

// findOther returns a target of another combination that uses the name.
func (c claims) findOther(name string, t target) (target, bool) {
	for _, other := range c[name] {
		if other.combination != t.combination {
			return other, true
		}
	}
	return target{}, false
}

func (s *Step) findOverlaps(m *matrix, targets []target) overlaps {
	urls, objects, prefixes := claims{}, claims{}, claims{}
	for _, t := range targets {
		urls.add(t.url, t)
		objects.add(t.object, t)
		prefixes[t.prefix] = nil
	}
	for _, t := range targets {
		for i, c := range []byte(t.prefix) {
			if above := t.prefix[:i+1]; c == '/' {
				if _, used := prefixes[above]; used {
					prefixes.add(above, t)
				}
			}
		}
	}
	o := overlaps{map[int]string{}, map[int]string{}, map[int]string{}}
	for _, t := range targets {
		exact := t.url != t.prefix
		if other, ok := urls.findOther(t.url, t); ok && exact {
			if len(o.refusals) == 0 {
				o.refusals[max(t.upload, other.upload)] = s.collision(m, t, other)
			}
			continue
		}
		other, shared := prefixes.findOther(t.prefix, t)
		namesake, named := objects.findOther(t.object, t)
		if named {
			other = namesake
		}
		switch {
		case o.warnings[t.upload] != "":
		case named || shared && exact:
			o.warnings[t.upload], o.shared[t.upload] = s.sharing(m, t, other), ""
		case shared && o.shared[t.upload] == "":
			o.shared[t.upload] = s.sharing(m, t, other)
		}
	}
	return o
}

func (s *Step) collision(m *matrix, a, b target) string {
	describe := func(t target) string {
		return fmt.Sprintf("%d (%.150s)", t.combination, describeAxes(m.combination(t.combination)))
	}
	return fmt.Sprintf("combinations %s and %s would both upload to %.200s; %s, or upload in a later step",
		describe(a), describe(b), location.Redact(a.url), s.cure(m, a, b))
}

func (s *Step) sharing(m *matrix, a, b target) string {
	return sharedPrefixWarning(a.prefix, s.cure(m, a, b))
}

func sharedPrefixWarning(prefix, cure string) string {
	return fmt.Sprintf("the combinations' uploads share the prefix %.200s, where files of the same name replace each other; %s", location.Redact(prefix), cure)
}

// cure says how to keep two targets apart.
func (s *Step) cure(m *matrix, a, b target) string {
	if a.upload != b.upload {
		return "give each upload a url of its own"
	}
	axesA, axesB := m.combination(a.combination), m.combination(b.combination)
	if maps.Equal(axesA, axesB) {
		return "remove the repeated value from its axis"
	}
	used := axesIn(s.Upload[a.upload].URL)
	for _, name := range m.names {
		if axesA[name] != axesB[name] && !slices.Contains(used, name) {
			return "put ${{ matrix." + name + " }} in the url"
		}
	}
	return "separate the axes in the url with a character that their values do not have"
}

func axesIn(text string) []string {
	var names []string
	refs, _ := ref.Find(text) // Its mistakes are reported with the other references'.
	for _, r := range refs {
		if r.Kind == ref.Matrix {
			names = append(names, r.Name)
		}
	}
	return names
}

// checkSweepTransfers checks each combination's downloads and uploads, as far as the axes are known before the run.
func (c *compiler) checkSweepTransfers(step *Step, room *int) {
	m, computed := c.previewMatrix(step)
	if m == nil {
		return
	}
	if computed != "" {
		c.checkFixedUploads(step, computed)
	}
	for i := 0; i < m.size && len(step.Download)+len(step.Upload) > 0; i++ {
		axes := m.combination(i)
		if !c.checkCombination(step, "download", step.Download, axes, room) || !c.checkCombination(step, "upload", step.Upload, axes, room) {
			return // The scheduler and the runner check the rest.
		}
	}
	if targets, err := step.targets(m, c.beforeRun, room); err == nil {
		found := step.findOverlaps(m, targets)
		for i := range step.Upload {
			if text := found.refusals[i]; text != "" {
				c.Fail(step.path.To("upload", i, "url"), "%s", text)
			}
			if text := found.warnings[i]; text != "" {
				c.warnOfUpload(step, i, text)
			}
		}
	}
}

func (c *compiler) warnOfUpload(step *Step, index int, text string) {
	if !slices.Contains(step.warnedUploads, index) {
		step.warnedUploads = append(step.warnedUploads, index)
		c.warn(step, "%s", text)
	}
}

// checkCombination reports whether there was room to check all of the transfers.
func (c *compiler) checkCombination(step *Step, field string, transfers []v1alpha1.Transfer, axes map[string]string, room *int) bool {
	find := withAxes(c.beforeRun, axes)
	counted := func(r ref.Ref) (string, error) {
		value, err := find(r)
		*room -= len(value)
		return value, err
	}
	for i, t := range transfers {
		if !spend(room, t.URL, t.Path) {
			return false
		}
		c.checkTransfer(step, field, i, t, counted)
	}
	return true
}

// checkFixedUploads checks the uploads that name no axis, of a sweep whose size is not known yet.
func (c *compiler) checkFixedUploads(step *Step, axis string) {
	cure := "put ${{ matrix." + axis + " }} in the url"
	for i, t := range step.Upload {
		url, err := expandLine(t.URL, c.beforeRun)
		switch url = location.Canonical(url); {
		case err != nil || len(axesIn(t.URL)) > 0:
		case !strings.HasSuffix(url, "/"):
			c.Fail(step.path.To("upload", i, "url"), "every combination would upload here; %s, or upload in a later step", cure)
		case len(axesIn(t.Path)) == 0:
			c.warnOfUpload(step, i, sharedPrefixWarning(url, cure))
		}
	}
}

// previewMatrix returns the matrix with one placeholder for each axis that a step computes, and the first such axis.
// It returns nil if the matrix has a mistake.
func (c *compiler) previewMatrix(step *Step) (m *matrix, computed string) {
	m = &matrix{names: step.axes(), size: 1}
	for _, name := range m.names {
		find := c.beforeRun
		if from, ok := step.MatrixFrom[name]; ok {
			source, _ := axisSource(from)
			list := c.spec.Params[source.Name]
			if source.Kind != ref.Params {
				computed, list = cmp.Or(computed, name), `["`+placeholder(ref.Ref{Kind: ref.Matrix, Name: name})+`"]`
			}
			find = func(ref.Ref) (string, error) { return list, nil }
		}
		axis, err := step.expandAxis(name, find)
		if err != nil {
			return nil, ""
		}
		m.values, m.size = append(m.values, axis), min(m.size*len(axis), MaxCombinations+1)
	}
	if m.size <= MaxCombinations {
		return m, computed
	}
	if step.declaredCombinations() <= MaxCombinations {
		c.FailKey(step.path.To("matrixFrom"), "the matrix of step %q has more than the limit of %d combinations", step.Name, MaxCombinations)
	}
	return nil, ""
}

// compareUploads notes which uploads the combinations share, now that all axes are known.
// It refuses a sweep only before its first combination starts.
func (r *run) compareUploads(s *liveSegment, step *Step, m *matrix) error {
	find := func(value ref.Ref) (string, error) {
		if text, known := r.find(value, nil); known {
			return text, nil
		}
		return placeholder(value), nil // Only the runner can read it, and it is the same for all combinations.
	}
	warn := func(text string) {
		summary := r.summary(step)
		if summary.Matrix.UploadWarning == "" {
			summary.Matrix.UploadWarning = clip.Head(text, protocol.MaxWarning)
			transition.Warn(&summary.StepResult, text)
		}
	}
	targets, err := step.targets(m, find, new(maxTransferText))
	if err != nil {
		warn("the combinations' uploads are too many to check whether they replace each other; upload one directory in place of many files")
		return nil //nolint:nilerr // The warning stands for it.
	}
	found := step.findOverlaps(m, targets)
	for i := range step.Upload {
		if text := found.refusals[i]; text != "" && len(s.stepRuns) == 0 {
			return errors.New(text)
		}
		if text := found.warnings[i]; text != "" && !slices.Contains(step.warnedUploads, i) {
			warn(text)
		}
	}
	s.sharedUploads = found.shared
	return nil
}
