//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testindex"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// untilHeld waits for the held pod of a step to run, and returns the pods of the first step and of that one.
func (r run) untilHeld(first, step string) (pods [2]string) {
	r.until("a pod is held", func() bool {
		for _, pod := range r.place.pods(r.name) {
			if i := slices.Index([]string{first, step}, pod.Labels[v1alpha1.StepLabel]); i >= 0 && pod.Status.Phase == corev1.PodRunning {
				pods[i] = pod.Name
			}
		}
		return pods[0] != "" && pods[1] != ""
	})
	return pods
}

func (p *place) inPod(pod, script string) {
	p.exec("kubectl", "exec", "-n", p.namespace, pod, "--", "sh", "-c", script)
}

func TestAHeldPodInstallsItsPackagesAndThenGetsTheFilesAndValues(t *testing.T) {
	p, index := cluster(t), testindex.Start(t)
	index.InCluster(t, kube, p.namespace, busybox)
	p.write("requirements.txt", "tidy==2.0")
	p.workflow(`
handoff: Ahead
steps:
  - name: one
    run: until [ -e /tmp/go ]; do sleep 0.1; done; echo file > trail; echo 'n=$(HOME) $$' >> "$ROI_VALUES"
    outputs: [trail]
  - name: two
    image: localhost:5000/library/sklearn:latest
    python: requirements.txt
    envFrom: [{configMapRef: {name: index}}]
    run: echo got "$(cat trail)" "${{ steps.one.n }}" "$(python -c 'import tidy; print(tidy.VERSION)')"`)
	r := p.start()
	pods := r.untilHeld("one", "two")
	p.inPod(pods[1], "timeout 60 sh -c 'until ls /roiergasias/work/python/*/env-*/ready; do sleep 0.2; done'")
	r.untilPhases("Running Pending")
	wantText(t, p.cli("get", r.name), "held on node")
	p.inPod(pods[0], "touch /tmp/go")
	output := r.wait(0)
	wantText(t, output, "got file $(HOME) $$ 2.0")
	testkit.Equal(t, 0, strings.Count(output, "installing the packages"))
	testkit.Equal(t, 2, len(p.pods(r.name)))
}

func TestAFailureFreesTheHeldPodAndSkipsItsStep(t *testing.T) {
	p := cluster(t)
	p.workflow(`
handoff: Ahead
steps:
  - {name: one, run: "until [ -e /tmp/go ]; do sleep 0.1; done; exit 3"}
  - {name: two, isolate: true, run: echo ran > trail, upload: [{path: trail, url: "OUT/trail"}]}`)
	r := p.start()
	p.inPod(r.untilHeld("one", "two")[0], "touch /tmp/go")
	r.wait(1)
	testkit.Equal(t, "Failed Skipped", r.phases())
	p.eventually("the held pod is gone", func() bool { return len(p.pods(r.name)) == 1 })
	testkit.Equal(t, 0, len(p.uploaded()))
}

func TestAheadFitsIntoAQuotaOfOneSegment(t *testing.T) {
	for _, hard := range []string{"pods=1", "count/jobs.batch=1"} {
		t.Run(hard, func(t *testing.T) {
			p := cluster(t)
			p.kubectl("create", "quota", "q", "--hard", hard)
			p.workflow("handoff: Ahead\n" + `steps: [{name: a, run: sleep 2; echo first}, {name: b, isolate: true, run: echo second}]`)
			wantText(t, p.succeed().output(), "first", "second")
		})
	}
}

// The held pod takes the only device when the first pod goes, and that one's replacement needs it back.
func TestAHeldPodGivesTheOnlyDeviceBack(t *testing.T) {
	p := cluster(t)
	device := "example.com/" + p.namespace
	var nodes corev1.NodeList
	testkit.Must(t, kube.List(t.Context(), &nodes, client.MatchingLabels{v1alpha1.NodeLabel: "node1"}))
	offer := func(amount string) {
		patch := fmt.Appendf(nil, `{"status":{"capacity":{%[1]q:%[2]s},"allocatable":{%[1]q:%[2]s}}}`, device, amount)
		testkit.Must(t, kube.Status().Patch(context.WithoutCancel(t.Context()), &nodes.Items[0], client.RawPatch(types.MergePatchType, patch)))
	}
	offer(`"1"`)
	defer offer("null")
	p.workflow(`
handoff: Ahead
resources: {limits: {` + device + `: 1}}
steps:
  - {name: one, run: '[ -e "$ROI_CHECKPOINT/again" ] || { touch "$ROI_CHECKPOINT/again"; echo begun; sleep 600; }'}
  - {name: two, isolate: true, run: echo second}`)
	r := p.start()
	r.untilPrinted("begun")
	r.until("the second pod waits for the device", func() bool { return len(p.pods(r.name)) == 2 })
	p.kubectl("delete", "pod", "-l", v1alpha1.StepLabel+"=one", "--wait=false")
	wantText(t, r.wait(0), "second")
	wantText(t, p.kubectl("get", "stepruns", "-l", v1alpha1.StepLabel+"=two", "-o", "jsonpath={.items[0].status.ahead}"), v1alpha1.AheadGone)
}

func TestAHeldPodStartsThroughItsEntrypointAndCanBeDebugged(t *testing.T) {
	p := cluster(t)
	p.workflow(`
handoff: Ahead
steps:
  - {name: one, run: "until [ -e /tmp/go ]; do sleep 0.1; done"}
  - {name: two, entrypoint: true, image: "` + p.imageWithEntrypoint(activate+`exec "$@"`) + `", run: tool}`)
	r := p.start()
	p.inPod(r.untilHeld("one", "two")[0], "touch /tmp/go")
	wantText(t, r.wait(0), "found the tool")
	testkit.Equal(t, 2, len(p.pods(r.name)))
	wantText(t, p.exec("roiergasias", "debug", r.name, "two", "--pod", "-n", p.namespace, "--", "tool"), "found the tool")
}
