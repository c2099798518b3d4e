package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testenv"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// operatorEnv makes the test binary the operator.
const operatorEnv = "OPERATOR_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(operatorEnv) != "" {
		main()
		return
	}
	m.Run()
}

// installation is an API server without OLM, which enforces the permissions that owner references need.
type installation struct {
	client.Client
	// kubeconfig has the operator's role and no more.
	kubeconfig string
}

func install(t *testing.T) installation {
	env, err := testenv.Launch()
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, env.Stop()) })
	testkit.Must(t, v1alpha1.AddToScheme(scheme.Scheme))
	in := installation{kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	in.Client, err = client.New(env.Config, client.Options{})
	testkit.Must(t, err)

	text, err := os.ReadFile("config/rbac/role.yaml")
	testkit.Must(t, err)
	var role rbacv1.ClusterRole
	testkit.Must(t, yaml.UnmarshalStrict(text, &role))
	testkit.Must(t, in.Create(t.Context(), &role))
	testkit.Must(t, in.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: "User", Name: "operator"}},
	}))
	user, err := env.AddUser(envtest.User{Name: "operator"}, nil)
	testkit.Must(t, err)
	text, err = user.KubeConfig()
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(in.kubeconfig, text, 0o600))
	return in
}

func (in installation) operator(t *testing.T, environ ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "--health-probe-bind-address=0")
	cmd.Env = append([]string{operatorEnv + "=1", "KUBECONFIG=" + in.kubeconfig}, environ...)
	return cmd
}

func (in installation) start(t *testing.T, environ ...string) {
	var log strings.Builder
	cmd := in.operator(t, environ...)
	cmd.Stderr = &log
	testkit.Must(t, cmd.Start())
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() || strings.Contains(log.String(), "DATA RACE") {
			t.Errorf("the operator's log:\n%s", &log)
		}
	})
}

// submit puts a Workflow into a new namespace.
func (in installation) submit(t *testing.T, namespace string) *v1alpha1.Workflow {
	testkit.Must(t, in.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
	wf := &v1alpha1.Workflow{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "run"}}
	testkit.Must(t, yaml.UnmarshalStrict([]byte("{image: mine, steps: [{name: a, run: x}]}"), &wf.Spec))
	testkit.Must(t, in.Create(t.Context(), wf))
	return wf
}

func (in installation) awaitJob(t *testing.T, namespace string) batchv1.Job {
	t.Helper()
	var jobs batchv1.JobList
	for deadline := time.Now().Add(time.Minute); len(jobs.Items) == 0; time.Sleep(50 * time.Millisecond) {
		if testkit.Must(t, in.List(t.Context(), &jobs, client.InNamespace(namespace))); time.Now().After(deadline) {
			t.Fatalf("%s has no Job", namespace)
		}
	}
	return jobs.Items[0]
}

func TestTheOperatorWithItsOwnRoleAndNoOperatorCondition(t *testing.T) {
	in := install(t)
	const mirrored = "mirror.example/runner:1"

	t.Run("has no runner image of its own", func(t *testing.T) {
		if said, err := in.operator(t).CombinedOutput(); err == nil || !strings.Contains(string(said), "RELATED_IMAGE_RUNNER must name") {
			t.Errorf("%v: %s", err, said)
		}
	})

	// It is the oldest, so an operator that watched it would answer it first.
	outside := in.submit(t, "outside")
	t.Run("serves only its targets, with the mirrored image", func(t *testing.T) {
		in.start(t, "RELATED_IMAGE_RUNNER="+mirrored, "WATCH_NAMESPACE=one,two")
		for _, namespace := range []string{"one", "two"} {
			in.submit(t, namespace)
			job := in.awaitJob(t, namespace)
			if pod := fmt.Sprint(job.Spec.Template.Spec); !strings.Contains(pod, mirrored) || !*job.OwnerReferences[0].BlockOwnerDeletion {
				t.Errorf("the Job has the owners %v and the pod %s", job.OwnerReferences, pod)
			}
		}
		if testkit.Must(t, in.Get(t.Context(), client.ObjectKeyFromObject(outside), outside)); outside.Status.Phase != "" {
			t.Errorf("a Workflow in another namespace is %s", outside.Status.Phase)
		}
	})

	t.Run("serves all namespaces if it has no targets", func(t *testing.T) {
		in.start(t, "RELATED_IMAGE_RUNNER="+mirrored, "WATCH_NAMESPACE=")
		in.awaitJob(t, outside.Namespace)
	})

	t.Run("leaves nothing that only it could delete", func(t *testing.T) {
		for _, kind := range []metav1.TypeMeta{
			{APIVersion: v1alpha1.GroupVersion.String(), Kind: "WorkflowList"}, {APIVersion: v1alpha1.GroupVersion.String(), Kind: "StepRunList"},
			{APIVersion: "batch/v1", Kind: "JobList"}, {APIVersion: "v1", Kind: "ConfigMapList"},
		} {
			list := &metav1.PartialObjectMetadataList{TypeMeta: kind}
			if testkit.Must(t, in.List(t.Context(), list, client.InNamespace("one"))); len(list.Items) != 1 || len(list.Items[0].Finalizers) > 0 {
				t.Errorf("%s: %+v", kind.Kind, list.Items)
			}
		}
	})
}
