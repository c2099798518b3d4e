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
	for _, seed := range []string{"${{ params.a }}", "$$${{", "${{ steps.a['b/c'] }}", "${{${{}}", "a ${{steps.a.b}}}$${{ run.name }}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		uses, _ := Scan(text)
		for _, use := range uses {
			written := strings.Trim(text[use.Offset:use.End], "${} \t")
			again, err := Parse(use.Ref.String())
			if err != nil || again != use.Ref || written != use.Ref.String() && !strings.HasSuffix(written, "]") {
				t.Errorf("%q was read as %s", written, use.Ref)
			}
		}
		got, err := Expand(strings.ReplaceAll(text, opening, escaped), nil)
		if err != nil || got != text {
			t.Errorf("escaped, %q came back as %q, %v", text, got, err)
		}
	})
}

func TestANameWithSignsGoesInBrackets(t *testing.T) {
	for _, name := range []string{"val/loss", "acc@1", "f1.macro", "1st", "précision", "ap[0.5:0.95]"} {
		want := Ref{Steps, "a", name}
		for _, text := range []string{want.String(), "steps.a[ '" + name + "' ]"} {
			got, err := Expand("s3://b/${{ "+text+" }}/m", func(r Ref) (string, error) { return r.Step + " " + r.Name, nil })
			if err != nil || got != "s3://b/a "+name+"/m" {
				t.Errorf("%s gave %q, %v", text, got, err)
			}
		}
	}
	if r, err := Parse(`steps.a["loss"]`); err != nil || r.String() != "steps.a.loss" {
		t.Errorf("a plain name in brackets gave %s, %v", r, err)
	}
	for text, want := range map[string]string{
		"steps.a.val/loss": `write steps.a["val/loss"]`, `steps.a["two words"]`: "not a valid name",
		`steps.a[""]`: "not a valid name", `steps.a["x']`: "not a reference", `params["x"]`: "not a reference",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%s) = %v, want %q", text, err, want)
		}
	}
}
