package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// rankFlag is the value of --rank: a number or, where that is allowed, all.
type rankFlag struct {
	allowsAll, all, set bool
	number              int
}

func (f *rankFlag) String() string { return "" }
func (f *rankFlag) Type() string   { return "rank" }

func (f *rankFlag) Set(text string) error {
	number, err := strconv.ParseUint(text, 10, 31)
	f.set, f.all, f.number = true, f.allowsAll && text == "all", int(number)
	switch {
	case f.all || err == nil:
		return nil
	case f.allowsAll:
		return errors.New("give a number from 0, or all")
	}
	return errors.New("give a number from 0")
}

// onlyGroup returns the step that --rank means without a STEP.
func onlyGroup(run *runs.Run) (string, error) {
	switch groups := run.StepsWhere(func(s *v1alpha1.Step) bool { return s.Replicas != "" }); len(groups) {
	case 0:
		return "", badInputf("no step of run %s has replicas; leave out --rank", run.Workflow.Name)
	case 1:
		return groups[0], nil
	default:
		return "", badInputf("--rank needs a STEP: one of %s", clip.List(groups, 5))
	}
}

// stepWords returns the arguments of logs for a step's failure: the step, and the rank that failed first unless that is 0.
func stepWords(run *runs.Run, step runs.Step) []string {
	return withRank(step.String(), run.FailedRank(step))
}

func withRank(label string, rank int) []string {
	if rank == 0 {
		return []string{label}
	}
	return []string{label, "--rank", strconv.Itoa(rank)}
}

// pointToFailedRank says where the cause is, after the log of a rank 0 that was only stopped.
func (a *app) pointToFailedRank(ctx context.Context, l runs.Located, steps []runs.Step, followed bool) {
	if followed && slices.ContainsFunc(steps, func(step runs.Step) bool { return l.Run.IsGroup(step.Name) }) {
		_ = l.Watch(ctx, l.Run, func(now *runs.Run) error { // Without the run as it is now, there is no hint.
			l.Run = now
			return errStepEnded
		})
	}
	for _, step := range steps {
		if rank := l.Run.FailedRank(step); rank > 0 {
			a.sayf("That is rank 0 of step %s. Rank %d failed first: %s", step, rank, a.command(l, "logs", stepWords(l.Run, step)...))
			return
		}
	}
}

// printGroup prints every rank of one step or combination. To follow it, it first waits until its size is known.
func (p *logPrinter) printGroup(ctx context.Context, step runs.Step) error {
	run := p.Run
	if err := run.CheckLog(step, p.options); err != nil {
		return err
	}
	if p.options.Follow && run.Ranks(step) == 0 {
		err := p.Watch(ctx, run, func(now *runs.Run) error {
			if run = now; run.Ranks(step) > 0 || run.Over(step) {
				return errStepEnded
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStepEnded) {
			return err
		}
	}
	return errors.Join(p.printRanks(ctx, run, step, p.options), p.merged.flush())
}

// printRanks prints the logs of all ranks with labels: one after another, or as they grow.
func (p *logPrinter) printRanks(ctx context.Context, run *runs.Run, step runs.Step, options runs.LogOptions) error {
	l, count := runs.Located{Source: p.Source, Run: run}, run.Ranks(step)
	printRank := func(ctx context.Context, rank int) error {
		own, label := options, fmt.Sprintf("%s rank %d", step, rank)
		own.Rank, own.Missed = rank, p.warnOfRankGap(l, rank)
		defer p.merged.endOutput(label)
		return runs.ScriptLog(ctx, l, step, own, stepWriter{p.merged, label}, func(origin *runs.Origin) {
			if rank == 0 {
				p.sayOrigin(step, origin)
			}
		})
	}
	if count == 0 { // The size of a kept group shows only in its logs.
		err := printRank(ctx, 0)
		for rank := 1; err == nil && rank < protocol.MaxReplicas; rank++ {
			if err = printRank(ctx, rank); errors.Is(err, runs.ErrNothingStored) {
				return nil
			}
		}
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	if !options.Follow || run.Over(step) {
		group.SetLimit(1)
	}
	missing := make([]error, count)
	for rank := range count {
		group.Go(func() error {
			err := printRank(ctx, rank)
			if errors.Is(err, runs.ErrNothingStored) {
				missing[rank], err = err, nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return p.reportMissing(step, missing)
}

// reportMissing takes, for each rank, why it has no log. That is an error only if no rank has one.
func (p *logPrinter) reportMissing(step runs.Step, missing []error) error {
	var ranks []string
	for rank, err := range missing {
		if err != nil {
			ranks = append(ranks, strconv.Itoa(rank))
		}
	}
	if len(ranks) == len(missing) {
		return missing[0]
	}
	if len(ranks) > 0 {
		p.warnf("step %s has no log of rank %s", step, clip.List(ranks, 8))
	}
	return nil
}
