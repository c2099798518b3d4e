package kube

import (
	"context"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// runWithJob returns a run whose step train has a Job, as the API server and Kueue have left it.
func runWithJob(t *testing.T, c *Client) (*runs.Run, *batchv1.Job) {
	job := &batchv1.Job{}
	testkit.Must(t, yaml.UnmarshalStrict([]byte(`
metadata:
  name: one-train
  labels: {roiergasias.io/steprun: one-train, kueue.x-k8s.io/queue-name: gpus, kueue.x-k8s.io/priority-class: high}
spec:
  activeDeadlineSeconds: 1
  template:
    metadata:
      labels: {roiergasias.io/steprun: one-train, roiergasias.io/workflow: one, team: vision, kueue.x-k8s.io/podset: main}
      annotations: {kueue.x-k8s.io/workload: old, kueue.x-k8s.io/podset-required-topology: rack}
    spec:
      restartPolicy: Never
      nodeSelector: {node.roiergasias: gpu}
      volumes: [{name: segment, configMap: {name: one-train}}, {name: data, emptyDir: {}}]
      containers:
        - name: main
          image: python
          envFrom: [{secretRef: {name: tracker}}]
          livenessProbe: {exec: {command: [cat, alive]}}
          volumeMounts: [{name: segment, mountPath: /roiergasias/segment}, {name: data, mountPath: /data}]`), job))
	job.Namespace = c.Namespace
	testkit.Must(t, c.Create(t.Context(), job))
	stepRun := v1alpha1.StepRun{Spec: v1alpha1.StepRunSpec{Steps: []string{"train"}}, Status: v1alpha1.StepRunStatus{JobUID: string(job.UID)}}
	stepRun.Name = job.Name
	return runs.NewRun(&v1alpha1.Workflow{ObjectMeta: metav1.ObjectMeta{Name: "one", Namespace: c.Namespace, UID: "1"}}, []v1alpha1.StepRun{stepRun}), job
}

func TestADebugJobCopiesAGroupsLatestJobAndIsNoRank(t *testing.T) {
	c := newAdmin(t)
	run, original := runWithJob(t, c)
	run.StepRuns[0].Name = "not-a-job"
	run.StepRuns[0].Status.Attempts = []v1alpha1.Attempt{{Job: "gone"}, {Job: original.Name}}
	found, err := c.stepJob(t.Context(), run, runs.Step{Name: "train"})
	testkit.Must(t, err)
	gpus, pod := corev1.EnvVar{Name: protocol.GroupGPUsEnv, Value: "8"}, &found.Spec.Template.Spec
	pod.Subdomain, pod.Containers[0].Env = "group", []corev1.EnvVar{{Name: protocol.GroupLeaderEnv}, {Name: protocol.GroupKeyEnv}, gpus}
	pod = &debugJob(found, run.Workflow).Spec.Template.Spec
	testkit.Equal(t, []corev1.EnvVar{gpus}, pod.Containers[0].Env)
	testkit.Equal(t, "", pod.Subdomain)
}

func TestADebugJobHasTheStepsPodButIsNoAttempt(t *testing.T) {
	c := newAdmin(t)
	run, original := runWithJob(t, c)
	job := debugJob(original, run.Workflow)
	testkit.Equal(t, map[string]string{DebugLabel: "one", v1alpha1.QueueLabel: "gpus", "kueue.x-k8s.io/priority-class": "high"}, job.Labels)
	testkit.Equal(t, map[string]string{DebugLabel: "one", "team": "vision"}, job.Spec.Template.Labels)
	testkit.Equal(t, map[string]string{"kueue.x-k8s.io/podset-required-topology": "rack"}, job.Spec.Template.Annotations)
	testkit.Must(t, c.Create(t.Context(), job))
	pod, was := job.Spec.Template.Spec, original.Spec.Template.Spec
	testkit.Equal(t, was.NodeSelector, pod.NodeSelector)
	testkit.Equal(t, was.Volumes[1:], pod.Volumes)
	testkit.Equal(t, was.Containers[0].EnvFrom, pod.Containers[0].EnvFrom)
	testkit.Equal(t, nil, pod.Containers[0].LivenessProbe)
	testkit.Equal(t, nil, metav1.GetControllerOf(job))

	// Its deadline moves for as long as the session lasts.
	testkit.Equal(t, 60, *job.Spec.ActiveDeadlineSeconds)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go c.keepAlive(ctx, job.DeepCopy(), 100*time.Millisecond)
	testkit.Eventually(t, "the deadline has moved", func() bool {
		return c.Get(ctx, c.key(job.Name), job) == nil && *job.Spec.ActiveDeadlineSeconds > 60
	})
}

func TestDebugSaysWhyThereIsNoPod(t *testing.T) {
	c := newAdmin(t)
	run, job := runWithJob(t, c)
	_, err := c.stepJob(t.Context(), run, runs.Step{Name: "report"})
	testkit.Contains(t, err.Error(), "has had no Job", "leave out --pod")
	testkit.Contains(t, userWith(t, c, "").checkDebugRights(t.Context()).Error(), "you may not create jobs")
	testkit.Must(t, c.deleteJob(t.Context(), job))
	_, err = c.stepJob(t.Context(), run, runs.Step{Name: "train"})
	testkit.Contains(t, err.Error(), "was deleted", "retry --from train")
	_, err = c.awaitPod(t.Context(), job, t.Logf)
	testkit.Contains(t, err.Error(), "the debug pod is gone")
}

func TestADebugPodThatWillNotRunFailsAtOnce(t *testing.T) {
	for status, want := range map[string]string{
		`containerStatuses: [{name: main, state: {waiting: {reason: ContainerCreating}}}]`:                  "",
		`containerStatuses: [{name: main, state: {waiting: {reason: ErrImagePull, message: no such tag}}}]`: "ErrImagePull: no such tag",
		`containerStatuses: [{name: main, state: {terminated: {exitCode: 2}}}]`:                             "too old for debug",
		`containerStatuses: [{name: main, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]`:        "OOMKilled",
		`initContainerStatuses: [{name: fetch, state: {terminated: {exitCode: 1, message: no such host}}}]`: "fetch exited with code 1: no such host",
		`initContainerStatuses: [{name: fetch, state: {terminated: {exitCode: 0}}}]`:                        "",
		`{phase: Failed, message: the node was low on memory}`:                                              "low on memory",
	} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}}}
		testkit.Must(t, yaml.UnmarshalStrict([]byte(status), &pod.Status))
		if err := podFailure(pod); (err == nil) != (want == "") {
			t.Errorf("%s gives %v", status, err)
		} else if err != nil {
			testkit.Contains(t, err.Error(), want)
		}
	}
}

func TestKeysComeFromMetadataHoweverTheSecretWasWritten(t *testing.T) {
	c := newAdmin(t)
	testkit.Must(t, c.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "created", Namespace: c.Namespace},
		Data:       map[string][]byte{"A": []byte("1")}, StringData: map[string]string{"B": "2"},
	}))
	testkit.Must(t, c.Apply(t.Context(), corev1apply.Secret("applied", c.Namespace).WithStringData(map[string]string{"C": "3"}), client.FieldOwner("test")))
	for name, want := range map[string][]string{"created": {"A", "B"}, "applied": {"C"}, "absent": nil} {
		keys, known := c.Keys(t.Context(), "Secret", name)
		testkit.Equal(t, true, known)
		testkit.Equal(t, want, keys)
	}
	_, known := userWith(t, c, "").Keys(t.Context(), "Secret", "created")
	testkit.Equal(t, false, known)
}
