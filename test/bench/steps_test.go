//go:build bench

package bench

import (
	"fmt"
	"slices"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

const emptyImage = "busybox"

// pullOnce keeps the kubelet from asking the registry for an image that it has, as the other arms do.
const pullOnce = `{"spec": {"template": {"spec": {"containers": [{"name": "main", "imagePullPolicy": "IfNotPresent"}]}}}}`

var alternatingNodes = slices.Repeat([]string{"node1", "node2"}, 3)

const (
	ours      = "ours"
	oursEarly = "ours, Early"
	bare      = "bare Jobs"
	bareInit  = "bare Jobs with an init container"
	bareMount = "the same with a ConfigMap each"
)

func BenchmarkSixNodeChanges(b *testing.B) {
	c := onCluster(b)
	arms := []arm{c.chainOfJobsArm(bareInit, true), c.workflowArm(ours, chain()), c.chainOfJobsArm(bare, false), c.workflowArm(oursEarly, earlyChain())}
	arms = append(arms, c.workflowArm(oursAhead, aheadChain()))
	peers := c.peerArms(func(p peer) *unstructured.Unstructured { return p.chain(alternatingNodes) })

	c.warmUp()
	result := measure(b, "6 steps, changing node", 3, append(arms, peers...)...)
	result.ratio(ours, bareInit, "s", 1.1)
	result.ratio(oursEarly, bare, "s", 0.6)
	result.ratio(oursAhead, bare, "s", 0.4)
	for _, p := range peers {
		result.ratio(ours, p.name, "s", noTarget)
		result.ratio(oursEarly, p.name, "s", noTarget)
		result.ratio(oursAhead, p.name, "s", noTarget)
	}
}

func BenchmarkTwentyInOnePod(b *testing.B) {
	c := onCluster(b)
	arms := []arm{c.jobsArm(bareInit, bareJob("", true)), c.workflowArm(ours, c.withStore(emptyWorkflow(20)))}
	c.compareWithJobs("20 steps in one pod", 5, 1.5, arms, func(p peer) *unstructured.Unstructured { return p.onePod(20) })
}

func BenchmarkTenIndependent(b *testing.B) {
	c, wf := onCluster(b), emptyWorkflow(10)
	var plain, mounting []*batchv1.Job
	for i := range wf.Spec.Steps {
		wf.Spec.Steps[i].Needs = []string{}
		plain, mounting = append(plain, bareJob("", true)), append(mounting, c.withConfigMap(bareJob("", true)))
	}
	// The second baseline shows what Kubernetes itself takes for a ConfigMap that a node has not seen.
	arms := []arm{c.jobsArm(bareInit, plain...), c.jobsArm(bareMount, mounting...), c.workflowArm(ours, wf)}
	result := c.compareWithJobs("10 independent steps", 9, 1.15, arms, func(p peer) *unstructured.Unstructured { return p.fanOut(10) })
	result.ratio(ours, bareMount, "s", noTarget)
}

// compareWithJobs measures the arms and the peers, and sets ours against the bare Jobs and each peer.
func (c *testCluster) compareWithJobs(title string, rounds int, atMost float64, arms []arm, build func(peer) *unstructured.Unstructured) *comparison {
	peers := c.peerArms(build)
	c.warmUp()
	result := measure(c.b, title, rounds, append(arms, peers...)...)
	result.ratio(ours, bareInit, "s", atMost)
	for _, p := range peers {
		result.ratio(ours, p.name, "s", noTarget)
	}
	return result
}

// jobsArm starts Jobs together.
func (c *testCluster) jobsArm(name string, jobs ...*batchv1.Job) arm {
	return arm{name, func() figures {
		var batch []client.Object
		for _, job := range jobs {
			batch = append(batch, job.DeepCopy())
		}
		return c.timeRun(completed, batch)
	}}
}

// chainOfJobsArm starts each Job on the other node, once the last is complete.
func (c *testCluster) chainOfJobsArm(name string, withInit bool) arm {
	return arm{name, func() figures {
		var batches [][]client.Object
		for _, node := range alternatingNodes {
			batches = append(batches, []client.Object{bareJob(node, withInit)})
		}
		return c.timeRun(completed, batches...)
	}}
}

// withConfigMap creates a ConfigMap, outside the time that is measured, and makes the Job mount it.
func (c *testCluster) withConfigMap(job *batchv1.Job) *batchv1.Job {
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "bare-"}, Immutable: new(true), Data: map[string]string{"run": "true"}}
	c.create(configMap)
	pod := &job.Spec.Template.Spec
	source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: configMap.Name}}
	pod.Volumes = []corev1.Volume{{Name: "work", VolumeSource: corev1.VolumeSource{ConfigMap: source}}}
	pod.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "work", MountPath: "/work"}}
	return job
}

// warmUp puts our images on both nodes. The median of the rounds takes care of the peers'.
func (c *testCluster) warmUp() {
	wf := emptyWorkflow(2)
	for i := range wf.Spec.Steps {
		wf.Spec.Steps[i].Node, wf.Spec.Steps[i].Needs = alternatingNodes[i], []string{}
	}
	c.workflowArm("", wf).run()
}

func (c *testCluster) workflowArm(name string, wf *v1alpha1.Workflow) arm {
	return arm{name, func() figures { return c.timeRun(completed, []client.Object{wf.DeepCopy()}) }}
}

func emptyWorkflow(steps int) *v1alpha1.Workflow {
	wf := &v1alpha1.Workflow{ObjectMeta: metav1.ObjectMeta{GenerateName: "empty-"}}
	wf.Spec.Image = emptyImage
	wf.Spec.JobTemplate = &runtime.RawExtension{Raw: []byte(pullOnce)}
	for i := range steps {
		wf.Spec.Steps = append(wf.Spec.Steps, v1alpha1.Step{Name: fmt.Sprint("step", i), Run: "true"})
	}
	return wf
}

func chain() *v1alpha1.Workflow {
	wf := emptyWorkflow(len(alternatingNodes))
	for i, node := range alternatingNodes {
		wf.Spec.Steps[i].Node = node
	}
	return wf
}

func earlyChain() *v1alpha1.Workflow {
	wf := chain()
	wf.Spec.Handoff = v1alpha1.HandoffEarly
	return wf
}

func (c *testCluster) withStore(wf *v1alpha1.Workflow) *v1alpha1.Workflow {
	wf.Spec.Store = &v1alpha1.Store{URL: "s3://" + c.store.path, SecretName: storeSecret}
	return wf
}

func bareJob(node string, withInit bool) *batchv1.Job {
	container := func(name string) []corev1.Container {
		return []corev1.Container{{Name: name, Image: emptyImage, ImagePullPolicy: corev1.PullIfNotPresent, Command: []string{"true"}}}
	}
	pod := corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: container("main")}
	if withInit {
		pod.InitContainers = container("init")
	}
	if node != "" {
		pod.NodeSelector = map[string]string{v1alpha1.NodeLabel: node}
	}
	return &batchv1.Job{ObjectMeta: metav1.ObjectMeta{GenerateName: "bare-"}, Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: pod}}}
}

// completed serves for Jobs and Workflows, whose conditions are alike.
func completed(object *unstructured.Unstructured) (bool, error) {
	if hasCondition(object, "Failed") {
		return false, fmt.Errorf("%s failed: %v", object.GetName(), object.Object["status"])
	}
	return hasCondition(object, "Complete"), nil
}

func hasCondition(object *unstructured.Unstructured, kind string) bool {
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	return slices.ContainsFunc(conditions, func(c any) bool {
		condition, _ := c.(map[string]any)
		return condition["type"] == kind && condition["status"] == "True"
	})
}
