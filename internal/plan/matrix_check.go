package plan

import (
	"cmp"
	"errors"
	"slices"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
	"github.com/roiergasias/roiergasias/internal/workflow/sweep"
)

// This file checks a sweep before the run, as far as its axes are known then.

// Count returns how many combinations a sweep has. known is false if that depends on what a step computes.
func (s *Step) Count() (count int, known bool) { return s.count, s.count >= 0 }

// checkMatrix checks each field by itself.
func (c *compiler) checkMatrix(step *Step) {
	at, before := step.path, len(c.Problems)
	step.params, step.listSweeps, step.count = c.spec.Params, listSweeps(c.spec, step.Step), -1
	c.Within(at.To("matrix"), len(step.Matrix), maxAxes, "axes")
	c.Within(at.To("matrixFrom"), len(step.MatrixFrom), maxAxes, "axes")
	given := axisFields{}
	for _, name := range keys(step.Matrix) {
		c.declareAxis(given, at.To("matrix", name), "matrix", name)
		c.checkLines(at.To("matrix", name), step.Matrix[name], MaxCombinations)
	}
	for _, name := range keys(step.MatrixFrom) {
		c.declareAxis(given, at.To("matrixFrom", name), "matrixFrom", name)
	}
	c.checkListed(step, given)
	c.checkSample(step, given)
	c.checkText(at.To("combinationsFrom"), step.CombinationsFrom, maxLine)
	step.badSweep = len(c.Problems) > before
	c.checkBest(step)
}

// axisFields has, for each axis, the field that gives it.
type axisFields map[string]string

func (c *compiler) declareAxis(given axisFields, at path, field, name string) {
	if !ref.ValidName(name) {
		c.FailKey(at, "%q cannot name an axis; %s", name, nameRule)
	}
	if other, twice := given[name]; twice {
		c.FailKey(at, "the axis %q is in both %s and %s", name, other, field)
	}
	given[name] = field
}

// checkListed checks the field combinations.
func (c *compiler) checkListed(step *Step, given axisFields) {
	at := step.path.To("combinations")
	if step.Combinations == nil || !c.Within(at, len(step.Combinations), MaxCombinations, "entries") {
		return
	}
	if len(step.Combinations) == 0 {
		c.Fail(at, "combinations is empty; list at least one, as in [{batch: 32, epochs: 8}]")
		return
	}
	if axes := len(step.Combinations[0]); axes > maxAxes {
		c.Fail(at.To(0), "this combination has %d axes, and the limit is %d", axes, maxAxes)
		return
	}
	for _, name := range keys(step.Combinations[0]) {
		c.declareAxis(given, at.To(0, name), "combinations", name)
	}
	list := &sweep.List{}
	for i, combination := range step.Combinations {
		if err := list.Add(combination); err != nil {
			c.Fail(at.To(i), "this combination %v", err)
			continue
		}
		for _, name := range list.Axes {
			c.checkText(at.To(i, name), combination[name], maxLine)
		}
	}
}

func (c *compiler) checkSample(step *Step, given axisFields) {
	at, sample := step.path.To("sample"), step.Sample
	if sample == nil || !c.Within(at.To("ranges"), len(sample.Ranges), maxAxes, "axes") {
		return
	}
	if len(sample.Ranges) == 0 {
		c.FailKey(at, "a sample needs ranges, as in {rate: {min: 0.001, max: 0.1, log: true}}")
	}
	if sample.Count == "" {
		c.FailKey(at, "a sample needs count, the number of draws")
	} else if c.checkNumber(at.To("count"), sample.Count) {
		_, err := step.sampleCount(c.knownOrEmpty)
		c.failSweep(step, err)
	}
	if c.checkNumber(at.To("seed"), sample.Seed) {
		_, err := step.sampleSeed(c.knownOrEmpty)
		c.failSweep(step, err)
	}
	for _, name := range keys(sample.Ranges) {
		r, at := sample.Ranges[name], at.To("ranges", name)
		c.declareAxis(given, at, "sample", name)
		c.checkLines(at.To("choices"), r.Choices, MaxCombinations)
		err := placedInRange(name, declaredRange(r).CheckFields())
		if minKnown, maxKnown := c.checkNumber(at.To("min"), r.Min), c.checkNumber(at.To("max"), r.Max); err == nil && minKnown && maxKnown {
			_, err = step.distribution(name, c.knownOrEmpty)
		}
		c.failSweep(step, err)
	}
}

// checkNumber checks a number's length, and reports whether its value is known before the run.
func (c *compiler) checkNumber(at path, number v1alpha1.Number) (known bool) {
	c.checkText(at, string(number), maxNumber)
	refs, err := ref.Find(string(number))
	return err == nil && !slices.ContainsFunc(refs, c.unknown)
}

func (c *compiler) unknown(r ref.Ref) bool {
	_, declared := c.spec.Params[r.Name]
	return r.Kind != ref.Params || !declared
}

// failSweep reports a placedError. Any other error is about a reference, and is reported with those.
func (c *compiler) failSweep(step *Step, err error) {
	if mistake, ok := errors.AsType[*placedError](err); ok {
		c.Fail(step.path.To(mistake.at...), "%v", mistake)
	}
}

// checkCombinations checks the fields of each sweep together. It stops at the limit on all steps, which bounds its work.
func (c *compiler) checkCombinations() {
	total, room := 0, maxTransferText
	for _, step := range c.Steps {
		if len(c.Problems) > maxProblems {
			return
		}
		declared := c.declaredCombinations(step)
		if declared > MaxCombinations {
			c.failTooMany(step, step.SweepField())
		}
		if total += declared; total > MaxSegments {
			c.FailKey(step.path.To(cmp.Or(step.SweepField(), "matrix")), "the workflow has more than the limit of %d steps and combinations", MaxSegments)
			return
		}
		if c.checkExclude(step); !step.Sweep() || declared > MaxCombinations || step.badSweep {
			continue
		}
		if c.checkCrossed(step); room > 0 {
			c.checkSweepTransfers(step, &room)
		}
	}
}

func (c *compiler) failTooMany(step *Step, field string) {
	c.FailKey(step.path.To(field), "the matrix of step %q has more than the limit of %d combinations", step.Name, MaxCombinations)
}

// declaredCombinations counts the combinations before exclude, up to one past the limit. It leaves out matrixFrom and what steps compute.
func (c *compiler) declaredCombinations(step *Step) int {
	sizes := []int{max(1, len(step.Combinations)), c.readListParam(step)}
	for _, axis := range step.Matrix {
		sizes = append(sizes, len(axis))
	}
	if step.Sample != nil {
		if count, err := step.sampleCount(c.knownOrEmpty); err == nil {
			sizes = append(sizes, count)
		}
	}
	count := 1
	for _, size := range sizes {
		count = min(count*size, MaxCombinations+1)
	}
	return count
}

// readListParam notes the axes of a combinationsFrom that names a param, and returns its length, or else 1.
func (c *compiler) readListParam(step *Step) int {
	from, err := ListReference(step.CombinationsFrom)
	if step.CombinationsFrom == "" || err != nil || c.unknown(from) {
		return 1
	}
	list, err := sweep.ParseList(from.String(), c.spec.Params[from.Name])
	if err != nil {
		c.Fail(step.path.To("combinationsFrom"), "%v", err)
		step.badSweep = true
		return 1
	}
	step.listAxes = list.Axes
	return len(list.Rows)
}

// checkExclude checks the entries of exclude by themselves.
func (c *compiler) checkExclude(step *Step) {
	at, before := step.path.To("exclude"), len(c.Problems)
	if len(step.Exclude) > 0 && !step.Sweep() {
		c.FailKey(at, "exclude drops combinations, so step %q needs matrix, combinations or sample", step.Name)
		return
	}
	axes := step.axes()
	for i := 0; i < len(step.Exclude) && c.Within(at, len(step.Exclude), maxEntries, "entries"); i++ {
		entry := step.Exclude[i]
		if len(entry) == 0 || len(entry) > maxStepAxes {
			c.Fail(at.To(i), "an entry of exclude names from 1 to %d axes, as in {model: large, batch: 256}", maxStepAxes)
			continue
		}
		for _, name := range keys(entry) {
			c.checkText(at.To(i, name), entry[name], maxLine)
			if !step.openAxes() && !slices.Contains(axes, name) && len(c.Problems) <= maxProblems {
				c.FailKey(at.To(i, name), "%v", unknownExcluded(name, axes))
			}
		}
	}
	step.badSweep = step.badSweep || len(c.Problems) > before
}

// checkCrossed counts the combinations, and checks what exclude does to them.
func (c *compiler) checkCrossed(step *Step) {
	m, err := step.previewMatrix(c.knownOrEmpty)
	switch mistake, _ := errors.AsType[*placedError](err); {
	case errors.Is(err, errTooManyCombinations):
		c.failTooMany(step, "matrixFrom")
	case mistake != nil && (mistake.at[0] == "matrix" || mistake.at[0] == "matrixFrom"):
		// A value that is too long fails the step, and not the whole run. matrixUses reports a bad list.
	case err != nil:
		if !c.hasUnknownParam(step) {
			c.failSweep(step, err)
		}
	default:
		c.noteCrossed(step, m)
	}
}

func (c *compiler) noteCrossed(step *Step, m *matrix) {
	for _, idle := range m.idle {
		c.failSweep(step, idle)
	}
	if m.scarce != "" {
		c.warn(step, "%s", m.scarce)
	}
	if m.size == 0 && m.kept != nil {
		c.FailKey(step.path.To("exclude"), "exclude drops every combination of step %q", step.Name)
	}
	if !m.uncertain || m.size == 0 {
		step.count = m.size
		c.warnOfIdleStopping(step)
	}
}

// hasUnknownParam reports whether the size of a sweep depends on a param that is not declared, which has its own message.
func (c *compiler) hasUnknownParam(step *Step) bool {
	return slices.ContainsFunc(step.sources(), func(s source) bool {
		return slices.ContainsFunc(s.sizedBy, func(r ref.Ref) bool { return r.Kind == ref.Params && c.unknown(r) })
	})
}

// matrixUses returns the references in the fields of a sweep, except combinationsFrom.
func (c *compiler) matrixUses(step *Step) (uses []use) {
	scan := func(text string, at ...any) {
		if mayRefer(text) {
			uses = append(uses, c.scan(step.path.To(at...), text)...)
		}
	}
	for _, name := range keys(step.Matrix) {
		for i, value := range step.Matrix[name] {
			scan(value, "matrix", name, i)
		}
	}
	scanMaps := func(field string, list []v1alpha1.Combination) {
		for i, combination := range list {
			for _, name := range keys(combination) {
				scan(combination[name], field, i, name)
			}
		}
	}
	scanMaps("combinations", step.Combinations)
	scanMaps("exclude", step.Exclude)
	if step.Sample != nil {
		eachSampleText(step.Sample, func(text string, at ...any) { scan(text, path{"sample"}.To(at...)...) })
	}
	for _, name := range keys(step.MatrixFrom) {
		at := step.path.To("matrixFrom", name)
		from, err := ListReference(step.MatrixFrom[name])
		if err != nil {
			c.Fail(at, "an axis of matrixFrom is one reference to a JSON list, such as steps.plan.rates")
			continue
		}
		if !c.unknown(from) {
			if _, err := step.paramAxes.parse(from, c.spec.Params[from.Name]); err != nil {
				c.Fail(at, "%v", err)
			}
		}
		uses = append(uses, use{from, at, -1})
	}
	return uses
}

// listUses returns the reference in combinationsFrom.
func (c *compiler) listUses(step *Step) []use {
	if step.CombinationsFrom == "" {
		return nil
	}
	at := step.path.To("combinationsFrom")
	from, err := ListReference(step.CombinationsFrom)
	if err != nil {
		c.Fail(at, "combinationsFrom is one reference to a JSON list of maps, such as steps.plan.trials")
		return nil
	}
	return []use{{from, at, -1}}
}
