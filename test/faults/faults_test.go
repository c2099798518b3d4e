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
	workflows = flag.Int("workflows", 8, "how many workflows to run, at least")
	faults    = flag.Int("faults", 10, "how many faults to inject")
	rounds    = flag.Int("rounds", 1, "how many rounds to spread them over; each ends with all checks")
	atOnce    = flag.Int("at-once", 4, "how many workflows run at a time")
	deadNodes = flag.Int("dead-nodes", 0, "how many of the faults leave a node off until its work has moved, which takes two minutes")
	only      = flag.String("only", "", "the kinds of fault to inject, with commas; all if empty")
	patience  = flag.Duration("patience", 6*time.Minute, "how long to wait for anything that must happen")
)

func TestNothingIsLost(t *testing.T) {
	c := connect(interruptible(t), t)
	c.runTwoOperators()
	c.labelNodes()

	random := rand.New(rand.NewPCG(*seed, 0))
	planned, runs := planFaults(t, random), planRuns(random, *workflows)
	total, began := tally{}, time.Now()
	for i := 0; i < *rounds && !t.Failed(); i++ {
		t.Run(fmt.Sprint("round-", i+1), func(t *testing.T) {
			r := newRound(c.with(t), total)
			r.play(share(runs, i), share(planned, i))
			r.check()
			r.checkDeletion()
		})
	}
	t.Logf("seed %d, %s:\n%s", *seed, time.Since(began).Round(time.Second), total)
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
