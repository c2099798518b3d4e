package laptop_test

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/laptop"
	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/storage/store"
)

func TestAFailureStopsTheRunAndSaysWhere(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	r := l.run(`
steps:
- {name: a, run: 'printf out; printf err >&2; cat'}
- {name: b, run: 'echo why; (exit 7) | cat; echo unreached'}
- {name: c, run: 'echo c'}`).fails("step b", "exited with code 7", "why")
	equal(t, phases(r.Workflow), "a:Succeeded b:Failed/StepFailed c:Skipped/NotReached")
	equal(t, *r.Status.Steps[1].ExitCode, 7)
	equal(t, []string{r.stdout.String(), r.stderr.String()}, []string{"outwhy\n", "err"})

	s, err := l.Store()
	must(t, err)
	log, err := s.Run(string(r.UID)).ReadLog(t.Context(), store.Step{Name: "b"}, 1, 0, -1)
	must(t, err)
	defer log.Close()
	text, err := io.ReadAll(log)
	must(t, err)
	equal(t, string(text), "why\n")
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
	equal(t, slices.Sorted(strings.Lines(r.stdout.String())),
		[]string{"s[0] | half whole\n", "s[0] | no end\n", "s[1] | half whole\n", "s[1] | no end\n"})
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
	equal(t, r.Status.Steps[0].Attempts, 3)
	_, stepRuns, err := l.Get(r.Name)
	must(t, err)
	var outcomes []string
	for _, attempt := range stepRuns[0].Status.Attempts {
		outcomes = append(outcomes, attempt.Outcome)
	}
	equal(t, outcomes, []string{"Failed", "Failed", "Succeeded"})
	contains(t, r.said(runner.Notice), "restored the checkpoint that attempt 2 saved", "attempt 3 of 4")

	equal(t, l.run(`steps: [{name: a, retries: 1, run: 'echo try; exit 1'}]`).fails().stdout.String(), "try\ntry\n")
}

func TestTimeouts(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	r := l.run(`steps: [{name: a, timeout: 200ms, run: 'trap "exit 0" TERM; while :; do sleep 0.05; done'}]`).fails("timed out after 200ms")
	equal(t, phases(r.Workflow), "a:Failed/Timeout")
	r = l.run(`
timeout: 200ms
steps: [{name: a, run: 'exec sleep 600'}]
finally: [{name: f, run: 'echo ${{ run.phase }}'}]`).fails("the run timed out")
	equal(t, r.stdout.String(), "Failed\n")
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
	r.interrupts <- syscall.SIGTERM
	equal(t, r.wait().Status.Phase, v1alpha1.Cancelled)
	equal(t, phases(r.Workflow), "a:Cancelled/Cancelled f:Succeeded")
	equal(t, r.stdout.String(), "Cancelled term\n")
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
	r.interrupts <- os.Interrupt
	l.await("term")
	r.interrupts <- os.Interrupt
	equal(t, r.wait().Status.Phase, v1alpha1.Cancelled)
	equal(t, phases(r.Workflow), "a:Cancelled/Cancelled f:Skipped/NotReached")
	l.awaitDeath("pid")
	l.awaitDeath("child")
}

func TestAScriptThatIgnoresSIGTERMIsKilledAfterItsGrace(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	r := l.start(l.workflow(stubborn), func(o *laptop.Options) { o.Grace = 100 * time.Millisecond })
	l.await("pid")
	l.await("child")
	r.interrupts <- os.Interrupt
	equal(t, phases(r.wait().Workflow), "a:Cancelled/Cancelled f:Succeeded")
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
	equal(t, l.start(l.workflow(gated), answer(false)).wait().Status.Phase, v1alpha1.Cancelled)

	withdrawn := make(chan struct{})
	r := l.start(l.workflow(gated), func(o *laptop.Options) {
		o.Approve = func(ctx context.Context, _ string) (bool, error) {
			<-ctx.Done()
			close(withdrawn)
			return false, nil
		}
	})
	must(t, l.Approve(r.awaitStatus("the question", reason(v1alpha1.ReasonAwaitingApproval)), "b"))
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
	must(t, l.Resume(name))
	r.awaitStatus("the gate", reason(v1alpha1.ReasonAwaitingApproval))
	must(t, l.Suspend(name))
	r.awaitStatus("suspension", reason(v1alpha1.ReasonSuspended))
	live, err := l.Workflow(name)
	must(t, err)
	equal(t, live.Status.Phase, v1alpha1.Suspended)
	must(t, l.Cancel(name))
	equal(t, r.wait().Status.Phase, v1alpha1.Cancelled)
	if err := l.Cancel(name); !errors.Is(err, laptop.ErrFinished) {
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
	must(t, l.ForceCancel(r.awaitStatus("finally", func(status v1alpha1.WorkflowStatus) bool { return status.Message == "running f" })))
	equal(t, r.wait().Status.Phase, v1alpha1.Cancelled)
	equal(t, phases(r.Workflow), "a:Succeeded f:Cancelled/Cancelled g:Skipped/NotReached")
	equal(t, r.stdout.String(), "saved\n")
}
