package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

type compareOptions struct {
	placeFlags
	selector, step string
	diff           bool
	format         format
}

func newCompareCommand(a *app) *cobra.Command {
	var o compareOptions
	cmd := &cobra.Command{
		Use:   "compare NAME...",
		Short: "Set runs, or the combinations of a sweep, side by side",
		Long: `Set runs side by side: params, values, data, commits, durations, and what differs in the
workflow file and the code. Runs on this machine and on the cluster can be mixed.

Given one run with a sweep, it compares the combinations, ranked by its best. What a
combination wrote that did not succeed is no result: the table has it in parentheses,
and CSV and JSON under "last".`,
		Example: `  roiergasias compare digits-x7k2p @latest
  roiergasias compare digits-x7k2p @latest --diff
  roiergasias compare @latest --step train
  roiergasias compare -l roiergasias.io/pipeline=digits -o csv > runs.csv`,
		Args: func(cmd *cobra.Command, names []string) error {
			if o.selector != "" {
				return nil
			}
			return takesArgs(1, -1)(cmd, names)
		},
		ValidArgsFunction: a.completeRuns(&o.placeFlags, nil),
		RunE:              a.inPlaces(&o.placeFlags, func(ctx context.Context, ps places, names []string) error { return a.compare(ctx, ps, o, names) }),
	}
	o.addTo(cmd)
	addSelectorFlag(cmd, &o.selector)
	cmd.Flags().StringVar(&o.step, "step", "", "compare the combinations of this `STEP` of one run")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("step", a.completeSteps(&o.placeFlags, (*runs.Run).Sweeps)))
	cmd.Flags().BoolVar(&o.diff, "diff", false, "show only what differs, and no times or usage")
	addFormatFlag(cmd, &o.format, "csv", "json")
	return cmd
}

func (a *app) compare(ctx context.Context, ps places, o compareOptions, names []string) error {
	found, err := a.gather(ctx, ps, names, o.selector)
	if err != nil {
		return err
	}
	var table *runs.Table
	switch {
	case o.step != "" && len(found) > 1:
		return badInputf("--step compares the combinations of one run, and %d runs were named", len(found))
	case o.step != "" || o.selector == "" && len(found) == 1 && len(found[0].Run.Sweeps()) > 0:
		a.sayf("Run %s:", found[0].Title())
		if table, err = runs.CompareSweep(ctx, found[0].Source, found[0].Run, o.step); err != nil {
			return err
		}
	default:
		table = runs.Compare(ctx, found)
	}
	for _, note := range table.Notes {
		a.warnf("%s", note)
	}
	if o.diff {
		if table.KeepDifferences(); len(table.Columns) == 0 {
			a.sayf("Nothing that was compared differs.")
		}
	}
	switch o.format.chosen {
	case "csv":
		var text strings.Builder
		if err := table.WriteCSV(&text); err != nil {
			return err
		}
		return writeData(a.Out, text.String())
	case "json":
		return writeJSON(a.Out, table)
	}
	if table.Step != "" {
		return a.writeSweep(ctx, found[0], table)
	}
	return writeLines(a.Out, tableLines(a.Out, comparison(table), ""))
}

// gather returns the named runs, and then those that the selector matches, the oldest first.
func (a *app) gather(ctx context.Context, ps places, names []string, selector string) ([]runs.Located, error) {
	var found []runs.Located
	for _, name := range names {
		l, err := a.findRun(ctx, ps, name, "compare")
		if err != nil {
			return nil, err
		}
		found = append(found, l)
	}
	if selector == "" {
		return found, nil
	}
	listed, err := a.listAll(ctx, ps, selector)
	if err != nil {
		return nil, err
	}
	for _, l := range slices.Backward(listed) {
		if slices.ContainsFunc(found, func(other runs.Located) bool { return other.Run.Workflow.UID == l.Run.Workflow.UID }) {
			continue
		}
		if len(l.Run.Sweeps()) > 0 { // A winner's axes are on its StepRun.
			if l, err = locate(ctx, l.Source, l.Name()); errors.Is(err, runs.ErrNotFound) {
				continue
			} else if err != nil {
				return nil, err
			}
		}
		found = append(found, l)
	}
	if len(found) == 0 {
		return nil, badInputf("there are no %s", ps.describe(selector))
	}
	return found, nil
}

// comparison gives a few runs a column each, and many runs a row each.
func comparison(table *runs.Table) *terminal.Table {
	const mostColumns = 4
	if len(table.Rows) > 0 && len(table.Rows) <= mostColumns {
		return sideBySide(table)
	}
	return rowByRow(table)
}

var kindTitles = map[runs.ColumnKind]string{
	runs.Param: "Params", runs.Axis: "Best", runs.Value: "Values", runs.Duration: "Time", runs.Usage: "Usage",
	runs.Data: "Data", runs.Commit: "Git", runs.From: "Origin", runs.Definition: "File", runs.Code: "Code",
}

func sideBySide(table *runs.Table) *terminal.Table {
	names, wheres, phases := []terminal.Cell{{}, {}}, []terminal.Cell{{}, faint("where")}, []terminal.Cell{{}, faint("phase")}
	for _, row := range table.Rows {
		names = append(names, terminal.Cell{Text: row.Run, Style: terminal.Bold})
		wheres, phases = append(wheres, faint(whereCell(row.Namespace))), append(phases, phaseCell(row.Phase))
	}
	out := &terminal.Table{Fixed: 1, Rows: [][]terminal.Cell{names, wheres, phases}}
	for i, column := range table.Columns {
		cells := []terminal.Cell{{}, faint(columnName(column))}
		if i == 0 || table.Columns[i-1].Kind != column.Kind {
			cells[0] = terminal.Cell{Text: kindTitles[column.Kind], Style: terminal.Bold}
		}
		from := commonStart(table, column)
		for _, row := range table.Rows {
			cells = append(cells, comparedCell(row, column, from))
		}
		out.Add(cells...)
	}
	return out
}

func rowByRow(table *runs.Table) *terminal.Table {
	out := &terminal.Table{Header: []string{"RUN", "WHERE", "PHASE"}, Fixed: 3}
	columns := addHeadings(out, table)
	for _, row := range table.Rows {
		out.Add(append([]terminal.Cell{plain(row.Run), faint(whereCell(row.Namespace)), phaseCell(row.Phase)}, rowCells(row, columns)...)...)
	}
	return out
}

// addHeadings returns the columns that a table with a row for each run or combination has room for.
func addHeadings(out *terminal.Table, table *runs.Table) []runs.Column {
	columns := slices.DeleteFunc(slices.Clone(table.Columns), func(c runs.Column) bool { return crowds(table, c) })
	for _, column := range columns {
		out.Header = append(out.Header, columnName(column))
	}
	return columns
}

func rowCells(row runs.Row, columns []runs.Column) (cells []terminal.Cell) {
	for _, column := range columns {
		cell := plain(comparedCell(row, column, 0).Text)
		if last, wrote := row.Last[column.Key()]; wrote {
			cell = faint("(" + last + ")")
		} else if row.Best {
			cell.Style = terminal.Bold
		}
		cells = append(cells, cell)
	}
	return cells
}

// crowds reports whether a column would crowd out the values of a table that has a row for each run or combination.
func crowds(table *runs.Table, c runs.Column) bool {
	switch c.Kind {
	case runs.Definition, runs.From:
		return true
	case runs.Duration:
		return c.Name != runs.Total
	case runs.Usage:
		return table.Rows[0].Index == nil
	case runs.Data, runs.Commit:
		return !c.Differs
	default:
		return false
	}
}

func columnName(column runs.Column) string {
	switch {
	case column.Kind == runs.Duration && column.Name == runs.Total:
		return "total time"
	case column.Goal != "":
		return fmt.Sprintf("%s (%s)", column.Name, column.Goal)
	}
	return column.Name
}

// comparedCell shows a cell's text from the rune at from on.
func comparedCell(row runs.Row, column runs.Column, from int) terminal.Cell {
	const most = 60
	text, ok := row.Cells[column.Key()]
	if !ok {
		return faint("-")
	}
	if seconds, err := strconv.ParseFloat(text, 64); column.Kind == runs.Duration && err == nil {
		return plain(units.Duration(time.Duration(seconds * float64(time.Second))))
	}
	if amount, err := strconv.ParseInt(text, 10, 64); column.Kind == runs.Usage && err == nil {
		return plain(column.Unit.Show(amount))
	}
	if from > 0 {
		text = "…" + string([]rune(text)[from:])
	}
	if column.Kind == runs.Definition {
		text = terminal.Cut(terminal.Line(text), most)
	}
	if column.Differs {
		return terminal.Cell{Text: text, Style: terminal.Active}
	}
	return plain(text)
}

// commonStart counts the runes to leave out of long definitions, so that what differs comes into view.
func commonStart(table *runs.Table, column runs.Column) int {
	const context = 12
	if column.Kind != runs.Definition {
		return 0
	}
	first := []rune(table.Rows[0].Cells[column.Key()])
	common := len(first)
	for _, row := range table.Rows[1:] {
		other, same := []rune(row.Cells[column.Key()]), 0
		for same < min(common, len(other)) && first[same] == other[same] {
			same++
		}
		common = same
	}
	if common < 2*context {
		return 0
	}
	return common - context
}
