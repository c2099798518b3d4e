package runner

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"syscall"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// failure is what a report says of a step that ends without a result.
type failure struct {
	state         protocol.State
	message, tail string
	exitCode      int
	outOfMemory   bool
	cause         *protocol.Cause
}

// describe words an error. ctx has ended if the runner was interrupted.
func (s *stepRun) describe(ctx context.Context, err error) failure {
	var exit *exitError
	f := failure{state: protocol.Failed, message: err.Error()}
	switch {
	case s.overTime(err) != "":
		f.state, f.message = protocol.TimedOut, s.overTime(err)
		f.outOfMemory = s.hungForMemory(err)
	case ctx.Err() != nil:
		f.state, f.message = protocol.Interrupted, "was interrupted"
	case errors.Is(err, syscall.ENOSPC):
		// The path of some temporary file would only hide the cause.
		f.message = strings.Replace(f.message, cmp.Or(errors.Unwrap(err), err).Error(), diskFull, 1)
	case errors.As(err, &exit) && s.lackedMemory(exit):
		f.message, f.outOfMemory = f.message+s.memoryFigures(), true
	case exit != nil, errors.Is(err, errNoOutput):
		f.message += s.hints(ctx)
	}
	if f.state == protocol.Failed {
		f.message += s.podHint(err)
	}
	if f.tail, _ = s.out.tail(); exit != nil {
		f.exitCode = exit.Code
	}
	if exit != nil && s.step.Replicas > 0 {
		f.tail = s.out.errorLines()
	}
	return f
}

// lackedMemory reports whether a script failed for lack of memory. A launcher such as torchrun outlives the worker
// that the kernel kills, and exits with a code of its own. With maxMemory, that must count too.
func (s *stepRun) lackedMemory(exit *exitError) bool {
	return exit.outOfMemory() || exit.oomKill && s.step.MemoryGrows
}
