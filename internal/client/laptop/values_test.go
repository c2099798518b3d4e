package laptop_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestValuesStayText(t *testing.T) {
	t.Parallel()
	const text = "\"; touch $OUT/x; \" $(id) `id` '\n${{ params.x }} $$ $(HOME) * \\"
	l := newLab(t)
	l.write("text", text+"\n")
	l.run(`
params: {x: never}
steps:
- {name: a, run: '{ echo "v<<END"; cat text; echo END; } >> $ROI_VALUES'}
- name: b
  env: {V: "${{ steps.a.v }}", PLAIN: "$$ $(HOME)"}
  run: printf '%s|' ${{ steps.a.v }} "${{ steps.a.v }}" '${{ steps.a.v }}' "$V" "$PLAIN"
`).prints(strings.Repeat(text+"|", 4) + "$$ $(HOME)|")
}

func TestLargeScriptsAndValuesRunOrAreRefusedClearly(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run("steps:\n- name: a\n  run: |\n    # " + strings.Repeat("x", 200<<10) + "\n    echo ran").prints("ran\n")
	passOn := `
steps:
- {name: a, run: 'printf "v=%%0%dd\n" 0 >> $ROI_VALUES'}
- {name: b, isolate: true, run: 'v=${{ steps.a.v }}; echo ${#v}'}`
	r := l.run(fmt.Sprintf(passOn, 120<<10)).prints("122880\n")
	testkit.Equal(t, true, r.Status.Steps[0].ValuesOmitted)
	l.run(fmt.Sprintf(passOn, 120<<10+1)).fails("line 1 of $ROI_VALUES", "at most 120 KiB")
	l.run("params: {p: "+strings.Repeat("x", 64<<10)+"}\nsteps: [{name: a, env: {V: '${{ params.p }}${{ params.p }}'}, run: 'true'}]").
		fails("the variable V", "the limit for a variable is 128 KiB")
	l.run(`
steps:
- {name: a, run: 'printf "v=%03000d\n" 0 >> $ROI_VALUES'}
- {name: b, when: 'steps.a.v == "x"', run: 'true'}`).fails("step a", "the limit is 2048")
}

func TestBadValuesFailWithTheirCause(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	const writer = "steps:\n- {name: a, run: 'echo \"accuracy=a[\\$(id)]\" >> $ROI_VALUES'}\n"
	for _, isolate := range []string{"true", "false"} {
		l.run(writer+"- {name: b, isolate: "+isolate+", run: 'echo ${{ steps.a.acuracy }}'}").
			fails("step b", "which step a never wrote", `did you mean "accuracy"?`)
	}
	l.run("params: {m: '08', s: '010'}\nsteps: [{name: a, run: 'echo ${{ params.m }} $(( ${{ params.m }} + ${{ params.s }} ))'}]").
		succeeds().prints("08 18\n")
	l.run(writer+"- {name: b, run: 'echo $(( ${{ steps.a.accuracy }} + 1 ))'}").fails("step b", "not an integer")
	l.run(`steps: [{name: a, run: 'printf "a=1\nEpoch 1 done\n" >> $ROI_VALUES'}]`).succeeds().warns("line 2 of $ROI_VALUES", "Epoch 1 done")
	l.run(`steps: [{name: a, run: 'rm $ROI_VALUES; mkfifo $ROI_VALUES'}]`).succeeds().warns("no longer a plain file")
}

func TestFinallyReadsMissingValuesAsEmpty(t *testing.T) {
	t.Parallel()
	r := newLab(t).run(`
steps:
- {name: a, run: 'echo x=1 >> $ROI_VALUES'}
- {name: b, run: 'echo y=2 >> $ROI_VALUES; exit 1'}
finally:
- {name: f, run: 'echo "${{ run.phase }} ${{ steps.a.x }} [${{ steps.a.no }}] [${{ steps.b.y }}]"'}`).fails()
	testkit.Equal(t, "Failed 1 [] []\n", r.stdout.String())
}

func TestANumberWrittenManyTimesIsASeries(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	r := l.run(`steps: [{name: a, run: 'for x in 0.9 0.5 0.25; do echo loss=$x; echo stage=s$x; done >> $ROI_VALUES'}]`).succeeds()
	testkit.Equal(t, map[string]string{"loss": "0.25", "stage": "s0.25"}, r.Status.Steps[0].Values)
	s, err := l.Store()
	testkit.Must(t, err)
	result, err := s.Run(string(r.UID)).Result(t.Context(), store.Step{Name: "a"})
	testkit.Must(t, err)
	testkit.Equal(t, map[string][]string{"loss": {"0.9", "0.5", "0.25"}}, result.Series)
}
