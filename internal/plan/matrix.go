package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// axes returns the names of the step's axes, sorted.
func (s *Step) axes() []string {
	names := slices.Concat(keys(s.Matrix), keys(s.MatrixFrom))
	slices.Sort(names)
	return names
}

// declaredCombinations counts the combinations of the axes in the file, up to one past the limit.
func (s *Step) declaredCombinations() int {
	count := 1
	for _, axis := range s.Matrix {
		count = min(count*len(axis), MaxCombinations+1)
	}
	return count
}

func (c *compiler) checkMatrix(step *Step) {
	at := step.path
	c.Within(at.To("matrix"), len(step.Matrix), maxAxes, "axes")
	c.Within(at.To("matrixFrom"), len(step.MatrixFrom), maxAxes, "axes")
	if step.declaredCombinations() > MaxCombinations {
		c.FailKey(at.To("matrix"), "the matrix of step %q has more than the limit of %d combinations", step.Name, MaxCombinations)
	}
	for _, name := range keys(step.Matrix) {
		c.checkAxisName(at.To("matrix", name), name)
		c.checkLines(at.To("matrix", name), step.Matrix[name], MaxCombinations)
	}
	for _, name := range keys(step.MatrixFrom) {
		c.checkAxisName(at.To("matrixFrom", name), name)
		if _, twice := step.Matrix[name]; twice {
			c.FailKey(at.To("matrixFrom", name), "the axis %q is in both matrix and matrixFrom", name)
		}
	}
	c.checkBest(step)
}

func (c *compiler) checkAxisName(at path, name string) {
	if !ref.ValidName(name) {
		c.FailKey(at, "%q cannot name an axis; %s", name, nameRule)
	}
}

func (c *compiler) checkCombinations() {
	total, room := 0, maxTransferText
	for _, step := range c.Steps {
		if total += step.declaredCombinations(); total > MaxSegments {
			c.FailKey(step.path.To("matrix"), "the workflow has more than the limit of %d steps and combinations", MaxSegments)
			return
		}
		if step.Sweep() && room > 0 {
			c.checkSweepTransfers(step, &room)
		}
	}
}

func (c *compiler) matrixUses(step *Step) []use {
	var uses []use
	for _, name := range keys(step.Matrix) {
		for i, value := range step.Matrix[name] {
			if strings.Contains(value, "${{") {
				uses = append(uses, c.scan(step.path.To("matrix", name, i), value)...)
			}
		}
	}
	for _, name := range keys(step.MatrixFrom) {
		at := step.path.To("matrixFrom", name)
		source, err := axisSource(step.MatrixFrom[name])
		if err != nil {
			c.Fail(at, "an axis of matrixFrom is one reference to a JSON list, such as steps.plan.rates")
			continue
		}
		if list, ok := c.spec.Params[source.Name]; ok && source.Kind == ref.Params {
			if _, err := parseAxis(source, list); err != nil {
				c.Fail(at, "%v", err)
			}
		}
		uses = append(uses, use{source, at, -1})
	}
	return uses
}

// axisSource reads a reference with or without its braces.
func axisSource(text string) (ref.Ref, error) {
	text = strings.TrimSpace(text)
	if inner, ok := strings.CutPrefix(text, "${{"); ok && strings.HasSuffix(inner, "}}") {
		text = strings.TrimSpace(strings.TrimSuffix(inner, "}}"))
	}
	return ref.Parse(text)
}

// parseAxis takes a list's strings as they are, and its other items as their JSON text.
func parseAxis(source ref.Ref, list string) ([]string, error) {
	var items []json.RawMessage
	if err := json.Unmarshal([]byte(list), &items); err != nil || items == nil {
		return nil, fmt.Errorf(`%s is not a JSON list, such as ["a", "b"]: %.80q`, source, list)
	}
	if len(items) > MaxCombinations {
		return nil, fmt.Errorf("%s lists %d items, and the limit is %d combinations", source, len(items), MaxCombinations)
	}
	axis := make([]string, len(items))
	for i, item := range items {
		if !bytes.HasPrefix(item, []byte(`"`)) || json.Unmarshal(item, &axis[i]) != nil {
			axis[i] = string(item)
		} else if strings.Count(axis[i], "\uFFFD") > bytes.Count(item, []byte("\uFFFD"))+bytes.Count(bytes.ToLower(item), []byte(`\ufffd`)) {
			// Python writes such an escape, as \udce9, for a byte of a file name that is not UTF-8.
			return nil, fmt.Errorf("%s lists %.80s, which is not valid Unicode; if it names a file, rename that in UTF-8", source, item)
		}
	}
	return axis, nil
}

// matrix is a sweep's axes with their values.
type matrix struct {
	names  []string
	values [][]string
	size   int
}

type lookup func(ref.Ref) (string, error)

// expandLine gives up once the values alone are too long for a line, before they can fill the memory.
func expandLine(text string, find lookup) (string, error) {
	size := 0
	return ref.Expand(text, func(r ref.Ref) (string, error) {
		value, err := find(r)
		if size += len(value); err == nil && size > maxLine {
			err = fmt.Errorf("with %s, %.60q has more than the limit of %d bytes", r, text, maxLine)
		}
		return value, err
	})
}

func (s *Step) expandMatrix(find lookup) (*matrix, error) {
	m := &matrix{names: s.axes(), size: 1}
	for _, name := range m.names {
		axis, err := s.expandAxis(name, find)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(axis, func(v string) bool { return len(v) > maxLine || strings.Contains(v, "\x00") }) {
			return nil, fmt.Errorf("a value of the axis %q holds a NUL or more than %d bytes", name, maxLine)
		}
		m.values = append(m.values, axis)
		m.size = min(m.size*len(axis), MaxCombinations+1)
	}
	if m.size > MaxCombinations {
		return nil, fmt.Errorf("the matrix has more than the limit of %d combinations", MaxCombinations)
	}
	return m, nil
}

func (s *Step) expandAxis(name string, find lookup) ([]string, error) {
	if from, ok := s.MatrixFrom[name]; ok {
		source, err := axisSource(from)
		if err != nil {
			return nil, err
		}
		list, err := find(source)
		if err != nil || list == "" && s.Finally {
			return nil, err
		}
		return parseAxis(source, list)
	}
	axis := make([]string, len(s.Matrix[name]))
	for i, text := range s.Matrix[name] {
		var err error
		if axis[i], err = expandLine(text, find); err != nil {
			return nil, err
		}
	}
	return axis, nil
}

// positions returns, for a combination's index, the position of its value on each axis. The last axis varies fastest.
func (m *matrix) positions(index int) []int {
	at := make([]int, len(m.names))
	for i, values := range slices.Backward(m.values) {
		at[i], index = index%len(values), index/len(values)
	}
	return at
}

// combination returns the axes at an index.
func (m *matrix) combination(index int) map[string]string {
	axes := make(map[string]string, len(m.names))
	for i, at := range m.positions(index) {
		axes[m.names[i]] = m.values[i][at]
	}
	return axes
}

// Combination returns the axes of a sweep's combination, or nil if they cannot be worked out.
// find gives the value of each reference in the step's matrix and matrixFrom.
func Combination(step *v1alpha1.Step, index int, find func(ref.Ref) (string, error)) map[string]string {
	m, err := (&Step{Step: step}).expandMatrix(find)
	if err != nil || index < 0 || index >= m.size {
		return nil
	}
	return m.combination(index)
}
