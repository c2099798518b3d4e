package laptop

import (
	"context"
	"io"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner"
)

// DefaultGrace is how long a script has from SIGTERM to SIGKILL, as much as in a pod.
const DefaultGrace = 15 * time.Second

// Options connects a run to whoever started it. Every field may be left out.
type Options struct {
	// Stdout and Stderr take the steps' output: untouched, or if a step can run beside another, in whole
	// lines, each after its name. Writes come one at a time. If both are the same writer or the same
	// file, as on a terminal, the order of all output is kept.
	Stdout, Stderr io.Writer
	// OnBar gets each state of a progress bar in such a line, and "" when the line ends. Calls may come at the same
	// time. Without it, the state is written as a line now and then.
	OnBar func(label, state string)
	// Environ holds the variables that scripts inherit. Nil means this process's.
	Environ []string
	// Kill, once it is closed, kills every step and skips finally.
	Kill <-chan struct{}
	// Grace replaces DefaultGrace.
	Grace time.Duration

	// Approve is asked about each step that waits for approval, one at a time, on a goroutine of its own.
	// True lets the step start, and false cancels the run. After an error the step waits on, for Project.Approve.
	// ctx ends when the answer is no longer needed; Run does not wait for the call to return.
	Approve func(ctx context.Context, step string) (bool, error)

	// OnStatus gets the run before any step starts, then after each change, and with its final phase.
	// It gets it once more if notices were still being sent then.
	// Changes within a segment may come up to a tenth of a second late, and any change in a run of a thousand
	// steps a good half second. It may keep what it gets, but not change it.
	OnStatus func(wf *v1alpha1.Workflow, stepRuns []v1alpha1.StepRun)
	// OnEvent gets the runner's events as they happen. A Notice without a Step is about the whole run.
	// Calls to OnStatus and OnEvent, and writes of output, come one at a time.
	OnEvent func(runner.Event)
}
