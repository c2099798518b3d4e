// Package runs reads and controls runs, on a laptop and on a cluster alike. The command line and the
// web page both work through it. Its errors are one line each, and say what to do.
package runs

import (
	"context"
	"io"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/podlog"
)

// Latest names the newest run wherever a name goes.
const Latest = "@latest"

// Source is a place that has runs. It is safe for concurrent use.
type Source interface {
	// String says where the runs are, to follow "runs": `in /home/ada/digits`, `in namespace "ml"`.
	String() string

	// List returns the runs that a label selector matches, the newest first. "" matches all.
	// If some of a laptop's records are damaged, it returns the others and an error as well.
	List(ctx context.Context, selector string) ([]v1alpha1.Workflow, error)
	// Get returns the run with a name, or Latest. A cluster also takes NAMESPACE/NAME.
	Get(ctx context.Context, name string) (*Run, error)
	// Watch calls changed with the run as it is now and after each change, and returns nil after the
	// call that shows it ended. Changes in quick succession may be merged. An error from changed ends it.
	Watch(ctx context.Context, run *Run, changed func(*Run) error) error

	// Log copies the log of one step, or of one combination of a sweep, to w.
	Log(ctx context.Context, run *Run, step Step, options LogOptions, w io.Writer) error
	// Result returns what a step left in the store, even if it failed. For a sweep, a Step without an Index
	// gives what later steps get: the winner's result, or else all files under INDEX/ and values as lists.
	Result(ctx context.Context, run *Run, step Step) (*Result, error)
	// HasCheckpoint reports whether a retry of the run could give the step, or any of its combinations, a checkpoint.
	HasCheckpoint(ctx context.Context, run *Run, step string) (bool, error)
	// Code returns the files that the run started with.
	Code(ctx context.Context, run *Run) (*Files, error)

	// Approve lets a step with approval start. Approvals made at the same time are all kept.
	Approve(ctx context.Context, run *Run, step string) error
	// Cancel terminates the run's steps. Like Suspend and Resume, it refuses a run that has ended.
	Cancel(ctx context.Context, run *Run) error
	// ForceCancel is Cancel that also stops the steps of finally.
	ForceCancel(ctx context.Context, run *Run) error
	// Suspend keeps new segments from starting, until Resume.
	Suspend(ctx context.Context, run *Run) error
	// Resume undoes Suspend.
	Resume(ctx context.Context, run *Run) error
	// Delete removes the run, but not what it left in the store.
	Delete(ctx context.Context, run *Run) error

	// Close releases the stores that were opened. Files from this Source cannot be read afterwards.
	Close() error
}

// NoLines is the Tail that leaves out all that a log holds so far.
const NoLines = -1

// LogOptions choose a part of a step's log.
type LogOptions struct {
	// Attempt counts the times that the step started, from 1. With 0 it is the latest.
	Attempt int
	// Tail keeps only the last lines of what is there now. With 0 all are kept, and with NoLines none.
	Tail int
	// Follow waits for the step to start, and goes on until it ends. Without an Attempt, it
	// goes on through later attempts.
	Follow bool
	// Missed, if set, is told of lines that are left out because a pod's log no longer has them.
	Missed func(podlog.Gap)
}

// ParseSelector reads the label selector that List is given.
func ParseSelector(selector string) (labels.Selector, error) {
	parsed, err := labels.Parse(selector)
	if err != nil {
		return nil, Errorf(ErrBadRequest, "%q is not a label selector such as team=vision: %v", selector, err)
	}
	return parsed, nil
}
