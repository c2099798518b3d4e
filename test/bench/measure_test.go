//go:build bench

package bench

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
)

var roundsFlag = flag.Int("rounds", 0, "rounds of every case, in place of each one's own number")

// figures are what one round of one arm measured, by unit: "s", "MiB", "requests".
type figures map[string]float64

// An arm is one side of a comparison. run does its work once.
type arm struct {
	name string
	run  func() figures
}

// A comparison holds every round's figures, by arm and unit.
type comparison struct {
	b       *testing.B
	title   string
	samples map[string]map[string][]float64
	begun   ticks
}

func newComparison(b *testing.B, title string) *comparison {
	return &comparison{b: b, title: title, samples: map[string]map[string][]float64{}, begun: readTicks(b)}
}

func roundsOr(usual int) int { return cmp.Or(*roundsFlag, usual) }

// measure runs the arms in turn, starting each round with the next one, and prints their figures.
func measure(b *testing.B, title string, rounds int, arms ...arm) *comparison {
	c := newComparison(b, title)
	for round := range roundsOr(rounds) {
		for i := range arms {
			a := arms[(round+i)%len(arms)]
			for unit, value := range a.run() {
				c.add(a.name, unit, value)
			}
		}
	}
	c.print()
	return c
}

// print shows each arm's median and spread.
func (c *comparison) print() {
	fmt.Printf("\n%s\n", c.title)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, name := range slices.Sorted(maps.Keys(c.samples)) {
		for _, unit := range slices.Sorted(maps.Keys(c.samples[name])) {
			values := c.samples[name][unit]
			fmt.Fprintf(table, "  %s\t%s %s\t%s to %s\tof %d\n",
				name, short(median(values)), unit, short(slices.Min(values)), short(slices.Max(values)), len(values))
		}
	}
	table.Flush()
	if share := readTicks(c.b).stolenSince(c.begun); share > 0.1 {
		note("%s was disturbed: the virtual machine's host took %.0f%% of the processor time that it wanted", c.title, 100*share)
	}
}

func (c *comparison) add(name, unit string, values ...float64) {
	if c.samples[name] == nil {
		c.samples[name] = map[string][]float64{}
	}
	c.samples[name][unit] = append(c.samples[name][unit], values...)
}

func (c *comparison) median(name, unit string) float64 {
	values := c.samples[name][unit]
	if len(values) == 0 {
		c.b.Fatalf("%s: %q measured no %q", c.title, name, unit)
	}
	return median(values)
}

// noTarget marks a ratio that is only shown.
const noTarget = -1

// ratio puts the ratio of two arms' medians into the summary.
func (c *comparison) ratio(name, baseline, unit string, atMost float64) {
	c.judge(fmt.Sprintf("%s ÷ %s (%s)", name, baseline, unit), c.median(name, unit)/c.median(baseline, unit), atMost, "×")
}

// limit puts an arm's largest figure into the summary.
func (c *comparison) limit(name, unit string, atMost float64) {
	c.median(name, unit)
	c.judge(name+", at most", slices.Max(c.samples[name][unit]), atMost, " "+unit)
}

// summary has a line for each ratio and limit. A miss fails nothing, because machines differ.
var summary []string

// remarks follow it.
var remarks []string

func (c *comparison) judge(what string, got, atMost float64, unit string) {
	verdict := ""
	if atMost != noTarget {
		verdict = "target " + short(atMost) + unit + "\tholds"
		if got > atMost {
			verdict = strings.Replace(verdict, "holds", "MISSED", 1)
		}
	}
	summary = append(summary, fmt.Sprintf("%s\t%s\t%s%s\t%s", c.title, what, short(got), unit, verdict))
}

// note adds a remark, once.
func note(format string, args ...any) {
	if line := fmt.Sprintf(format, args...); !slices.Contains(remarks, line) {
		remarks = append(remarks, line)
	}
}

func TestMain(m *testing.M) {
	status := m.Run()
	fmt.Println("\nSummary")
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, line := range slices.Concat(summary, remarks) {
		fmt.Fprintln(table, "  "+line)
	}
	table.Flush()
	os.Exit(status)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// short gives three significant digits, without an exponent.
func short(value float64) string {
	decimals := 0
	for size := value; size != 0 && size < 100 && size > -100; size *= 10 {
		decimals++
	}
	return fmt.Sprintf("%.*f", decimals, value)
}
