//go:build faults

package faults

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/notice"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
)

// What the suite must have seen at least once.
const (
	shownLive    = "steps that status.live showed as succeeded"
	startedAhead = "Jobs that started ahead"
)

// evidence is what is known of one run.
type evidence struct {
	*round
	*run
	wf       v1alpha1.Workflow
	stepRuns []v1alpha1.StepRun
	// all is its part of the ledgers.
	all []entry
	// commits holds when the store took each result, by its key.
	commits    map[string]time.Time
	complaints []string
}

func (c *evidence) complain(format string, args ...any) {
	c.complaints = append(c.complaints, fmt.Sprintf(format, args...))
}

func (r *round) check() {
	r.awaitNotices()
	entries, commits := r.entries(), r.objects(resultsDir)
	var stepRuns v1alpha1.StepRunList
	r.must(r.api.List(r.ctx, &stepRuns, client.InNamespace(r.namespace)))
	r.witness.mu.Lock()
	defer r.witness.mu.Unlock()
	for _, run := range r.started {
		c := &evidence{round: r, run: run, commits: commits}
		r.must(r.api.Get(r.ctx, r.key(run.name), &c.wf))
		c.all = filter(entries, func(e entry) bool { return e.run == run.name })
		c.stepRuns = filter(stepRuns.Items, func(sr v1alpha1.StepRun) bool { return runName(&sr) == run.name })
		if c.checkOutcome(); c.wf.Status.Plan != nil {
			c.checkSteps()
		}
		c.checkNotices()
		if len(c.complaints) > 0 {
			r.Errorf("%s (%s, %d disruptions):\n- %s\n%s", run.name, run.handoff, run.disruptions, strings.Join(c.complaints, "\n- "), c.describe())
		}
		r.total["runs"]++
		r.total["runs: hand-off "+string(run.handoff)]++
		r.total[strings.TrimSpace(fmt.Sprint("runs: ", c.wf.Status.Phase, " ", c.wf.Status.Reason))]++
	}
	r.total["pods"] += len(r.witness.born)
}

func (c *evidence) checkSteps() {
	c.checkBytes()
	c.checkShown()
	for _, s := range c.steps {
		c.checkJobs(s)
		c.checkTurn(s)
		c.checkFirstResultStays(s)
		c.checkCache(s)
		c.checkSearch(s)
		c.checkGroup(s)
		for trial := range s.trials() {
			c.checkExecutions(s, trial)
			c.checkAttempts(s, trial)
		}
	}
}

func (c *evidence) summary(name string) *v1alpha1.StepSummary {
	return &c.wf.Status.Steps[c.position(name)]
}

func (c *evidence) succeeded(s step) bool { return c.summary(s.name).Phase == v1alpha1.Succeeded }

// stepRun returns the StepRun that has a trial of a step, or an empty one.
func (c *evidence) stepRun(s step, trial int) *v1alpha1.StepRun {
	for i := range c.stepRuns {
		sr := &c.stepRuns[i]
		if slices.Contains(sr.Spec.Steps, s.name) && (s.trials() == 1 || sr.Spec.Matrix["trial"] == fmt.Sprint(trial)) {
			return sr
		}
	}
	return &v1alpha1.StepRun{}
}

// noted returns the ledgers' entries of one event in a step.
func (c *evidence) noted(event, step string) []entry {
	return filter(c.all, func(e entry) bool { return e.event == event && e.step == step })
}

// checkOutcome allows two failures: that of a script which must fail, and that of a deleted Job.
func (c *evidence) checkOutcome() {
	status := c.wf.Status
	got := fmt.Sprintf("%s/%s: %s", status.Phase, status.Reason, status.Message)
	want := "Succeeded/: "
	if slices.ContainsFunc(c.steps, func(s step) bool { return s.doomed }) {
		want = "Failed/StepFailed: step b failed: exited with code 3 (last line: as planned)"
	}
	deleted := c.jobDeleted && status.Phase == v1alpha1.Failed
	if c.steps[0].search { // Its message counts the failed trials, and names the first.
		got = strings.TrimSuffix(got, status.Message)
		deleted = deleted && slices.ContainsFunc(c.stepRuns, func(sr v1alpha1.StepRun) bool { return sr.Status.Reason == v1alpha1.ReasonJobDeleted })
	} else {
		deleted = deleted && status.Reason == v1alpha1.ReasonJobDeleted && strings.Contains(got, "its Job was deleted")
	}
	if got != want && !deleted {
		c.complain("it is %q, not %q", got, want)
	}
	for _, summary := range status.Steps {
		if c.step(summary.Name).finally && summary.Phase != v1alpha1.Succeeded && summary.Reason != v1alpha1.ReasonJobDeleted {
			c.complain("its finally step is %s", summary.Phase)
		}
	}
	for name, states := range c.witness.endings {
		if len(states) > 1 && strings.HasPrefix(name+"-", c.name+"-") {
			c.complain("%s did not keep its final phase: %q", name, states)
		}
	}
}

func (c *evidence) checkBytes() {
	for _, s := range filter(c.steps, c.succeeded) {
		summary, want := c.summary(s.name), sha(c.output(s))
		// The values of a pod that vanished with its report are in the store, where the next step reads them.
		if got := summary.Values["sha"]; got != want && (got != "" || !summary.ValuesOmitted) {
			c.complain("step %s wrote a file with the digest %q, not %s", s.name, got, want)
		}
	}
	// An upload is right if it is there at all.
	got, err := c.bucket.ReadAll(c.ctx, "out/"+c.name)
	if want := c.output(c.last()); (c.succeeded(c.last()) || !bucket.IsNotFound(err)) && !bytes.Equal(got, want) {
		c.complain("it uploaded %d bytes with the digest %s, not %d with %s (%v)", len(got), sha(got), len(want), sha(want), err)
	}
}

// checkShown holds all that a status ever said of a step, status.live included, against the ledgers.
func (c *evidence) checkShown() {
	for shown, at := range c.witness.shown[c.name] {
		s := c.step(shown.step)
		if shown.afterUnfinished {
			c.complain("at %s, status.live showed step %s after one that had not succeeded", clock(at), s.name)
		}
		if shown.phase != v1alpha1.Succeeded {
			continue
		}
		if shown.reason != v1alpha1.ReasonCached && !c.hadEnded(s, at) {
			c.complain("at %s, step %s showed as succeeded before its script had ended: %+v", clock(at), s.name, shown)
		}
		right := shown.sha == ""
		for trial := range s.trials() {
			right = right || (shown.live != "" || trial == s.trials()-1) && shown.sha == sha(c.trialOutput(s, trial))
		}
		if !right {
			c.complain("at %s, step %s showed a wrong value: %+v", clock(at), s.name, shown)
		}
		c.total[shownLive] += count(shown.live != "")
	}
}

// hadEnded reports whether a step's script had reached its end by some time, in all ranks of one Job.
func (c *evidence) hadEnded(s step, by time.Time) bool {
	ranks := map[string]int{}
	for _, e := range c.noted(ended, s.name) {
		if ranks[e.job] += count(!e.at.After(by)); ranks[e.job] >= s.ranks() {
			return true
		}
	}
	return false
}

func (c *evidence) checkSearch(s step) {
	if !s.search || !c.succeeded(s) {
		return
	}
	counts := c.summary(s.name).Matrix
	if counts.Failed != 1 || counts.Stopped > 2 || counts.Succeeded+counts.Stopped != searchTrials-1 {
		c.complain("the trials of step %s ended as %+v", s.name, *counts)
	}
	for trial := range s.trials() {
		status := c.stepRun(s, trial).Status
		stopped := slices.ContainsFunc(status.Steps, func(got v1alpha1.StepDetail) bool { return got.Reason == v1alpha1.ReasonStoppedEarly })
		if stopped != (trial == poorTrial) && trial != fairTrial && !c.jobDeleted || (status.Phase == v1alpha1.Failed) != (trial == crashingTrial) {
			c.complain("trial %d of step %s is %s %s; stopped early: %t", trial, s.name, status.Phase, status.Reason, stopped)
		}
	}
	c.total["trials stopped early"] += int(counts.Stopped)
}

// checkCache expects a hit only if nothing disturbed the first run, whose pod could be lost between its commit and its cache entry.
func (c *evidence) checkCache(s step) {
	if !c.succeeded(s) {
		return
	}
	hit, starts := c.summary(s.name).Reason == v1alpha1.ReasonCached, len(c.noted(begun, s.name))
	switch first := c.repeats; {
	case hit && !s.cached, hit && first == nil && starts == 0:
		c.complain("step %s came from the cache, where nothing was for it", s.name)
	case first != nil && first.disruptions == 0 && !first.jobDeleted && (!hit || starts > 0):
		c.complain("step %s ran %d times, though %s had cached it: %s", s.name, starts, first.name, c.summary(s.name).Message)
	}
	c.total["cache hits"] += count(hit)
}

func (r *round) awaitNotices() {
	r.holdsInTime(func() bool {
		var list v1alpha1.WorkflowList
		r.must(r.witness.List(r.ctx, &list, client.UnsafeDisableDeepCopy))
		return !slices.ContainsFunc(list.Items, func(wf v1alpha1.Workflow) bool {
			return wf.Status.Phase.Final() && len(wf.Spec.Notify) > 0 && (len(notice.All(&wf.Status)) == 0 || notice.Sending(&wf.Status))
		})
	})
}

// checkNotices allows repeats, if a receiver can tell them by their id.
func (c *evidence) checkNotices() {
	got, status := c.receiver.Notices(c.name), &c.wf.Status
	if (len(got) > 0) != c.notify {
		c.complain("%d notices arrived; it has notify: %t", len(got), c.notify)
	}
	if recorded := notice.All(status); c.notify && (len(recorded) != 1 || recorded[0].Delivery != v1alpha1.Sent) {
		c.complain("its notices are recorded as %+v", recorded)
	}
	for i, body := range got {
		if body.Phase != status.Phase || string(body.Event) != string(status.Phase) || body.Reason != status.Reason || body.ID != got[0].ID {
			c.complain("it is %s %s, but notice %d says %+v", status.Phase, status.Reason, i+1, body)
		}
		c.total["notices"]++
		c.total["notices: repeated"] += count(i > 0)
	}
}
