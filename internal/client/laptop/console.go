package laptop

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"sync"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/text/steplabel"
)

// console delivers output, events and status to the caller, one at a time.
type console struct {
	mu sync.Mutex
	// stderr is nil if it leads where stdout does.
	stdout, stderr io.Writer
	onStatus       func(*v1alpha1.Workflow, []v1alpha1.StepRun)
	onEvent        func(runner.Event)
	onBar          func(label, state string)
}

func newConsole(o Options) *console {
	c := &console{stdout: cmp.Or(o.Stdout, io.Discard), stderr: cmp.Or(o.Stderr, io.Discard), onStatus: o.OnStatus, onEvent: o.OnEvent, onBar: o.OnBar}
	if sameDestination(c.stdout, c.stderr) {
		c.stderr = nil
	}
	return c
}

func sameDestination(a, b io.Writer) bool {
	fileA, okA := a.(*os.File)
	fileB, okB := b.(*os.File)
	if !okA || !okB {
		return reflect.ValueOf(a).Comparable() && a == b
	}
	infoA, errA := fileA.Stat()
	infoB, errB := fileB.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (c *console) status(wf *v1alpha1.Workflow, stepRuns []v1alpha1.StepRun) {
	if c.onStatus == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// The driver replaces a status whole, and only appends to the list of approvals.
	snapshot := *wf
	c.onStatus(&snapshot, slices.Clone(stepRuns))
}

func (c *console) event(e runner.Event) {
	if c.onEvent == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onEvent(e)
}

func (c *console) notice(format string, args ...any) {
	c.event(runner.Event{Kind: runner.Notice, Message: fmt.Sprintf(format, args...)})
}

// sendError writes whole lines to stderr.
func (c *console) sendError(lines []byte) {
	_ = (&stream{console: c, out: cmp.Or(c.stderr, c.stdout)}).send(lines) // There is nowhere to report the error.
}

// connect sends one segment's output and events to the console.
func (c *console) connect(options *runner.Options, labelled func(step string) bool) {
	streams := []*stream{{console: c, out: c.stdout}}
	options.Stdout = streams[0]
	if c.stderr != nil {
		streams = append(streams, &stream{console: c, out: c.stderr})
		options.Stderr = streams[1]
	}
	options.Events = func(e runner.Event) {
		for _, s := range streams {
			if e.Kind == runner.StepStarted && labelled(e.Step) {
				s.lines = &steplabel.Writer{Label: e.Label(), Out: func(lines []byte) { _ = s.send(lines) }, Bar: c.onBar}
			} else if e.Kind == runner.StepFinished && s.lines != nil {
				s.lines.Flush()
				s.lines = nil
			}
		}
		c.event(e)
	}
}

// stream is one segment's stdout or stderr. For a labelled step it writes only whole lines.
type stream struct {
	*console
	out   io.Writer
	lines *steplabel.Writer
}

func (s *stream) Write(p []byte) (int, error) {
	if s.lines == nil {
		return len(p), s.send(p)
	}
	return s.lines.Write(p)
}

func (s *stream) send(p []byte) error {
	if len(p) == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.out.Write(p)
	return err
}
