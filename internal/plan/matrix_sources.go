package plan

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
	"github.com/roiergasias/roiergasias/internal/workflow/sweep"
)

// This file reads the fields that give a sweep its axes.

// source is sample, combinations, combinationsFrom, or one axis of matrix or matrixFrom.
type source struct {
	// at leads from the step to it.
	at path
	// axes is empty for a list that a step computes.
	axes []string
	// sizedBy has the references that decide how many rows it gives.
	sizedBy []ref.Ref
	expand  func(lookup) (*factor, error)
}

func (s source) computed() bool {
	return slices.ContainsFunc(s.sizedBy, func(r ref.Ref) bool { return r.Kind != ref.Params })
}

// sources are in the order in which they are crossed. The draws come first, so that a larger count keeps
// every index. combinationsFrom comes last, so that a runner can find its row from its index.
func (s *Step) sources() (all []source) {
	if s.Sample != nil {
		all = append(all, source{path{"sample"}, keys(s.Sample.Ranges), sampleRefs(s.Sample), s.drawSample})
	}
	var axes []source
	for name, values := range s.Matrix {
		axes = append(axes, source{path{"matrix", name}, []string{name}, nil, func(find lookup) (*factor, error) {
			expanded, err := expandLines(values, find)
			return &factor{List: sweep.Axis(name, expanded)}, err
		}})
	}
	for name, text := range s.MatrixFrom {
		axes = append(axes, s.listSource(path{"matrixFrom", name}, []string{name}, text, func(from ref.Ref, list string) (*sweep.List, error) {
			values, err := s.paramAxes.parse(from, list)
			return sweep.Axis(name, values), err
		}))
	}
	slices.SortStableFunc(axes, func(a, b source) int { return strings.Compare(a.axes[0], b.axes[0]) })
	all = append(all, axes...)
	if len(s.Combinations) > 0 {
		all = append(all, source{path{"combinations"}, keys(s.Combinations[0]), nil, s.expandCombinations})
	}
	if s.CombinationsFrom != "" {
		all = append(all, s.listSource(path{"combinationsFrom"}, s.listAxes, s.CombinationsFrom, func(from ref.Ref, list string) (*sweep.List, error) {
			return sweep.ParseList(from.String(), list)
		}))
	}
	return all
}

// axes returns the names of the step's axes that are known before the run, sorted.
func (s *Step) axes() []string {
	names := slices.Concat(keys(s.Matrix), keys(s.MatrixFrom), s.listAxes)
	if len(s.Combinations) > 0 {
		names = append(names, keys(s.Combinations[0])...)
	}
	if s.Sample != nil {
		names = append(names, keys(s.Sample.Ranges)...)
	}
	slices.Sort(names)
	return names
}

// DeclaredAxes returns the names of a step's axes, sorted, except those of combinationsFrom.
func DeclaredAxes(step *v1alpha1.Step) []string { return (&Step{Step: step}).axes() }

// openAxes reports whether the step has axes whose names are not known before the run.
func (s *Step) openAxes() bool { return s.CombinationsFrom != "" && s.listAxes == nil }

func (s *Step) mayHaveAxis(name string) bool { return s.openAxes() || slices.Contains(s.axes(), name) }

func listAxes(names []string) string { return clip.List(names, maxStepAxes) }

// ListReference reads the reference in matrixFrom or combinationsFrom, with or without its braces.
func ListReference(text string) (ref.Ref, error) {
	text = strings.TrimSpace(text)
	if inner, ok := strings.CutPrefix(text, "${{"); ok && strings.HasSuffix(inner, "}}") {
		text = strings.TrimSpace(strings.TrimSuffix(inner, "}}"))
	}
	return ref.Parse(text)
}

func (s *Step) listSource(at path, axes []string, text string, parse func(from ref.Ref, list string) (*sweep.List, error)) source {
	from, mistake := ListReference(text)
	return source{at, axes, []ref.Ref{from}, func(find lookup) (*factor, error) {
		if mistake != nil {
			return nil, mistake
		}
		list, err := s.findList(from, find)
		if err != nil || list == "" && s.Finally {
			return &factor{List: &sweep.List{Axes: axes}}, err
		}
		rows, err := parse(from, list)
		return &factor{List: rows}, err
	}}
}

// findList takes a param as it is. The lookup of a preview may give a placeholder for a long one.
func (s *Step) findList(from ref.Ref, find lookup) (string, error) {
	if list, declared := s.params[from.Name]; declared && from.Kind == ref.Params {
		return list, nil
	}
	list, err := find(from)
	if err == nil && from.Kind == ref.Steps && slices.Contains(s.listSweeps, from.Step) {
		list = withoutGaps(list)
	}
	return list, err
}

func expandLines(texts []string, find lookup) (expanded []string, err error) {
	expanded = slices.Clone(texts)
	for i, text := range texts {
		if expanded[i], err = expandLine(text, find); err != nil {
			return nil, err
		}
	}
	return expanded, nil
}

func expandCombination(combination v1alpha1.Combination, find lookup) (expanded map[string]string, err error) {
	expanded = make(map[string]string, len(combination))
	for _, name := range keys(combination) {
		if expanded[name], err = expandLine(combination[name], find); err != nil {
			return nil, err
		}
	}
	return expanded, nil
}

func (s *Step) expandCombinations(find lookup) (*factor, error) {
	list := &sweep.List{}
	for i, declared := range s.Combinations {
		combination, err := expandCombination(declared, find)
		if err != nil {
			return nil, err
		}
		if err := list.Add(combination); err != nil {
			return nil, &placedError{path{"combinations", i}, fmt.Errorf("this combination %w", err)}
		}
	}
	return &factor{List: list}, nil
}

// sampleRefs lists the references in a sample, all of which may decide how many distinct draws it has.
func sampleRefs(sample *v1alpha1.Sample) (refs []ref.Ref) {
	eachSampleText(sample, func(text string, _ ...any) {
		found, _ := ref.Find(text) // Compile reports the mistakes.
		refs = append(refs, found...)
	})
	return refs
}

// eachSampleText visits the texts of a sample that may hold references, each with its place in the sample.
func eachSampleText(sample *v1alpha1.Sample, visit func(text string, at ...any)) {
	number := func(n v1alpha1.Number, at ...any) {
		if mayRefer(string(n)) {
			visit(string(n), at...)
		}
	}
	number(sample.Count, "count")
	number(sample.Seed, "seed")
	for _, name := range keys(sample.Ranges) {
		r := sample.Ranges[name]
		number(r.Min, "ranges", name, "min")
		number(r.Max, "ranges", name, "max")
		for i, choice := range r.Choices {
			if mayRefer(choice) {
				visit(choice, "ranges", name, "choices", i)
			}
		}
	}
}

func (s *Step) drawSample(find lookup) (*factor, error) {
	count, err := s.sampleCount(find)
	if err != nil {
		return nil, err
	}
	seed, err := s.sampleSeed(find)
	if err != nil {
		return nil, err
	}
	ranges := map[string]*sweep.Distribution{}
	for _, name := range keys(s.Sample.Ranges) {
		if ranges[name], err = s.distribution(name, find); err != nil {
			return nil, err
		}
	}
	return &factor{sweep.Draw(seed, count, ranges), ranges, count}, nil
}

func (s *Step) sampleCount(find lookup) (int, error) {
	text, err := expandLine(string(s.Sample.Count), find)
	count, mistake := strconv.Atoi(wholeNumber(text))
	if err == nil && (mistake != nil || count < 1 || count > MaxCombinations) {
		err = fmt.Errorf("the count of a sample is a whole number from 1 to %d, not %.60q", MaxCombinations, text)
	}
	return count, placed(path{"sample", "count"}, err)
}

func (s *Step) sampleSeed(find lookup) (int64, error) {
	if s.Sample.Seed == "" {
		return 0, nil
	}
	text, err := expandLine(string(s.Sample.Seed), find)
	seed, mistake := strconv.ParseInt(wholeNumber(text), 10, 64)
	if err == nil && mistake != nil {
		err = fmt.Errorf("the seed of a sample is a whole number of up to 18 digits, not %.60q", text)
	}
	return seed, placed(path{"sample", "seed"}, err)
}

// wholeNumber lets 10.0 stand for 10, as it does in the other fields.
func wholeNumber(text string) string { return strings.TrimSuffix(strings.TrimSpace(text), ".0") }

func declaredRange(r v1alpha1.Range) sweep.Range {
	return sweep.Range{Min: string(r.Min), Max: string(r.Max), Log: r.Log, Integer: r.Integer, Choices: r.Choices}
}

func (s *Step) distribution(name string, find lookup) (*sweep.Distribution, error) {
	r := declaredRange(s.Sample.Ranges[name])
	texts, err := expandLines(slices.Concat([]string{r.Min, r.Max}, r.Choices), find)
	if err != nil {
		return nil, err
	}
	if r.Min, r.Max = texts[0], texts[1]; r.Choices != nil {
		r.Choices = texts[2:]
	}
	d, err := r.Distribution()
	return d, placedInRange(name, err)
}

func placedInRange(name string, err error) error {
	mistake, ok := errors.AsType[*sweep.RangeError](err)
	if !ok {
		return err
	}
	at := path{"sample", "ranges", name}
	if mistake.Field != "" {
		at = at.To(mistake.Field)
	}
	return &placedError{at, fmt.Errorf("the range of %s %w", name, err)}
}

// placedError is a mistake in a sweep. Its place leads from the step.
type placedError struct {
	at path
	error
}

// placed gives an error a place, unless it has one.
func placed(at path, err error) error {
	if _, has := errors.AsType[*placedError](err); has || err == nil {
		return err
	}
	return &placedError{at, err}
}
