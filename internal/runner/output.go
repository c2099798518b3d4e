package runner

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/roiergasias/roiergasias/internal/text/redraw"
)

// A tail holds at most tailLines lines, taken from the last tailSize bytes.
const (
	tailSize  = 4096
	tailLines = 20
	// recentSize is how much is kept, since a launcher's own account of a failure may follow the error.
	recentSize = 16 << 10
)

// launcherAccount finds the line with which torchrun starts that account. The exit code of a worker that was killed is negative.
var launcherAccount = regexp.MustCompile(`(?m)^.*elastic[./]multiprocessing[./]api.*(Sending process \d+ closing signal|failed \(exitcode: \d)`)

// launcherKilled finds the end of such a line for a killed worker, which has printed no error.
var launcherKilled = regexp.MustCompile(`elastic[./]multiprocessing[./]api.*failed \(exitcode: -.*`)

// output sees all that one step writes: it keeps the tail and feeds the log.
type output struct {
	mu     sync.Mutex
	log    io.Writer
	logErr error
	recent []byte
	// size is the number of bytes so far.
	size int64
}

// tee returns a writer that passes everything on to dst as well.
func (o *output) tee(dst io.Writer) io.Writer {
	if dst == nil {
		return nil
	}
	return teeWriter{o, dst}
}

type teeWriter struct {
	*output
	dst io.Writer
}

func (w teeWriter) Write(p []byte) (int, error) {
	w.keep(p)
	return w.dst.Write(p)
}

func (o *output) keep(p []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.size += int64(len(p))
	if o.log != nil {
		if _, o.logErr = o.log.Write(p); o.logErr != nil {
			o.log = nil // The script's output must still flow.
		}
	}
	o.recent = append(o.recent, p[max(0, len(p)-recentSize):]...)
	if len(o.recent) > 2*recentSize {
		o.recent = o.recent[:copy(o.recent, o.recent[len(o.recent)-recentSize:])]
	}
}

func (o *output) written() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.size
}

// recently reports whether the end of the output has a match.
func (o *output) recently(pattern *regexp.Regexp) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return pattern.Match(o.recent[max(0, len(o.recent)-recentSize):])
}

// errorLines is the tail of a script that failed. It ends before torchrun's account, which would crowd out the worker's error.
func (o *output) errorLines() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	end := len(o.recent)
	if at := launcherKilled.FindIndex(o.recent); at != nil {
		end = at[1]
	} else if at := launcherAccount.FindIndex(o.recent); at != nil && at[0] > 0 {
		end = at[0]
	}
	return o.linesBefore(end)
}

// tail returns the last lines as a terminal would show them, and the size of the output that they end.
func (o *output) tail() (string, int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.linesBefore(len(o.recent)), o.size
}

func (o *output) linesBefore(end int) string {
	start := max(0, end-tailSize)
	recent := bytes.TrimRight(o.recent[start:end], "\r\n")
	if _, rest, found := bytes.Cut(recent, []byte("\n")); found && o.size > int64(len(o.recent)-start) {
		recent = rest // Its first line began before the tail.
	}
	var lines []string
	screen := redraw.Screen{Nested: true, Line: func(line []byte) { lines = append(lines, strings.TrimRight(string(line), "\r")) }}
	screen.Add(recent)
	screen.Flush()
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
