//go:build kueue

package kueue

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

const (
	busybox = "localhost:5000/library/busybox:latest"
	// patience is generous, since it is spent only when a test fails.
	patience = 3 * time.Minute
)

var cli string

func TestMain(m *testing.M) {
	name, err := exec.Command("kubectl", "config", "current-context").Output()
	if err == nil {
		cli, err = filepath.Abs("../../bin/roiergasias")
	}
	if err != nil || string(name) != "testcluster\n" {
		fmt.Fprintln(os.Stderr, "kubectl does not point at the test cluster: run make test-kueue")
		os.Exit(1)
	}
	m.Run()
}

// A queue is a namespace, a project's directory, and a LocalQueue "gpus" with room for one pod.
// `hack/testkueue down` removes what the test leaves.
type queue struct {
	*testing.T
	name, dir string
}

func newQueue(t *testing.T) *queue {
	t.Parallel()
	q := &queue{T: t, name: "kueue-test-" + rand.String(5), dir: t.TempDir()}
	q.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: NAME, labels: {roiergasias.io/test: kueue}}}`)
	t.Cleanup(func() {
		if t.Failed() {
			state, _ := q.try("", "kubectl", "get", "rwf,jobs,workloads,pods,events", "-o", "wide")
			t.Log(state)
		}
		q.kubectl("delete", "namespace", q.name, "--wait=false")
	})
	secret := q.kubectl("-n", "default", "get", "secret", "s3-credentials", "-o", "jsonpath={.data}")
	q.apply(`apiVersion: v1
kind: Secret
metadata: {name: s3-credentials}
data: ` + secret + `
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: NAME}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: WorkloadPriorityClass
metadata: {name: NAME}
value: 100
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: NAME}
spec:
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAME}}
  preemption: {withinClusterQueue: LowerPriority}
  resourceGroups:
    - coveredResources: [pods, cpu, memory]
      flavors:
        - name: NAME
          resources: [{name: pods, nominalQuota: 1}, {name: cpu, nominalQuota: 4}, {name: memory, nominalQuota: 4Gi}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: gpus}
spec: {clusterQueue: NAME}`)
	return q
}

// try runs kubectl or the CLI in the namespace, and returns its standard output.
func (q *queue) try(stdin, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, append([]string{"-n", q.name}, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = q.dir, strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), err
}

func (q *queue) run(program string, args ...string) string {
	q.Helper()
	out, err := q.try("", program, args...)
	testkit.Must(q, err)
	return out
}

func (q *queue) kubectl(args ...string) string {
	q.Helper()
	return q.run("kubectl", args...)
}

// eventually retries check until it passes, and fails with its last complaint.
func (q *queue) eventually(check func() error) {
	q.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			q.Fatal(err)
		}
		time.Sleep(time.Second)
	}
}

// apply creates objects, with NAME standing for the namespace's name. Kueue's webhooks answer a moment after it is ready.
func (q *queue) apply(manifest string) {
	q.Helper()
	q.eventually(func() error {
		_, err := q.try("---\n"+strings.ReplaceAll(manifest, "NAME", q.name), "kubectl", "apply", "-f", "-")
		return err
	})
}

// await waits until the output of kubectl matches a pattern.
func (q *queue) await(pattern string, args ...string) {
	q.Helper()
	q.eventually(func() error {
		out, err := q.try("", "kubectl", args...)
		if err == nil && !regexp.MustCompile(pattern).MatchString(out) {
			err = fmt.Errorf("kubectl %s gave %q, want %q", strings.Join(args, " "), out, pattern)
		}
		return err
	})
}

// start creates a Workflow in the queue, with more fields of its spec.
func (q *queue) start(name, spec string) {
	q.Helper()
	q.apply(`apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata: {name: ` + name + `, labels: {kueue.x-k8s.io/queue-name: gpus}}
spec:
  image: ` + busybox + `
  store: {url: "s3://test/NAME", secretName: s3-credentials}` + strings.ReplaceAll("\n"+spec, "\n", "\n  "))
}

// awaitState waits for a run's "PHASE/REASON: MESSAGE" to match a pattern.
func (q *queue) awaitState(run, pattern string) {
	q.Helper()
	q.await(pattern, "get", "rwf", run, "-o", "jsonpath={.status.phase}/{.status.reason}: {.status.message}")
}

func (q *queue) awaitPrinted(run, text string) {
	q.Helper()
	q.await(text, "logs", "-l", v1alpha1.WorkflowLabel+"="+run, "--tail=-1")
}

// awaitWorkloads waits until so many unfinished Workloads wait, and so many are admitted.
// It counts them itself, because the counts in a LocalQueue's status can stay behind for minutes.
func (q *queue) awaitWorkloads(waiting, admitted int) {
	q.Helper()
	q.eventually(func() error {
		out, err := q.try("", "kubectl", "get", "workloads", "-o",
			`jsonpath={range .items[*]}is {.status.conditions[?(@.status=="True")].type}{"\n"}{end}`)
		var gotWaiting, gotAdmitted int
		for conditions := range strings.Lines(out) {
			switch {
			case strings.Contains(conditions, "Finished"):
			case strings.Contains(conditions, "Admitted"):
				gotAdmitted++
			default:
				gotWaiting++
			}
		}
		if err == nil && (gotWaiting != waiting || gotAdmitted != admitted) {
			err = fmt.Errorf("%d Workloads wait and %d are admitted, want %d and %d", gotWaiting, gotAdmitted, waiting, admitted)
		}
		return err
	})
}

// outcomes lists how the attempts of a run's segments ended.
func (q *queue) outcomes(run string) (outcomes []string) {
	q.Helper()
	var list v1alpha1.StepRunList
	testkit.Must(q, json.Unmarshal([]byte(q.kubectl("get", "stepruns", "-l", v1alpha1.WorkflowLabel+"="+run, "-o", "json")), &list))
	for _, sr := range list.Items {
		for _, attempt := range sr.Status.Attempts {
			outcomes = append(outcomes, attempt.Outcome)
		}
	}
	return outcomes
}

// occupy takes the queue's one place with an urgent Job that no node fits, until release is called.
func (q *queue) occupy() (release func()) {
	q.Helper()
	q.apply(`apiVersion: batch/v1
kind: Job
metadata: {name: urgent, labels: {kueue.x-k8s.io/queue-name: gpus, kueue.x-k8s.io/priority-class: NAME}}
spec:
  template:
    spec: {restartPolicy: Never, nodeSelector: {node.roiergasias: none}, containers: [{name: main, image: "` + busybox + `"}]}`)
	q.await("^false$", "get", "job", "urgent", "-o", "jsonpath={.spec.suspend}")
	return func() { q.kubectl("delete", "job", "urgent") }
}
