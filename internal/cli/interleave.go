package cli

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"sync"
)

// longestHeldLine is how much of a line waits for its end before it is shown in parts.
const longestHeldLine = 64 << 10

// interleaver merges the output of steps. With prefixed, each line is whole and follows its step's name.
type interleaver struct {
	out      io.Writer
	prefixed bool

	mu   sync.Mutex
	open map[string][]byte
	err  error
}

// Output takes a piece of a step's output.
func (m *interleaver) Output(label string, text []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.prefixed {
		m.write(text)
		return
	}
	if m.open == nil {
		m.open = map[string][]byte{}
	}
	text = append(m.open[label], text...)
	end := bytes.LastIndexByte(text, '\n') + 1
	if len(text)-end > longestHeldLine {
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

func (m *interleaver) writeLines(label string, text []byte) {
	var out []byte
	for line := range bytes.Lines(text) {
		out = append(append(append(out, label+" | "...), bytes.TrimSuffix(line, []byte("\n"))...), '\n')
	}
	m.write(out)
}

func (m *interleaver) write(text []byte) {
	if m.err == nil && len(text) > 0 {
		_, m.err = m.out.Write(text)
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
