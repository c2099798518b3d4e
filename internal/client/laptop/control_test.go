package laptop_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/laptop"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestAFailureStopsTheRunAndSaysWhere(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	r := l.run(`
steps:
- {name: a, run: 'printf out; printf err >&2; cat'}
- {name: b, run: 'echo why; (exit 7) | cat; echo unreached'}
- {name: c, run: 'echo c'}`).fails("step b", "exited with code 7", "why")
	testkit.Equal(t, "a:Succeeded b:Failed/StepFailed c:Skipped/NotReached", phases(r.Workflow))
	testkit.Equal(t, 7, *r.Status.Steps[1].ExitCode)
	testkit.Equal(t, []string{"outwhy\n", "err"}, []string{r.stdout.String(), r.stderr.String()})

	s, err := l.Store()
	testkit.Must(t, err)
	log, err := s.Run(string(r.UID)).ReadLog(t.Context(), store.Step{Name: "b"}, 1, 0, -1)
	testkit.Must(t, err)
	defer log.Close()
	text, err := io.ReadAll(log)
	testkit.Must(t, err)
	testkit.Equal(t, "why\n", string(text))
}

func TestOneDestinationKeepsTheOrderOfOutput(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	wf := l.workflow(`steps: [{name: a, run: 'for i in $(seq 200); do printf o; printf e >&2; done'}]`)
	l.start(wf, func(o *laptop.Options) { o.Stderr = o.Stdout }).wait().prints(strings.Repeat("oe", 200))
}

func TestStepsThatRunAtOnceWriteWholeLabelledLines(t *testing.T) {
	t.Parallel()
	r := newLab(t).run(`
steps:
- name: s
  matrix: {n: ["0", "1"]}
  run: |
    printf 'half '; touch $OUT/${{ matrix.n }}
    until [ -e $OUT/0 -a -e $OUT/1 ]; do sleep 0.01; done
    printf 'whole\nno end'`).succeeds()
	testkit.Equal(t, []string{"s[0] | half whole\n", "s[0] | no end\n", "s[1] | half whole\n", "s[1] | no end\n"}, slices.Sorted(strings.Lines(r.stdout.String())))

}

func TestRetriesGoOnFromTheCheckpoint(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	r := l.run(`
steps:
- name: train
  retries: 3
  run: |
    ls -A . "$ROI_CHECKPOINT" | grep 'tmp$' && exit 9
    cd "$ROI_CHECKPOINT"; echo x >> epochs; touch half.tmp "$OLDPWD/junk.tmp"
    echo $(cat epochs); [ $(wc -l < epochs) -eq 3 ]
- {name: next, run: 'ls -A "$ROI_CHECKPOINT"'}`).prints("x\nx x\nx x x\n")
	testkit.Equal(t, 3, r.Status.Steps[0].Attempts)
	_, stepRuns, err := l.Get(r.Name)
	testkit.Must(t, err)
	var outcomes []string
	for _, attempt := range stepRuns[0].Status.Attempts {
		outcomes = append(outcomes, attempt.Outcome)
	}
	testkit.Equal(t, []string{"Failed", "Failed", "Succeeded"}, outcomes)
	testkit.Contains(t, r.said(runner.Notice), "restored the checkpoint that attempt 2 saved", "attempt 3 of 4")

	testkit.Equal(t, "try\ntry\n", l.run(`steps: [{name: a, retries: 1, run: 'echo try; exit 1'}]`).fails().stdout.String())
}

func TestTimeouts(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	r := l.run(`steps: [{name: a, timeout: 200ms, run: 'trap "exit 0" TERM; while :; do sleep 0.05; done'}]`).fails("timed out after 200ms")
	testkit.Equal(t, "a:Failed/Timeout", phases(r.Workflow))
	r = l.run(`
timeout: 200ms
steps: [{name: a, run: 'exec sleep 600'}]
finally: [{name: f, run: 'echo ${{ run.phase }}'}]`).fails("the run timed out")
	testkit.Equal(t, "Failed\n", r.stdout.String())
}

func TestTheFirstInterruptCancelsAndFinallyRuns(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	const spec = `
steps:
- name: a
  cache: true
  retries: 2
  run: |
    [ -e $OUT/ready ] && { echo again; exit; }
    sh -c 'trap "sleep 0.3; echo term >> $OUT/signals; exit 0" TERM; echo > $OUT/ready; while :; do sleep 0.05; done' &
    trap 'exit 0' TERM; echo > $OUT/trapped; wait
finally: [{name: f, run: 'echo ${{ run.phase }} $(cat $OUT/signals)'}]`
	r := l.start(l.workflow(spec))
	l.await("ready")
	l.await("trapped")
	r.cancel()
	testkit.Equal(t, v1alpha1.Cancelled, r.wait().Status.Phase)
	testkit.Equal(t, "a:Cancelled/Cancelled f:Succeeded", phases(r.Workflow))
	testkit.Equal(t, "Cancelled term\n", r.stdout.String())
	// It exited 0, but left no result for the cache or for reuse.
	l.run("reuse: " + r.Name + spec).prints("again\nSucceeded term\n")
}

const stubborn = `
steps: [{name: a, run: 'trap "echo > $OUT/term" TERM; (trap "" TERM; echo $BASHPID > $OUT/child; exec sleep 600) & echo $$ > $OUT/pid; while :; do sleep 0.05 || :; done'}]
finally: [{name: f, run: echo finally}]`

func TestTheSecondInterruptKills(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	r := l.start(l.workflow(stubborn), func(o *laptop.Options) { o.Grace = time.Hour })
	l.await("pid")
	l.await("child")
	r.cancel()
	l.await("term")
	r.kill()
	testkit.Equal(t, v1alpha1.Cancelled, r.wait().Status.Phase)
	testkit.Equal(t, "a:Cancelled/Cancelled f:Skipped/NotReached", phases(r.Workflow))
	l.awaitDeath("pid")
	l.awaitDeath("child")
}

func TestAScriptThatIgnoresSIGTERMIsKilledAfterItsGrace(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	r := l.start(l.workflow(stubborn), func(o *laptop.Options) { o.Grace = 100 * time.Millisecond })
	l.await("pid")
	l.await("child")
	r.cancel()
	testkit.Equal(t, "a:Cancelled/Cancelled f:Succeeded", phases(r.wait().Workflow))
	l.awaitDeath("child")
}

const gated = `steps: [{name: a, run: echo a}, {name: b, approval: true, run: echo b}]`

func reason(want string) func(v1alpha1.WorkflowStatus) bool {
	return func(status v1alpha1.WorkflowStatus) bool { return status.Reason == want }
}

func TestALargeRunShowsItsLastChangeThoughNoOtherFollows(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	r := l.start(l.workflow("steps:\n" + relay("s", 50) + "- {name: last, isolate: true, run: sleep 600}"))
	r.awaitStatus("the last step shows as running", func(status v1alpha1.WorkflowStatus) bool { return status.Message == "running last" })
}

func TestApproval(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run("approved: [b]\n" + gated).prints("a\nb\n")
	answer := func(yes bool) func(*laptop.Options) {
		return func(o *laptop.Options) {
			o.Approve = func(_ context.Context, step string) (bool, error) { return yes && step == "b", nil }
		}
	}
	l.start(l.workflow(gated), answer(true)).wait().prints("a\nb\n")
	testkit.Equal(t, v1alpha1.Cancelled, l.start(l.workflow(gated), answer(false)).wait().Status.Phase)

	withdrawn := make(chan struct{})
	r := l.start(l.workflow(gated), func(o *laptop.Options) {
		o.Approve = func(ctx context.Context, _ string) (bool, error) {
			<-ctx.Done()
			close(withdrawn)
			return false, nil
		}
	})
	testkit.Must(t, l.control(r.awaitStatus("the question", reason(v1alpha1.ReasonAwaitingApproval)), runs.Request{Verb: runs.Approve, Step: "b"}))
	r.wait().prints("a\nb\n")
	<-withdrawn
}

func TestAnotherProcessSteersALiveRun(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	r := l.start(l.workflow("suspend: true\n" + gated))
	name := r.awaitStatus("suspension", reason(v1alpha1.ReasonSuspended))
	if err := l.Delete(t.Context(), name); !errors.Is(err, laptop.ErrRunning) {
		t.Errorf("deleting a live run: %v", err)
	}
	testkit.Must(t, l.control(name, runs.Request{Verb: runs.Resume}))
	r.awaitStatus("the gate", reason(v1alpha1.ReasonAwaitingApproval))
	testkit.Must(t, l.control(name, runs.Request{Verb: runs.Suspend}))
	r.awaitStatus("suspension", reason(v1alpha1.ReasonSuspended))
	live, err := l.Workflow(name)
	testkit.Must(t, err)
	testkit.Equal(t, v1alpha1.Suspended, live.Status.Phase)
	testkit.Must(t, l.control(name, runs.Request{Verb: runs.Cancel}))
	testkit.Equal(t, v1alpha1.Cancelled, r.wait().Status.Phase)
	if err := l.control(name, runs.Request{Verb: runs.Cancel}); !errors.Is(err, runs.ErrBadRequest) || !strings.Contains(err.Error(), "has ended") {
		t.Errorf("cancelling it again: %v", err)
	}
}

func TestAForcedCancelStopsFinallyAfterItsGrace(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	r := l.start(l.workflow(`
steps: [{name: a, run: "true"}]
finally:
- {name: f, run: 'trap "echo saved; exit" TERM; echo > $OUT/ready; while :; do sleep 0.05; done'}
- {name: g, run: echo never}`))
	l.await("ready")
	testkit.Must(t, l.control(r.awaitStatus("finally", func(status v1alpha1.WorkflowStatus) bool { return status.Message == "running f" }), runs.Request{Verb: runs.ForceCancel}))
	testkit.Equal(t, v1alpha1.Cancelled, r.wait().Status.Phase)
	testkit.Equal(t, "a:Succeeded f:Cancelled/Cancelled g:Skipped/NotReached", phases(r.Workflow))
	testkit.Equal(t, "saved\n", r.stdout.String())
}
