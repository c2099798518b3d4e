package cli

import (
	"context"
	"slices"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// deleteMatching deletes the finished runs that --selector and --older-than choose.
func (a *app) deleteMatching(ctx context.Context, ps places, o deleteOptions) error {
	if len(ps) > 1 {
		return badInputf("there are runs both here and on a cluster: add --local or --remote to say which to delete")
	}
	found, err := a.listAll(ctx, ps, o.selector)
	if err != nil {
		return err
	}
	what := ps.describe(o.selector)
	if o.olderThan != "" {
		found = slices.DeleteFunc(found, func(l runs.Located) bool { return time.Since(agedFrom(l.Run.Workflow)) < o.age })
		what += ", older than " + o.olderThan
	}
	if len(found) == 0 {
		a.sayf("There are no %s.", what)
	}
	deleted := 0
	err = forEach(a, found, func(l runs.Located) error {
		switch {
		case !l.Run.Ended():
			a.sayf("Kept %s, which has not ended.", l.Title())
		case o.dryRun:
			a.sayf("Would delete %s.", l.Title())
		default:
			if err := a.actOn(ctx, deletion, l); err != nil {
				return err
			}
			deleted++
		}
		return nil
	})
	if o.olderThan != "" && deleted > 0 {
		a.sayf("Deleted %s. Stored files stay until `%s gc`.", units.Count(deleted, "run"), a.name)
	}
	return err
}

// agedFrom returns a run's end, or its creation if it has none.
func agedFrom(wf *v1alpha1.Workflow) time.Time {
	if end := wf.Status.CompletionTime; end != nil {
		return end.Time
	}
	return wf.CreationTimestamp.Time
}
