//go:build olm

package olm

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/roiergasias/roiergasias/internal/version"
)

const (
	root     = "../.."
	images   = "localhost:5000/roiergasias/"
	patience = 5 * time.Minute
	operator = "roiergasias-controller-manager"
)

func TestMain(m *testing.M) {
	// These tests delete CRDs, so they must never meet the cluster that kubectl usually talks to.
	if name, _ := try("", "kubectl", "config", "current-context"); name != "testcluster" {
		fmt.Fprintln(os.Stderr, "kubectl does not point at the test cluster: run make test-olm")
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// try runs a command at the top of the repository and returns its standard output.
func try(stdin string, command ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = root, strings.NewReader(stdin), &stderr
	cmd.WaitDelay = 10 * time.Second
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", strings.Join(command, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), err
}

func run(t *testing.T, command ...string) string {
	t.Helper()
	out, err := try("", command...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// eventually retries check until it passes, and fails with its last complaint.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Second) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// namespace is where kubectl acts.
type namespace string

// newNamespace makes one that must delete, with all that is in it, when the test ends.
func newNamespace(t *testing.T, prefix string) namespace {
	t.Helper()
	ns := namespace(prefix + "-" + rand.String(5))
	run(t, "kubectl", "create", "namespace", string(ns))
	t.Cleanup(func() {
		if t.Failed() {
			ns.describe(t)
		}
		run(t, "kubectl", "delete", "namespace", string(ns), "--ignore-not-found", "--wait=false")
	})
	return ns
}

func newRestrictedNamespace(t *testing.T, prefix string) namespace {
	t.Helper()
	ns := newNamespace(t, prefix)
	run(t, "kubectl", "label", "namespace", string(ns), "pod-security.kubernetes.io/enforce=restricted")
	return ns
}

func (ns namespace) try(args ...string) (string, error) {
	return try("", append([]string{"kubectl", "-n", string(ns)}, args...)...)
}

func (ns namespace) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return run(t, append([]string{"kubectl", "-n", string(ns)}, args...)...)
}

func (ns namespace) apply(t *testing.T, manifest string) {
	t.Helper()
	if _, err := try(manifest, "kubectl", "-n", string(ns), "apply", "-f", "-"); err != nil {
		t.Fatal(err)
	}
}

func (ns namespace) get(t *testing.T, object, jsonpath string) string {
	t.Helper()
	return ns.kubectl(t, "get", object, "-o", "jsonpath="+jsonpath)
}

// await waits until the object exists and the JSONPath gives want.
func (ns namespace) await(t *testing.T, object, jsonpath, want string) {
	t.Helper()
	eventually(t, func() error {
		got, err := ns.try("get", object, "-o", "jsonpath="+jsonpath)
		if err == nil && got != want {
			err = fmt.Errorf("%s in %s: %s is %q, want %q", object, ns, jsonpath, got, want)
		}
		return err
	})
}

func (ns namespace) awaitSuccess(t *testing.T, object string) {
	t.Helper()
	eventually(t, func() error {
		state := ns.get(t, object, "{.status.phase}: {.status.message}")
		if strings.HasPrefix(state, "Failed") {
			t.Fatalf("%s in %s: %s", object, ns, state)
		}
		if !strings.HasPrefix(state, "Succeeded") {
			return fmt.Errorf("%s in %s is still %s", object, ns, state)
		}
		return nil
	})
}

// allows says whether the user may do this here, as in allows(t, "ann", "list", "pods").
func (ns namespace) allows(t *testing.T, user string, request ...string) bool {
	t.Helper()
	answer, err := ns.try(append([]string{"auth", "can-i", "--as", user}, request...)...)
	if answer != "yes" && !strings.HasPrefix(answer, "no") {
		t.Fatal(errors.Join(errors.New("no answer"), err))
	}
	return answer == "yes"
}

func (ns namespace) describe(t *testing.T) {
	for _, args := range [][]string{
		{"get", "csv,subscriptions,installplans,pods", "-o", "wide"},
		{"get", "events", "--field-selector", "type=Warning"},
		{"logs", "deployment/" + operator, "--tail", "20"},
	} {
		if out, _ := ns.try(args...); out != "" {
			t.Logf("%s in %s:\n%s", strings.Join(args, " "), ns, out)
		}
	}
}

// workflow returns a manifest that the restricted Pod Security level admits, with a segment for each script.
func workflow(name string, scripts ...string) string {
	var manifest strings.Builder
	fmt.Fprintf(&manifest, `
apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata: {name: %s}
spec:
  image: localhost:5000/library/busybox:latest
  jobTemplate:
    spec:
      template:
        spec:
          securityContext: {runAsNonRoot: true, runAsUser: 1234, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: main
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  steps:
`, name)
	for i, script := range scripts {
		fmt.Fprintf(&manifest, "    - {name: step-%d, isolate: true, run: %q}\n", i+1, script)
	}
	return manifest.String()
}

// versions returns this release, and the next one as `hack/testolm push` numbers it.
func versions(t *testing.T) (this, next string) {
	t.Helper()
	var major, minor, patch int
	if _, err := fmt.Sscanf(version.Version(), "%d.%d.%d", &major, &minor, &patch); err != nil {
		t.Fatal(err)
	}
	return "v" + version.Version(), fmt.Sprintf("v%d.%d.%d", major, minor, patch+1)
}

// awaitNone waits until `kubectl get` with these arguments finds nothing.
func (ns namespace) awaitNone(t *testing.T, args ...string) {
	t.Helper()
	eventually(t, func() error {
		if left := ns.kubectl(t, append([]string{"get", "-o", "name"}, args...)...); left != "" {
			return fmt.Errorf("left in %s:\n%s", ns, left)
		}
		return nil
	})
}
