//go:build faults

package faults

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	seed      = flag.Uint64("seed", 1, "fixes the workflows, and the faults' order, length and choice of victim")
	workflows = flag.Int("workflows", len(shapes), "how many workflows to run, at least")
	faults    = flag.Int("faults", 12, "how many faults to inject")
	rounds    = flag.Int("rounds", 1, "how many rounds to spread them over; each ends with all checks")
	atOnce    = flag.Int("at-once", 6, "how many workflows run at a time")
	maxStarts = flag.Int("starting-pods", 10, "no workflow starts if that would make more pods than this start at once")
	deadNodes = flag.Int("dead-nodes", 0, "how many of the faults leave a node off until its work has moved, which takes two minutes")
	longCuts  = flag.Int("long-cuts", 1, "how many of the faults leave a node cut off until its work has moved, which takes two minutes")
	only      = flag.String("only", "", "the kinds of fault to inject, with commas; all if empty")
	onlyRuns  = flag.String("shapes", "", "the kinds of workflow to run, with commas; all if empty")
	patience  = flag.Duration("patience", 4*time.Minute, "how long to wait for anything that must happen")
)

func TestNothingIsLost(t *testing.T) {
	c := connect(interruptible(t), t)
	random := rand.New(rand.NewPCG(*seed, 0))
	planned, runs := planFaults(t, random), planRuns(t, random)
	if len(planned) > 0 { // Without faults, nothing changes outside the rounds' namespaces.
		c.runTwoOperators()
		c.labelNodes()
	}

	total, began := tally{}, time.Now()
	for i := 0; i < *rounds && c.ctx.Err() == nil; i++ {
		t.Run(fmt.Sprint("round-", i+1), func(t *testing.T) {
			r := newRound(c.with(t), total)
			// The checks also follow a fault that waited in vain, as they show why.
			defer r.checkDeletion()
			defer r.check()
			r.play(share(runs, i), share(planned, i))
		})
	}
	t.Logf("seed %d, %s:\n%s", *seed, time.Since(began).Round(time.Second), total)
	if *onlyRuns == "" && *workflows >= len(shapes) {
		for _, what := range []string{shownLive, startedAhead} {
			if total[what] == 0 {
				t.Errorf("there were no %s, so the checks on them saw nothing", what)
			}
		}
	}
}

// choose returns the items that a flag names, or all if it is empty.
func choose[T fmt.Stringer](t *testing.T, all []T, names string) (chosen []T) {
	if names == "" {
		return all
	}
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(all, func(item T) bool { return item.String() == name })
		if i < 0 {
			t.Fatalf("%q is none of %v", name, all)
		}
		chosen = append(chosen, all[i])
	}
	return chosen
}

// interruptible ends on Ctrl-C and ahead of go test's timeout, both of which would skip the clean-up.
func interruptible(t *testing.T) context.Context {
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM)
	t.Cleanup(stop)
	if deadline, ok := t.Deadline(); ok {
		ctx, stop = context.WithDeadline(ctx, deadline.Add(-time.Minute))
		t.Cleanup(stop)
	}
	return ctx
}

// share returns a round's part of all the runs or faults.
func share[T any](all []T, round int) []T {
	return all[len(all)*round / *rounds : len(all)*(round+1) / *rounds]
}

// deal returns n items, each as often as any other, in a random order.
func deal[T any](random *rand.Rand, items []T, n int) []T {
	var dealt []T
	for len(dealt) < n {
		for _, i := range random.Perm(len(items)) {
			dealt = append(dealt, items[i])
		}
	}
	return dealt[:n]
}

// tally counts what happened, for the summary.
type tally map[string]int

func (t tally) String() string {
	var text strings.Builder
	for _, what := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(&text, "%5d  %s\n", t[what], what)
	}
	return text.String()
}

// filter returns the items that are wanted, in a new slice.
func filter[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}
