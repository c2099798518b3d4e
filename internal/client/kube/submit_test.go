package kube

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func workflowOf(name, code string) (*v1alpha1.Workflow, *corev1.ConfigMap) {
	configMap := CodeConfigMap([]byte(code))
	return &v1alpha1.Workflow{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.WorkflowSpec{
		Steps: []v1alpha1.Step{{Name: "only", Run: "true"}}, Source: &v1alpha1.Source{ConfigMapName: configMap.Name},
	}}, configMap
}

func submit(t *testing.T, c *Client, name, code string) error {
	workflow, configMap := workflowOf(name, code)
	return c.Explain(c.Submit(t.Context(), workflow, configMap))
}

// wantOwners compares the namespace's code, by content, with the names of its owners.
func wantOwners(t *testing.T, c *Client, want map[string]string) {
	t.Helper()
	var list corev1.ConfigMapList
	testkit.Must(t, c.List(t.Context(), &list, c.inNamespace()))
	got := map[string]string{}
	for _, item := range list.Items {
		var names []string
		for _, owner := range item.OwnerReferences {
			names = append(names, owner.Name)
		}
		slices.Sort(names)
		got[string(item.BinaryData[v1alpha1.CodeKey])] = strings.Join(names, " ")
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("code and its owners (-want +got):\n%s", diff)
	}
}

func TestSubmitsAtOnceAllOwnTheirCodeWithAUsersPermissions(t *testing.T) {
	admin := newAdmin(t)
	user := userWith(t, admin, "")
	var submits errgroup.Group
	for i := range 4 {
		submits.Go(func() error { return submit(t, user, fmt.Sprint("run-", i), "code") })
	}
	testkit.Must(t, submits.Wait())
	wantOwners(t, admin, map[string]string{"code": "run-0 run-1 run-2 run-3"})
	if finding := user.checkPermissions(t.Context()); finding.Verdict != Healthy {
		t.Errorf("doctor finds: %+v", finding)
	}
}

func TestCodeIsThereBeforeItsWorkflow(t *testing.T) {
	admin := newAdmin(t)
	c := intercepted(t, admin, func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
		if req.Method == http.MethodPost && strings.HasSuffix(req.URL.Path, "/workflows") {
			wantOwners(t, admin, map[string]string{"code": ""})
		}
		return next.RoundTrip(req)
	})
	testkit.Must(t, submit(t, c, "one", "code"))
	wantOwners(t, admin, map[string]string{"code": "one"})
}

func TestAFailedSubmitLeavesNoCodeAndTakesNoneAway(t *testing.T) {
	c := newAdmin(t)
	testkit.Must(t, submit(t, c, "one", "old"))
	for _, code := range []string{"old", "new"} {
		if err := submit(t, c, "one", code); !errors.Is(err, runs.ErrBadRequest) {
			t.Errorf("a taken name gave %v", err)
		}
	}
	wantOwners(t, c, map[string]string{"old": "one"})
}

func TestAWorkflowThatCannotOwnItsCodeIsTakenBack(t *testing.T) {
	admin := newAdmin(t)
	if err := submit(t, userWith(t, admin, "patch"), "one", "code"); !errors.Is(err, runs.ErrForbidden) {
		t.Errorf("got %v", err)
	}
	var workflows v1alpha1.WorkflowList
	if testkit.Must(t, admin.List(t.Context(), &workflows, admin.inNamespace())); len(workflows.Items) > 0 {
		t.Error("the Workflow is still there")
	}
	wantOwners(t, admin, map[string]string{})
}

func TestCodeOutlivesTheDeletionOfItsLastOwner(t *testing.T) {
	for _, when := range []string{"before", "after"} {
		t.Run("collected "+when+" the new owner is added", func(t *testing.T) {
			admin := newAdmin(t)
			old, code := workflowOf("old", "code")
			testkit.Must(t, admin.Submit(t.Context(), old, code))
			testkit.Must(t, admin.Delete(t.Context(), old))
			code.Namespace = admin.Namespace
			collect := sync.OnceFunc(func() { testkit.Must(t, admin.Delete(t.Context(), code)) })
			c := intercepted(t, admin, func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
				if req.Method == http.MethodPatch && when == "before" {
					collect()
				} else if req.Method == http.MethodPatch {
					defer collect()
				}
				return next.RoundTrip(req)
			})
			testkit.Must(t, submit(t, c, "new", "code"))
			wantOwners(t, admin, map[string]string{"code": "new"})
		})
	}
}

func TestCodeThatKubectlAppliedGetsNoOwnerAndIsNotDeleted(t *testing.T) {
	c := newAdmin(t)
	applied, code := workflowOf("applied", "code")
	applied.Namespace, code.Namespace = c.Namespace, c.Namespace
	testkit.Must(t, errors.Join(c.Create(t.Context(), code), c.Create(t.Context(), applied)))
	if err := submit(t, c, "applied", "code"); err == nil {
		t.Error("a taken name was accepted")
	}
	wantOwners(t, c, map[string]string{"code": ""})

	retry, _ := workflowOf("retry", "code")
	shipped, err := c.ShippedCode(t.Context(), &applied.Spec)
	testkit.Must(t, err)
	testkit.Must(t, c.Submit(t.Context(), retry, shipped))
	submitNightly(t, c, "code")
	submitNightly(t, c, "other")
	wantOwners(t, c, map[string]string{"code": "", "other": "nightly"})
}

func TestCodeUnderAFalseNameIsRefused(t *testing.T) {
	c := newAdmin(t)
	other := CodeConfigMap([]byte("other"))
	other.Name, other.Namespace = CodeConfigMap([]byte("code")).Name, c.Namespace
	testkit.Must(t, c.Create(t.Context(), other))
	if err := submit(t, c, "one", "code"); err == nil || !strings.Contains(err.Error(), "holds other code") {
		t.Errorf("got %v", err)
	}
}

func TestAScheduleLetsGoOfCodeThatNothingUses(t *testing.T) {
	admin := newAdmin(t)
	user := userWith(t, admin, "")
	testkit.Must(t, submit(t, admin, "by-hand", "v2"))
	started, _ := workflowOf("nightly-1", "v1")
	started.Labels = map[string]string{v1alpha1.CronWorkflowLabel: "nightly"}
	testkit.Must(t, admin.Submit(t.Context(), started, nil))
	for i := 1; i <= 5; i++ {
		workflow, code := workflowOf("", fmt.Sprint("v", i))
		cron := &v1alpha1.CronWorkflow{ObjectMeta: metav1.ObjectMeta{Name: "nightly"}}
		cron.Spec.Schedule, cron.Spec.WorkflowTemplate.Spec = "@daily", workflow.Spec
		before, err := user.SubmitCron(t.Context(), cron, code)
		if testkit.Must(t, err); (before != nil) != (i > 1) {
			t.Errorf("submit %d: it replaced %v", i, before)
		}
	}
	wantOwners(t, admin, map[string]string{"v1": "nightly-1", "v2": "by-hand", "v5": "nightly"})
}

func submitNightly(t *testing.T, c *Client, text string) *v1alpha1.CronWorkflow {
	workflow, code := workflowOf("", text)
	cron := &v1alpha1.CronWorkflow{ObjectMeta: metav1.ObjectMeta{Name: "nightly"}}
	cron.Spec.Schedule, cron.Spec.WorkflowTemplate.Spec = "@daily", workflow.Spec
	_, err := c.SubmitCron(t.Context(), cron, code)
	testkit.Must(t, err)
	return cron
}

func TestReplacedCodeStaysUntilTheOperatorHasSeenTheChange(t *testing.T) {
	c := newAdmin(t)
	cron := submitNightly(t, c, "v1")
	cron.Status.Conditions = []metav1.Condition{{
		Type: v1alpha1.ConditionReady, Status: metav1.ConditionTrue, Reason: "Scheduled", ObservedGeneration: 1, LastTransitionTime: metav1.Now(),
	}}
	testkit.Must(t, c.Status().Update(t.Context(), cron))
	submitNightly(t, c, "v2")
	wantOwners(t, c, map[string]string{"v1": "nightly", "v2": "nightly"})
}

func TestASubmitKeepsTheCodeThatAnotherHasJustBroughtBack(t *testing.T) {
	admin := newAdmin(t)
	submitNightly(t, admin, "v1")
	other := sync.OnceFunc(func() { submitNightly(t, admin, "v1") })
	submitNightly(t, intercepted(t, admin, func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
		if req.Method == http.MethodDelete {
			other()
		}
		return next.RoundTrip(req)
	}), "v2")
	wantOwners(t, admin, map[string]string{"v1": "nightly"})
}

func TestATriggerFromAnOutdatedReadGetsTheNewCode(t *testing.T) {
	c := newAdmin(t)
	outdated := submitNightly(t, c, "v1")
	current := submitNightly(t, c, "v2")
	wf, err := c.StartCronRun(t.Context(), outdated, CronRun{Name: "now", Time: current.CreationTimestamp.Time, By: v1alpha1.StartedByTrigger})
	if testkit.Must(t, err); codeName(&wf.Spec) != codeName(&current.Spec.WorkflowTemplate.Spec) {
		t.Errorf("it got the code %s", codeName(&wf.Spec))
	}
	submitNightly(t, c, "v3")
	wantOwners(t, c, map[string]string{"v2": "now", "v3": "nightly"})
}
