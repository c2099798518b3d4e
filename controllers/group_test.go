package controllers_test

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

const groupOfTwo = "steps: [{name: a, replicas: 2, run: x}]\n"

// attemptJob waits for the Job of a run's attempt.
func (w *world) attemptJob(run string, number int) (found *batchv1.Job) {
	w.Helper()
	w.eventually(func() string {
		for _, job := range w.jobs() {
			if job.Labels[v1alpha1.WorkflowLabel] == run && strings.HasSuffix(job.Name, fmt.Sprint("-", number)) {
				found = &job
				return ""
			}
		}
		return fmt.Sprintf("no Job for attempt %d of %s", number, run)
	})
	return found
}

// segment stands for the Job's StepRun in the helpers that find that by a Job's name.
func segment(job *batchv1.Job) *batchv1.Job {
	return &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: job.Labels[v1alpha1.StepRunLabel]}}
}

func (w *world) rank(job *batchv1.Job, rank int, node string, status corev1.PodStatus) *corev1.Pod {
	w.Helper()
	pod := &corev1.Pod{ObjectMeta: *job.Spec.Template.ObjectMeta.DeepCopy(), Spec: *job.Spec.Template.Spec.DeepCopy()}
	pod.Namespace, pod.GenerateName, pod.Spec.NodeName = w.namespace, fmt.Sprintf("%s-%d-", job.Name, rank), node
	pod.Annotations[batchv1.JobCompletionIndexAnnotation] = strconv.Itoa(rank)
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job"))}
	w.must(api.Create(w.Context(), pod))
	w.setStatus(pod, status)
	return pod
}

func (w *world) runRanks(job *batchv1.Job) (zero, one *corev1.Pod) {
	w.Helper()
	zero, one = w.rank(job, 0, "node1", running()), w.rank(job, 1, "node2", running())
	w.await(job.Labels[v1alpha1.WorkflowLabel], "^Running/: ")
	return zero, one
}

func (w *world) services() []corev1.Service {
	var services corev1.ServiceList
	w.list(&services)
	return services.Items
}

func TestOperatorKilledAfterEveryWriteMakesOneJobPerAttempt(t *testing.T) {
	w := emptyWorld(t)
	w.apply("run", "steps: [{name: a, replicas: 2, retries: 1, maxMemory: 1Gi, resources: {limits: {memory: 64Mi}}, run: x}]")
	var jobsCreated atomic.Int32
	ran, lives := map[string]bool{}, 0
	for ; !w.workflow("run").Status.Phase.Final(); lives++ {
		if lives == 60 {
			t.Fatalf("the run gets no further: %+v", w.workflow("run").Status)
		}
		var died atomic.Bool
		w.startOperator(dieAfterOneWrite(&died, &jobsCreated))
		w.eventually(func() string {
			for _, job := range w.jobs() {
				if ran[job.Name] {
					if attempts := w.stepRun(segment(&job)).Status.Attempts; len(attempts) > 0 && attempts[len(attempts)-1].Job > job.Name {
						w.remove(&job) // A Job that is gone must not look like one that never was.
					}
					continue
				}
				ran[job.Name] = true
				switch len(ran) {
				case 1:
					w.rank(&job, 1, "node2", exited(137, "OOMKilled", ""))
					w.failJob(&job, "BackoffLimitExceeded")
				case 2:
					w.rank(&job, 1, "node2", exited(1, "Error", w.report(segment(&job), protocol.Failed, nil)))
					w.failJob(&job, "PodFailurePolicy")
				default:
					w.rank(&job, 0, "node1", exited(0, "Completed", w.report(segment(&job), protocol.Succeeded, nil)))
					w.endJob(&job, `"succeeded":2,"completionTime":"2026-01-01T00:00:01Z"`, "SuccessCriteriaMet", "Complete", "CompletionsReached")
				}
			}
			if !died.Load() {
				return "the operator writes nothing"
			}
			return ""
		})
		w.stop()
	}
	var attempts []string
	for _, attempt := range w.stepRun(segment(w.attemptJob("run", 3))).Status.Attempts {
		attempts = append(attempts, attempt.Outcome+" "+attempt.MemoryLimit)
	}
	testkit.Equal(t, []string{"OutOfMemory 64Mi", "Failed 128Mi", "Succeeded 128Mi"}, attempts)
	if phase := w.workflow("run").Status.Phase; phase != v1alpha1.Succeeded || jobsCreated.Load() != 3 || lives < 12 {
		t.Errorf("%s with %d Jobs, after %d kills", phase, jobsCreated.Load(), lives)
	}
}

func TestAGroupStartsAgainOnlyOnceItsOldPodsHaveEnded(t *testing.T) {
	w := newWorld(t)
	w.startOperator(nil) // Two at once must not make two Jobs.
	w.apply("run", groupOfTwo)
	job := w.attemptJob("run", 1)
	zero, one := w.runRanks(job)
	if service := w.services()[0]; service.Name != zero.Spec.Subdomain || service.Spec.ClusterIP != "None" || !service.Spec.PublishNotReadyAddresses {
		t.Errorf("the Service: %+v", service)
	}
	w.remove(one)
	w.await("run", "^Running/Disrupted: step a: rank 1: the pod was deleted; all ranks start again")
	w.awaitStopped(job, &job.Spec.ActiveDeadlineSeconds)
	w.setStatus(zero, exited(1, "Error", w.report(segment(job), protocol.Failed, nil)))
	w.failJob(job, "DeadlineExceeded")
	w.awaitOutcomes(segment(job), "Disrupted", "")
	w.expectJobs(1)

	w.setStatus(one, exited(protocol.ExitInterrupted, "Error", ""))
	job = w.attemptJob("run", 2)
	zero, _ = w.runRanks(job)
	w.setStatus(zero, exited(0, "Completed", w.report(segment(job), protocol.Succeeded, nil)))
	w.failJob(job, "BackoffLimitExceeded") // A late eviction takes nothing from a step that is committed.
	w.await("run", "^Succeeded")
	w.expectJobs(2)
	w.awaitGone(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: zero.Spec.Subdomain}})
}

func TestTheDeletedJobOfALaterAttemptIsNotMadeAgain(t *testing.T) {
	w := emptyWorld(t)
	var killed atomic.Bool
	w.startOperator(intercept(func(r *http.Request) error {
		if r.Method == http.MethodPatch && len(w.jobs()) == 2 {
			killed.Store(true)
			return errors.New("killed")
		}
		return nil
	}))
	w.apply("run", groupOfTwo)
	w.failJob(w.attemptJob("run", 1), "BackoffLimitExceeded")
	job := w.attemptJob("run", 2)
	w.eventually(func() string { return map[bool]string{false: "the Job is not being recorded"}[killed.Load()] })
	w.stop()
	w.must(api.Create(t.Context(), &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: "trace"}, Source: corev1.EventSource{Component: "job-controller"},
		InvolvedObject: corev1.ObjectReference{Kind: "Job", Namespace: w.namespace, Name: job.Name},
	}))
	w.remove(job)
	w.startOperator(nil)
	w.await("run", "^Failed/JobDeleted")
	w.expectJobs(1)
}

func TestAGroupSaysWhatItWaitsForAndGivesWayToAnOlderOne(t *testing.T) {
	w := newWorld(t)
	unschedulable := corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: "Insufficient cpu"},
	}}
	w.apply("older", groupOfTwo)
	older := w.attemptJob("older", 1)
	w.rank(older, 0, "node1", running())
	w.warning("Job", "FailedCreate", older, "Error creating: exceeded quota: q, requested: pods=1")
	w.await("older", "^Pending/PodRefused: step a: 1 of 2 ranks have a node: exceeded quota")

	time.Sleep(time.Until(older.CreationTimestamp.Add(time.Second))) // Ages are in whole seconds.
	w.apply("younger", groupOfTwo)
	younger := w.attemptJob("younger", 1)
	pods := []*corev1.Pod{w.rank(younger, 0, "node2", running()), w.rank(younger, 1, "", unschedulable)}
	w.await("younger", "^Pending/(Unschedulable: step a: 1 of 2 ranks have a node: Insufficient cpu|GaveWay)")
	w.skip(10 * time.Second)
	w.await("younger", "^Pending/GaveWay: .* step a of run older")
	w.awaitGone(younger)
	for _, pod := range pods {
		w.must(api.Delete(t.Context(), pod, client.GracePeriodSeconds(0)))
	}
	w.expectJobs(1)

	w.rank(older, 1, "node2", inState(corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "no"}}))
	w.await("older", "^Pending/ErrImagePull: step a: rank 1: no")
	w.awaitOutcomes(segment(w.attemptJob("younger", 2)), "GaveWay", "")
}

func TestAPreemptedGroupGetsANewJobUnlessItIsDeactivated(t *testing.T) {
	w := newWorld(t)
	w.apply("run", groupOfTwo+throughQueue)
	job := w.attemptJob("run", 1)
	zero, one := w.runRanks(job)
	w.stop()
	workload := w.deactivate(job, "Deactivated", "")
	for _, pod := range []*corev1.Pod{zero, one} {
		w.must(api.Delete(t.Context(), pod, client.GracePeriodSeconds(0)))
	}
	w.startOperator(nil)
	w.await("run", "^Pending/Deactivated")
	w.awaitOutcomes(segment(job), "Queued")

	w.must(w.patch(workload, `{"spec":{"active":true}}`))
	w.skip(0)
	w.awaitOutcomes(segment(w.attemptJob("run", 2)), "Queued", "")
	w.expectJobs(1)
}

func TestARefusedServiceShowsInTheStatus(t *testing.T) {
	w := emptyWorld(t)
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: "q"}}
	quota.Spec.Hard = corev1.ResourceList{corev1.ResourceServices: {}}
	w.must(api.Create(t.Context(), quota))
	quota.Status = corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: quota.Spec.Hard}
	w.must(api.Status().Update(t.Context(), quota))
	w.apply("run", groupOfTwo)
	w.startOperator(nil)
	w.await("run", "^Pending/JobRefused: step a: its group needs a Service: .*exceeded quota")
	w.expectJobs(0)
	w.remove(quota)
	w.skip(0)
	w.attemptJob("run", 1)
}
