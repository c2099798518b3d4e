//go:build kueue

package kueue

import (
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// training saves a checkpoint only when it is told to stop, and succeeds only from that checkpoint. It has no retries.
// While the file /tmp/hold exists, it takes its time to stop.
const training = `
steps:
  - name: train
    run: |
      if test -e "$ROI_CHECKPOINT/epoch"; then echo "resumed at $(cat "$ROI_CHECKPOINT/epoch")"; exit; fi
      trap 'echo 7 > "$ROI_CHECKPOINT/epoch"; while test -e /tmp/hold; do sleep 1; done; exit' TERM
      printf 'began:%s\n' train
      sleep 600 & wait`

func (q *queue) wantResumed(run string, outcomes ...string) {
	q.Helper()
	q.awaitState(run, "^Succeeded")
	q.awaitPrinted(run, "resumed at 7")
	testkit.Equal(q, outcomes, q.outcomes(run))
}

func TestARunWaitsForItsTurnAndACancelledOneLeavesTheQueue(t *testing.T) {
	q := newQueue(t)
	release := q.occupy()
	const steps = `
steps:
  - {name: one, node: node1, run: echo 1 > file, outputs: [file]}
  - {name: two, node: node2, run: grep 1 file}`
	for _, run := range []string{"patient", "cancelled"} {
		q.start(run, steps)
		q.awaitState(run, "^Pending/Queued: step one: its Job waits in the queue gpus")
	}
	testkit.Equal(t, "", q.kubectl("get", "pods", "-l", v1alpha1.WorkflowLabel, "-o", "name"))
	q.awaitWorkloads(2, 1)
	q.run(cli, "cancel", "cancelled")
	q.awaitState("cancelled", "^Cancelled")
	q.awaitWorkloads(1, 1)

	release()
	q.awaitState("patient", "^Succeeded")
	q.await("^True True$", "get", "workloads", "-o", `jsonpath={.items[*].status.conditions[?(@.type=="Finished")].status}`)
}

func TestAPreemptedStepResumesFromItsCheckpointAndSpendsNoRetry(t *testing.T) {
	q := newQueue(t)
	q.start("run", training)
	q.awaitPrinted("run", "began:train")
	release := q.occupy()
	q.awaitState("run", "^Pending/Queued: step train: its Job waits in the queue gpus")
	q.await("^$", "get", "pods", "-l", v1alpha1.WorkflowLabel, "-o", "name")
	release()
	q.wantResumed("run", v1alpha1.OutcomeQueued, v1alpha1.OutcomeSucceeded)
}

func TestAStepThatIsAdmittedAgainBeforeItsPodHasStoppedWasNotDisrupted(t *testing.T) {
	q := newQueue(t)
	q.start("run", "jobTemplate: {spec: {template: {spec: {terminationGracePeriodSeconds: 300}}}}"+training)
	q.awaitPrinted("run", "began:train")
	pod := q.kubectl("get", "pods", "-o", "name")
	q.kubectl("exec", pod, "--", "touch", "/tmp/hold")
	q.occupy()()
	q.await("^false$", "get", "jobs", "-l", v1alpha1.WorkflowLabel, "-o", "jsonpath={.items[*].spec.suspend}")
	q.awaitState("run", "^Pending/Queued: step train: its Job was resumed, and waits for the preempted pod to stop")
	q.kubectl("exec", pod, "--", "rm", "/tmp/hold")
	q.wantResumed("run", v1alpha1.OutcomeQueued, v1alpha1.OutcomeSucceeded)
}

func TestAStepFailsAtKueuesTimeLimitAndARetryResumesIt(t *testing.T) {
	q := newQueue(t)
	q.start("run", `jobTemplate: {metadata: {labels: {kueue.x-k8s.io/max-exec-time-seconds: "30"}}}`+training)
	q.awaitState("run", "^Failed/Deactivated: step train failed: Kueue gave up on its Job: .*maximum execution time")
	q.await("^$", "get", "jobs,workloads", "-o", "name")
	q.run(cli, "retry", "run", "--name", "again")
	q.wantResumed("again", v1alpha1.OutcomeSucceeded)
	testkit.Equal(t, "gpus", q.kubectl("get", "workloads", "-o", "jsonpath={.items[*].spec.queueName}"))
}

func TestAStepWhoseWorkloadSomeoneDeactivatedSaysSoAndGoesOnLater(t *testing.T) {
	q := newQueue(t)
	q.start("run", training)
	q.awaitPrinted("run", "began:train")
	workload := q.kubectl("get", "workloads", "-o", "jsonpath={.items[0].metadata.name}")
	q.kubectl("patch", "workload", workload, "--type=merge", "-p", `{"spec":{"active":false}}`)
	q.awaitState("run", "^Pending/Deactivated: step train: its Kueue Workload "+workload+" is deactivated")
	q.kubectl("patch", "workload", workload, "--type=merge", "-p", `{"spec":{"active":true}}`)
	q.wantResumed("run", v1alpha1.OutcomeQueued, v1alpha1.OutcomeSucceeded)
}

func TestADebugPodWaitsInTheQueueOfItsStep(t *testing.T) {
	q := newQueue(t)
	q.start("run", "steps: [{name: train, run: 'echo 7 > $ROI_CHECKPOINT/epoch; exit 3'}]")
	q.awaitState("run", "^Failed/StepFailed")
	release := q.occupy()
	var out string
	done := make(chan error, 1)
	go func() {
		var err error
		out, err = q.try("", cli, "debug", "run", "--pod", "--", "sh", "-c", "cat $ROI_CHECKPOINT/epoch")
		done <- err
	}()
	q.awaitWorkloads(1, 1)
	release()
	testkit.Must(t, <-done)
	testkit.Equal(t, "7", out)
	q.awaitWorkloads(0, 0)
}
