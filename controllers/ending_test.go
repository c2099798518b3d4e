package controllers_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

const withFinally = oneStep + "finally: [{name: z, run: x}]\n"

var unschedulable = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
	{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: "Unschedulable", Message: "no node fits"},
}}

// awaitCountdown waits until the ten minutes of a Job's segment have begun, or until they no longer count.
func (w *world) awaitCountdown(job *batchv1.Job, want bool) {
	w.Helper()
	w.eventually(func() string {
		if since := w.stepRun(job).Status.WaitingSince; (since != nil) != want {
			return fmt.Sprintf("waiting since %v", since)
		}
		return ""
	})
}

func TestAPodOfFinallyHasTenMinutesToStartAfterACancel(t *testing.T) {
	for cause, block := range map[string]func(*world, *batchv1.Job){
		"no node fits":     func(w *world, job *batchv1.Job) { w.pod(job, unschedulable) },
		"pod is starting":  func(w *world, job *batchv1.Job) { w.pod(job, corev1.PodStatus{Phase: corev1.PodPending}) },
		"policy says no":   func(w *world, job *batchv1.Job) { w.warning("Job", "FailedCreate", job, "policy says no") },
		"Job is suspended": func(w *world, job *batchv1.Job) { w.must(w.patch(job, `{"spec":{"suspend":true}}`)) },
	} {
		t.Run(cause, func(t *testing.T) {
			w := newWorld(t)
			w.apply("run", withFinally)
			w.succeed(w.job("a"), nil)
			job := w.job("z")
			block(w, job)
			w.skip(time.Hour) // Without a cancel it may wait.
			w.must(w.patch(w.await("run", "^Running"), `{"spec":{"cancel":true}}`))
			w.awaitCountdown(job, true)
			w.skip(10 * time.Minute)
			w.await("run", "^Failed/Timeout: step z failed: it could not start for 10 minutes.*"+cause)
		})
	}
}

func TestTimeInKueueAndInTheScriptDoesNotCountAgainstFinally(t *testing.T) {
	w := newWorld(t)
	w.apply("run", "timeout: 1h\n"+withFinally+"jobTemplate: {metadata: {labels: {"+v1alpha1.QueueLabel+": gpus}}}")
	w.succeed(w.job("a"), nil)
	job := w.job("z")
	w.skip(time.Hour)
	w.awaitCountdown(job, true)
	w.must(w.patch(job, `{"spec":{"suspend":true}}`))
	w.awaitCountdown(job, false)
	w.skip(time.Hour)
	w.must(w.patch(job, `{"spec":{"suspend":false}}`))
	w.awaitCountdown(job, true)
	pod := w.pod(job, running())
	w.awaitCountdown(job, false)
	w.skip(time.Hour)
	w.setStatus(pod, exited(0, "Completed", w.report(job, protocol.Succeeded, nil)))
	w.complete(job)
	w.await("run", "^Succeeded")
}

func TestCancelFinallyAloneStopsFinally(t *testing.T) {
	w := newWorld(t)
	w.apply("run", withFinally)
	w.succeed(w.job("a"), nil)
	job := w.job("z")
	w.must(w.patch(w.workflow("run"), `{"spec":{"cancelFinally":true}}`))
	w.awaitStopped(job, &job.Spec.ActiveDeadlineSeconds)
	w.failJob(job, "DeadlineExceeded")
	w.await("run", "^Cancelled/Cancelled: .*finally did not run to its end")
}

// webhook denies the creation of a resource whose text holds a word, as a webhook does by default: with 400.
type webhook struct {
	http.RoundTripper
	resource, word string
	off            *atomic.Bool
}

func (h webhook) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodPost || path.Base(req.URL.Path) != h.resource || h.off.Load() {
		return h.RoundTripper.RoundTrip(req)
	}
	body, err := io.ReadAll(req.Body)
	if req.Body = io.NopCloser(bytes.NewReader(body)); err != nil || !bytes.Contains(body, []byte(h.word)) {
		return h.RoundTripper.RoundTrip(req)
	}
	const denial = `{"kind":"Status","apiVersion":"v1","status":"Failure","code":400,"message":"admission webhook \"rules\" denied the request: not today"}`
	return &http.Response{
		StatusCode: http.StatusBadRequest, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(denial)),
	}, nil
}

func (w *world) startBehindWebhook(resource, word string) (off *atomic.Bool) {
	off = new(atomic.Bool)
	w.startOperator(func(next http.RoundTripper) http.RoundTripper { return webhook{next, resource, word, off} })
	return off
}

func TestAJobThatAWebhookDeniesIsTriedAgain(t *testing.T) {
	w := emptyWorld(t)
	off := w.startBehindWebhook("jobs", "")
	w.apply("run", oneStep)
	w.await("run", "^Pending/JobRefused: .*not today")
	off.Store(true)
	w.job("a")
}

func TestARefusedStepRunFailsItsStepAndFinallyRuns(t *testing.T) {
	w := emptyWorld(t)
	w.startBehindWebhook("stepruns", "unwanted")
	w.apply("run", "steps: [{name: a, run: x}, {name: b, run: unwanted, needs: []}]\nfinally: [{name: z, run: x}]")
	w.succeed(w.job("a"), nil)
	w.succeed(w.job("z"), nil)
	w.await("run", "^Failed/Invalid: step b failed: its StepRun was refused: .*not today")
}

func TestAStartedRunThatWouldNowBeInvalidGoesOn(t *testing.T) {
	w := emptyWorld(t)
	w.apply("run", "steps: [{name: a, run: '${{ run.scheduledTime }}'}]\nfinally: [{name: z, run: x}]")
	annotate := func(value string) {
		w.must(w.patch(w.workflow("run"), fmt.Sprintf(`{"metadata":{"annotations":{%q:%s}}}`, v1alpha1.ScheduledTimeAnnotation, value)))
	}
	annotate(`"2026-01-01T00:00:00Z"`)
	w.startOperator(nil)
	job := w.job("a")
	annotate("null")
	w.succeed(job, nil)
	w.succeed(w.job("z"), nil)
	w.await("run", "^Succeeded")
}

func TestARunWithADamagedPlanStopsItsPodsBeforeItFails(t *testing.T) {
	w := newWorld(t)
	w.apply("run", oneStep)
	job := w.job("a")
	w.must(api.Status().Patch(t.Context(), w.workflow("run"), client.RawPatch("application/merge-patch+json", []byte(`{"status":{"plan":{"segments":[7]}}}`))))
	w.awaitStopped(job, &job.Spec.ActiveDeadlineSeconds)
	w.await("run", "^Running/Stopping")
	w.failJob(job, "DeadlineExceeded")
	w.await("run", "^Failed/Invalid: .*no segment 7")
}

// quota allows so many of a resource. No controller counts here, so the test calls freed after a deletion.
func (w *world) quota(name corev1.ResourceName, limit string) (freed func()) {
	hard := corev1.ResourceList{name: resource.MustParse(limit)}
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: "q"}, Spec: corev1.ResourceQuotaSpec{Hard: hard}}
	w.must(api.Create(w.Context(), quota))
	freed = func() {
		w.must(retry.RetryOnConflict(retry.DefaultRetry, func() error {
			w.must(api.Get(w.Context(), w.key("q"), quota))
			quota.Status = corev1.ResourceQuotaStatus{Hard: hard, Used: corev1.ResourceList{name: resource.MustParse("0")}}
			return api.Status().Update(w.Context(), quota)
		}))
	}
	freed()
	return freed
}

func TestARunDeletesItsFinishedChildrenThatFillAQuota(t *testing.T) {
	const steps = "steps: [{name: a, run: x}, {name: b, run: x, isolate: true}]\n"
	for name, c := range map[string]struct {
		resource corev1.ResourceName
		store    string
		deleted  client.Object
		jobs     int
		warned   bool
	}{
		"Jobs":               {"count/jobs.batch", "", &batchv1.Job{}, 1, true},
		"Jobs, with a store": {"count/jobs.batch", "store: {url: 's3://b'}", &batchv1.Job{}, 1, false},
		"ConfigMaps":         {"configmaps", "", &corev1.ConfigMap{}, 2, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			freed := w.quota(c.resource, "1")
			w.apply("run", steps+c.store)
			first := w.job("a")
			w.succeed(first, nil)
			c.deleted.SetName(first.Name)
			w.awaitGone(c.deleted)
			freed()
			w.succeed(w.job("b"), nil)
			status := w.await("run", "^Succeeded").Status
			if got := fmt.Sprint(status.Steps[0].Warnings); strings.Contains(got, "store.url") != c.warned || len(status.Steps[1].Warnings) > 0 {
				t.Errorf("warnings: %s and %s", got, status.Steps[1].Warnings)
			}
			w.expectJobs(c.jobs)
		})
	}
}

func TestOnlyAQuotaThatCountsFinishedPodsDeletesThem(t *testing.T) {
	w := newWorld(t)
	w.apply("other", "steps: [{name: other, run: x}]")
	w.succeed(w.job("other"), nil)
	w.apply("run", "steps: [{name: a, run: x}, {name: b, run: x, isolate: true}]")
	first := w.job("a")
	w.succeed(first, nil)
	second := w.job("b")
	w.warning("Job", "FailedCreate", second, `pods "b" is forbidden: exceeded quota: q, requested: pods=1, used: pods=1, limited: pods=1`)
	w.await("run", "^Running/PodRefused: .*limited: pods=1")
	w.expectJobs(3)
	w.must(api.DeleteAllOf(t.Context(), &corev1.Event{}, client.InNamespace(w.namespace)))
	w.warning("Job", "FailedCreate", second, `pods "b" is forbidden: exceeded quota: q, requested: count/pods=1,cpu=1, used: count/pods=2,cpu=1`)
	w.awaitGone(first)
	w.expectJobs(2)
}

func TestASegmentsOwnConfigMapDoesNotKeepItWaitingForTheQuota(t *testing.T) {
	w := emptyWorld(t)
	w.quota("configmaps", "1")
	off := w.startBehindWebhook("jobs", "")
	w.apply("run", oneStep)
	w.await("run", "^Pending/JobRefused")
	off.Store(true)
	w.job("a")
}
