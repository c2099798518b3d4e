package script

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

func TestEachDistinctReferenceGetsOneVariable(t *testing.T) {
	got, errs := Rewrite("a ${{ params.x }} \"${{ steps.s.y }}\" '${{params.x}}' # ${{ matrix.z }}", []string{"/usr/bin/env", "bash", "-x"})
	want := Script{
		Text: `a "${ROI_REF_1}" "${ROI_REF_2}" ''"${ROI_REF_1}"'' # ${{ matrix.z }}`,
		Bindings: []Binding{
			{Variable: "ROI_REF_1", Ref: ref.Ref{Kind: ref.Params, Name: "x"}, Offset: 2},
			{Variable: "ROI_REF_2", Ref: ref.Ref{Kind: ref.Steps, Step: "s", Name: "y"}, Offset: 19},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" || errs != nil {
		t.Error(errs, diff)
	}
}

func TestAScriptWithoutReferencesIsNotParsed(t *testing.T) {
	for _, shell := range [][]string{nil, {"python"}} {
		got, errs := Rewrite(`if (( ' $${{ x }} $$ $(A)`, shell)
		if want := `if (( ' ${{ x }} $$ $(A)`; got.Text != want || errs != nil {
			t.Errorf("got %q, %v", got.Text, errs)
		}
	}
}

func TestTextIsAllowedOutsideArithmetic(t *testing.T) {
	for _, script := range []string{`echo $(( $(wc -l < §) + 1 ))`, `[ § -eq 1 ]`, `a[1]=§`, `[[ 1 -eq 1 && § == a ]]`, `echo ${a[0]:-§}`,
		strings.Repeat("$(echo ", 200) + "§" + strings.Repeat(")", 200)} {
		if rewrite(t, script).Bindings[0].Integer {
			t.Errorf("%s asks for an integer", script)
		}
	}
}

func TestWhatCannotBeQuotedIsRefused(t *testing.T) {
	for _, c := range []struct{ script, shell, want string }{
		{"cat <<'END'\n§\nEND", "", "here-document whose delimiter is quoted"},
		{"cat <<\\END\n§\nEND", "", "here-document whose delimiter is quoted"},
		{"print('§')", "python3 -u", "a script for python3"},
		{"echo §", "env fish", "a script for fish"},
		{"ls @(§)", "", "this part of a script"},
		{"[[ -v § ]]", "", "a variable's name"},
		{"echo `echo \\\\\\\\§`", "", "backticks"},
		{"for i in {1..§}; do :; done", "", "seq"},
		{"echo {§..9}", "", "seq"},
		{"true\n  §'", "", "must parse"},
		{strings.Repeat("$(", 200_000) + "§", "", "nested too deeply"},
		{"echo §" + strings.Repeat(" && a", 10_000), "", "this part of a script"},
	} {
		_, errs := Rewrite(strings.ReplaceAll(c.script, "§", "${{ params.v }}"), strings.Fields(c.shell))
		if len(errs) != 1 || errs[0].Offset != strings.Index(c.script, "§") ||
			!strings.Contains(errs[0].Problem, c.want) || !strings.Contains(errs[0].Problem, "use env") {
			t.Errorf("%.80s: got %#v, want %q", c.script, errs, c.want)
		}
	}
}

func FuzzRewrite(f *testing.F) {
	for _, groups := range shells["bash"] {
		for _, c := range groups {
			f.Add(c.script)
		}
	}
	f.Fuzz(func(t *testing.T, script string) {
		run := strings.ReplaceAll(script, "§", "${{ params.v }}")
		s, errs := Rewrite(run, nil)
		for _, err := range errs {
			if err.Offset < 0 || err.Offset > len(run) {
				t.Errorf("%#v lies outside the script", err)
			}
		}
		for _, b := range s.Bindings {
			if !strings.Contains(s.Text, "${"+b.Variable+"}") || !strings.HasPrefix(run[b.Offset:], "${{") {
				t.Errorf("%+v does not match %q", b, s.Text)
			}
		}
	})
}

func TestTheQuotesOfABracketedNameAreNotTheShells(t *testing.T) {
	want := rewrite(t, "a § \"§\" '§' `b §` $((§))").Text
	for _, reference := range []string{`${{ steps.s["val/loss#1"] }}`, `${{ steps.s['val/loss#1'] }}`} {
		got, errs := Rewrite(strings.ReplaceAll("a § \"§\" '§' `b §` $((§))", "§", reference), nil)
		if errs != nil || got.Text != want || got.Bindings[0].Ref != (ref.Ref{Kind: ref.Steps, Step: "s", Name: "val/loss#1"}) {
			t.Errorf("%s: got %+v, %v; want %s", reference, got, errs, want)
		}
	}
}
