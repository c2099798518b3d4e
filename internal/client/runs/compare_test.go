package runs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/client/runs/runstest"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// cells returns a table's columns but for the measured ones, and checks that those are there.
// A script as short as these has a peak of memory only if it happens to run when the runner looks.
func cells(t *testing.T, table *runs.Table) map[string][]string {
	t.Helper()
	testkit.Equal(t, nil, table.Notes)
	columns := map[string][]string{}
	for _, column := range table.Columns {
		for _, row := range table.Rows {
			if column.Kind != runs.Duration && column.Kind != runs.Usage {
				columns[column.Key()] = append(columns[column.Key()], row.Cells[column.Key()])
			} else if row.Cells[column.Key()] == "" && column.Unit != runs.Bytes {
				t.Errorf("run %s has no %s", row.Run, column.Key())
			}
		}
	}
	return columns
}

func TestRunsAreComparedByParamsValuesAndCode(t *testing.T) {
	p := newProject(t)
	// The long value has no room in a status.
	const script = `echo score=${{ params.rate }} >> $ROI_VALUES; printf 'long=%05000d\n' 0 >> $ROI_VALUES`
	spec := func(rate, more string) string {
		return "params: {rate: '" + rate + "', seed: '0'}\nsteps:\n- name: fit\n  run: |-\n    " + script + more
	}
	p.write("same.py", "same")
	p.write("fit.py", "a")
	one := p.run("one", spec("1", ""))
	p.write("fit.py", "b")
	two := p.run("two", spec("2", " # again\nfiles: {inline.txt: c}"))

	table := runs.Compare(t.Context(), []runs.Located{{p, one}, {p, two}})
	long := strings.Repeat("0", 5000)
	testkit.Equal(t, map[string][]string{
		"param:rate": {"1", "2"}, "param:seed": {"0", "0"}, "value:fit.score": {"1", "2"}, "value:fit.long": {long, long},
		"definition:fit.run": {script, script + " # again"}, "code:fit.py": {"ca978112", "3e23e816"}, "code:inline.txt": {"", "2e7d2c03"},
	}, cells(t, table))
	testkit.Equal(t, []runs.Column{{Kind: runs.Param, Name: "rate", Differs: true}, {Kind: runs.Param, Name: "seed"}}, table.Columns[:2])

	_, err := runs.CompareSweep(t.Context(), p, one, "")
	runstest.WantError(t, err, runs.ErrBadRequest, "has no sweep")
}

func TestASweepIsComparedAlikeWhenItIsReused(t *testing.T) {
	p := newProject(t)
	for _, run := range []*runs.Run{p.run("one", sweep+"    best: {max: loss}\n"), p.run("two", sweep+"    best: {max: loss}\nreuse: one")} {
		table, err := runs.CompareSweep(t.Context(), p, run, "")
		testkit.Must(t, err)
		testkit.Equal(t, map[string][]string{
			"axis:rate": {"1", "1", "3", "3"}, "axis:size": {"s", "m", "s", "m"}, "value:loss": {"1", "1", "3", "3"},
		}, cells(t, table))
		testkit.Equal(t, "max", table.Columns[2].Goal)
		for i, row := range table.Rows {
			testkit.Equal(t, i == 2, row.Best)
		}
	}
}

func TestACellThatStartsLikeAFormulaStaysText(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "+A1": "'+A1", "-1+1": "'-1+1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "'\t=1", "  =1": "'  =1", "＝1": "'＝1",
		"-0.5": "-0.5", "-1e-3": "-1e-3", "a=b": "a=b", "": "", `a,"b"`: `"a,""b"""`,
	} {
		table := runs.Table{Columns: []runs.Column{{Kind: runs.Value, Name: "v"}}, Rows: []runs.Row{{Run: "r", Phase: "Failed", Cells: map[string]string{"value:v": cell}}}}
		var csv strings.Builder
		testkit.Must(t, table.WriteCSV(&csv))
		testkit.Equal(t, "run,phase,value:v\nr,Failed,"+want+"\n", csv.String())
	}
}

func TestASweepThatStartedNothingSaysWhy(t *testing.T) {
	p := newProject(t)
	table, err := runs.CompareSweep(t.Context(), p, p.run("one", "params: {l: '[]'}\nsteps: [{name: a, run: x, combinationsFrom: params.l}]"), "")
	testkit.Must(t, err)
	testkit.Equal(t, []string{"step a started no combination: it has no combinations, since a list that gives its axes is empty"}, table.Notes)
}

func TestUsageColumnsHaveOneOrder(t *testing.T) {
	p := newProject(t)
	var compared []runs.Located
	for name, memory := range []int64{0, 1} {
		run := p.run(fmt.Sprint("run", name), "steps: [{name: a, run: 'true'}]")
		run.Workflow.Status.Steps[0].Usage = &v1alpha1.Usage{PeakMemory: memory}
		compared = append(compared, runs.Located{p, run})
	}
	var names []string
	for _, column := range runs.Compare(t.Context(), compared).Columns {
		if column.Kind == runs.Usage {
			names = append(names, column.Name)
		}
	}
	testkit.Equal(t, []string{"a.peakMemory", "a.cpuSeconds"}, names)
}
