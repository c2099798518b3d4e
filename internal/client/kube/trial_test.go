package kube

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// test/e2e has the failures that a test can cause on a shared cluster.
func TestATrialBlamesTheContainerThatFailed(t *testing.T) {
	const (
		mainWaits   = "\ncontainerStatuses: [{name: main, state: {waiting: {reason: PodInitializing}}}]"
		sidecarRuns = "containerStatuses: [{name: a-proxy, state: {running: {}}}, {name: main, state: {waiting: {}}}]"
		installed   = "initContainerStatuses: [{name: roiergasias-runner, state: {terminated: {exitCode: 0}}}"
	)
	for _, c := range []struct {
		reason, pod, check, fix string
		timedOut                bool
	}{
		{"ImagePullBackOff", "initContainerStatuses: [{name: roiergasias-runner, image: far/runner, state: {waiting: {}}}]" + mainWaits, checkRunner, "pull far/runner", false},
		{"PodFailed", "initContainerStatuses: [{name: roiergasias-runner, state: {terminated: {exitCode: 255}}}]" + mainWaits, checkRunner, "processor", false},
		{"ErrImagePull", installed + ", {name: vault, state: {waiting: {}}}]" + mainWaits, checkPod, "init container vault", false},
		{"ErrImagePull", installed + "]" + mainWaits, checkImage, "image's name", false},
		{"Starting", installed + "]" + mainWaits, checkImage, "raise --timeout", true},
		{"CreateContainerConfigError", installed + "]" + mainWaits, checkPod, "envFrom", false},
		{"ErrImagePull", "initContainerStatuses: [{name: vault, state: {waiting: {}}}]\n" + sidecarRuns, checkPod, "init container vault", false},
		{"Queued", "{}", checkPod, "queue", true},
	} {
		workflow := &v1alpha1.Workflow{}
		workflow.Status.Phase = v1alpha1.Pending
		workflow.Status.Steps = []v1alpha1.StepSummary{{StepResult: v1alpha1.StepResult{
			Name: helloStep, State: v1alpha1.State{Phase: v1alpha1.Pending, Reason: c.reason, Message: "the cause"},
		}}}
		run := &trialRun{Run: runs.NewRun(workflow, nil), pods: make([]corev1.Pod, 1), timedOut: c.timedOut}
		run.pods[0] = podWithSidecarFirst()
		testkit.Must(t, yaml.UnmarshalStrict([]byte(c.pod), &run.pods[0].Status))
		if got := run.blame(); got.Check != c.check || got.Fact != "the cause" || !strings.Contains(got.Fix, c.fix) {
			t.Errorf("%s with %s: got %+v, want %s and %q", c.reason, c.pod, got, c.check, c.fix)
		}
	}
}

// podWithSidecarFirst is a pod as a service mesh leaves it.
func podWithSidecarFirst() corev1.Pod {
	pod := corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a-proxy", Image: "mesh"}, {Name: "main", Image: "shell"}}}}
	pod.Annotations = map[string]string{v1alpha1.ContainerAnnotation: "main"}
	return pod
}

func TestATrialNamesTheStepsImageBehindASidecar(t *testing.T) {
	if got := stepsImage(new(podWithSidecarFirst())); got != "shell" {
		t.Errorf("the image is %q", got)
	}
}

func TestATrialKeepsTheUsersPodSettingsAndNothingElse(t *testing.T) {
	user := parseWorkflow(t, "user", `
params: {tag: v1, bucket: ml}
image: example.invalid/shell:${{ params.tag }}
store: {url: "s3://${{ params.bucket }}/runs/", secretName: keys}
python: uv.lock
suspend: true
jobTemplate: {spec: {template: {spec: {serviceAccountName: trainer}}}}
steps: [{name: train, run: exit 1}]`)
	tr := &trial{Trial: Trial{Spec: &user.Spec, Queue: "gpus", Timeout: time.Minute}, name: "doctor-x", store: plan.StoreOf(&user.Spec)}
	withBucket := tr.bucketWorkflow()
	testkit.Equal(t, &v1alpha1.Store{URL: "s3://ml/runs/doctor-x", SecretName: "keys"}, withBucket.Spec.Store)
	tr.store = &v1alpha1.Store{ClaimName: "runs"}
	for workflow, pods := range map[*v1alpha1.Workflow]int{tr.podWorkflow(): 1, withBucket: 2, tr.claimWorkflow(): 2} {
		p, err := plan.Compile(&workflow.Spec, plan.Options{Target: plan.Cluster})
		testkit.Must(t, err)
		testkit.Equal(t, pods, len(p.Segments))
		testkit.Equal(t, user.Spec.PodSettings, workflow.Spec.PodSettings)
		testkit.Equal(t, "gpus", workflow.Labels[v1alpha1.QueueLabel])
		if spec := workflow.Spec; spec.Suspend || spec.Python != "" || spec.Timeout == "" || spec.TTLAfterFinished == "" {
			t.Errorf("%s has the spec %+v", workflow.Name, spec)
		}
	}
}

func TestATrialKnowsTheImagesThatItDoesNotTry(t *testing.T) {
	user := parseWorkflow(t, "user", `
image: base:v1
steps:
  - {name: a, run: x}
  - {name: b, run: x, image: "base:v1"}
  - {name: c, run: x, image: "cuda:v1"}
  - {name: d, run: x, image: "cuda:v1"}
finally: [{name: z, run: x, image: curl}]`)
	testkit.Equal(t, []string{"cuda:v1", "curl"}, (&trial{Trial: Trial{Spec: &user.Spec}}).otherImages())
	testkit.Equal(t, 0, len((&trial{Trial: Trial{Spec: &v1alpha1.WorkflowSpec{}}}).otherImages()))
}

func TestATrialThatWaitsWithAWorkspaceNamesItsStorageClass(t *testing.T) {
	run := &trialRun{Run: runs.NewRun(parseWorkflow(t, "user", "workspace: {size: 1Gi}\nsteps: [{name: a, run: x}]"), nil)}
	testkit.Contains(t, run.adviceOnWait(v1alpha1.StepResult{State: v1alpha1.State{Reason: corev1.PodReasonUnschedulable}}), "storage class")
}

// This API server has neither an operator nor a garbage collector.
func TestATrialSaysWhatItCouldNotRemove(t *testing.T) {
	c, kill := newAdmin(t), make(chan struct{})
	var got []Finding
	c.Try(t.Context(), Trial{
		Spec: &v1alpha1.WorkflowSpec{PodSettings: v1alpha1.PodSettings{Image: "unused"}}, Timeout: time.Second, Kill: kill,
		Report: func(finding Finding) {
			if got = append(got, finding); len(got) == 1 {
				close(kill)
			}
		},
	})
	if len(got) != 2 || got[0].Verdict != Broken || got[1].Verdict != Uncertain {
		t.Fatalf("got %+v", got)
	}
	testkit.Contains(t, got[0].Fact, "no operator has answered")
	testkit.Contains(t, got[1].Fix, "kubectl -n "+c.Namespace+" delete rwf doctor-")
}

func TestATrialDoesNotBlameOnlyTheSecretsContent(t *testing.T) {
	workflow := parseWorkflow(t, "user", "store: {url: \"s3://ml/runs\", secretName: keys}\nsteps: [{name: a, run: x}]")
	_, fix := (&trialRun{Run: runs.NewRun(workflow, nil)}).blameStore(v1alpha1.StepResult{Name: writeStep})
	testkit.Contains(t, fix, "the Secret keys and the bucket exist")
}
