package controllers_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/notice"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

const (
	notifying = "notify: [{secretName: hook}]\n"
	// invalidStep ends a run at once.
	invalidStep = "steps: [{name: a, run: x, needs: [b]}]\n"
)

func (w *world) noticeJobs() []batchv1.Job {
	return slices.DeleteFunc(w.jobs(), func(job batchv1.Job) bool { return job.Labels[v1alpha1.NoticeLabel] == "" })
}

// noticeJob waits for the Job that sends an event, and returns what it sends.
func (w *world) noticeJob(event v1alpha1.Event) (job *batchv1.Job, body notice.Body) {
	w.Helper()
	w.eventually(func() string {
		for _, candidate := range w.noticeJobs() {
			text, err := base64.StdEncoding.DecodeString(candidate.Spec.Template.Spec.Containers[0].Env[0].Value)
			w.must(err)
			body = notice.Body{}
			if w.must(json.Unmarshal(text, &body)); body.Event == event {
				job = &candidate
				return ""
			}
		}
		return "no Job for the notice " + string(event)
	})
	return job, body
}

// sender is the status of a notice's pod.
func sender(status corev1.PodStatus) corev1.PodStatus {
	status.ContainerStatuses[0].Name = "notify"
	return status
}

// awaitNotices waits for a run's "EVENT/DELIVERY/JOBS: MESSAGE;" of each notice to match a pattern.
func (w *world) awaitNotices(name, pattern string) {
	w.Helper()
	w.eventually(func() (got string) {
		for _, n := range notice.All(&w.workflow(name).Status) {
			got += fmt.Sprintf("%s/%s/%d: %s;", n.Event, n.Delivery, n.Jobs, n.Message)
		}
		if regexp.MustCompile(pattern).MatchString(got) {
			return ""
		}
		return fmt.Sprintf("the notices are %q, want %q", got, pattern)
	})
}

func TestANoticeNamesWhyATimedOutRunWaitedAndHasNoneOfItsSettings(t *testing.T) {
	w := newWorld(t)
	w.apply("run", notifying+oneStep+"timeout: 5m\nnode: nowhere\nenvFrom: [{secretRef: {name: missing}}]")
	step := w.job("a")
	pod := w.pod(step, corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: "Unschedulable", Message: "0/2 nodes are available"},
	}})
	w.must(w.patch(w.await("run", "Unschedulable"), `{"spec":{"notify":[{"secretName":"${{ too late }}"}]}}`))
	w.skip(5 * time.Minute)
	w.awaitStopped(step, &step.Spec.ActiveDeadlineSeconds)
	w.setStatus(pod, corev1.PodStatus{Phase: corev1.PodFailed})
	w.failJob(step, "DeadlineExceeded")

	job, body := w.noticeJob(v1alpha1.EventFailed)
	testkit.Contains(t, body.Text, "timed out after 5m, while step a was waiting: 0/2 nodes are available", "roiergasias get run -n "+w.namespace)
	testkit.Equal(t, &notice.FailedStep{Name: "a", Reason: "Unschedulable", Message: "0/2 nodes are available"}, body.FailedStep)
	spec := job.Spec.Template.Spec
	if main := spec.Containers[0]; main.Image != "runner" || len(main.EnvFrom)+len(spec.NodeSelector) > 0 || main.Env[1].ValueFrom.SecretKeyRef.Name != "hook" {
		t.Errorf("pod: %+v", spec)
	}
}

func TestANoticeSurvivesRestartsAndIsSentOnceDespiteASidecar(t *testing.T) {
	w := newWorld(t)
	w.apply("run", notifying+"steps: [{name: a, run: x, approval: true}]")
	job, body := w.noticeJob(v1alpha1.EventApproval)
	testkit.Equal(t, "roiergasias approve run a -n "+w.namespace, body.Command)
	w.stop()
	status := sender(exited(0, "Completed", ""))
	status.Phase = corev1.PodRunning
	w.pod(job, status)
	w.skip(24 * time.Hour)
	w.awaitNotices("run", "^Approval/Sent/.: ;$")
	w.awaitGone(job)
	w.must(w.patch(w.workflow("run"), `{"spec":{"cancel":true}}`))
	w.noticeJob(v1alpha1.EventCancelled)
	w.awaitNotices("run", "^Approval/Sent/.: ;Cancelled/")
}

func TestANoticesJobThatAKillLeavesBehindGoesWithItsRun(t *testing.T) {
	w := newWorld(t)
	w.apply("run", notifying+"cancel: true\n"+oneStep)
	job, _ := w.noticeJob(v1alpha1.EventCancelled)
	w.awaitNotices("run", "^Cancelled/Sending/1")
	testkit.Equal(t, 0, len(job.OwnerReferences))
	w.stop()
	w.pod(job, sender(exited(0, "Completed", "")))
	for notice.Sending(&w.workflow("run").Status) {
		var died atomic.Bool
		w.startOperator(dieAfterOneWrite(&died, &atomic.Int32{}))
		testkit.Eventually(t, "a write", died.Load)
		w.stop()
	}
	w.must(api.Get(t.Context(), w.key(job.Name), job))
	testkit.Equal(t, true, metav1.IsControlledBy(job, w.workflow("run")))
}

func TestAnInvalidRunWithNoTTLStaysUntilItsNoticeHasLeft(t *testing.T) {
	w := newWorld(t)
	w.apply("run", notifying+invalidStep+"ttlAfterFinished: '0'")
	job, body := w.noticeJob(v1alpha1.EventFailed)
	testkit.Contains(t, body.Reason+": "+body.Message, "Invalid: ", `unknown step "b"`)
	w.awaitNotices("run", "^Failed/Sending/1")
	wf := w.workflow("run")
	w.complete(job)
	w.awaitGone(wf)
}

func TestAScheduleKeepsARunUntilItsNoticeHasLeft(t *testing.T) {
	w := newWorld(t)
	w.must(w.send("CronWorkflow", "nightly", "schedule: '@every 1m'\nfailedJobsHistoryLimit: 0\n"+
		"workflowTemplate: {spec: {image: i, notify: [{secretName: hook, events: [Cancelled]}], steps: [{name: a, run: x, approval: true}]}}"))
	w.awaitCron("^Scheduled")
	w.skip(time.Minute)
	wf := w.awaitOnlyRun("")
	w.must(w.patch(wf, `{"spec":{"cancel":true}}`))
	job, _ := w.noticeJob(v1alpha1.EventCancelled)
	w.awaitNotices(wf.Name, "^Cancelled/Sending/1")
	w.complete(job)
	w.awaitGone(wf)
}

func TestANoticeThatIsNotSentSaysWhy(t *testing.T) {
	for name, c := range map[string]struct {
		happen func(*world, *batchv1.Job)
		want   string
	}{
		"the receiver is down": {func(w *world, job *batchv1.Job) {
			w.pod(job, sender(exited(1, "Error", "the receiver answered 503")))
		}, "the receiver answered 503"},
		"no key": {func(w *world, job *batchv1.Job) {
			w.pod(job, sender(inState(corev1.PodPending, corev1.ContainerState{
				Waiting: &corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError", Message: "couldn't find key url"},
			})))
			w.awaitNotices("run", "^Failed/Sending/1: couldn't find key url")
			w.skip(10 * time.Minute)
		}, "gave up after 10 minutes: couldn't find key url"},
		"a quota": {func(w *world, job *batchv1.Job) {
			w.warning("Job", "FailedCreate", job, "Error creating: exceeded quota: cpu")
			w.skip(10 * time.Minute)
		}, "gave up after 10 minutes: its pod was refused: exceeded quota"},
		"a queue": {func(w *world, job *batchv1.Job) {
			w.must(w.patch(w.workflow("run"), `{"metadata":{"labels":{"`+v1alpha1.QueueLabel+`":"gpus"}}}`))
			w.must(w.patch(job, `{"spec":{"suspend":true}}`))
			w.eventually(func() string {
				if w.noticeJobs()[0].Labels[v1alpha1.QueueLabel] != "gpus" {
					return "the Job has not joined the queue"
				}
				return ""
			})
			w.skip(10 * time.Minute)
		}, "gave up after 10 minutes: its Job is suspended"},
		"its Jobs vanish": {func(w *world, job *batchv1.Job) {
			for n := range 3 {
				w.awaitNotices("run", fmt.Sprint("^Failed/Sending/", n+1))
				w.remove(job)
			}
		}, "its Job was deleted 3 times"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply("run", notifying+invalidStep)
			job, _ := w.noticeJob(v1alpha1.EventFailed)
			w.awaitNotices("run", "^Failed/Sending/1")
			c.happen(w, job)
			w.awaitNotices("run", "^Failed/NotSent/.: "+c.want)
			w.awaitGone(job)
			w.await("run", "^Failed/Invalid")
		})
	}
}

func TestANoticeMakesRoomInAQuotaThatItsRunFills(t *testing.T) {
	w := newWorld(t)
	w.apply("run", notifying+oneStep)
	step := w.job("a")
	one := corev1.ResourceList{"count/jobs.batch": resource.MustParse("1")}
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: "jobs"}, Spec: corev1.ResourceQuotaSpec{Hard: one}}
	w.must(api.Create(t.Context(), quota))
	quota.Status = corev1.ResourceQuotaStatus{Hard: one, Used: one}
	w.must(api.Status().Update(t.Context(), quota))
	w.succeed(step, map[string]string{"accuracy": "0.9"})
	w.awaitGone(step)
	w.awaitNotices("run", "^Succeeded/Sending/0: its Job was refused: .*exceeded quota")
	w.remove(quota)
	_, body := w.noticeJob(v1alpha1.EventSucceeded)
	testkit.Equal(t, map[string]string{"accuracy": "0.9"}, body.Values)
}

func TestNotifyThatIsAddedToAFinishedRunSendsNothing(t *testing.T) {
	w := newWorld(t)
	w.apply("old", invalidStep)
	w.must(w.patch(w.await("old", "^Failed"), `{"spec":{"notify":[{"secretName":"hook"}]}}`))
	w.skip(0)
	w.apply("new", notifying+invalidStep)
	w.awaitNotices("new", "^Failed/Sending/1")
	w.expectJobs(1)
}
