package controllers_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

const (
	day          = 24 * time.Hour
	watchesData  = "schedule: '@every 24h'\nchanged: [s3://ml/data/]\n"
	oneStepToRun = "\nworkflowTemplate: {spec: {image: i, steps: [{name: a, run: x}]}}"
)

func watching(t *testing.T, spec string) *world {
	w := newWorld(t)
	w.must(w.send("CronWorkflow", "nightly", watchesData+spec))
	return w
}

func (w *world) nightly() *v1alpha1.CronWorkflow {
	cron := &v1alpha1.CronWorkflow{}
	w.must(api.Get(w.Context(), w.key("nightly"), cron))
	return cron
}

// pass is skip without a restart: a new annotation wakes the reconciler.
func (w *world) pass(d time.Duration) {
	w.Helper()
	w.skew.Add(int64(d))
	w.must(w.patch(w.nightly(), fmt.Sprintf(`{"metadata":{"annotations":{"now":%q}}}`, w.Now())))
}

func (w *world) lookPods() []corev1.Pod {
	var pods corev1.PodList
	w.must(api.List(w.Context(), &pods, client.InNamespace(w.namespace), client.HasLabels{v1alpha1.LookLabel}))
	return pods.Items
}

// lookPod waits for a look's pod that has not started.
func (w *world) lookPod() *corev1.Pod {
	w.Helper()
	var pods []corev1.Pod
	w.eventually(func() string {
		if pods = w.lookPods(); len(pods) != 1 || len(pods[0].Status.ContainerStatuses) > 0 {
			return fmt.Sprintf("%d pods look; %+v", len(pods), w.nightly().Status)
		}
		return ""
	})
	return &pods[0]
}

func finds(digest string) corev1.PodStatus {
	return exited(0, "Completed", string(protocol.Listing{Digest: digest, Objects: 2}.Encode()))
}

// lookEnds waits until no look is left, not even its pod, and the result matches a pattern. It returns the pattern's group.
func (w *world) lookEnds(pattern string) string {
	w.Helper()
	var status *v1alpha1.ChangedStatus
	w.eventually(func() string {
		if status = w.nightly().Status.Changed; status.Looking != nil {
			return fmt.Sprintf("it looks: %+v", status.Looking)
		}
		return ""
	})
	match := regexp.MustCompile(pattern).FindStringSubmatch(string(status.Result) + ": " + status.Message)
	if match == nil || len(w.lookPods()) > 0 || w.Since(status.LastLookTime.Time) > time.Hour {
		w.Fatalf("%d pods are left, and the look ended as %+v; want %s", len(w.lookPods()), status, pattern)
	}
	return match[len(match)-1]
}

func (w *world) nextLook(status corev1.PodStatus, pattern string) string {
	w.Helper()
	w.pass(day)
	w.setStatus(w.lookPod(), status)
	w.pass(0)
	return w.lookEnds(pattern)
}

const startedRun = `^Changed: a change started (\S+) \(2 objects\)$`

// starts goes to the next time, at which this data must start a run.
func (w *world) starts(digest string) string {
	w.Helper()
	return w.workflow(w.nextLook(finds(digest), startedRun)).Name
}

// idles goes to the next time, at which this data must be taken for that of a run.
func (w *world) idles(digest, run string) {
	w.Helper()
	last := w.nightly().Status.LastScheduleTime
	w.nextLook(finds(digest), "^Unchanged: no change since "+run+" ")
	testkit.Equal(w, last, w.nightly().Status.LastScheduleTime)
}

func (w *world) finishStep(run string) {
	w.Helper()
	w.eventually(func() string {
		for _, job := range w.jobs() {
			if job.Labels[v1alpha1.WorkflowLabel] == run {
				w.succeed(&job, nil)
				return ""
			}
		}
		return "no Job for " + run
	})
}

func (w *world) finish(run string) {
	w.Helper()
	w.finishStep(run)
	w.await(run, "^Succeeded")
}

func (w *world) fail(run string) {
	w.Helper()
	w.must(api.Status().Patch(w.Context(), w.workflow(run), client.RawPatch("application/merge-patch+json", []byte(`{"status":{"phase":"Failed"}}`))))
}

func (w *world) runNames() (names []string) {
	var runs v1alpha1.WorkflowList
	w.list(&runs)
	for _, wf := range runs.Items {
		names = append(names, wf.Name)
	}
	return names
}

func TestOnlyAChangeStartsARun(t *testing.T) {
	w := watching(t, "successfulJobsHistoryLimit: 1"+oneStepToRun)
	w.nextLook(exited(0, "Completed", string(protocol.Listing{Digest: "none", Empty: []int{0}}.Encode())), "^Empty: nothing at s3://ml/data/$")
	first := w.starts("A")
	w.idles("A", first)
	w.finish(first)
	w.idles("A", first)
	testkit.Equal(t, []string{first}, w.runNames())
	w.awaitCron(`^Scheduled: no change since ` + first + ` \(2 objects\); next look at `)
	w.finish(w.starts("B"))
	w.starts("A")
}

func TestRunsThatEndOutOfOrder(t *testing.T) {
	w := watching(t, oneStepToRun)
	a, b := w.starts("A"), w.starts("B")
	w.finish(b)
	w.finish(a)
	w.idles("B", b)
	w.starts("C")
	w.starts("B") // The run for C has not ended, and will replace the results for B.
}

func TestAFailedOrDeletedRunIsTriedAgain(t *testing.T) {
	w := watching(t, "failedJobsHistoryLimit: 0"+waitingTemplate)
	cancelled := w.workflow(w.starts("A"))
	w.must(w.patch(cancelled, `{"spec":{"cancel":true}}`))
	w.awaitGone(cancelled)
	w.fail(w.starts("A"))
	w.remove(w.workflow(w.starts("A")))
	w.starts("A")
}

func TestReadyNamesAFailedRunUntilOneSucceeds(t *testing.T) {
	w := watching(t, oneStepToRun)
	says := func(pattern string) {
		t.Helper()
		w.eventually(func() string {
			if message := w.nightly().Status.Conditions[0].Message; !regexp.MustCompile(pattern).MatchString(message) {
				return message
			}
			return ""
		})
	}
	failed := w.starts("A")
	w.fail(failed)
	says(`objects\); ` + failed + " failed; next look")
	next := w.starts("A")
	says(next + ` \(2 objects\); ` + failed + " failed; next look")
	w.finish(next)
	says(`objects\); next look`)
}

func TestASuccessOutlivesItsRun(t *testing.T) {
	for name, spec := range map[string]string{
		"no history": "successfulJobsHistoryLimit: 0" + oneStepToRun,
		"a TTL":      "workflowTemplate: {spec: {image: i, ttlAfterFinished: 1s, steps: [{name: a, run: x}]}}",
	} {
		t.Run(name, func(t *testing.T) {
			w := watching(t, spec)
			run := w.workflow(w.starts("A"))
			w.finishStep(run.Name)
			w.awaitGone(run)
			w.idles("A", run.Name)
		})
	}
}

func TestASuccessIsRecordedBeforeAUserCanSeeItAndDeleteTheRun(t *testing.T) {
	w := watching(t, oneStepToRun)
	run := w.starts("A")
	w.stop()
	var refused atomic.Int32
	w.startOperator(intercept(func(r *http.Request) error {
		if r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/cronworkflows/") {
			refused.Add(1)
			return http.ErrAbortHandler
		}
		return nil
	}))
	w.finishStep(run)
	w.eventually(func() string {
		if refused.Load() < 5 {
			return "the success is not recorded"
		}
		return ""
	})
	w.stop()
	if w.workflow(run).Status.Phase.Final() {
		t.Fatal("the run has ended, and the CronWorkflow does not know")
	}
	w.startOperator(nil)
	w.remove(w.await(run, "^Succeeded"))
	w.idles("A", run)
}

func TestARetryStandsForItsChange(t *testing.T) {
	w := watching(t, oneStepToRun)
	failed := w.workflow(w.starts("A"))
	w.fail(failed.Name)
	w.must(api.Create(t.Context(), &v1alpha1.Workflow{Spec: failed.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: w.namespace, Name: "retry", Annotations: failed.Annotations, Labels: map[string]string{v1alpha1.RetryForLabel: string(w.nightly().UID)},
	}}))
	w.idles("A", "retry")
	w.finish("retry")
	w.remove(w.workflow("retry"))
	w.idles("A", "retry")
}

func TestReplaceDeletesARunOnlyForOtherData(t *testing.T) {
	w := watching(t, "concurrencyPolicy: Replace"+waitingTemplate)
	first := w.starts("A")
	w.idles("A", first)
	testkit.Equal(t, []string{first}, w.runNames())
	second := w.starts("B")
	testkit.Equal(t, []string{second}, w.runNames())
}

func TestForbidLooksOnceTheRunHasEnded(t *testing.T) {
	w := watching(t, "concurrencyPolicy: Forbid"+oneStepToRun)
	first := w.starts("A")
	w.pass(day)
	if cron := w.awaitCron("waits for " + first); cron.Status.Changed.Looking != nil {
		t.Fatal("it looks while a run is active")
	}
	w.finish(first)
	pod := w.lookPod()

	triggered := cronspec.NewRun(w.nightly(), w.Now().Add(time.Hour))
	triggered.Labels[v1alpha1.StartedByLabel] = v1alpha1.StartedByTrigger
	w.must(api.Create(t.Context(), triggered))
	w.setStatus(pod, finds("B"))
	w.awaitCron("waits for " + triggered.Name)
	w.awaitGone(pod)
	w.finish(triggered.Name)
	w.setStatus(w.lookPod(), finds("B"))
	if second := w.lookEnds(startedRun); second == first {
		t.Error("the triggered run hid the change")
	}
}

func TestAnEditOutdatesALook(t *testing.T) {
	w := watching(t, oneStepToRun)
	w.finish(w.starts("A"))
	w.pass(day)
	pod := w.lookPod()
	w.must(w.patch(w.nightly(), `{"spec":{"suspend":true}}`))
	w.awaitGone(pod)
	w.awaitCron("^Suspended")
	w.must(w.patch(w.nightly(), `{"spec":{"suspend":false,"changed":["s3://ml/other/"]}}`))
	testkit.Equal(t, []string{"s3://ml/other/"}, w.lookPod().Spec.Containers[0].Args)

	w.must(w.patch(w.nightly(), `{"spec":{"changed":null}}`))
	w.awaitCron("^Scheduled: next run at")
	w.must(w.patch(w.nightly(), `{"spec":{"changed":["s3://ml/data/"]}}`))
	w.starts("A") // The run in between had other data, for all that is known.
}

func TestAnOldAnswerIsNotUsed(t *testing.T) {
	w := watching(t, oneStepToRun)
	w.pass(day)
	pod := w.lookPod()
	w.stop()
	w.setStatus(pod, finds("A"))
	w.skip(time.Hour)
	w.awaitGone(pod)
	w.setStatus(w.lookPod(), finds("B"))
	w.idles("B", w.lookEnds(startedRun))
}

func TestAFailedLookIsNeitherAChangeNorNone(t *testing.T) {
	w := watching(t, oneStepToRun)
	run := w.starts("A")
	w.finish(run)
	w.nextLook(exited(1, "Error", string(protocol.Listing{Error: "access denied"}.Encode())), "^Failed: ")
	w.awaitCron("^LookFailed: the look failed: access denied; next look at ")

	w.pass(day)
	w.setStatus(w.lookPod(), inState(corev1.PodPending, corev1.ContainerState{
		Waiting: &corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError", Message: `secret "keys" not found`},
	}))
	w.awaitCron(`^LookHeldUp: .*secret "keys" not found`)
	w.pass(11 * time.Minute)
	w.lookEnds(`^Failed: .*within 10 minutes: secret "keys" not found`)

	w.pass(day)
	for range 3 {
		w.setStatus(w.lookPod(), exited(137, "OOMKilled", ""))
	}
	w.lookEnds("^Failed: .*3 pods ended without an answer: OOMKilled")
	w.idles("A", run)
	testkit.Equal(t, []string{run}, w.runNames())
}

func TestAQuotaHoldsALookUpForABoundedTime(t *testing.T) {
	w := watching(t, oneStepToRun)
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: "full"}}
	quota.Spec.Hard = corev1.ResourceList{corev1.ResourcePods: {}}
	w.must(api.Create(t.Context(), quota))
	quota.Status = corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: quota.Spec.Hard}
	w.must(api.Status().Update(t.Context(), quota))
	w.pass(day)
	w.awaitCron("^LookHeldUp: .*exceeded quota: full")
	w.pass(11 * time.Minute)
	w.lookEnds("^Failed: .*exceeded quota: full")
}

func TestOperatorKilledAfterEveryWriteStartsOneRunPerChange(t *testing.T) {
	w := emptyWorld(t)
	w.must(w.send("CronWorkflow", "nightly", watchesData+waitingTemplate))
	for _, result := range []v1alpha1.LookResult{v1alpha1.LookChanged, v1alpha1.LookUnchanged} {
		w.skew.Add(int64(day))
		over := func() bool {
			status := w.nightly().Status.Changed
			return status != nil && status.Result == result && status.Looking == nil
		}
		for !over() {
			var died atomic.Bool
			w.startOperator(dieAfterOneWrite(&died, &atomic.Int32{}))
			w.eventually(func() string {
				for _, pod := range w.lookPods() {
					if len(pod.Status.ContainerStatuses) == 0 {
						w.setStatus(&pod, finds("A"))
					}
				}
				if !died.Load() {
					return "the operator writes nothing"
				}
				return ""
			})
			w.stop()
		}
		if runs := w.runNames(); len(runs) != 1 || len(w.lookPods()) > 0 {
			t.Fatalf("runs %v, and %d pods", runs, len(w.lookPods()))
		}
	}
}

// Two operators see each other's writes late, as one with a stale cache does.
func TestTwoOperatorsStartOneRunPerChange(t *testing.T) {
	w := emptyWorld(t)
	w.must(w.send("CronWorkflow", "nightly", watchesData+waitingTemplate))
	w.skew.Add(int64(day))
	w.startOperator(nil)
	w.startOperator(nil)
	w.setStatus(w.lookPod(), finds("A"))
	testkit.Equal(t, []string{w.lookEnds(startedRun)}, w.runNames())
}

func TestALooksPodHasTheStepsIdentityButNotItsPlace(t *testing.T) {
	w := watching(t, `workflowTemplate: {spec: {image: i, node: big, params: {region: eu}, store: {url: s3://ml/store, secretName: store},
  resources: {limits: {nvidia.com/gpu: "1"}}, env: {AWS_REGION: "${{ params.region }}", PRICE: "$$(HOME)", RUN: "${{ run.name }}"},
  jobTemplate: {spec: {template: {metadata: {labels: {team: ml, kueue.x-k8s.io/queue-name: gpus}}, spec: {
    serviceAccountName: reader, priorityClassName: high, tolerations: [{operator: Exists}], securityContext: {runAsUser: 0},
    volumes: [{name: ca, configMap: {name: ca}}, {name: data, persistentVolumeClaim: {claimName: data}}],
    containers: [{name: main, volumeMounts: [{name: ca, mountPath: /ca}, {name: data, mountPath: /data}]}, {name: side, image: i}]}}}},
  steps: [{name: a, run: x}, {name: b, run: x, download: [{url: s3://ml/data/a.csv, path: a}], envFrom: [{secretRef: {name: keys}}]}]}}`)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.namespace}}
	w.must(w.patch(namespace, `{"metadata":{"labels":{"pod-security.kubernetes.io/enforce":"restricted"}}}`))
	w.pass(day)
	pod := w.lookPod()
	spec, main := pod.Spec, pod.Spec.Containers[0]
	testkit.Equal(t, map[string]string{"team": "ml", v1alpha1.LookLabel: "nightly"}, pod.Labels)
	testkit.Equal(t, []corev1.EnvVar{{Name: "ROI_LOOK_AWS_REGION", Value: "eu"}, {Name: "ROI_LOOK_PRICE", Value: "$$$$(HOME)"}}, main.Env)
	testkit.Equal(t, []corev1.VolumeMount{{Name: "ca", MountPath: "/ca", ReadOnly: true}}, main.VolumeMounts)
	testkit.Equal(t, []string{"runner", "reader", "keys", "store"},
		[]string{main.Image, spec.ServiceAccountName, main.EnvFrom[0].SecretRef.Name, main.EnvFrom[1].SecretRef.Name})
	if len(spec.Containers) != 1 || len(spec.Volumes) != 1 || spec.NodeSelector != nil || len(main.Resources.Limits) != 2 {
		t.Errorf("pod: %+v", spec)
	}
}
