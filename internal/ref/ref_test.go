package ref

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFindReadsEveryKind(t *testing.T) {
	got, err := Find("${{params.a}} $${{ no }} ${{ matrix.b-c }}${{\tsteps.s-1.v_2 }} ${x} ${{ run.name }}}")
	want := []Ref{{Params, "", "a"}, {Matrix, "", "b-c"}, {Steps, "s-1", "v_2"}, {Run, "", "name"}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
}

func TestMalformedReferencesNameTheirPlaceAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"${{ params.a":                    "not closed",
		"${{ params.a\n}}":                "not closed",
		"${{ ${{ params.a }}":             "not closed",
		"${{ }}":                          "not a reference",
		"${{ params.a + 1 }}":             "not a reference",
		"${{ param.a }}":                  `did you mean "params"`,
		"${{ params }}":                   "params.NAME",
		"${{ steps.train.outputs.loss }}": "steps.STEP.NAME",
		"${{ steps.Train.loss }}":         "not a step's name",
		"${{ params.1st }}":               "not a valid name",
		"${{ params." + strings.Repeat("a", 64) + " }}": "not a valid name",
	} {
		_, err := Find("é " + text)
		if got, ok := errors.AsType[Error](err); !ok || got.Offset != 3 || !strings.Contains(got.Problem, want) {
			t.Errorf("Find(%q) = %#v, want %q at 3", text, err, want)
		}
	}
}

func TestExpandMakesOnePass(t *testing.T) {
	values := map[string]string{"a": "${{ params.b }} $${{ $", "b": "{{"}
	got, err := Expand("${{ params.a }}${{ params.b }} $${{ params.a }} $$ $(X)", func(r Ref) (string, error) { return values[r.Name], nil })
	if want := "${{ params.b }} $${{ ${{ ${{ params.a }} $$ $(X)"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestExpandReturnsTheLookupsError(t *testing.T) {
	missing := errors.New("never written")
	if _, err := Expand("${{ steps.a.b }}", func(Ref) (string, error) { return "", missing }); !errors.Is(err, missing) {
		t.Errorf("got %v", err)
	}
}

func FuzzReferences(f *testing.F) {
	for _, seed := range []string{"${{ params.a }}", "$$${{", "${{${{}}", "a ${{steps.a.b}}}$${{ run.name }}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		uses, _ := Scan(text)
		for _, use := range uses {
			if written := strings.Trim(text[use.Offset:use.End], "${} \t"); written != use.Ref.String() {
				t.Errorf("%q was read as %s", written, use.Ref)
			}
		}
		got, err := Expand(strings.ReplaceAll(text, opening, escaped), nil)
		if err != nil || got != text {
			t.Errorf("escaped, %q came back as %q, %v", text, got, err)
		}
	})
}
