package laptop

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/runner/process"
	"github.com/roiergasias/roiergasias/internal/storage/git"
	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/store"
)

const (
	// pollInterval is how soon requests, and progress within segments, are noticed.
	pollInterval      = 100 * time.Millisecond
	heartbeatInterval = 10 * time.Second
	minParallelism    = 4
	// largeRun is the number of steps and StepRuns from which a run is published at intervals, not at each change.
	largeRun = 50
	// pausePerStep lengthens those intervals, as the cost of publishing grows with the steps.
	pausePerStep = 500 * time.Microsecond
)

// driver is to a laptop's run what the two reconcilers and the Jobs are to a cluster's. One goroutine
// owns the records; each attempt at a segment has another.
type driver struct {
	Options
	project *Project
	// taskDir is where version 0.1 tasks run, if not in the current directory.
	taskDir string
	// temporary is the state directory of a run that is not kept.
	temporary string
	record    record
	lock      *os.File
	store     *store.Store
	hashes    *scan.HashCache
	shared    *runner.Shared
	guard     *process.Guard
	sandbox   func() (*git.Sandbox, error)
	console   *console

	plan     *plan.Plan
	wf       *v1alpha1.Workflow
	stepRuns []v1alpha1.StepRun
	running  map[string]*attempt
	ended    chan *attempt
	// unsaved holds the positions of the StepRuns that changed since they were written.
	unsaved map[int]bool
	// published is when the run was last published, and overdue says that it has changed since.
	published time.Time
	overdue   bool
	saveErr   error
	lastBeat  time.Time
	approvals approvals
	notices   notices
}

func (d *driver) drive(ctx context.Context) error {
	d.running, d.ended = map[string]*attempt{}, make(chan *attempt)
	d.shared = runner.NewShared(filepath.Join(d.record.work(), "spares"))
	defer d.approvals.withdraw()
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	// A cancelled run still sends its notice.
	sending, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	defer interrupt()
	d.recordReceivers()
	d.publish()
	for {
		spec := &d.wf.Spec
		spec.CancelFinally = spec.CancelFinally || isClosed(d.Kill)
		spec.Cancel = spec.Cancel || spec.CancelFinally || ctx.Err() != nil
		wake, started := d.advance()
		d.sendNotices(sending)
		if d.wf.Status.Phase.Final() {
			break
		}
		switch {
		case d.tooSoonToPublish():
			_ = d.saveStepRuns() // publish tries again, and reports.
			d.overdue = true
		case started:
			continue // It takes another decision for the status to show them running.
		default:
			d.publish()
		}
		if d.askForApproval(); len(d.running) == 0 {
			d.shared.Idle()
		}
		d.await(ctx, poll.C, wake)
	}
	_ = removeAll(d.record.work()) // Otherwise the next run tries.
	d.publish()
	d.awaitNotices(interrupt)
	if d.saveErr != nil {
		return fmt.Errorf("recording run %s: %w", d.wf.Name, d.saveErr)
	}
	return nil
}

// advance does what the scheduler says. It returns when to ask it again, and whether anything started.
func (d *driver) advance() (wake time.Time, started bool) {
	wf := *d.wf
	if wf.Spec.Parallelism == nil {
		wf.Spec.Parallelism = new(int32(max(minParallelism, runtime.NumCPU())))
	}
	decision := d.plan.Next(&wf, d.stepRuns, time.Now())
	d.wf.Status = decision.Status
	for name, a := range d.running {
		if slices.Contains(decision.Stop, name) {
			d.stop(a, decision.StopReason)
		}
	}
	for _, sr := range decision.Start {
		d.start(d.add(sr))
	}
	return decision.Wake, len(decision.Start) > 0
}

// await returns once something has changed, or an earlier change is to be published.
func (d *driver) await(ctx context.Context, poll <-chan time.Time, wake time.Time) {
	for {
		select {
		case a := <-d.ended:
			d.finish(a)
		case answer := <-d.approvals.answers:
			d.takeAnswer(answer)
		case outcome := <-d.notices.outcomes:
			d.takeOutcome(outcome)
		case <-unlessHandled(ctx.Done(), d.wf.Spec.Cancel):
		case <-unlessHandled(d.Kill, d.wf.Spec.CancelFinally):
		case <-poll:
			d.heartbeat()
			requested, progressed := d.record.applyRequests(&d.wf.Spec), d.takeProgress()
			due := d.overdue && !d.tooSoonToPublish() || !wake.IsZero() && !time.Now().Before(wake)
			if !requested && !progressed && !due {
				continue
			}
		}
		return
	}
}

// unlessHandled returns signal, or nil if it is closed and the run has already acted on it.
func unlessHandled(signal <-chan struct{}, handled bool) <-chan struct{} {
	if handled && isClosed(signal) {
		return nil
	}
	return signal
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// heartbeat leaves a time by which an abandoned run is known to have lived.
func (d *driver) heartbeat() {
	if now := time.Now(); now.Sub(d.lastBeat) > heartbeatInterval {
		d.lastBeat = now
		_ = os.Chtimes(d.record.lock(), now, now)
	}
}

// tooSoonToPublish keeps the time of a large run from growing with its size squared. A kill meanwhile loses
// nothing, since an abandoned run's status is worked out from its StepRuns.
func (d *driver) tooSoonToPublish() bool {
	steps := len(d.wf.Status.Steps)
	pause := max(pollInterval, time.Duration(steps)*pausePerStep)
	return steps+len(d.stepRuns) >= largeRun && len(d.running) > 0 && time.Since(d.published) < pause
}

// publish saves the run and then reports its status. A run continues if it cannot be saved: the disk may have room again soon.
func (d *driver) publish() {
	err := d.saveStepRuns()
	if err == nil {
		err = writeJSON(d.record.workflow(), d.wf)
	}
	if err != nil && d.saveErr == nil {
		d.console.notice("the run's record is out of date: %v", err)
	}
	d.saveErr, d.published, d.overdue = err, time.Now(), false
	d.console.status(d.wf, d.stepRuns)
}

func (d *driver) saveStepRuns() error {
	for position := range d.unsaved {
		if err := d.record.saveStepRun(&d.stepRuns[position]); err != nil {
			return err
		}
		delete(d.unsaved, position)
	}
	return nil
}

// edit returns a StepRun to change. It is a new copy, since observers may have kept the old one.
func (d *driver) edit(position int) *v1alpha1.StepRun {
	d.stepRuns[position], d.unsaved[position] = *d.stepRuns[position].DeepCopy(), true
	return &d.stepRuns[position]
}
