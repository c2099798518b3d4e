package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/roiergasias/roiergasias/internal/tree"
)

// Result is what a step that succeeded leaves behind.
type Result struct {
	// Step is set by Commit.
	Step   Step              `json:"step"`
	Values map[string]string `json:"values,omitempty"`
	// Series holds, in order, every write of a value that was written more than once.
	Series map[string][]string `json:"series,omitempty"`
	// Outputs is the manifest of the step's outputs, and Uploads that of the files
	// which a cache hit must upload. Each comes from Put or Keep of the same run.
	Outputs tree.Digest `json:"outputs,omitempty"`
	Uploads tree.Digest `json:"uploads,omitempty"`
	// Undeclared names a few files that the step wrote but did not declare.
	Undeclared []string `json:"undeclared,omitempty"`
	// Cached means that the script did not run.
	Cached   bool      `json:"cached,omitempty"`
	Attempt  int       `json:"attempt,omitempty"`
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished,omitzero"`
	// Fetching and Storing are the parts of that time spent on files, before and after the script.
	Fetching time.Duration `json:"fetching,omitempty"`
	Storing  time.Duration `json:"storing,omitempty"`
}

// Validate checks a result before it is written and after it is read.
func (r Result) Validate() error {
	for name, value := range r.Values {
		if !utf8.ValidString(name) || !utf8.ValidString(value) { // JSON would change it in silence.
			return fmt.Errorf("value %q is not valid UTF-8; pass it on in a file", name)
		}
	}
	return checkDigests(r.Outputs, r.Uploads)
}

// Commit records a step's result, unless it has one, and returns the one that
// stands. So a late write from a pod that was given up replaces nothing.
func (r *Run) Commit(ctx context.Context, step Step, result Result) (Result, error) {
	result.Step = step
	return saveFirst(ctx, r.store, r.stepKey(resultsDir, step), result)
}

// Result returns a step's committed result, or ErrNotFound.
func (r *Run) Result(ctx context.Context, step Step) (Result, error) {
	return load[Result](ctx, r.store, r.stepKey(resultsDir, step))
}

// Results returns all the committed results, by step name and index.
func (r *Run) Results(ctx context.Context) ([]Result, error) {
	results, err := loadAll[Result](ctx, r.store, r.dir(resultsDir), nil)
	return slices.SortedFunc(maps.Values(results), func(a, b Result) int { return compareSteps(a.Step, b.Step) }), err
}

func compareSteps(a, b Step) int {
	index := func(s Step) int {
		if s.Index == nil {
			return -1
		}
		return *s.Index
	}
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(index(a), index(b)))
}
