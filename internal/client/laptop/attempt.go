package laptop

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// attempt is one try at a segment.
type attempt struct {
	// position is that of its StepRun.
	position  int
	work      *protocol.Work
	interrupt context.CancelFunc
	// progress is a report that the driver has not yet recorded, and report the last one.
	progress atomic.Pointer[protocol.Report]
	report   *protocol.Report
}

// add records a new StepRun, and returns its position.
func (d *driver) add(sr v1alpha1.StepRun) int {
	sr.TypeMeta = metav1.TypeMeta{APIVersion: d.wf.APIVersion, Kind: "StepRun"}
	sr.CreationTimestamp = metav1.Now().Rfc3339Copy()
	d.stepRuns = append(d.stepRuns, sr)
	return len(d.stepRuns) - 1
}

func (d *driver) start(position int) {
	sr, now := d.edit(position), time.Now()
	work, err := protocol.DecodeWork([]byte(sr.Spec.Work))
	if err != nil {
		transition.FailCurrent(sr, v1alpha1.ReasonInvalid, err.Error(), now)
		transition.Conclude(sr, now)
		return
	}
	ranks := slices.Repeat([]v1alpha1.Rank{{}}, work.Steps[0].Replicas)
	sr.Status.Attempts = append(sr.Status.Attempts, v1alpha1.Attempt{StartTime: transition.Stamp(now), Ranks: ranks})
	transition.SetState(&sr.Status.State, &sr.Status.Conditions, v1alpha1.Running, "", "", now)
	transition.Record(sr, &protocol.Report{Steps: []protocol.StepReport{{State: protocol.Started, Start: now}}})
	_ = d.saveStepRuns() // Before it can commit anything. publish tries again, and reports.

	ctx, interrupt := context.WithCancel(context.Background())
	a := &attempt{position: position, work: work, interrupt: interrupt}
	d.running[sr.Name] = a
	options := d.runnerOptions(a)
	go func() {
		defer interrupt()
		a.report = d.runSegment(ctx, work, options)
		d.ended <- a
	}()
}

func (d *driver) runnerOptions(a *attempt) runner.Options {
	options := runner.Options{
		Scratch: filepath.Join(d.record.work(), strconv.Itoa(a.position+1)), Environ: d.stepEnviron(a),
		Store: d.store, BaseDir: d.project.dir, Hashes: d.hashes, Shared: d.shared, TaskDir: d.taskDir,
		Grace: cmp.Or(d.Grace, DefaultGrace), Kill: d.Kill, Guard: d.guard,
	}
	if a.work.CodeManifest != "" {
		// Files carry over between the tasks of a version 0.1 manifest.
		options.TaskDir = filepath.Join(d.record.work(), "tasks")
	}
	d.console.connect(&options, func(step string) bool { return d.plan.Overlaps(d.plan.Step(step)) })
	begun := 1
	options.Progress = func(report *protocol.Report) {
		if len(report.Steps) > begun {
			begun = len(report.Steps)
			a.progress.Store(&protocol.Report{Steps: slices.Clone(report.Steps)})
		}
	}
	return options
}

func (d *driver) stop(a *attempt, reason string) {
	if d.stepRuns[a.position].Spec.Stop == "" {
		d.edit(a.position).Spec.Stop = reason
		a.interrupt()
	}
}

// takeProgress records the steps that running segments have finished, and reports whether there were any.
func (d *driver) takeProgress() bool {
	took := false
	for _, a := range d.running {
		if report := a.progress.Swap(nil); report != nil {
			recordReport(d.edit(a.position), a.work, report)
			took = true
		}
	}
	return took
}

// finish records an attempt's end, and starts the next if the segment has a retry left.
func (d *driver) finish(a *attempt) {
	sr, now := d.edit(a.position), time.Now()
	delete(d.running, sr.Name)
	recordReport(sr, a.work, a.report)
	endAttempt(sr, now)
	tries := len(sr.Status.Attempts)
	if transition.Finished(sr) || sr.Spec.Stop != "" || tries > int(sr.Spec.Retries) {
		transition.Conclude(sr, now)
		return
	}
	d.console.event(runner.Event{
		Kind: runner.Notice, Step: transition.Current(sr).Name, Index: a.work.Index,
		Message: "trying again: attempt " + strconv.Itoa(tries+1) + " of " + strconv.Itoa(int(sr.Spec.Retries)+1),
	})
	d.start(a.position)
}

// recordReport takes a report as it would come from a pod, so that status is the same as on a cluster.
func recordReport(sr *v1alpha1.StepRun, work *protocol.Work, report *protocol.Report) {
	if sent, err := protocol.DecodeReport(report.Encode(work, true)); err == nil {
		report = sent
	}
	transition.Record(sr, report)
}

func endAttempt(sr *v1alpha1.StepRun, now time.Time) {
	if len(sr.Status.Attempts) == 0 {
		return
	}
	outcome := v1alpha1.OutcomeFailed
	if transition.Finished(sr) {
		outcome = v1alpha1.OutcomeSucceeded
	} else if sr.Spec.Stop != "" {
		outcome = v1alpha1.OutcomeCancelled
	}
	last := &sr.Status.Attempts[len(sr.Status.Attempts)-1]
	last.Outcome, last.CompletionTime = outcome, transition.Stamp(now)
	if steps := sr.Status.Steps; len(steps) > 0 {
		last.FailedRank = steps[len(steps)-1].FailedRank
	}
}
