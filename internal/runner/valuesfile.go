package runner

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"

	"github.com/roiergasias/roiergasias/internal/text/decode"
)

// The limits on what one step writes to $ROI_VALUES.
const (
	// MaxValue is the most bytes in a value. It leaves room for a name in the kernel's 128 KiB for a variable.
	MaxValue = 120 << 10
	// MaxValues is the most names, and MaxValuesSize the most bytes in their last values together.
	MaxValues     = 1000
	MaxValuesSize = 4 << 20
	// MaxValuesFile is the most bytes in the file, with every write of every name.
	MaxValuesFile = 256 << 20
	// MaxSeries is the most points in a series. A longer one is thinned evenly, and keeps its last.
	MaxSeries = 10_000
)

var errValueSize = fmt.Errorf("a value has at most %d KiB; pass more as a file in outputs", MaxValue>>10)

// written is what a step wrote to $ROI_VALUES.
type written struct {
	values map[string]string
	// numbers holds the writes of each name that only ever had numbers.
	numbers map[string]*series
	size    int

	// bad says, by name, why a value's last write was ignored. Its earlier writes do not count either.
	bad map[string]string
	// badLines counts the ignored writes and lines, and firstProblem describes the first.
	badLines     int
	firstProblem string
}

// wholeFile is the key in written.bad that applies to every name. It is set if the file could not be read.
const wholeFile = ""

func newWritten() *written {
	return &written{values: map[string]string{}, numbers: map[string]*series{}}
}

func (w *written) ignore(problem string) {
	if w.badLines++; w.badLines == 1 {
		w.firstProblem = problem
	}
}

// discard drops a value and its earlier writes, and records why.
func (w *written) discard(name, problem string) {
	w.size -= len(w.values[name])
	delete(w.values, name)
	delete(w.numbers, name)
	if w.bad == nil {
		w.bad = map[string]string{}
	}
	if len(w.bad) < MaxValues {
		w.bad[name] = problem
	}
}

func unreadable(cause error) *written {
	w, problem := newWritten(), "$ROI_VALUES was ignored: "+cause.Error()
	w.ignore(problem)
	w.discard(wholeFile, problem)
	return w
}

// parseValues reads name=value lines and name<<END blocks. Lines end in LF or CRLF.
func parseValues(file io.Reader) *written {
	p := valuesParser{lines: bufio.NewReaderSize(decode.Reader(file), MaxValue+1024)}
	w := newWritten()
	for {
		name, value, err := p.entry()
		if p.readErr != nil {
			return unreadable(p.readErr)
		}
		if errors.Is(err, io.EOF) {
			return w
		}
		if err == nil {
			err = w.set(name, value)
		}
		if err == nil {
			continue
		}
		problem := fmt.Sprintf("line %d of $ROI_VALUES was ignored: %v", p.start, err)
		if w.ignore(problem); name != "" {
			w.discard(name, problem)
		}
	}
}

func (w *written) set(name, value string) error {
	old, known := w.values[name]
	size := w.size + len(value) - len(old)
	switch {
	case len(value) > MaxValue:
		return errValueSize
	case !known && len(w.values) == MaxValues:
		return fmt.Errorf("a step has at most %d values", MaxValues)
	case size > MaxValuesSize:
		return fmt.Errorf("a step's values have at most %d MiB together; pass more as a file in outputs", MaxValuesSize>>20)
	}
	w.values[name], w.size = value, size
	delete(w.bad, name)
	if !known {
		w.numbers[name] = &series{stride: 1}
	}
	if _, err := strconv.ParseFloat(value, 64); err != nil {
		delete(w.numbers, name)
	} else if s := w.numbers[name]; s != nil {
		s.add(value)
	}
	return nil
}

// series returns the writes of each number that was written more than once.
func (w *written) series() map[string][]string {
	all := map[string][]string{}
	for name, s := range w.numbers {
		if s.writes < 2 {
			continue
		}
		all[name] = s.points
		if (s.writes-1)%s.stride != 0 {
			all[name] = append(all[name], w.values[name])
		}
	}
	return all
}

// series keeps every stride-th write of a number.
type series struct {
	points         []string
	writes, stride int
}

func (s *series) add(value string) {
	if len(s.points) == MaxSeries {
		for i := range MaxSeries / 2 {
			s.points[i] = s.points[2*i]
		}
		s.points, s.stride = s.points[:MaxSeries/2], 2*s.stride
	}
	if s.writes%s.stride == 0 {
		s.points = append(s.points, value)
	}
	s.writes++
}

// readValues reads the file that a script knew as $ROI_VALUES.
func readValues(path string) *written {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return newWritten()
	case err != nil:
		return unreadable(err)
	case !info.Mode().IsRegular():
		return unreadable(errors.New("it is no longer a plain file"))
	case info.Size() == 0:
		return newWritten()
	case info.Size() > MaxValuesFile:
		return unreadable(fmt.Errorf("it has more than %d MiB, which is its limit", MaxValuesFile>>20))
	}
	file, err := os.Open(path)
	if err != nil {
		return unreadable(err)
	}
	defer file.Close()
	return parseValues(file)
}

// resetValues leaves an empty file at path.
func resetValues(path string) error {
	if info, err := os.Lstat(path); err == nil && info.Mode() == 0o600 && info.Size() == 0 {
		return nil
	}
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	return os.WriteFile(path, nil, 0o600)
}
