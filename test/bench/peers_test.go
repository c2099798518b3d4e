//go:build bench

package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// A peer is another engine on the cluster. Its objects have a generateName and no namespace, and differ in kind.
type peer struct {
	name string
	// chain has one empty step for each entry, in order, each in its own pod on that node.
	chain func(nodes []string) *unstructured.Unstructured
	// onePod has empty steps, in order, in one pod.
	onePod func(steps int) *unstructured.Unstructured
	// fanOut has independent empty steps, each in its own pod.
	fanOut func(steps int) *unstructured.Unstructured
	// ended tells whether the run is over, with an error if it failed.
	ended func(*unstructured.Unstructured) (done bool, err error)
}

var (
	tektonPipelineRun = schema.GroupVersionKind{Group: "tekton.dev", Version: "v1", Kind: "PipelineRun"}
	tektonTaskRun     = tektonPipelineRun.GroupVersion().WithKind("TaskRun")
	argoWorkflow      = schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Workflow"}
)

// findPeers returns the peers that can run in namespace, and notes the others.
func findPeers(b *testing.B, c client.Client, namespace string) []peer {
	var peers []peer
	if d := peerController(b, c, "Tekton", tektonPipelineRun, "tekton-pipelines-controller"); d != nil {
		name := strings.TrimSpace("Tekton " + d.Labels["app.kubernetes.io/version"])
		peers = append(peers, peer{name, tektonChain, tektonOnePod, tektonFanOut, tektonEnded})
	}
	if d := peerController(b, c, "Argo", argoWorkflow, "workflow-controller"); d != nil {
		allowArgoExecutor(b, c, namespace)
		name := argoName(d.Spec.Template.Spec.Containers[0])
		peers = append(peers, peer{name, argoChain, argoOnePod, argoFanOut, argoEnded})
	}
	return peers
}

// peerController returns the ready Deployment whose pods have the label app, or notes why there is none.
func peerController(b *testing.B, c client.Client, name string, kind schema.GroupVersionKind, app string) *appsv1.Deployment {
	_, err := c.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		note("%s did not run: the cluster does not serve %s", name, kind.GroupKind())
		return nil
	}
	testkit.Must(b, err)
	var deployments appsv1.DeploymentList
	testkit.Must(b, c.List(b.Context(), &deployments))
	for _, d := range deployments.Items {
		if d.Spec.Template.Labels["app"] == app && d.Status.ReadyReplicas > 0 {
			return &d
		}
	}
	note("%s did not run: its controller has no ready replica", name)
	return nil
}

// peerFields is a JSON object. Lists must be []any, or an Unstructured cannot be copied.
type peerFields = map[string]any

func peerRun(kind schema.GroupVersionKind, spec peerFields) *unstructured.Unstructured {
	run := &unstructured.Unstructured{Object: peerFields{"spec": spec}}
	run.SetGroupVersionKind(kind)
	run.SetGenerateName(strings.ToLower(kind.Kind) + "-")
	return run
}

func peerStepName(i int) string { return fmt.Sprintf("s%d", i) }

// peerSteps lists n steps. If after is set, each step names the one before it in that field.
func peerSteps(n int, after string, fields func(i int) peerFields) []any {
	steps := make([]any, n)
	for i := range steps {
		step := fields(i)
		step["name"] = peerStepName(i)
		if after != "" && i > 0 {
			step[after] = []any{peerStepName(i - 1)}
		}
		steps[i] = step
	}
	return steps
}

// peerContainer names its command, or both peers would ask a registry for the image's own.
func peerContainer(int) peerFields {
	return peerFields{"image": "busybox", "imagePullPolicy": "IfNotPresent", "command": []any{"true"}}
}

func tektonTask(steps int) peerFields {
	return peerFields{"taskSpec": peerFields{"steps": peerSteps(steps, "", peerContainer)}}
}

func tektonPipeline(tasks int, after string) peerFields {
	return peerFields{"tasks": peerSteps(tasks, after, func(int) peerFields { return tektonTask(1) })}
}

func tektonChain(nodes []string) *unstructured.Unstructured {
	var places []any
	for i, node := range nodes {
		places = append(places, peerFields{
			"pipelineTaskName": peerStepName(i),
			"podTemplate":      peerFields{"nodeSelector": peerFields{v1alpha1.NodeLabel: node}},
		})
	}
	return peerRun(tektonPipelineRun, peerFields{"pipelineSpec": tektonPipeline(len(nodes), "runAfter"), "taskRunSpecs": places})
}

func tektonOnePod(steps int) *unstructured.Unstructured {
	return peerRun(tektonTaskRun, tektonTask(steps))
}

func tektonFanOut(steps int) *unstructured.Unstructured {
	return peerRun(tektonPipelineRun, peerFields{"pipelineSpec": tektonPipeline(steps, "")})
}

func tektonEnded(run *unstructured.Unstructured) (bool, error) {
	conditions, _, _ := unstructured.NestedSlice(run.Object, "status", "conditions")
	for _, item := range conditions {
		condition, _ := item.(peerFields)
		if condition["type"] != "Succeeded" {
			continue
		}
		if condition["status"] == "False" {
			return true, fmt.Errorf("%s: %v: %v", run.GetName(), condition["reason"], condition["message"])
		}
		return condition["status"] == "True", nil
	}
	return false, nil
}

// argoName says "tuned" if the controller's requeue time or rate limit has been set.
func argoName(controller corev1.Container) string {
	name := "Argo"
	image, _, _ := strings.Cut(controller.Image[strings.LastIndex(controller.Image, "/")+1:], "@")
	if _, tag, _ := strings.Cut(image, ":"); strings.HasPrefix(tag, "v") {
		name += " " + tag
	}
	if slices.ContainsFunc(controller.Env, func(v corev1.EnvVar) bool { return v.Name == "DEFAULT_REQUEUE_TIME" }) ||
		slices.ContainsFunc(controller.Args, func(arg string) bool { return strings.HasPrefix(arg, "--qps") }) {
		return name + ", tuned"
	}
	return name + ", as installed"
}

const argoExecutor = "argo-executor"

// allowArgoExecutor makes the account with which Argo's pods report their results.
func allowArgoExecutor(b *testing.B, c client.Client, namespace string) {
	named := metav1.ObjectMeta{Namespace: namespace, Name: argoExecutor}
	for _, object := range []client.Object{
		&corev1.ServiceAccount{ObjectMeta: named},
		&rbacv1.Role{ObjectMeta: named, Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{argoWorkflow.Group}, Resources: []string{"workflowtaskresults"}, Verbs: []string{"create", "patch"}},
		}},
		&rbacv1.RoleBinding{
			ObjectMeta: named,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: argoExecutor},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: argoExecutor}},
		},
	} {
		testkit.Must(b, client.IgnoreAlreadyExists(c.Create(b.Context(), object)))
	}
}

// argoRun starts at the template main, which may call the others.
func argoRun(main peerFields, others ...any) *unstructured.Unstructured {
	main["name"] = "main"
	return peerRun(argoWorkflow, peerFields{"entrypoint": "main", "serviceAccountName": argoExecutor, "templates": append(others, main)})
}

// argoDAG gives each task the template of the same name.
func argoDAG(tasks int, after string, template func(i int) peerFields) *unstructured.Unstructured {
	calls := peerSteps(tasks, after, func(i int) peerFields { return peerFields{"template": peerStepName(i)} })
	return argoRun(peerFields{"dag": peerFields{"tasks": calls}}, peerSteps(tasks, "", template)...)
}

func argoChain(nodes []string) *unstructured.Unstructured {
	return argoDAG(len(nodes), "dependencies", func(i int) peerFields {
		return peerFields{"container": peerContainer(i), "nodeSelector": peerFields{v1alpha1.NodeLabel: nodes[i]}}
	})
}

func argoOnePod(steps int) *unstructured.Unstructured {
	return argoRun(peerFields{"containerSet": peerFields{"containers": peerSteps(steps, "dependencies", peerContainer)}})
}

func argoFanOut(steps int) *unstructured.Unstructured {
	return argoDAG(steps, "", func(i int) peerFields { return peerFields{"container": peerContainer(i)} })
}

func argoEnded(run *unstructured.Unstructured) (bool, error) {
	phase, _, _ := unstructured.NestedString(run.Object, "status", "phase")
	if phase == "Failed" || phase == "Error" {
		message, _, _ := unstructured.NestedString(run.Object, "status", "message")
		return true, fmt.Errorf("%s: %s: %s", run.GetName(), phase, message)
	}
	return phase == "Succeeded", nil
}
