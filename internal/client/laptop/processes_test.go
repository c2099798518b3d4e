package laptop_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/laptop"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

const passesOn = `
steps:
- {name: a, cache: true, run: 'seq 100000 > out', outputs: [out]}
- {name: b, isolate: true, run: 'tail -n1 out'}`

func TestProcessesStartAtOnceInANewDirectory(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	var children []*exec.Cmd
	for i := range 3 {
		file := fmt.Sprint(i, ".yaml")
		l.write(file, strings.Replace(manifest(passesOn), "name: test", fmt.Sprint("name: test-", i), 1))
		child := exec.CommandContext(t.Context(), os.Args[0])
		child.Env, child.Stdout = append(l.environ(), childEnv+"="+filepath.Join(l.Dir(), file)), &strings.Builder{}
		children = append(children, child)
	}
	for _, child := range children {
		testkit.Must(t, child.Start())
	}
	for _, child := range children {
		testkit.Must(t, child.Wait())
		testkit.Equal(t, "100000\n", fmt.Sprint(child.Stdout))
	}
	runs, err := l.List()
	testkit.Must(t, err)
	testkit.Equal(t, len(children), len(runs))
	for _, wf := range runs {
		testkit.Equal(t, v1alpha1.Succeeded, wf.Status.Phase)
		testkit.Equal(t, runs[0].Status.Plan.Origin, wf.Status.Plan.Origin)
	}
}

// The kills come while the directory is set up and the code stored, before the run has started a step.
func TestAKillOfTheFirstRunAsItBeginsSpoilsNothing(t *testing.T) {
	t.Parallel()
	for _, made := range []string{"", "version", "runs", "runs/test", "store"} {
		l := newLab(t)
		child := l.spawn(passesOn)
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Microsecond) {
			if _, err := os.Stat(filepath.Join(l.Dir(), laptop.DirName, made)); err == nil {
				break
			} else if time.Now().After(deadline) {
				t.Fatal(err)
			}
		}
		kill(child)
		spec := passesOn
		testkit.Eventually(t, "its end", func() bool {
			runs, err := l.List()
			if testkit.Must(t, err); len(runs) > 0 {
				spec = "rerun: [b]\nreuse: test" + passesOn
			}
			return len(runs) == 0 || runs[0].Status.Phase.Final()
		})
		l.run(spec).prints("100000\n")
	}
}

func TestALargeRunShowsItsLastChangeAndSurvivesAKill(t *testing.T) {
	t.Parallel()
	const wide = 60
	steps := []byte("\nsteps:\n- {name: slow, run: '[ -e $OUT/pid ] && exit; echo $$ > $OUT/pid; exec sleep 600'}\n")
	for i := range wide {
		steps = fmt.Appendf(steps, "- {name: s%d, needs: [], run: 'echo ran'}\n", i)
	}
	l, spec := newLab(t), string(steps)
	child := l.spawn(spec)
	l.await("pid")
	testkit.Eventually(t, "all but the slow step", func() bool {
		wf, err := l.Workflow("test")
		testkit.Must(t, err)
		return wf.Status.Progress == fmt.Sprintf("%d/%d", wide, wide+1)
	})
	kill(child)
	l.awaitDeath("pid")
	l.run("reuse: test" + spec).prints("")
}
