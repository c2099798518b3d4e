//go:build kueue

package kueue

import (
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// withRoomFor changes how many pods the queue admits at once.
func (q *queue) withRoomFor(pods string) *queue {
	q.kubectl("patch", "clusterqueue", q.name, "--type=json", "-p",
		`[{"op": "replace", "path": "/spec/resourceGroups/0/flavors/0/resources/0/nominalQuota", "value": `+pods+`}]`)
	return q
}

func TestTwoGroupsThatFitOnlyAloneAreAdmittedWholeAndInTurn(t *testing.T) {
	q := newQueue(t).withRoomFor("0")
	runs := []string{"first", "second"}
	for _, run := range runs {
		q.start(run, `steps: [{name: train, replicas: 2, run: "true"}]`)
		q.awaitState(run, "^Pending/Queued")
	}
	q.await("^2 2$", "get", "workloads", "-o", "jsonpath={.items[*].spec.podSets[*].count}")
	q.withRoomFor("3")
	for _, run := range runs {
		q.awaitState(run, "^Succeeded")
		testkit.Equal(t, []string{v1alpha1.OutcomeSucceeded}, q.outcomes(run))
	}
}

func TestAPreemptedGroupResumesInANewJobAndSpendsNoRetry(t *testing.T) {
	q := newQueue(t).withRoomFor("2")
	q.start("run", strings.Replace(training, "    run:", "    replicas: 2\n    run:", 1))
	q.awaitPrinted("run", "(?s)began:train.*began:train")
	release := q.occupy()
	q.awaitState("run", "^Pending/Queued: step train: its Job waits in the queue gpus")
	q.await(`^job.batch/\S+-2$`, "get", "jobs", "-l", v1alpha1.WorkflowLabel, "-o", "name")
	release()
	q.wantResumed("run", v1alpha1.OutcomeQueued, v1alpha1.OutcomeSucceeded)
}
