package controllers

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/podspec"
)

// This file keeps groups that are each half placed from waiting for one another for ever. The younger gives way.
// The older may never fit, though, so a group that has waited gets a turn, in which the others give way to it.
// Each group decides for itself, from the saved status of the others.

const (
	// settleTime lets the scheduler and the volumes catch up before a group gives way.
	settleTime = 5 * time.Second
	// rivalPoll is how often a group that lacks nodes, or has given way, looks at the others.
	rivalPoll = 3 * time.Second
	// firstPatience is how long a group waits for its first turn. That doubles for each later one, up to maxPatience.
	firstPatience = 2 * time.Minute
	maxPatience   = 16 * time.Minute
	// turnLength covers the stop of the others' pods, and the Job's back-off after a quota refused its own.
	turnLength = time.Minute
)

// What a group can lack. These are the values of the index byLack.
const (
	lacksNodes = "nodes"
	lacksQuota = "quota"
)

// lackOf says what keeps a group from being placed, or returns "" for any other StepRun.
func lackOf(sr *v1alpha1.StepRun) string {
	switch status := &sr.Status; {
	case !isGroup(sr) || podsPerAttempt(sr) < 2 || status.Phase != v1alpha1.Pending || sr.Spec.Stop != "" || sr.DeletionTimestamp != nil:
		return ""
	case status.Reason == corev1.PodReasonUnschedulable:
		return lacksNodes
	case status.Reason == v1alpha1.ReasonPodRefused && anyQuota.MatchString(status.Message):
		return lacksQuota
	}
	return ""
}

// A contender is a group that is not placed.
type contender struct {
	sr           *v1alpha1.StepRun
	lack         string // empty while it has given way
	pods, placed int
	hasTurn      bool
}

// newContender reads a group whose latest Job has been free to make pods since a time.
func newContender(sr *v1alpha1.StepRun, since, now time.Time) contender {
	c := contender{sr: sr, lack: lackOf(sr)}
	for _, rank := range latestAttempt(sr).Ranks {
		if rank.Pod != "" {
			c.pods++
		}
		if rank.Node != "" {
			c.placed++
		}
	}
	if c.lack == "" {
		return c
	}
	// The first turn of a Job is at once if the group waited in vain before it, and otherwise follows a wait.
	start, waits := since, 0
	if due := patienceEnd(sr); due.IsZero() || since.Before(due.Truncate(time.Second)) {
		start, waits = since.Add(firstPatience), 1
	}
	for ; !now.Before(start.Add(turnLength)); waits++ {
		start = start.Add(turnLength + doubled(firstPatience, waits, maxPatience))
	}
	c.hasTurn = !now.Before(start)
	return c
}

// patienceEnd returns when a group that gave way in its last attempt gets a turn, and zero for any other.
func patienceEnd(sr *v1alpha1.StepRun) time.Time {
	last := lastEnded(sr)
	if last.Outcome != v1alpha1.OutcomeGaveWay || last.CompletionTime == nil {
		return time.Time{}
	}
	return last.CompletionTime.Add(doubled(firstPatience, countOutcome(sr, v1alpha1.OutcomeGaveWay)-1, maxPatience))
}

// holdsAgainst reports whether a group has nodes, or quota that the other lacks.
func (c contender) holdsAgainst(other contender) bool {
	return c.placed > 0 || c.pods > 0 && other.lack != lacksNodes && c.sr.Namespace == other.sr.Namespace
}

// goesBefore reports whether the other group must give way to this one.
func (c contender) goesBefore(other contender) bool {
	older := cmp.Or(c.sr.CreationTimestamp.Compare(other.sr.CreationTimestamp.Time), cmp.Compare(c.sr.UID, other.sr.UID)) < 0
	first := c.hasTurn
	switch {
	case !c.hasTurn && !other.hasTurn || alike(c.sr, other.sr):
		first = older && c.holdsAgainst(other)
	case c.hasTurn && other.hasTurn:
		// Groups that started together always have their turns together. The one that loses between turns wins now.
		first = c.placed < other.placed || c.placed == other.placed && !older
	}
	return first && c.competesWith(other)
}

// alike reports whether two groups ask for the same, as in a sweep. If one never fits, a turn cannot help the other.
func alike(a, b *v1alpha1.StepRun) bool {
	return a.Namespace == b.Namespace && podsPerAttempt(a) == podsPerAttempt(b) && latestAttempt(a).MemoryLimit == latestAttempt(b).MemoryLimit &&
		a.Spec.JobTemplate != nil && b.Spec.JobTemplate != nil && bytes.Equal(a.Spec.JobTemplate.Raw, b.Spec.JobTemplate.Raw)
}

// competesWith is false for groups that cannot want the same quota or the same nodes.
func (c contender) competesWith(other contender) bool {
	if c.sr.Namespace == other.sr.Namespace && (c.lack == lacksQuota || other.lack == lacksQuota) {
		return true
	}
	if c.lack == lacksQuota && other.lack == lacksQuota {
		return false
	}
	theirs := nodeSelector(other.sr)
	for label, value := range nodeSelector(c.sr) {
		if wanted, ok := theirs[label]; ok && wanted != value {
			return false
		}
	}
	return true
}

func nodeSelector(sr *v1alpha1.StepRun) map[string]string {
	template, err := podspec.Decode(sr.Spec.JobTemplate)
	if err != nil {
		return nil
	}
	return template.Spec.Template.Spec.NodeSelector
}

// findRival returns a group for which matches is true, or nil. It looks among those that have one of some lacks.
func (w *attemptWorkload) findRival(ctx context.Context, matches func(contender) bool, lacks ...string) (*v1alpha1.StepRun, error) {
	var found *v1alpha1.StepRun
	for _, lack := range lacks {
		var list v1alpha1.StepRunList
		if err := w.List(ctx, &list, client.MatchingFields{byLack: lack}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, err
		}
		for i := range list.Items {
			sr := &list.Items[i]
			// The cache lists in any order, and the status must not name another rival each time.
			if sr.UID == w.sr.UID || found != nil && found.UID < sr.UID {
				continue
			}
			job, err := findJob(ctx, w.Client, sr)
			if err != nil {
				return nil, err
			}
			if job != nil && matches(newContender(sr, admissionTime(job), w.now)) {
				found = sr
			}
		}
	}
	return found, nil
}

// considerGivingWay ends the attempt of a half-placed group if another goes before it.
func (w *attemptWorkload) considerGivingWay(ctx context.Context, seen *observation, attempt *observedAttempt) error {
	if len(w.ranks) < 2 || seen.wait.reason != corev1.PodReasonUnschedulable && seen.wait.reason != v1alpha1.ReasonPodRefused {
		return nil
	}
	w.recheckAt(w.now.Add(rivalPoll))
	self := newContender(w.sr, admissionTime(w.job), w.now)
	if self.lack == "" || self.pods == 0 || w.now.Sub(admissionTime(w.job)) < settleTime {
		return nil
	}
	lacks := []string{lacksQuota}
	if self.placed > 0 {
		lacks = append(lacks, lacksNodes)
	}
	rival, err := w.findRival(ctx, func(other contender) bool { return self.holdsAgainst(other) && other.goesBefore(self) }, lacks...)
	if rival != nil {
		attempt.result, seen.replaceable, seen.wait = &attemptResult{gaveWay: true}, true, w.gaveWayTo(rival)
	}
	return err
}

// awaitsTurn reports whether a group that gave way must go on waiting.
func (w *attemptWorkload) awaitsTurn(ctx context.Context) (bool, error) {
	self := contender{sr: w.sr, hasTurn: !w.now.Before(patienceEnd(w.sr))}
	rival, err := w.findRival(ctx, func(other contender) bool { return other.goesBefore(self) }, lacksQuota, lacksNodes)
	if rival != nil {
		w.hold = w.gaveWayTo(rival)
		w.recheckAt(w.now.Add(rivalPoll))
	}
	return rival != nil, err
}

// gaveWayTo names the rival only to those who may see it.
func (w *attemptWorkload) gaveWayTo(rival *v1alpha1.StepRun) *wait {
	who := "a group in another namespace"
	if rival.Namespace == w.sr.Namespace {
		who = fmt.Sprintf("step %s of run %s", rival.Spec.Steps[0], rival.Labels[v1alpha1.WorkflowLabel])
	}
	return pending(v1alpha1.ReasonGaveWay, "only some of its ranks had a node, so it gave way to "+who+"; it starts again once that is placed, or after a wait")
}
