package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/text/units"
	"github.com/roiergasias/roiergasias/internal/workflow/load"
)

type gcOptions struct {
	placeFlags
	olderThan, storeURL string
	dryRun              bool
}

func newGCCommand(a *app) *cobra.Command {
	var o gcOptions
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Free the space that deleted runs left in a store",
		Long: `Remove the stored files that no run and no recently used cache entry refers to. It never
removes a run, and is safe beside running workflows and in a bucket that others share.

It cleans this directory's store, and for the cluster's namespace each store that a run,
a schedule or ./workflow.yaml names. Buckets are reached with your own credentials.`,
		Example: `  roiergasias gc --dry-run
  roiergasias gc --local --older-than 0
  roiergasias gc -n ml --store s3://ml/runs --older-than 30d`,
		Args:              takesArgs(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return a.gc(cmd.Context(), o) },
	}
	o.addTo(cmd)
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "only say what would be removed")
	cmd.Flags().StringVar(&o.olderThan, "older-than", "7d", "the least `AGE` of what is removed; a cache entry's counts from its last use")
	cmd.Flags().StringVar(&o.storeURL, "store", "", "clean only the store at `URL`, for the cluster's namespace")
	return cmd
}

func (a *app) gc(ctx context.Context, o gcOptions) error {
	age, err := units.ParseDuration(o.olderThan)
	if err != nil {
		return badInputf("--older-than: %v", err)
	}
	if o.storeURL != "" {
		if _, err := location.Parse(o.storeURL); err != nil {
			return badInputf("--store: %v", err)
		}
		if o.remote = true; o.local {
			return badInputf("--store cannot go with --local: runs on this machine use only .roiergasias/")
		}
	}
	ps, err := a.openPlaces(o.placeFlags)
	if err != nil {
		return err
	}
	defer ps.close()
	options := store.GCOptions{OlderThan: age, DryRun: o.dryRun}
	return forEach(a, ps, func(p *place) error {
		if p.project != nil {
			return a.cleanLaptop(ctx, p, o, options)
		}
		return a.cleanCluster(a.noticeOutages(ctx), p, o, options, len(ps) > 1)
	})
}

func (a *app) cleanLaptop(ctx context.Context, p *place, o gcOptions, options store.GCOptions) error {
	if !p.project.Exists() {
		a.sayf("Nothing has run %s, so there is nothing to remove.", p)
		return nil
	}
	s, err := p.project.Store()
	if err != nil {
		return err
	}
	defer s.Close()
	if options.Origin, err = p.project.Origin(); err != nil {
		return err
	}
	uids := sync.OnceValues(p.project.UIDs) // Read only after the store's records are, so that no record is newer.
	options.Exists = func(_ context.Context, record store.RunRecord) (bool, error) {
		known, err := uids()
		return err != nil || known[record.UID], err
	}
	report, err := s.GC(ctx, options)
	if err != nil {
		return err
	}
	return a.reportGC(shortPath(p.project.StoreDir()), report, o)
}

func (a *app) cleanCluster(ctx context.Context, p *place, o gcOptions, options store.GCOptions, optional bool) error {
	inventory, err := p.client.Inventory(ctx)
	if err != nil && optional {
		a.skippedCluster(err)
		return ctx.Err()
	} else if err != nil {
		return err
	}
	if o.storeURL != "" {
		inventory.Stores, inventory.Claims = []string{o.storeURL}, nil
	} else if doc, err := load.File(filepath.Join(o.dir, defaultFile)); err == nil {
		inventory.AddStore(doc.Spec().Store) // Its runs may all have been deleted.
	}
	for _, claim := range inventory.Claims {
		a.warnf("the store in the claim %s is left as it is, since gc needs a URL store", claim)
	}
	if len(inventory.Stores) == 0 && !optional {
		a.sayf("Nothing %s names a URL store; give one with --store.", p)
	}
	return forEach(a, inventory.Stores, func(url string) error {
		s, err := store.Open(ctx, url, nil)
		if err != nil {
			return err
		}
		defer s.Close()
		options.Keep = inventory.Code(url)
		report, err := p.client.GC(ctx, s, options)
		if err != nil {
			return err
		}
		return a.reportGC(fmt.Sprintf("%s, for namespace %s", s, p.client.Namespace), report, o)
	})
}

func (a *app) reportGC(where string, report store.GCReport, o gcOptions) error {
	verb := "removed"
	if o.dryRun {
		verb = "would remove"
	}
	var parts []string
	for i, count := range []int{report.Objects, report.CacheEntries, len(report.Runs)} {
		if count > 0 {
			parts = append(parts, units.Count(count, []string{"object", "cached result", "deleted run's record"}[i]))
		}
	}
	removed := fmt.Sprintf("%s %s: %s", verb, units.Bytes(report.Bytes), strings.Join(parts, ", "))
	if len(parts) == 0 {
		removed = "nothing to remove"
		if o.olderThan != "0" {
			removed += " that is older than " + o.olderThan
		}
	}
	_, err := fmt.Fprintf(a.Out, "%s\n  %s\n  kept %s in %s\n", terminal.PaletteFor(a.Out).Paint(terminal.Bold, terminal.Line(where)),
		removed, units.Bytes(report.KeptBytes), units.Count(report.KeptObjects, "object"))
	return err
}
