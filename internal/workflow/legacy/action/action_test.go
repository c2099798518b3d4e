package action

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestResolveSubstitutesOnce(t *testing.T) {
	env := map[string]string{"a": "{{env:b-2}}", "b-2": "$1"}
	got := Resolve([]Variable{{"b-2", "{{env:a}}"}, {"c", "{{env:b-2}}{{env:none}}{{ env:a }}"}}, func(name string) string { return env[name] })
	if diff := cmp.Diff([]Variable{{"b-2", "{{env:b-2}}"}, {"c", "$1{{ env:a }}"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestSplitCutsAtEverySpace(t *testing.T) {
	if diff := cmp.Diff([]string{"a", "", `"b`, "c\td\"", ""}, Split("a  \"b \tc\td\"\n ")); diff != "" {
		t.Error(diff)
	}
}
