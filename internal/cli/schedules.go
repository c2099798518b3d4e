package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/kube"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/text/suggest"
)

// schedule is a CronWorkflow and its cluster.
type schedule struct {
	cluster runs.Source
	cron    *v1alpha1.CronWorkflow
}

func (s schedule) client() *kube.Client { return kube.ClientOf(s.cluster, s.cron.Namespace) }

func (s schedule) locate(wf *v1alpha1.Workflow) runs.Located {
	return runs.Located{Source: s.cluster, Run: runs.NewRun(wf, nil)}
}

// flags returns the flags that make a command reach the schedule's namespace.
func (s schedule) flags() []string {
	return s.cluster.Flags(&runs.Run{Workflow: &v1alpha1.Workflow{ObjectMeta: s.cron.ObjectMeta}})
}

// scheduleCommand returns a command line that the user can paste to act on a schedule.
func (a *app) scheduleCommand(s schedule, verb string, rest ...string) string {
	return a.name + shellWords(slices.Concat([]string{verb, s.cron.Name}, rest, s.flags()))
}

// shellWords quotes words, and puts a space before each.
func shellWords(words []string) (line string) {
	for _, word := range words {
		line += " " + shellWord(word)
	}
	return line
}

// onSchedule makes the RunE of a command whose argument is a CronWorkflow.
func (a *app) onSchedule(do func(context.Context, schedule) error) func(*cobra.Command, []string) error {
	return a.inPlaces(&placeFlags{remote: true}, func(ctx context.Context, ps places, args []string) error {
		cron, err := kube.ClientOf(ps[0], "").GetCron(ctx, args[0])
		if ext := filepath.Ext(args[0]); errors.Is(err, runs.ErrNotFound) && (ext == ".yaml" || ext == ".yml") {
			return badInputf("give the CronWorkflow's name, not its file %s; `%s list --schedules` shows the names", args[0], a.name)
		}
		if errors.Is(err, runs.ErrNotFound) && !strings.Contains(args[0], "/") {
			return unknownSchedule(ctx, ps[0], args[0], err)
		}
		if err != nil {
			return err
		}
		return do(ctx, schedule{ps[0], cron})
	})
}

// unknownSchedule adds to notFound what the user may have meant.
func unknownSchedule(ctx context.Context, cluster runs.Source, name string, notFound error) error {
	crons, err := kube.Crons(ctx, cluster, "")
	if errors.Is(err, runs.ErrNotInstalled) {
		return err
	}
	if err := kube.CheckNamespace(ctx, cluster); err != nil {
		return err
	}
	names := cronNames(crons)
	switch hint := suggest.Hint(name, names); {
	case hint != "":
		return fmt.Errorf("%w%s", notFound, hint)
	case len(names) > 0:
		return fmt.Errorf("%w; it has %s", notFound, clip.List(names, 5))
	}
	return fmt.Errorf("%w; submit its file first", notFound)
}

func cronNames(crons []v1alpha1.CronWorkflow) []string {
	names := make([]string, len(crons))
	for i := range crons {
		names[i] = crons[i].Name
	}
	return names
}

func (a *app) completeSchedules() cobra.CompletionFunc {
	return a.completion(&placeFlags{remote: true}, func(ctx context.Context, ps places, args []string) []string {
		if len(args) > 0 {
			return nil
		}
		crons, _ := kube.Crons(ctx, ps[0], "")
		return cronNames(crons)
	})
}

// scheduleError is the error of a command that needs a run and got a schedule.
type scheduleError struct {
	error
	schedule schedule
}

// notARun returns a scheduleError that says what to type.
func (a *app) notARun(ctx context.Context, s schedule, verb string) error {
	list := fmt.Sprintf("%s list -l %s=%s%s", a.name, v1alpha1.CronWorkflowLabel, s.cron.Name, shellWords(s.flags()))
	advice := fmt.Sprintf("`%s` starts one now", a.scheduleCommand(s, "trigger"))
	if all, _ := s.client().CronRuns(ctx, s.cron); len(all) > 0 { // It is only advice.
		advice = fmt.Sprintf("for the newest, type `%s`", a.command(s.locate(&all[0]), verb))
	}
	return badInput(scheduleError{fmt.Errorf("%s is a CronWorkflow, not a run; `%s` lists its runs, and %s", s.cron.Name, list, advice), s})
}
