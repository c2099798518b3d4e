package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// explainRetry lists what changed since the earlier run, and which of its steps the new one keeps and why.
// code is that of the new run, or nil if it is not known.
func (a *app) explainRetry(ctx context.Context, l *launch, workflow *v1alpha1.Workflow, code tree.Tree) {
	was := l.earlier.run.Workflow
	if l.doc != nil {
		a.sayf("Retrying %s, from %s as it is now.", l.earlier.title(), l.doc.Path)
	} else {
		a.sayf("Retrying %s, from its stored spec, as its file is not here.", l.earlier.title())
	}
	changes := paramChanges(was.Spec.Params, workflow.Spec.Params)
	codeChanged := codeDigest(was) != codeDigest(workflow)
	if codeChanged {
		changes = append(changes, l.earlier.codeChanges(ctx, code)...)
	}
	for _, change := range changes {
		a.sayf("  %s", terminal.Line(change))
	}
	// The store is asked only so as to say more, and may be out of reach from here.
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	table, stale := &terminal.Table{Fixed: 2}, ""
	for _, kept := range l.plan.Reuse(workflow, was) {
		verdict := terminal.Cell{Text: "run", Style: terminal.Active}
		if kept.Keep {
			verdict = terminal.Cell{Text: "keep", Style: terminal.Good}
			if codeChanged && stale == "" && l.plan.Step(kept.Step).Inputs == nil {
				stale = kept.Step
			}
		}
		if slices.Contains(l.lost, kept.Step) {
			kept.Why = "its stored outputs are gone or altered"
		}
		table.Add(verdict, plain(kept.Step), faint(kept.Why+l.earlier.unfinishedWork(ctx, kept)))
	}
	_ = writeLines(a.Err, indented("  ", table.Lines(terminal.PaletteFor(a.Err), 0))) // It is only progress.
	if stale != "" {
		a.sayf("To run a kept step with the new code, add --from STEP, as in --from %s.", stale)
	}
}

// unfinishedWork says what becomes of the work that a step had done when its run ended.
func (l located) unfinishedWork(ctx context.Context, kept plan.Kept) string {
	if len(kept.Resume.Uploads) > 0 {
		if result, err := l.Result(ctx, l.run, runs.Step{Name: kept.Step}); err == nil && result.UploadsPending {
			return "; its script finished, so only its uploads are left"
		}
	}
	if len(kept.Resume.Checkpoints) == 0 && kept.NoCheckpoint == "" {
		return ""
	}
	switch found, _ := l.HasCheckpoint(ctx, l.run, kept.Step); {
	case !found:
		return ""
	case kept.NoCheckpoint != "":
		return "; it starts without its checkpoint, since " + kept.NoCheckpoint + " (--resume would give it)"
	}
	return "; it goes on from its checkpoint"
}

// lostOutputs names the steps whose results a retry could not use. A store that is out of reach from here
// may be fine for the pods, so it counts as whole.
func (a *app) lostOutputs(ctx context.Context, l located) []string {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	var lost []string
	for _, name := range stepsWithOutputs(l.run) {
		step := runs.Step{Name: name}
		if l.run.Status(step).Phase != v1alpha1.Succeeded {
			continue
		}
		outputs, err := l.outputs(ctx, step)
		if err == nil {
			err = outputs.Check(ctx)
		}
		if errors.Is(err, store.ErrDamaged) || l.project != nil && errors.Is(err, runs.ErrNothingStored) {
			lost = append(lost, name)
		} else if err != nil {
			a.debugf("the outputs that are kept were not checked: %v", err)
			break
		}
	}
	return lost
}

func codeDigest(workflow *v1alpha1.Workflow) string {
	if workflow.Spec.Source == nil {
		return ""
	}
	return workflow.Spec.Source.Digest
}

func paramChanges(before, after map[string]string) []string {
	const most = 40
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if old, ok := before[name]; ok && old != after[name] {
			changes = append(changes, fmt.Sprintf("changed: param %s, from %q to %q", name, terminal.Cut(old, most), terminal.Cut(after[name], most)))
		}
	}
	return changes
}

func (l located) codeChanges(ctx context.Context, now tree.Tree) []string {
	before, err := l.Code(ctx, l.run)
	if err != nil || now == nil {
		return []string{"changed: the code"}
	}
	diff := tree.Diff(before.Tree, now)
	// Inline files are no part of shipped code; a change to them is one to the workflow file.
	inline := func(path string) bool { _, ok := l.run.Workflow.Spec.Files[path]; return ok }
	var changes []string
	for i, paths := range [][]string{diff.Changed, diff.Added, diff.Removed} {
		if paths = slices.DeleteFunc(paths, inline); len(paths) > 0 {
			changes = append(changes, []string{"changed: ", "added:   ", "removed: "}[i]+clip.List(paths, 5))
		}
	}
	return changes
}
