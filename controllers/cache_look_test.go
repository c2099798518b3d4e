package controllers_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

const cachedChain = `store: {url: "s3://b", secretName: store}
envFrom: [{secretRef: {name: token}}]
jobTemplate: {spec: {template: {metadata: {labels: {identity: "yes", kueue.x-k8s.io/queue-name: q}}, spec: {serviceAccountName: trainer}}}}
steps:
  - {name: a, run: x, cache: true, node: one}
  - {name: b, run: x, cache: true, node: two, resources: {limits: {nvidia.com/gpu: 1}}}
`

func (w *world) cacheLooks() []corev1.Pod {
	var pods corev1.PodList
	w.must(api.List(w.Context(), &pods, client.InNamespace(w.namespace), client.HasLabels{v1alpha1.CacheLookLabel}))
	return pods.Items
}

// cacheLook waits until the run has recorded the start of a look.
func (w *world) cacheLook() *corev1.Pod {
	w.Helper()
	w.eventually(func() string {
		if record := w.workflow("run").Status.Plan; record == nil || record.CacheLooks.Current == nil || record.CacheLooks.Current.StartTime == nil {
			return "no look has started"
		}
		return ""
	})
	return &w.cacheLooks()[0]
}

// findAll answers that all which the pod was asked for is a hit.
func (w *world) findAll(pod *corev1.Pod) {
	configMap, request, answer := &corev1.ConfigMap{}, protocol.HitRequest{}, protocol.HitAnswer{}
	w.must(api.Get(w.Context(), w.key(pod.Name), configMap))
	w.must(json.Unmarshal([]byte(configMap.Data[protocol.WorkKey]), &request))
	for _, segment := range request.Segments {
		work, err := protocol.DecodeWork(segment.Works[0])
		w.must(err)
		report := protocol.Report{Steps: []protocol.StepReport{{State: protocol.Cached, Start: w.Now(), Values: map[string]string{"v": "1"}}}}
		answer.Hits = append(answer.Hits, protocol.Hit{Segment: segment.Number, Report: string(report.Encode(work, true))})
	}
	w.setStatus(pod, exited(0, "Completed", answer.Encode()))
}

func TestOneLookFindsAChainOfHitsThoughTheOperatorIsKilledAfterEveryWrite(t *testing.T) {
	w := emptyWorld(t)
	w.apply("run", cachedChain)
	var looks []corev1.Pod
	for !w.workflow("run").Status.Phase.Final() {
		var died atomic.Bool
		w.startOperator(dieAfterOneWrite(&died, &atomic.Int32{}))
		w.eventually(func() string {
			for _, pod := range w.cacheLooks() {
				if len(pod.Status.ContainerStatuses) == 0 {
					looks = append(looks, pod)
					w.findAll(&pod)
				}
			}
			if !died.Load() {
				return "the operator writes nothing"
			}
			return ""
		})
		w.stop()
	}
	step := w.await("run", "^Succeeded").Status.Steps[1]
	testkit.Equal(t, []any{v1alpha1.ReasonCached, "1"}, []any{step.Reason, step.Values["v"]})
	var configMaps corev1.ConfigMapList
	w.list(&configMaps)
	testkit.Equal(t, []int{1, 0, 0, 0}, []int{len(looks), len(w.cacheLooks()), len(w.jobs()), len(configMaps.Items)})

	spec := looks[0].Spec
	testkit.Equal(t, map[string]string{"identity": "yes", v1alpha1.CacheLookLabel: "run"}, looks[0].Labels)
	testkit.Equal(t, []any{"trainer", "runner", 0, 2}, []any{spec.ServiceAccountName, spec.Containers[0].Image, len(spec.NodeSelector), len(spec.Containers[0].Resources.Limits)})
	var sources []string
	for _, source := range spec.Containers[0].EnvFrom {
		sources = append(sources, fmt.Sprint(source.Prefix, source.SecretRef.Name))
	}
	testkit.Equal(t, []string{"token", protocol.KeyEnvPrefix + "token", protocol.StoreEnvPrefix + "store"}, sources)
}

func TestAnEventTellsOfAMissBeforeItsStepHasANode(t *testing.T) {
	w := newWorld(t)
	w.apply("run", cachedChain)
	answer := protocol.HitAnswer{Done: "1-2", Miss: "step a: the script changed"}
	w.setStatus(w.cacheLook(), exited(0, "Completed", answer.Encode()))
	testkit.Eventually(t, "the event", func() bool {
		var events corev1.EventList
		w.list(&events)
		return slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return e.Reason == "CacheMiss" && e.Message == answer.Miss })
	})
}

func TestWhateverStopsALookLeavesTheStepToItsOwnPod(t *testing.T) {
	unschedulable := corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}
	for name, trouble := range map[string]func(*world, *corev1.Pod){
		"no node": func(w *world, pod *corev1.Pod) {
			w.setStatus(pod, corev1.PodStatus{Conditions: []corev1.PodCondition{unschedulable}})
		},
		"no image": func(w *world, pod *corev1.Pod) {
			w.setStatus(pod, inState(corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}}))
		},
		"a crash":  func(w *world, pod *corev1.Pod) { w.setStatus(pod, exited(2, "Error", "panic")) },
		"deleted":  func(w *world, pod *corev1.Pod) { w.remove(pod) },
		"no start": func(w *world, _ *corev1.Pod) { w.skew.Add(int64(21 * time.Second)) },
		"a hang": func(w *world, pod *corev1.Pod) {
			w.setStatus(pod, running())
			w.skew.Add(int64(61 * time.Second))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply("run", cachedChain)
			trouble(w, w.cacheLook())
			w.job("a")
			testkit.Eventually(t, "the look's pod to go", func() bool { return len(w.cacheLooks()) == 0 })
		})
	}
}

func TestALookThatIsRefusedOrHasNoVolumeIsLeftOut(t *testing.T) {
	w := newWorld(t)
	w.apply("claim", "store: {claimName: none}\nsteps: [{name: c, run: x, cache: true}]")
	w.job("c")
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: "full"}}
	quota.Spec.Hard = corev1.ResourceList{corev1.ResourcePods: {}}
	w.must(api.Create(t.Context(), quota))
	quota.Status = corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: quota.Spec.Hard}
	w.must(api.Status().Update(t.Context(), quota))
	w.apply("run", cachedChain)
	w.job("a")
	testkit.Equal(t, 0, len(w.cacheLooks()))
}

func TestALookWaitsBrieflyForTheQuotaThatTheStepBeforeFills(t *testing.T) {
	refused := func(t *testing.T) *world {
		w := newWorld(t)
		w.apply("run", "store: {url: 's3://b'}\nsteps: [{name: a, run: x}, {name: b, run: x, cache: true, node: two}]")
		job := w.job("a")
		// The step ends in the future, so that a slow machine does not use up the wait.
		report := protocol.Report{Steps: []protocol.StepReport{{State: protocol.Succeeded, Start: w.Now(), Took: time.Hour}}}
		w.pod(job, exited(0, "Completed", string(report.Encode(&protocol.Work{Steps: make([]protocol.Step, 1)}, true))))
		w.quota(corev1.ResourcePods, "0")
		w.complete(job)
		testkit.Eventually(t, "the look", func() bool { return w.workflow("run").Status.Plan.CacheLooks.Current != nil })
		time.Sleep(time.Second) // The look is refused meanwhile.
		return w
	}
	t.Run("it is freed", func(t *testing.T) {
		w := refused(t)
		w.remove(&corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: "q"}})
		w.findAll(w.cacheLook())
		w.await("run", "^Succeeded")
		w.expectJobs(1)
	})
	t.Run("it stays full", func(t *testing.T) {
		w := refused(t)
		w.skew.Add(int64(2 * time.Hour))
		w.job("b")
	})
}

func TestACancelDeletesALook(t *testing.T) {
	w := newWorld(t)
	w.apply("run", cachedChain)
	w.cacheLook()
	w.must(w.patch(w.workflow("run"), `{"spec":{"cancel":true}}`))
	w.await("run", "^Cancelled")
	testkit.Equal(t, []int{0, 0}, []int{len(w.cacheLooks()), len(w.jobs())})
}
