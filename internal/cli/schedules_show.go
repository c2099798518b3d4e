package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/kube"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// listSchedules is list --schedules.
func (a *app) listSchedules(ctx context.Context, cluster runs.Source, o listOptions) error {
	crons, err := kube.Crons(ctx, cluster, o.selector)
	if err == nil && len(crons) == 0 {
		err = kube.CheckNamespace(ctx, cluster)
	}
	switch {
	case err != nil:
		return err
	case o.format.chosen == "name":
		names := cronNames(crons)
		for i := range names {
			if o.allNamespaces {
				names[i] = crons[i].Namespace + "/" + names[i]
			}
		}
		return writeLines(a.Out, names)
	case o.format.chosen != "":
		list := v1alpha1.CronWorkflowList{Items: append([]v1alpha1.CronWorkflow{}, crons...)}
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("CronWorkflowList"))
		return writeObject(a.Out, o.format.chosen, &list)
	case len(crons) == 0 && o.selector != "":
		a.sayf("There are no schedules %s that match %s.", cluster, o.selector)
		return nil
	case len(crons) == 0:
		a.sayf("There are no schedules %s.", cluster)
		return nil
	}
	return writeLines(a.Out, tableLines(a.Out, schedulesTable(crons, time.Now()), ""))
}

// addSchedules shows the schedules below the runs. They go to stderr, since scripts take each row on stdout for a run.
func (a *app) addSchedules(ctx context.Context, cluster runs.Source, selector string) {
	crons, err := kube.Crons(ctx, cluster, selector)
	if err != nil && ctx.Err() == nil && !errors.Is(err, runs.ErrForbidden) && !errors.Is(err, runs.ErrNotInstalled) {
		a.warnf("leaving out the schedules: %v", err)
	}
	if len(crons) > 0 {
		_ = writeLines(a.Err, append([]string{""}, tableLines(a.Err, schedulesTable(crons, time.Now()), "")...)) // The runs are printed.
	}
}

func schedulesTable(crons []v1alpha1.CronWorkflow, now time.Time) *terminal.Table {
	table := &terminal.Table{Header: []string{"SCHEDULE", "WHERE", "WHEN", "ACTIVE", "LAST SUCCESS", "DETAIL"}, Fixed: 5}
	for i := range crons {
		cron := &crons[i]
		table.Add(plain(cron.Name), faint(whereCell(cron.Namespace)), plain(scheduleText(cron)), plain(fmt.Sprint(len(cron.Status.Active))),
			plain(agoOrNever(cron.Status.LastSuccessfulTime, now)), faint(firstLine(scheduleState(cron))))
	}
	return table
}

func scheduleText(cron *v1alpha1.CronWorkflow) string {
	return cron.Spec.Schedule + " " + cmp.Or(cron.Spec.TimeZone, "UTC")
}

func agoOrNever(t *metav1.Time, now time.Time) string {
	if t == nil {
		return "never"
	}
	return duration.HumanDuration(max(now.Sub(t.Time), 0)) + " ago"
}

func scheduleState(cron *v1alpha1.CronWorkflow) string {
	ready := meta.FindStatusCondition(cron.Status.Conditions, v1alpha1.ConditionReady)
	switch {
	case cron.Spec.Suspend:
		return "suspended"
	case ready == nil:
		return "no operator has picked it up yet"
	}
	return ready.Message
}

// orSchedule makes get show the CronWorkflow of a name that no run has.
func (a *app) orSchedule(o *getOptions, getRun func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := getRun(cmd, args)
		if found, ok := errors.AsType[scheduleError](err); ok && !o.watch {
			return a.getSchedule(cmd.Context(), found.schedule, *o)
		}
		return err
	}
}

func (a *app) getSchedule(ctx context.Context, s schedule, o getOptions) error {
	if o.format.chosen != "" {
		return writeObject(a.Out, o.format.chosen, s.cron)
	}
	all, err := s.client().CronRuns(ctx, s.cron)
	if err != nil {
		return err
	}
	cron, now, palette := s.cron, time.Now(), terminal.PaletteFor(a.Out)
	facts := &terminal.Table{Fixed: 1}
	facts.Add(faint("Schedule"), plain(scheduleText(cron)))
	if look, _ := plan.LookFor(&cron.Spec, plan.Cluster); look != nil {
		for _, url := range look.URLs {
			facts.Add(faint("Watches"), plain(location.Redact(url)))
		}
	}
	facts.Add(faint("State"), plain(scheduleState(cron)))
	facts.Add(faint("Concurrency"), plain(string(cmp.Or(cron.Spec.ConcurrencyPolicy, v1alpha1.AllowConcurrent))))
	facts.Add(faint("Last scheduled"), plain(agoOrNever(cron.Status.LastScheduleTime, now)))
	facts.Add(faint("Last success"), plain(agoOrNever(cron.Status.LastSuccessfulTime, now)))
	lines := append([]string{palette.Paint(terminal.Bold, "CronWorkflow "+cron.Name) + " in namespace " + cron.Namespace}, tableLines(a.Out, facts, "  ")...)
	if values := cron.Spec.WorkflowTemplate.Spec.Params; len(values) > 0 {
		params := &terminal.Table{Fixed: 1}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			params.Add(plain(name), plain(values[name]))
		}
		lines = append(append(lines, "", palette.Paint(terminal.Bold, "Params")), tableLines(a.Out, params, "  ")...)
	}
	const most = 20
	found := make([]runs.Located, min(len(all), most))
	for i := range found {
		found[i] = s.locate(&all[i])
	}
	if len(found) > 0 {
		lines = append(append(lines, "", palette.Paint(terminal.Bold, "Runs")), tableLines(a.Out, runsTable(found, now), "  ")...)
	}
	if len(all) > most {
		lines = append(lines, "  and "+units.Count(len(all)-most, "older run"))
	}
	return writeLines(a.Out, append(lines, "", terminal.Line("To start a run now: "+a.scheduleCommand(s, "trigger"))))
}
