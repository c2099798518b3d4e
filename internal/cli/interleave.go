package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/text/steplabel"
)

// overlapping holds the names of the steps that can run beside others.
type overlapping map[string]bool

func overlappingIn(workflow *v1alpha1.Workflow) overlapping {
	p, err := plan.ForRun(workflow, plan.Laptop) // The order of the steps is the same everywhere.
	if err != nil {
		return nil
	}
	steps := overlapping{}
	for _, step := range p.Steps {
		steps[step.Name] = p.Overlaps(step)
	}
	return steps
}

// has takes a label such as train or train[2]. A step that this release cannot plan counts as overlapping.
func (o overlapping) has(label string) bool {
	step, _ := steplabel.Parse(label)
	overlaps, known := o[step]
	return overlaps || !known
}

// interleaver merges the output of steps. A step that overlaps others gets whole lines, each after its name.
type interleaver struct {
	out      io.Writer
	overlaps overlapping
	// onBar, if set, shows the progress bars of those steps.
	onBar func(label, state string)

	mu   sync.Mutex
	open map[string]*steplabel.Writer
	err  error
	// midLine says that a step without a prefix left its last line open.
	midLine bool
}

func newInterleaver(out io.Writer, overlaps overlapping) *interleaver {
	return &interleaver{out: out, overlaps: overlaps, open: map[string]*steplabel.Writer{}}
}

// Output takes a piece of a step's output.
func (m *interleaver) Output(label string, text []byte) {
	m.mu.Lock()
	if !m.overlaps.has(label) {
		defer m.mu.Unlock()
		m.write(text)
		return
	}
	lines := m.open[label]
	if lines == nil {
		lines = &steplabel.Writer{Label: label, Out: m.writeLines, Bar: m.onBar}
		m.open[label] = lines
	}
	m.mu.Unlock()
	_, _ = lines.Write(text) // flush reports errors.
}

// flush writes the lines that never ended, and returns the first error of any write.
func (m *interleaver) flush() error {
	m.mu.Lock()
	open := maps.Clone(m.open)
	m.mu.Unlock()
	for _, label := range slices.Sorted(maps.Keys(open)) {
		open[label].Flush()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.err
}

// endOutput writes the last line of one label, if that never ended.
func (m *interleaver) endOutput(label string) {
	m.mu.Lock()
	lines := m.open[label]
	m.mu.Unlock()
	if lines != nil {
		lines.Flush()
	}
}

// endLine writes a line break to w if the last output had none. The output itself stays as it was.
func (m *interleaver) endLine(w io.Writer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.midLine {
		fmt.Fprintln(w)
	}
}

func (m *interleaver) writeLines(lines []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.midLine {
		m.write([]byte("\n"))
	}
	m.write(lines)
}

func (m *interleaver) write(text []byte) {
	if m.err == nil && len(text) > 0 {
		_, m.err = m.out.Write(text)
		m.midLine = text[len(text)-1] != '\n'
	}
}

// stepWriter is the io.Writer of one step.
type stepWriter struct {
	to    *interleaver
	label string
}

func (w stepWriter) Write(text []byte) (int, error) {
	w.to.Output(w.label, text)
	return len(text), nil
}
