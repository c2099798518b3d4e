//go:build faults

package faults

import (
	"fmt"
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// This file checks when, where and how often scripts ran.

// checkJobs wants one Job for each segment, or for each attempt where attempts have their own.
// A Job that started ahead counts only if it was used.
func (c *evidence) checkJobs(s step) {
	jobs := c.witness.jobs[c.name+"/"+s.name]
	for _, job := range jobs {
		c.total[startedAhead] += count(job.ahead)
	}
	c.total["Jobs"] += len(jobs)
	jobs = filter(jobs, func(job seenJob) bool {
		return !job.ahead || slices.ContainsFunc(c.all, func(e entry) bool { return e.job == job.name }) ||
			slices.ContainsFunc(c.stepRuns, func(sr v1alpha1.StepRun) bool { return sr.Status.JobUID == string(job.uid) })
	})
	want, segments, i := s.trials(), c.wf.Status.Plan.Segments, c.position(s.name)
	switch {
	case slices.Index(segments, segments[i]) < i:
		want = 0 // It shares an earlier step's Job.
	case s.group || s.hungry:
		attempts := c.stepRun(s, 0).Status.Attempts
		for _, job := range jobs {
			ofAttempt := filter(attempts, func(a v1alpha1.Attempt) bool { return a.Job == job.name })
			if namesakes := filter(jobs, func(other seenJob) bool { return other.name == job.name }); len(ofAttempt) != 1 || len(namesakes) != 1 {
				c.complain("there were %d Jobs called %s, for %d attempts", len(namesakes), job.name, len(ofAttempt))
			}
		}
		want = len(attempts)
	}
	if len(jobs) > want || len(jobs) < want && c.succeeded(s) && c.summary(s.name).Reason != v1alpha1.ReasonCached {
		c.complain("step %s had %d Jobs, not %d: %v", s.name, len(jobs), want, jobs)
	}
}

// checkTurn finds a script that started early or after a failure, as that of a held pod could.
func (c *evidence) checkTurn(s step) {
	segments := c.wf.Status.Plan.Segments
	for _, e := range c.noted(begun, s.name) {
		for _, name := range s.needs {
			parent := c.summary(name)
			if parent.Reason != v1alpha1.ReasonCached && !c.hadEnded(c.step(name), e.at) {
				c.complain("step %s started in %s before step %s had ended", s.name, e.pod, name)
			}
			// The pod of a deleted Job may have come further than its status says.
			if parent.Phase != v1alpha1.Succeeded && (segments[c.position(name)] != segments[c.position(s.name)] || !c.jobDeleted) {
				c.complain("step %s started in %s, though step %s is %s", s.name, e.pod, name, parent.Phase)
			}
		}
	}
}

// checkFirstResultStays wants the status, every later script and the store to have the result of one and the same pod.
func (c *evidence) checkFirstResultStays(s step) {
	pods := map[string][]string{}
	if pod := c.summary(s.name).Values["pod"]; pod != "" && c.succeeded(s) {
		pods[pod] = []string{"the status"}
	}
	for _, e := range c.all {
		if i := slices.Index(c.step(e.step).needs, s.name); i >= 0 {
			addOnce(pods, strings.Split(e.parents, ",")[i], e.pod)
		}
	}
	if len(pods) > 1 {
		c.complain("step %s has the results of several pods, as seen by: %v", s.name, pods)
	}
	key := c.resultKey(s, s.trials()-1)
	if _, committed := c.commits[key]; committed {
		stored, err := c.bucket.ReadAll(c.ctx, key)
		c.must(err)
		for pod, witnesses := range pods {
			if !strings.Contains(string(stored), `"`+pod+`"`) {
				c.complain("%v got step %s from %s, but the store now has %s", witnesses, s.name, pod, stored)
			}
		}
	}
}

func (c *evidence) resultKey(s step, trial int) string {
	name := s.name
	if index := c.stepRun(s, trial).Spec.Index; index != nil {
		name += fmt.Sprint("@", *index)
	}
	return fmt.Sprintf("%s%s/%s.json", resultsDir, c.wf.UID, name)
}

// checkExecutions holds a step's starts against two signs that it was committed: the start of a step that
// needs it, and the time at which the store took its result.
func (c *evidence) checkExecutions(s step, trial int) {
	committed, isCommitted := c.commits[c.resultKey(s, trial)]
	starts, successor := 0, ""
	for _, e := range filter(c.all, func(e entry) bool { return e.event == begun }) {
		if c.follows(c.step(e.step), s.name) {
			successor = e.step
		}
		if e.step != s.name || e.trial != trial {
			continue
		}
		starts += count(e.rank == 0)
		if successor != "" {
			c.complain("step %s ran again in %s, after step %s had started", s.name, e.pod, successor)
		} else if born := c.witness.born[e.pod]; isCommitted && born.After(committed) {
			c.complain("step %s was committed at %s, but ran again in %s of %s", s.name, clock(committed), e.pod, clock(born))
		}
	}
	planned := 1 + count(s.flaky || s.hungry)
	if most := planned + c.disruptions; starts > most {
		c.complain("step %s ran %d times, with cause for %d", s.name, starts, most)
	}
	finishes := c.succeeded(s) && c.summary(s.name).Reason != v1alpha1.ReasonCached && (!s.search || trial > fairTrial)
	if finishes && (starts == 0 || !isCommitted) {
		c.complain("step %s succeeded, with %d executions; in the store: %t", s.name, starts, isCommitted)
	}
	c.total["executions"] += starts
	c.total["executions: repeated after a disruption"] += max(0, starts-planned)
}

// checkAttempts finds a disruption that cost a retry, or that raised a memory limit.
func (c *evidence) checkAttempts(s step, trial int) {
	sr := c.stepRun(s, trial)
	if len(sr.Spec.Steps) == 0 || sr.Spec.Steps[0] != s.name {
		return
	}
	planned, outcomes := count(c.jobDeleted), map[string]int{}
	for _, name := range sr.Spec.Steps {
		planned += c.step(name).failures(trial)
	}
	for _, attempt := range sr.Status.Attempts {
		outcomes[attempt.Outcome]++
	}
	if outcomes[v1alpha1.OutcomeFailed] > planned || outcomes[v1alpha1.OutcomeOutOfMemory] > count(s.hungry) {
		c.complain("the attempts of %s ended as %v, with cause for %d failures", sr.Name, outcomes, planned)
	}
	if attempts := sr.Status.Attempts; s.hungry && c.succeeded(s) && attempts[len(attempts)-1].MemoryLimit != neededLimit {
		c.complain("step %s succeeded with a limit of %q, not %s", s.name, attempts[len(attempts)-1].MemoryLimit, neededLimit)
	}
	c.total["attempts: out of memory"] += outcomes[v1alpha1.OutcomeOutOfMemory]
	c.total["attempts: of groups, disrupted"] += count(s.group) * outcomes[v1alpha1.OutcomeDisrupted]
}

// checkGroup wants no sign of life from an attempt once a later one has started, and one checkpoint for all ranks.
func (c *evidence) checkGroup(s step) {
	if !s.group {
		return
	}
	var firsts []entry
	overlaps := map[string]bool{}
	for _, e := range filter(c.all, func(e entry) bool { return e.step == s.name }) {
		i := slices.IndexFunc(firsts, func(first entry) bool { return first.job == e.job })
		switch {
		case i < 0:
			firsts = append(firsts, e)
			c.total["attempts: of groups, from a checkpoint"] += count(e.epochs > 0)
		case e.event == begun && e.epochs != firsts[i].epochs:
			c.complain("the ranks of %s started from epochs %d and %d", e.job, firsts[i].epochs, e.epochs)
		case i < len(firsts)-1 && !overlaps[e.job] && !c.cutOffWhole(s, e):
			overlaps[e.job] = true
			c.complain("%s still ran at %s, after %s had started", e.pod, clock(e.at), firsts[len(firsts)-1].job)
		}
	}
}

// cutOffWhole reports whether all ranks of an attempt were on a node that was cut off at the time of an entry.
// They still hear each other, so they go on as a single pod does.
func (c *evidence) cutOffWhole(s step, e entry) bool {
	together := filter(c.noted(begun, s.name), func(rank entry) bool { return rank.job == e.job && rank.node == e.node })
	return len(together) == s.ranks() && slices.ContainsFunc(c.cuts, func(cut absence) bool {
		return cut.node == e.node && e.at.After(cut.from) && e.at.Before(cut.to)
	})
}
