package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/kube"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

var deletion = action{
	onRun: runs.Source.Delete, runDone: "Deleted %s.",
	onCron: func(ctx context.Context, client *kube.Client, cron *v1alpha1.CronWorkflow) error {
		return client.DeleteCron(ctx, cron)
	},
	cronDone: "Deleted CronWorkflow %s and its runs.",
}

type deleteOptions struct {
	placeFlags
	selector, olderThan string
	age                 time.Duration
	dryRun              bool
}

func newDeleteCommand(a *app) *cobra.Command {
	var o deleteOptions
	cmd := &cobra.Command{
		Use:     "delete NAME...",
		Aliases: []string{"rm"},
		Short:   "Delete runs or schedules",
		Long: `Delete runs, or a CronWorkflow with its runs. Their files stay in the store until gc.

On the cluster this also stops a run in progress, without its finally steps.
With --selector or --older-than, in place of names, it deletes the matching runs that have
ended, and never a CronWorkflow.`,
		Example: `  roiergasias delete digits-x7k2p digits-9fj4w
  roiergasias delete --local -l roiergasias.io/pipeline=digits
  roiergasias delete -n ml --older-than 30d --dry-run`,
		Args:              o.parse,
		ValidArgsFunction: a.completeRuns(&o.placeFlags, nil),
		RunE: a.inPlaces(&o.placeFlags, func(ctx context.Context, ps places, names []string) error {
			if len(names) == 0 {
				return a.deleteMatching(ctx, ps, o)
			}
			return forEach(a, names, func(name string) error { return a.act(ctx, ps, deletion, name) })
		}),
	}
	o.addTo(cmd)
	addSelectorFlag(cmd, &o.selector)
	cmd.Flags().StringVar(&o.olderThan, "older-than", "", "only runs that ended at least this `AGE` ago, such as 12h or 30d")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "only say what --selector or --older-than would delete")
	return cmd
}

func (o *deleteOptions) parse(cmd *cobra.Command, names []string) (err error) {
	if cmd.Flags().Changed("older-than") {
		if o.age, err = units.ParseDuration(o.olderThan); err != nil {
			return badInputf("--older-than: %v", err)
		}
	}
	switch {
	case o.olderThan != "" && len(names) > 0:
		return usagef(cmd, "--older-than takes no names; to choose one pipeline's runs, add -l %s=%s", v1alpha1.PipelineLabel, names[0])
	case o.selector != "" || o.olderThan != "":
		return takesArgs(0, 0)(cmd, names)
	case o.dryRun:
		return usagef(cmd, "--dry-run needs --selector or --older-than")
	}
	return takesArgs(1, -1)(cmd, names)
}
