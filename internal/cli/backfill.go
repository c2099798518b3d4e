package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/backfill"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

const defaultParallel = 3

type backfillOptions struct {
	backfill.Options
	from, to string
	parallel int
	dryRun   bool
}

func newBackfillCommand(a *app) *cobra.Command {
	var o backfillOptions
	cmd := &cobra.Command{
		Use:   "backfill NAME --from TIME --to TIME",
		Short: "Run a schedule's past times",
		Long: `Run each past time of a CronWorkflow once, the earliest first, with that time as
run.scheduledTime. Times that have succeeded are skipped. Both ends count.

A TIME is a date such as 2026-03-01, which stands for the whole day, or a time such as
2026-03-01T15:30. It is in the schedule's time zone, unless it ends in Z or an offset.

It lists the times that failed, and then ends with exit status 1. After a failure or an
interrupt, type the same command again: it takes over the runs that are still active, and
repeats none that succeeded. A time's new run replaces its earlier one.

The runs start whatever suspend, changed and concurrencyPolicy say.`,
		Example: `  roiergasias backfill nightly --from 2026-03-01 --to 2026-03-10
  roiergasias backfill nightly --from 2026-03-01 --to 2026-03-10 --dry-run
  roiergasias backfill hourly --from 2026-03-01T06:00 --to 2026-03-01T18:00 --parallel 1 --rerun`,
		Args: func(cmd *cobra.Command, args []string) error {
			if err := takesArgs(1, 1)(cmd, args); err != nil {
				return err
			}
			return o.parse(cmd)
		},
		ValidArgsFunction: a.completeSchedules(),
		RunE:              a.onSchedule(func(ctx context.Context, s schedule) error { return a.backfill(ctx, s, o) }),
	}
	cmd.Flags().StringVar(&o.from, "from", "", "the `TIME` at which the range starts")
	cmd.Flags().StringVar(&o.to, "to", "", "the `TIME` at which it ends; today's date means until now")
	cmd.Flags().IntVar(&o.parallel, "parallel", defaultParallel, "keep up to `N` runs active")
	cmd.Flags().BoolVar(&o.Rerun, "rerun", false, "also run the times that have succeeded")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "only list the times, and what would happen to each")
	return cmd
}

func (o *backfillOptions) parse(cmd *cobra.Command) (err error) {
	if o.from == "" || o.to == "" {
		return usagef(cmd, "give both --from and --to, as in --from 2026-03-01 --to 2026-03-10")
	}
	if o.From, err = cronspec.ParseBound(o.from); err != nil {
		return badInputf("--from: %v", err)
	}
	if o.To, err = cronspec.ParseBound(o.to); err != nil {
		return badInputf("--to: %v", err)
	}
	if o.parallel < 1 || o.parallel > backfill.MaxParallel {
		return badInputf("--parallel is from 1 to the limit of %d, not %d", backfill.MaxParallel, o.parallel)
	}
	return nil
}

func (a *app) backfill(ctx context.Context, s schedule, o backfillOptions) error {
	b, err := backfill.Plan(ctx, s.client(), s.cron, o.Options, time.Now())
	if err != nil {
		return err
	}
	if len(b.Times) == 0 {
		a.sayf("The schedule of %s, %s, has no time from %s to %s.", s.cron.Name, scheduleText(s.cron), o.from, o.to)
		return nil
	}
	a.sayf("CronWorkflow %s has %s from %s to %s: %s.", s.cron.Name, units.Count(len(b.Times), "time"),
		timeText(b.Times[0].At), timeText(b.Times[len(b.Times)-1].At), tally(b))
	if o.dryRun {
		return writeLines(a.Out, tableLines(a.Out, backfillTable(b), ""))
	}
	if s.cron.Spec.ConcurrencyPolicy == v1alpha1.ForbidConcurrent && min(o.parallel, b.Count(backfill.Pending)) > 1 {
		a.reporter().Notef("up to %d runs go at once, though concurrencyPolicy is Forbid; --parallel 1 runs them one by one", o.parallel)
	}
	err = b.Run(ctx, o.parallel, &backfillProgress{app: a, schedule: s, all: b, told: map[*backfill.Time]*toldOf{}})
	return a.concludeBackfill(s, b, o, err)
}

func backfillTable(b *backfill.Backfill) *terminal.Table {
	actions := map[backfill.State]terminal.Cell{
		backfill.Pending: {Text: "run", Style: terminal.Active}, backfill.Active: plain("follow"), backfill.Skipped: faint("skip"),
	}
	table := &terminal.Table{Header: []string{"TIME", "ACTION", "RUN"}, Fixed: 3}
	for _, t := range b.Times {
		name := ""
		if t.Run != nil {
			name = t.Run.Name
		} else if t.State == backfill.Pending {
			name = cronspec.RunName(b.Cron, t.At)
		}
		table.Add(plain(timeText(t.At)), actions[t.State], faint(name))
	}
	return table
}

// timeText writes a time so that --from and --to take it.
func timeText(t time.Time) string { return t.Format(time.RFC3339) }
