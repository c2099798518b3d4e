// Package runs reads and controls runs, on a laptop and on a cluster alike. The command line and the
// web page both work through it. Its errors are one line each, and say what to do.
package runs

import (
	"context"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/podlog"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/storage/store"
)

// Latest names the newest run wherever a name goes.
const Latest = "@latest"

// Source is a place that has runs. It is safe for concurrent use.
type Source interface {
	// String says where the runs are, to follow "runs": `in /home/ada/digits`, `in namespace "ml"`.
	String() string
	// Where says where one run is, to follow its name: "on this machine", "in namespace ml of prod".
	Where(run *Run) string
	// Target says whether this is a laptop or a cluster.
	Target() plan.Target
	// Dir returns the directory that the runs belong to. It is "" for a cluster.
	Dir() string
	// Flags returns the flags that make a command find a run from the current directory.
	Flags(run *Run) []string
	// Ping fails if the place does not answer in time.
	Ping(ctx context.Context, timeout time.Duration) error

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
	// Store opens the store of a run. what names what is wanted from it, for the error if the run has none.
	Store(ctx context.Context, run *Run, what string) (*store.Store, error)
	// Code returns the files that the run started with.
	Code(ctx context.Context, run *Run) (*Files, error)
	// WorkflowFile returns the path of the file that the run came from, or "" if it is not on this machine.
	WorkflowFile(run *Run) string

	// Control approves, cancels, suspends or resumes a run that has not ended.
	// Approvals made at the same time are all kept.
	Control(ctx context.Context, run *Run, request Request) error
	// Delete removes the run, but not what it left in the store.
	Delete(ctx context.Context, run *Run) error
	// PlanGC finds the stores to clean. Only a cluster uses the options, since a laptop has one store.
	PlanGC(ctx context.Context, options GCOptions) (GCPlan, error)

	// Close releases the stores that were opened. Files from this Source cannot be read afterwards.
	Close() error
}

// GCOptions choose a cluster's stores.
type GCOptions struct {
	// Only, if set, is the URL of the one store to clean.
	Only string
	// Also is a store to clean even if no run names it. It may be nil.
	Also *v1alpha1.Store
}

// StoreCleaner cleans one store, and returns a name for it.
type StoreCleaner func(context.Context, store.GCOptions) (name string, report store.GCReport, err error)

// GCPlan is what gc can do in one place.
type GCPlan struct {
	Stores []StoreCleaner
	// Warnings are about stores that cannot be cleaned.
	Warnings []string
	// IfEmpty is the message to show if there are no Stores.
	IfEmpty string
}

// NoLines is the Tail that leaves out all that a log holds so far.
const NoLines = -1

// LogOptions choose a part of a step's log.
type LogOptions struct {
	// Attempt counts the times that the step started, from 1. With 0 it is the latest.
	Attempt int
	// Rank chooses among the ranks of a group. Any other step has only rank 0.
	Rank int
	// Tail keeps only the last lines of what is there now. With 0 all are kept, and with NoLines none.
	Tail int
	// Follow waits for the step to start, and continues until it ends. Without an Attempt, it
	// continues through later attempts.
	Follow bool
	// Missed, if set, is called for lines that are left out because a pod's log no longer has them.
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
