package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/kube"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

type listOptions struct {
	placeFlags
	selector  string
	limit     uint
	format    format
	schedules bool
}

func newListCommand(a *app) *cobra.Command {
	var o listOptions
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List runs and schedules",
		Long: `List the runs of this directory and of the cluster's namespace, the newest first.

A run carries the labels of its file, and roiergasias.io/pipeline with the file's name.

The schedules follow on stderr, so that stdout has only runs. --schedules lists them alone,
on stdout.`,
		Example: `  roiergasias list
  roiergasias list --local --limit 5
  roiergasias list --schedules -o name
  roiergasias list -A -l roiergasias.io/pipeline=digits -o json`,
		Args: func(cmd *cobra.Command, args []string) error {
			if o.schedules && (o.local || o.limit > 0) {
				return badInputf("--schedules cannot go with --local or --limit")
			}
			o.remote = o.remote || o.schedules
			return takesArgs(0, 0)(cmd, args)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.inPlaces(&o.placeFlags, func(ctx context.Context, ps places, _ []string) error { return a.list(ctx, ps, o) }),
	}
	o.addTo(cmd)
	cmd.Flags().BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "list the runs of all the cluster's namespaces")
	addSelectorFlag(cmd, &o.selector)
	cmd.Flags().UintVar(&o.limit, "limit", 0, "list only the newest `N` runs")
	cmd.Flags().BoolVar(&o.schedules, "schedules", false, "list the CronWorkflows in place of the runs")
	addFormatFlag(cmd, &o.format, "json", "yaml", "name")
	return cmd
}

func addSelectorFlag(cmd *cobra.Command, selector *string) {
	cmd.Flags().StringVarP(selector, "selector", "l", "", "only runs whose labels match `SELECTOR`, such as team=vision")
}

func (a *app) list(ctx context.Context, ps places, o listOptions) error {
	if o.schedules {
		return a.listSchedules(ctx, ps[0], o)
	}
	found, cluster, err := a.listPlaces(ctx, ps, o.selector)
	if err != nil {
		return err
	}
	if cluster != nil && o.format.chosen == "" {
		defer a.addSchedules(ctx, cluster, o.selector)
	}
	if o.limit > 0 {
		found = found[:min(o.limit, uint(len(found)))]
	}
	switch {
	case o.format.chosen == "name":
		names := make([]string, len(found))
		for i, l := range found {
			if names[i] = l.Name(); o.allNamespaces {
				names[i] = l.Run.Workflow.Namespace + "/" + l.Name()
			}
		}
		return writeLines(a.Out, names)
	case o.format.chosen != "":
		list := v1alpha1.WorkflowList{Items: make([]v1alpha1.Workflow, len(found))}
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("WorkflowList"))
		for i, l := range found {
			list.Items[i] = *l.Run.Workflow
		}
		return writeObject(a.Out, o.format.chosen, &list)
	case len(found) == 0:
		a.sayf("There are no %s.", ps.describe(o.selector))
		return nil
	}
	return writeLines(a.Out, tableLines(a.Out, runsTable(found, time.Now()), ""))
}

// listAll returns the runs of all the places, the newest first, without their StepRuns.
func (a *app) listAll(ctx context.Context, ps places, selector string) ([]runs.Located, error) {
	found, _, err := a.listPlaces(ctx, ps, selector)
	return found, err
}

// listPlaces is listAll that also returns the cluster, if one has answered.
func (a *app) listPlaces(ctx context.Context, ps places, selector string) (found []runs.Located, cluster runs.Source, _ error) {
	for i, p := range ps {
		var workflows []v1alpha1.Workflow
		var err error
		optional := i > 0
		if optional {
			err = p.Ping(ctx, clusterTimeout)
		}
		if err == nil {
			workflows, err = p.List(ctx, selector)
		}
		switch {
		case err == nil && p.Target() == plan.Cluster:
			if cluster = p; len(workflows) == 0 {
				a.warnOfNamespace(ctx, p)
			}
		case err == nil:
		case len(workflows) > 0:
			a.warnf("%v", err) // One damaged record must not hide the other runs.
		case optional && ctx.Err() == nil:
			a.skippedCluster(err)
		default:
			return nil, nil, err
		}
		for i := range workflows {
			found = append(found, runs.Located{Source: p, Run: &runs.Run{Workflow: &workflows[i]}})
		}
	}
	slices.SortStableFunc(found, func(x, y runs.Located) int { return runs.Created(y.Run.Workflow).Compare(runs.Created(x.Run.Workflow)) })
	return found, cluster, nil
}

func (a *app) warnOfNamespace(ctx context.Context, cluster runs.Source) {
	if err := kube.CheckNamespace(ctx, cluster); err != nil {
		a.warnf("%v", err)
	}
}

func (ps places) describe(selector string) string {
	wheres := make([]string, len(ps))
	for i, p := range ps {
		wheres[i] = p.String()
	}
	if selector != "" {
		return fmt.Sprintf("runs %s that match %s", strings.Join(wheres, " or "), selector)
	}
	return "runs " + strings.Join(wheres, " or ")
}

func runsTable(found []runs.Located, now time.Time) *terminal.Table {
	table := &terminal.Table{Header: []string{"NAME", "WHERE", "PHASE", "STEPS", "AGE", "TOOK", "DETAIL"}, Fixed: 6}
	for _, l := range found {
		workflow := l.Run.Workflow
		table.Add(plain(workflow.Name), faint(whereCell(workflow.Namespace)), runPhaseCell(l.Run), plain(workflow.Status.Progress),
			plain(duration.HumanDuration(max(now.Sub(workflow.CreationTimestamp.Time), 0))),
			plain(took(workflow.Status.State, now)), faint(runDetail(l.Run)))
	}
	return table
}

// runDetail says why a run waits or failed, or else gives its headline values.
func runDetail(run *runs.Run) string {
	const maxWidth = 120
	status := run.Workflow.Status
	if status.Phase != v1alpha1.Succeeded {
		return firstLine(status.Message)
	}
	values := terminal.Cut(terminal.Line(assignments(run.Headline())), maxWidth)
	warnings := 0
	for _, step := range status.Steps {
		warnings += len(step.Warnings)
	}
	if warnings > 0 {
		values = joined(units.Count(warnings, "warning"), values)
	}
	return joined(firstLine(status.Message), values)
}

// whereCell names the place of a run. One on this machine has no namespace.
func whereCell(namespace string) string {
	if namespace == "" {
		return "local"
	}
	return "cluster/" + namespace
}
