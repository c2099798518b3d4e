package legacy

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/roiergasias/roiergasias/internal/workflow/legacy/action"
)

const twoNodes = `version: 0.1
environment:
  - a: 007
  - b: "{{env:a}}"
task:
  - node: one
    sequential:
      - print: [first]
      - environment: [{c: 1.10, d: x}, {a: "{{env:c}}"}]
  - node: 2
    sequential:
      - execute: ["echo {{env:a}}", true]
      - print: []
`

func TestATaskRunsAloneWithTheVariablesBeforeIt(t *testing.T) {
	file, err := Parse([]byte(twoNodes))
	if err != nil || !file.Split() {
		t.Fatal(file, err)
	}
	want := []action.Action{
		{Set: Entry{{Name: "a", Value: "007"}}},
		{Set: Entry{{Name: "b", Value: "{{env:a}}"}}},
		{Set: Entry{{Name: "c", Value: "1.10"}, {Name: "d", Value: "x"}, {Name: "a", Value: "{{env:c}}"}}},
		{Execute: []string{"echo {{env:a}}", "true"}},
		{},
	}
	if diff := cmp.Diff(want, file.Actions(1)); diff != "" {
		t.Error(diff)
	}
}

func TestAllMistakesComeInFileOrder(t *testing.T) {
	_, err := Parse([]byte(`vresion: 0.1
Evnironmnt: []
task:
  - nod: a
    sequential:
      - print: hello
      - print: [{a: b}]
        execute: []
      - environment: [verbose, {a=b: c}, {x: 1, x: 2}]
      - exceute: []
      -
`))
	want := `line 1, column 1: unknown key "vresion"; did you mean "version"?
line 2, column 1: unknown key "Evnironmnt"; did you mean "environment"?
line 4, column 5: unknown key "nod": a task has only node and sequential; did you mean "node"?
line 6, column 16: print must be a list, not text; put it in [ ]
line 7, column 17: an item of print must be text, not a map; put it in quotes if it holds ": " or starts with "{"
line 8, column 9: a step has exactly one key, and this one already has "print"; is a dash missing before "execute"?
line 9, column 23: an item of environment must be "name: value", not text
line 9, column 33: "a=b" cannot name a variable: a name is not empty and holds no "="
line 9, column 49: the key "x" is repeated; it first appears on line 9
line 10, column 9: unknown step "exceute": a step is print, execute or environment; did you mean "execute"?
line 11, column 8: a step must be a map, not empty`
	if err == nil {
		t.Fatal("accepted")
	}
	if diff := cmp.Diff(want, err.Error()); diff != "" {
		t.Error(diff)
	}
}

// FuzzParse checks that the file of each task reads back as that task.
func FuzzParse(f *testing.F) {
	f.Add(twoNodes)
	f.Add(`{version: .1, task: [{sequential: [{print: [" a\nb", "\n", "\t\n", "~", "", "a \n", "\u2028x"]}, {environment: [{"<<": "<<", e: }]}]}]}`)
	f.Add("version: 0.1\nx: &x {sequential: [&p {print: [a]}, *p]}\ntask: [*x, {<<: *x, node: b}]")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse([]byte(text))
		if err != nil {
			return
		}
		for i, task := range file.Tasks {
			again, err := Parse([]byte(file.TaskFile(i)))
			if err != nil {
				t.Fatalf("%v in\n%s", err, file.TaskFile(i))
			}
			if diff := cmp.Diff([]Task{task}, again.Tasks); diff != "" {
				t.Error(diff)
			}
		}
	})
}
