package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// mostAttemptRows is how many attempts get shows for one step, with all its combinations.
const mostAttemptRows = 12

// attemptsTable lists the attempts of the steps that have replicas or maxMemory. It leaves out empty columns,
// and is empty if it would say no more than the table of steps.
func attemptsTable(run *runs.Run) *terminal.Table {
	header := []string{"STEP", "ATTEMPT", "OUTCOME", "MEMORY LIMIT", "NODES"}
	var rows [][]string
	for _, name := range run.StepsWhere(func(s *v1alpha1.Step) bool { return s.Replicas != "" || s.MaxMemory != "" }) {
		var own [][]string
		for _, step := range run.Instances(name) {
			own = append(own, attemptRows(run, step)...)
		}
		if extra := len(own) - mostAttemptRows; extra > 0 {
			own = slices.Insert(own[extra:], 0, []string{name, "…", units.Count(extra, "earlier attempt"), "", ""})
		}
		rows = append(rows, own...)
	}
	table := &terminal.Table{Fixed: 3, Rows: make([][]terminal.Cell, len(rows))}
	for column, title := range header {
		if slices.ContainsFunc(rows, func(row []string) bool { return row[column] != "" }) {
			table.Header = append(table.Header, title)
			for i, row := range rows {
				table.Rows[i] = append(table.Rows[i], plain(row[column]))
			}
		}
	}
	return table
}

func attemptRows(run *runs.Run, step runs.Step) (rows [][]string) {
	attempts := run.Attempts(step)
	for i, attempt := range attempts {
		outcome, places := cmp.Or(attempt.Outcome, string(v1alpha1.Running)), runs.DescribePlaces(attempt)
		if attempt.FailedRank != nil {
			outcome += fmt.Sprintf(" (rank %d)", *attempt.FailedRank)
		}
		if len(attempts) > 1 || places != "" || attempt.MemoryLimit != "" {
			rows = append(rows, []string{step.String(), strconv.Itoa(i + 1), outcome, attempt.MemoryLimit, places})
		}
	}
	return rows
}

// ranksRemark gives the size of a group.
func ranksRemark(run *runs.Run, step runs.Step) string {
	if count := run.Ranks(step); count > 0 {
		return units.Count(count, "rank")
	}
	return ""
}
