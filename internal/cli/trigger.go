package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/kube"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
)

type triggerOptions struct{ watch, force bool }

func newTriggerCommand(a *app) *cobra.Command {
	var o triggerOptions
	cmd := &cobra.Command{
		Use:   "trigger NAME",
		Short: "Start a schedule's run now",
		Long: `Start a run of a CronWorkflow now, with the code that was submitted with it. It prints the
run's name. run.scheduledTime is the present time.

The run starts even if the schedule is suspended or its data has not changed, and the next
scheduled time stays as it is. With concurrencyPolicy Forbid it is refused while another run
is active, and scheduled runs wait for it.

With --watch it prints the steps' output in place of the name, and ends with the run's
exit status. Ctrl-C then stops watching, not the run.`,
		Example: `  roiergasias trigger nightly --watch
  roiergasias trigger nightly -n ml`,
		Args:              takesArgs(1, 1),
		ValidArgsFunction: a.completeSchedules(),
		RunE:              a.onSchedule(func(ctx context.Context, s schedule) error { return a.trigger(ctx, s, o) }),
	}
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "show the run and its output until it ends")
	cmd.Flags().BoolVar(&o.force, "force", false, "start beside an active run, though concurrencyPolicy is Forbid")
	return cmd
}

func (a *app) trigger(ctx context.Context, s schedule, o triggerOptions) error {
	if err := kube.CheckCron(s.cron); err != nil {
		return err
	}
	if s.cron.Spec.ConcurrencyPolicy == v1alpha1.ForbidConcurrent && !o.force {
		if err := refuseIfActive(ctx, s); err != nil {
			return err
		}
	}
	wf, err := s.client().StartCronRun(ctx, s.cron, kube.CronRun{
		Name: plan.RunName(s.cron.Name), Time: time.Now(), By: v1alpha1.StartedByTrigger, Followed: o.watch,
	})
	if err != nil {
		return err
	}
	l := s.locate(wf)
	a.sayf("Started %s, from CronWorkflow %s.", l.Title(), s.cron.Name)
	if o.watch {
		err := a.watch(ctx, l, true)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), clusterTimeout)
		defer cancel()
		s.client().Seen(ctx, wf)
		return err
	}
	a.sayf("To follow it: %s", a.command(l, "logs", "-f"))
	_, err = fmt.Fprintln(a.Out, l.Name())
	return err
}

func refuseIfActive(ctx context.Context, s schedule) error {
	all, err := s.client().CronRuns(ctx, s.cron)
	for _, wf := range all {
		if !wf.Status.Phase.Final() && wf.Labels[v1alpha1.StartedByLabel] != v1alpha1.StartedByBackfill {
			return runs.Errorf(runs.ErrBadRequest, "run %s has not ended, and the concurrencyPolicy of %s is Forbid", wf.Name, s.cron.Name).
				WithAdvice("wait for it, or add --force")
		}
	}
	return err
}
