package controllers_test

import (
	"errors"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

const aheadPair = `
handoff: Ahead
resources: {limits: {example.com/gpu: 1}}
steps: [{name: a, run: x}, {name: b, node: two, retries: 1, run: "x ${{ steps.a.from }}"}]
`

// heldPair is a run whose first pod runs, and whose second is held.
type heldPair struct {
	*logs
	first, held *corev1.Pod
	heldJob     *batchv1.Job
}

func startHeldPair(t *testing.T) *heldPair {
	l, first := startSharedPod(t, aheadPair, false)
	p := &heldPair{logs: l, first: first, heldJob: l.world.job("b")}
	p.held = l.pod(p.heldJob, running())
	p.awaitMessageOfB("held on node node1")
	return p
}

func (p *heldPair) awaitMessageOfB(want string) {
	p.Helper()
	p.eventually(func() string {
		if got := p.workflow("run").Status.Steps[1]; got.Phase != v1alpha1.Pending || !strings.Contains(got.Message, want) {
			return "b is " + string(got.Phase) + ": " + got.Message
		}
		return ""
	})
}

func TestAHeldPodWithoutANodeSaysSo(t *testing.T) {
	l, _ := startSharedPod(t, aheadPair, false)
	full := corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: "Insufficient cpu"}
	l.podOn("", l.world.job("b"), corev1.PodStatus{Conditions: []corev1.PodCondition{full}})
	(&heldPair{logs: l}).awaitMessageOfB("has no node yet: Insufficient cpu")
}

// finalNote writes the last note of a pod with one step.
func (l *logs) finalNote(pod *corev1.Pod) {
	report := protocol.Report{Steps: []protocol.StepReport{{State: protocol.Succeeded, Start: time.Now(), Values: map[string]string{"from": "note"}}}}
	note := protocol.Mark("s", nil, 1)
	note.Report = report.Encode(&protocol.Work{Steps: make([]protocol.Step, 1)}, true)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.texts[pod.Name] = (&protocol.Notes{Key: string(pod.UID)}).Write(note) + "\n"
}

func (w *world) workOf(pod *corev1.Pod) string {
	w.must(api.Get(w.Context(), w.key(pod.Name), pod))
	return pod.Annotations[v1alpha1.WorkAnnotation]
}

func (w *world) awaitWork(pod *corev1.Pod, want string) {
	w.Helper()
	w.eventually(func() string {
		if got := w.workOf(pod); !strings.Contains(got, want) {
			return "the pod's work is " + got
		}
		return ""
	})
}

func TestAHeldPodAndItsReplacementGetTheWorkOnceTheNoteHasEndedTheStepBefore(t *testing.T) {
	p := startHeldPair(t)
	testkit.Equal(t, protocol.HoldCommand, p.held.Spec.Containers[0].Command[1])
	testkit.Equal(t, "", p.workOf(p.held))
	turn := time.Now()
	p.finalNote(p.first)
	p.awaitWork(p.held, `"steps.a.from":"note"`)
	p.awaitSteps("Succeeded/note Running")
	if started := p.workflow("run").Status.Steps[1].StartTime; started.Time.Before(turn) {
		t.Errorf("b started at %v, before its turn at %v", started, turn)
	}

	// The first Job may complete by itself, but it must not replace a pod that is lost now.
	if p.world.job("a").Spec.ActiveDeadlineSeconds != nil {
		t.Error("the first Job was stopped while its runner was exiting")
	}
	p.must(api.Delete(t.Context(), p.first, client.GracePeriodSeconds(0)))
	p.awaitStopped(p.job, &p.job.Spec.ActiveDeadlineSeconds)

	p.setStatus(p.held, exited(1, "Error", p.report(p.heldJob, protocol.Failed, nil)))
	second := p.pod(p.heldJob, running())
	p.awaitWork(second, `"steps.a.from":"note"`)
	p.finalNote(second)
	p.await("run", "^Succeeded")
	p.awaitSteps("Succeeded/note Succeeded/note")
	p.expectJobs(2)
}

func TestAHeldPodLeavesAndItsStepStartsAsByDefault(t *testing.T) {
	unschedulable := func(w *world, job *batchv1.Job) *corev1.Pod {
		return w.pod(job, corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable,
			Message: "0/1 nodes are available: 1 Insufficient example.com/gpu.",
		}}})
	}
	for want, trouble := range map[string]func(*heldPair){
		"was lost": func(p *heldPair) { p.setStatus(p.held, exited(137, "OOMKilled", "")) },
		"could not start ahead": func(p *heldPair) {
			p.setStatus(p.held, inState(corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}}))
		},
		"a queue holds": func(p *heldPair) { p.must(p.patch(p.heldJob, `{"spec":{"suspend":true}}`)) },
		"gave way to step a": func(p *heldPair) {
			p.setStatus(p.first, exited(protocol.ExitInterrupted, "Error", ""))
			p.first = unschedulable(p.world, p.job)
		},
		"gave way to another run": func(p *heldPair) {
			p.apply("other", "steps: [{name: o, run: x}]")
			unschedulable(p.world, p.world.job("o"))
		},
	} {
		t.Run(want, func(t *testing.T) {
			p := startHeldPair(t)
			trouble(p)
			p.awaitMessageOfB(want)
			p.awaitGone(p.heldJob)
			p.awaitGone(&corev1.ConfigMap{ObjectMeta: p.heldJob.ObjectMeta})
			p.setStatus(p.first, exited(0, "Completed", p.report(p.job, protocol.Succeeded, map[string]string{"from": "report"})))
			job := p.world.job("b")
			testkit.Equal(t, protocol.RunCommand, job.Spec.Template.Spec.Containers[0].Command[1])
			p.succeed(job, nil)
			p.await("run", "^Succeeded")
			testkit.Equal(t, 1, len(p.stepRun(job).Status.Attempts))
			testkit.Equal(t, "", p.workOf(p.held))
		})
	}
}

func TestAFailureDeletesTheHeldStepRun(t *testing.T) {
	p := startHeldPair(t)
	p.setStatus(p.first, exited(1, "Error", p.report(p.job, protocol.Failed, nil)))
	p.await("run", "^Failed")
	p.awaitSteps("Failed Skipped")
	var left v1alpha1.StepRunList
	p.list(&left)
	testkit.Equal(t, 1, len(left.Items))
	testkit.Equal(t, "", p.workOf(p.held))
}

func TestOperatorKilledAfterEveryWriteRunsAHeldStepOnce(t *testing.T) {
	w := emptyWorld(t)
	w.apply("run", aheadPair)
	var jobsCreated atomic.Int32
	pods, jobs, ran := map[string]*corev1.Pod{}, map[string]*batchv1.Job{}, map[string]bool{}
	play := func() {
		for _, job := range w.jobs() {
			if step := job.Labels[v1alpha1.StepLabel]; jobs[step] == nil {
				jobs[step], pods[step] = &job, w.pod(&job, running())
			}
		}
		for step, pod := range pods {
			if turn := step == "a" && pods["b"] != nil || w.workOf(pod) != ""; turn && !ran[step] {
				ran[step] = true
				w.setStatus(pod, exited(0, "Completed", w.report(jobs[step], protocol.Succeeded, map[string]string{"from": "report"})))
			}
		}
	}
	for !w.workflow("run").Status.Phase.Final() {
		var died atomic.Bool
		w.startOperator(dieAfterOneWrite(&died, &jobsCreated))
		w.eventually(func() string {
			if play(); !died.Load() {
				return "the operator writes nothing"
			}
			return ""
		})
		w.stop()
	}
	testkit.Equal(t, v1alpha1.Succeeded, w.workflow("run").Status.Phase)
	testkit.Equal(t, int32(2), jobsCreated.Load())
	w.awaitWork(pods["b"], `"steps.a.from":"report"`)
}

func TestAPodThatCannotBeAnnotatedIsNotHeld(t *testing.T) {
	w := emptyWorld(t)
	w.startOperator(intercept(func(r *http.Request) error {
		if r.Method == http.MethodPatch && path.Base(path.Dir(r.URL.Path)) == "pods" {
			return errors.New("denied")
		}
		return nil
	}))
	w.apply("run", aheadPair)
	w.pod(w.job("a"), running())
	job := w.job("b")
	w.pod(job, running())
	w.awaitGone(job)
}
