//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

func TestRestrictedPodSecurityWithARandomUID(t *testing.T) {
	p := cluster(t)
	p.kubectl("label", "namespace", p.namespace, "pod-security.kubernetes.io/enforce=restricted")
	p.write("code.txt", "code\n")
	p.workflow(`
jobTemplate:
  spec:
    template:
      metadata: {labels: {team: vision}, annotations: {note: kept}}
      spec:
        securityContext: {runAsNonRoot: true, runAsUser: 1000731337, seccompProfile: {type: RuntimeDefault}}
        containers:
          - name: main
            securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
steps:
  - name: one
    run: |
      if touch /x; then exit 1; fi
      touch "$HOME/x" "$(mktemp)" /dev/shm/x "$ROI_CHECKPOINT/x"
      id -u >> code.txt
    outputs: [code.txt]
  - {name: two, isolate: true, run: echo two >> code.txt, upload: [{path: code.txt, url: "OUT/trail"}]}`)
	r := p.succeed()
	wantText(t, p.uploaded()["trail"], "code\n1000731337\ntwo\n")
	if pod := p.pods(r.name)[0]; pod.Labels["team"] != "vision" || pod.Annotations["note"] != "kept" {
		t.Errorf("the pod has the labels %v and the annotations %v", pod.Labels, pod.Annotations)
	}
}

func TestKubectlGetShowsWhyAPodCannotStart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ setUp, field, reason, detail string }{
		"image":     {"", "image: localhost:5000/library/absent:1", "Pull", "library/absent"},
		"secret":    {"", "envFrom: [{secretRef: {name: absent}}]", "CreateContainerConfigError", `secret "absent" not found`},
		"node":      {"", "node: node9", "Unschedulable", "selector"},
		"gpu":       {"", "resources: {limits: {nvidia.com/gpu: 1}}", "Unschedulable", "nvidia.com/gpu"},
		"quota":     {"create quota none --hard=pods=0", "", v1alpha1.ReasonPodRefused, "quota"},
		"admission": {"label namespace NAMESPACE pod-security.kubernetes.io/enforce=restricted", "", v1alpha1.ReasonPodRefused, "PodSecurity"},
	} {
		t.Run(name, func(t *testing.T) {
			p := cluster(t)
			if c.setUp != "" {
				p.kubectl(strings.Fields(strings.ReplaceAll(c.setUp, "NAMESPACE", p.namespace))...)
			}
			p.workflow(c.field + "\nsteps: [{name: train, run: 'true'}]")
			p.kubectl("apply", "-f", "workflow.yaml")
			p.eventually("the status gives the cause", func() bool {
				status := p.status("flow")
				return status.Phase.Final() || strings.Contains(status.Message, c.detail)
			})
			if status := p.status("flow"); status.Phase.Final() {
				t.Fatalf("the run did not wait: %s: %s", status.Phase, status.Message)
			}
			wantText(t, p.kubectl("get", "rwf"), c.reason)
		})
	}
}

func TestARunGoesOnOnceItsSecretExists(t *testing.T) {
	p := cluster(t)
	const secret = "hunter2-$(HOME)"
	p.workflow(`
envFrom: [{secretRef: {name: late}}]
steps:
  - name: train
    cache: true
    run: echo "$TOKEN" > token; if env | grep AWS_; then exit 1; fi
    upload: [{path: token, url: "OUT/token"}]`)
	r := p.start()
	r.untilPrinted(`secret "late" not found`)
	p.kubectl("create", "secret", "generic", "late", "--from-literal=TOKEN="+secret)
	r.wait(0)
	wantText(t, p.uploaded()["token"], secret)
	if strings.Contains(r.output()+p.kubectl("get", "rwf,rsr,jobs,pods,configmaps,events", "-o", "yaml"), "hunter2") {
		t.Error("the Secret's value shows in the output or in a resource")
	}
}

func TestStatusNamesWhatEndedAPod(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fields string
		want   []string
	}{
		"out of memory": {`resources: {limits: {memory: 96Mi}}, run: "printf 'loading %s\\n' data; tail /dev/zero"`,
			[]string{v1alpha1.ReasonOutOfMemory, "memory", "loading data"}},
		"no shell": {`image: localhost:5000/roiergasias/runner:vVERSION, run: "true"`, []string{"shell"}},
		"init container": {`run: "true", jobTemplate: {spec: {template: {spec: {initContainers:
      [{name: warm-up, image: "` + busybox + `", command: [sh, -c, "printf 'no %s' disk; exit 7"]}]}}}}`,
			[]string{"warm-up", "7", "no disk"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := cluster(t)
			version := strings.TrimSpace(p.exec("cat", repository+"/VERSION"))
			p.workflow("steps:\n  - {name: train, " + strings.ReplaceAll(c.fields, "VERSION", version) + "}")
			r := p.start()
			r.wait(1)
			step := r.step("train")
			wantText(t, r.status().Message, "train")
			wantText(t, strings.Join([]string{step.Reason, step.Message, step.LastLines}, "\n"), c.want...)
		})
	}
}

func TestASidecarThatNeverExitsIsStopped(t *testing.T) {
	p := cluster(t)
	p.workflow(`
steps:
  - name: one
    run: echo n=1 >> "$ROI_VALUES"
    jobTemplate: {spec: {template: {spec: {terminationGracePeriodSeconds: 2,
      containers: [{name: main}, {name: proxy, image: "` + busybox + `", command: [sleep, "3600"]}]}}}}
  - {name: two, run: 'echo n=$((${{ steps.one.n }} + 1)) >> "$ROI_VALUES"'}`)
	r := p.succeed()
	wantSummary(t, r.status(), "Succeeded\none Succeeded n=1\ntwo Succeeded n=2")
	p.eventually("no pod runs", func() bool {
		return !slices.ContainsFunc(p.pods(r.name), func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
	})
	wantText(t, p.logs(r.name), "two")
}

func TestAVersion01ManifestKeepsItsOwnCommand(t *testing.T) {
	p := cluster(t)
	p.apply(`
apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata: {name: old}
spec:
  workflowYAML:
    name: flow
    yaml: |
      version: 0.1
      task:
        - {node: node1, sequential: [{print: [first-task]}]}
        - {node: node2, sequential: [{print: [second-task]}]}
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers:
            - name: roiergasias
              image: ` + busybox + `
              command: [sh, -c, "echo my own command; cat /mine/flow.yaml"]
              volumeMounts: [{name: yaml, mountPath: /mine}]`)
	wantSuccess(t, p.finalStatus("old"))
	p.wantNodes("old", "task-1 on node1", "task-2 on node2")
	logs := p.logs("old")
	if strings.Count(logs, "my own command") != 2 || strings.Count(logs, "first-task") != 1 || strings.Count(logs, "second-task") != 1 {
		t.Errorf("each pod should print its own task:\n%s", logs)
	}
}

func TestAVersion01CommandThatCallsRoiergasiasGetsTheRunner(t *testing.T) {
	p := cluster(t)
	p.apply(`
apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata: {name: old}
spec:
  workflowYAML:
    name: flow
    yaml: |
      version: 0.1
      environment: [{agent: 007}]
      task: [{sequential: [{execute: ["echo {{env:agent}} $$ $(HOME)", pwd]}]}]
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: roiergasias
              image: ` + busybox + `
              workingDir: /tmp
              command: [/root/roiergasias, run, --file=/root/yaml/flow.yaml]
              volumeMounts: [{name: yaml, mountPath: /root/yaml}]`)
	wantSuccess(t, p.finalStatus("old"))
	wantText(t, p.logs("old"), "007 $$ $(HOME)\n/tmp\n")
}
