package cli

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/text/steplabel"
)

// maxHeldLine is how much of a line waits for its end before it is shown in parts.
const maxHeldLine = 64 << 10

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

	mu   sync.Mutex
	open map[string][]byte
	err  error
	// midLine says that a step without a prefix left its last line open.
	midLine bool
}

// Output takes a piece of a step's output.
func (m *interleaver) Output(label string, text []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.overlaps.has(label) {
		m.write(text)
		return
	}
	if m.open == nil {
		m.open = map[string][]byte{}
	}
	text = append(m.open[label], text...)
	end := bytes.LastIndexByte(text, '\n') + 1
	if len(text)-end > maxHeldLine {
		end = len(text)
	}
	m.writeLines(label, text[:end])
	m.open[label] = text[end:]
}

// flush writes the lines that never ended, and returns the first error of any write.
func (m *interleaver) flush() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, label := range slices.Sorted(maps.Keys(m.open)) {
		m.writeLines(label, m.open[label])
	}
	clear(m.open)
	return m.err
}

// endLine writes a line break to w if the last output had none. The output itself stays as it was.
func (m *interleaver) endLine(w io.Writer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.midLine {
		fmt.Fprintln(w)
	}
}

func (m *interleaver) writeLines(label string, text []byte) {
	var out []byte
	if m.midLine && len(text) > 0 {
		out = []byte("\n")
	}
	for line := range bytes.Lines(text) {
		out = append(append(append(out, label+" | "...), bytes.TrimSuffix(line, []byte("\n"))...), '\n')
	}
	m.write(out)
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
