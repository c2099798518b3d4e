//go:build olm

package olm

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	scorecard "github.com/operator-framework/api/pkg/apis/scorecard/v1alpha3"

	"github.com/roiergasias/roiergasias/internal/testkit/kubectltest"
)

func TestBundleIsValid(t *testing.T) {
	out := kubectltest.Run(t, "bin/operator-sdk", "bundle", "validate", "./bundle", "--select-optional", "suite=operatorframework", "-o", "json-alpha1")
	var result struct {
		Passed  bool
		Outputs []struct{ Type, Message string }
	}
	if err := json.Unmarshal([]byte(out), &result); err != nil || !result.Passed {
		t.Fatalf("the bundle did not pass (%v):\n%s", err, out)
	}
	for _, output := range result.Outputs {
		t.Errorf("%s: %s", output.Type, output.Message)
	}
}

func TestRunBundle(t *testing.T) {
	this, _ := versions(t)
	ns := kubectltest.NewNamespace(t, "run-bundle")
	cleanUp := []string{"bin/operator-sdk", "cleanup", "roiergasias", "-n", string(ns), "--timeout", kubectltest.Patience.String()}
	t.Cleanup(func() { _, _ = kubectltest.Try("", cleanUp...) })
	kubectltest.Run(t, "hack/testolm", "run-bundle", images+"bundle:"+this, "-n", string(ns), "--timeout", kubectltest.Patience.String())

	t.Run("digits succeeds", func(t *testing.T) { digitsSucceeds(t, "default") })
	t.Run("the examples run", func(t *testing.T) { examplesRun(t, ns, "roiergasias."+this) })

	scored := kubectltest.NewRestrictedNamespace(t, "scorecard")
	scored.Kubectl(t, "apply", "-f", "config/scorecard/rbac.yaml")
	if !t.Run("every scorecard test passes", func(t *testing.T) { score(t, scored, "suite", 11, scorecard.PassState) }) {
		return // Their failing without the operator would then show nothing.
	}

	busy := kubectltest.NewNamespace(t, "busy")
	busy.Apply(t, kubectltest.Workflow("endless", "sleep 3600"))
	busy.Await(t, "workflow/endless", "{.status.steps[0].phase}", "Running")

	t.Run("ours fail without the operator", func(t *testing.T) {
		// OLM would undo scaling the Deployment itself.
		ns.Kubectl(t, "patch", "csv", "roiergasias."+this, "--type", "json", "-p",
			`[{"op": "replace", "path": "/spec/install/spec/deployments/0/spec/replicas", "value": 0}]`)
		ns.AwaitNone(t, "pods", "-l", "control-plane=controller-manager")
		score(t, scored, "suite=roiergasias", 5, scorecard.FailState)
	})

	t.Run("nothing hangs after cleanup", func(t *testing.T) {
		kubectltest.Run(t, cleanUp...)
		ns.AwaitNone(t, "csv,subscriptions,catalogsources,deployments,pods")
		busy.AwaitNone(t, "jobs,pods,configmaps", "-l", "roiergasias.io/workflow")
		if crds := kubectltest.Run(t, "kubectl", "get", "crds", "-o", "name"); strings.Contains(crds, "roiergasias.io") {
			t.Errorf("CRDs are left:\n%s", crds)
		}
		kubectltest.Run(t, "kubectl", "delete", "namespace", string(ns), string(busy), string(scored), "--timeout", kubectltest.Patience.String())
	})
}

func digitsSucceeds(t *testing.T, ns kubectltest.Namespace) {
	ns.Kubectl(t, "apply", "-f", "examples/digits/inline.yaml")
	ns.AwaitSuccess(t, "workflow/digits")
	if got := ns.Get(t, "workflow/digits", `{.status.steps[?(@.name=="evaluate")].values.accuracy}`); got != "0.9689" {
		t.Errorf("the accuracy is %q, want 0.9689", got)
	}
}

// examplesRun creates what OperatorHub's console offers.
func examplesRun(t *testing.T, ns kubectltest.Namespace, csv string) {
	var examples []json.RawMessage
	if err := json.Unmarshal([]byte(ns.Get(t, "csv/"+csv, "{.metadata.annotations.alm-examples}")), &examples); err != nil {
		t.Fatal(err)
	}
	for _, example := range examples {
		ns.Apply(t, string(example))
	}
	ns.Kubectl(t, "patch", "cronworkflow/nightly", "--type", "merge", "-p", `{"spec": {"schedule": "* * * * *"}}`)
	ns.AwaitSuccess(t, "workflow/hello")
	ns.AwaitSuccess(t, "steprun/internal")
	if logs := ns.Kubectl(t, "logs", "-l", "roiergasias.io/workflow=hello"); !strings.Contains(logs, "Hello, world! Your name has 5 letters.") {
		t.Errorf("hello printed:\n%s", logs)
	}
	ns.Kubectl(t, "wait", "cronworkflow/nightly", "--for", "jsonpath={.status.lastSuccessfulTime}", "--timeout", kubectltest.Patience.String())
	ns.Kubectl(t, "delete", "cronworkflow/nightly")
}

// score checks that the selector picks count scorecard tests, which all end in the given state.
func score(t *testing.T, ns kubectltest.Namespace, selector string, count int, want scorecard.State) {
	t.Helper()
	out, runErr := kubectltest.Try("", "hack/testolm", "scorecard", "./bundle", "-n", string(ns), "--service-account", "scorecard",
		"--pod-security", "restricted", "--selector", selector, "-o", "json")
	var list scorecard.TestList
	if err := json.Unmarshal([]byte(out), &list); err != nil {
		t.Fatalf("%v\n%v", err, runErr)
	}
	if len(list.Items) != count {
		t.Errorf("%d tests ran, want %d", len(list.Items), count)
	}
	for _, test := range list.Items {
		if len(test.Status.Results) == 0 {
			t.Errorf("%s has no result", test.Spec.Labels["test"])
		}
		for _, result := range test.Status.Results {
			report := fmt.Sprint(test.Spec.Labels["test"], ": ", result.State, " ", result.Errors, " ", result.Suggestions)
			t.Log(report)
			if result.State != want || want == scorecard.FailState && !strings.Contains(report, "the operator did not answer") {
				t.Errorf("want %s, got %s\n%s", want, report, result.Log)
			}
		}
	}
}
