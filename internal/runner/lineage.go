package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"

	"github.com/roiergasias/roiergasias/internal/parallel"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/text/steplabel"
	"github.com/roiergasias/roiergasias/internal/text/suggest"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// lineage is the ancestors of the step that runs next, each after its own. It reads from the store only
// what is asked for.
type lineage struct {
	work *protocol.Work
	// store is nil if the run has none.
	store     *store.Store
	shared    *Shared
	ancestors []*ancestor
	byName    map[string]*ancestor
}

type ancestor struct {
	protocol.Ancestor
	position int
	// descent has a bit for the position of each of its own ancestors.
	descent big.Int
	// results has one result, or one for each of the Combinations. That of an absent one is empty.
	results []store.Result
	files   tree.Tree
	// removed lists the files that its descendants do not get.
	removed []string
	// unchanged is the list of that name in its result.
	unchanged []string
	filesRead bool
}

func (a *ancestor) descendsFrom(other *ancestor) bool { return a.descent.Bit(other.position) == 1 }

func newLineage(work *protocol.Work, run *store.Run) *lineage {
	l := &lineage{work: work, byName: map[string]*ancestor{}}
	if run != nil {
		l.store = run.Store()
	}
	for _, given := range work.Ancestors {
		a := &ancestor{Ancestor: given}
		for _, name := range given.Needs {
			if need := l.byName[name]; need != nil {
				a.descent.SetBit(a.descent.Or(&a.descent, &need.descent), need.position, 1)
			}
		}
		l.append(a)
	}
	return l
}

// add records a step of this segment, which descends from all before it.
func (l *lineage) add(name string, result store.Result, files tree.Tree) {
	a := &ancestor{
		Ancestor: protocol.Ancestor{Name: name, Run: l.work.Run.UID, Outputs: len(files)+len(result.Removed) > 0},
		results:  []store.Result{result}, files: redate(files, result), removed: result.Removed, unchanged: result.Unchanged, filesRead: true,
	}
	one := big.NewInt(1)
	a.descent.Sub(a.descent.Lsh(one, uint(len(l.ancestors))), one)
	l.append(a)
}

func (l *lineage) append(a *ancestor) {
	a.position = len(l.ancestors)
	l.ancestors, l.byName[a.Name] = append(l.ancestors, a), a
}

func (l *lineage) allSucceeded() bool {
	return !slices.ContainsFunc(l.ancestors, func(a *ancestor) bool { return a.Run == "" })
}

// readResults leaves an ancestor without results if it did not succeed, or if there is no store.
func (l *lineage) readResults(ctx context.Context, a *ancestor) error {
	if a.results != nil || a.Run == "" || l.store == nil {
		return nil
	}
	results, err := parallel.Read(ctx, max(1, a.Combinations), func(ctx context.Context, i int) (store.Result, error) {
		step := store.Step{Name: a.Name, Index: a.Best}
		if a.Absent.Has(i) {
			return store.Result{}, nil
		} else if a.Combinations > 0 {
			step.Index = &i
		}
		result, err := l.store.Run(a.Kept.Run(i, a.Run)).Result(ctx, step)
		if err != nil {
			err = fmt.Errorf("the stored result of step %s: %w", step, err)
		}
		return result, err
	})
	if err == nil {
		a.results = results
	}
	return err
}

func (l *lineage) readFiles(ctx context.Context, a *ancestor) error {
	if err := l.readResults(ctx, a); err != nil {
		return err
	}
	trees, err := parallel.Read(ctx, len(a.results), func(ctx context.Context, i int) (tree.Tree, error) {
		files, err := l.store.Tree(ctx, a.results[i].Outputs)
		if files = redate(files, a.results[i]); a.Combinations > 0 && len(files) > 0 {
			files = files.Under(cmp.Or(a.Dir, a.Name) + "/" + strconv.Itoa(i))
		}
		return files, err
	})
	if err != nil {
		return fmt.Errorf("the outputs of step %s: %w", a.Name, err)
	}
	a.files, a.filesRead = tree.Overlay(trees...), true
	// The combinations of a sweep without a winner change only their own directories.
	if a.Combinations == 0 && len(a.results) == 1 {
		a.removed, a.unchanged = a.results[0].Removed, a.results[0].Unchanged
	}
	l.shared.rememberFiles(a)
	return nil
}

// withFiles returns the ancestors that pass files on, with those read.
func (l *lineage) withFiles(ctx context.Context) ([]*ancestor, error) {
	var all, unread []*ancestor
	for _, a := range l.ancestors {
		if a.Outputs {
			all = append(all, a)
		}
		if a.Outputs && !a.filesRead {
			unread = append(unread, a)
		}
	}
	return all, parallel.Each(ctx, parallel.Requests, l.shared.recallFiles(unread), l.readFiles)
}

// value resolves a reference.
func (l *lineage) value(ctx context.Context, r ref.Ref) (string, error) {
	if value, ok := l.work.Values[r.String()]; ok {
		return value, nil
	}
	a := l.byName[r.Step]
	if a == nil {
		a = &ancestor{}
	}
	if err := l.readResults(ctx, a); err != nil {
		return "", fmt.Errorf("could not read %s: %w", r, err)
	}
	results := a.results
	if len(results) == 0 {
		results = []store.Result{{}}
	}
	values := make([]map[string]string, len(results))
	for i := range results {
		values[i] = withAxes(results[i].Values, results[i].Axes)
	}
	list, missing := protocol.ValueList(r.Name, values, a.Absent)
	switch {
	case missing >= 0 && !l.work.Finally:
		return "", l.neverWritten(r, results[missing])
	case a.Combinations > 0 && a.results != nil:
		return list, nil
	}
	return values[0][r.Name], nil
}

func (l *lineage) neverWritten(r ref.Ref, result store.Result) error {
	if r.Kind != ref.Steps {
		return fmt.Errorf("reads %s, which has no value in this run", r)
	}
	writer := steplabel.Format(r.Step, result.Step.Index)
	if cause := cmp.Or(result.BadValues[r.Name], result.BadValues[wholeFile]); cause != "" {
		return fmt.Errorf("reads %s, which step %s did not write correctly: %s", r, writer, cause)
	}
	names := slices.Collect(maps.Keys(result.Values))
	for text := range l.work.Values {
		if known, err := ref.Parse(text); err == nil && known.Step == r.Step {
			names = append(names, known.Name)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	hint := suggest.Hint(r.Name, names)
	if hint == "" && len(names) > 0 {
		hint = "; it wrote " + list(names)
	}
	return fmt.Errorf("reads %s, which step %s never wrote to $ROI_VALUES%s", r, writer, hint)
}
