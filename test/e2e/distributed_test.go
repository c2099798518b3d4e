//go:build e2e && distributed

package e2e

// These tests need PyTorch, on this machine and as an image. `make test-distributed` provides both.

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// torchLaptop is a laptop with the example, beside a test's cluster.
func torchLaptop(t *testing.T) *place {
	p := &place{t: t, dir: t.TempDir()}
	p.example("distributed")
	return p
}

// torchPython is the Python beside torchrun. The first on the suite's PATH has no PyTorch.
func torchPython(t *testing.T) string {
	torchrun, err := exec.LookPath("torchrun")
	testkit.Must(t, err)
	return filepath.Join(filepath.Dir(torchrun), "python")
}

// largestDifference compares the model.pt that a step of two runs wrote, weight by weight.
func largestDifference(t *testing.T, step string, runs ...run) float64 {
	t.Helper()
	args := []string{"-c", `import sys, torch
a, b = (torch.load(name) for name in sys.argv[1:])
a, b = a.get("model", a), b.get("model", b)
assert len(a) == 4 and a.keys() == b.keys()
print(max((a[name] - b[name]).abs().max().item() for name in a))`}
	for _, r := range runs {
		dir := t.TempDir()
		r.place.cli("fetch", r.name, step, "-o", dir)
		args = append(args, filepath.Join(dir, "model.pt"))
	}
	difference, err := strconv.ParseFloat(strings.TrimSpace(runs[0].place.exec(torchPython(t), args...)), 64)
	testkit.Must(t, err)
	return difference
}

func TestTorchTrainsTheSameModelEverywhere(t *testing.T) {
	p, here := cluster(t), torchLaptop(t)
	p.example("distributed")
	two := here.succeed()
	wantText(t, here.cli("logs", two.name, "--rank", "1"), "rank 1 of 2 trains on ")

	t.Run("on two nodes", func(t *testing.T) {
		r := p.succeed()
		wantNoWarning(t, r, two)
		p.wantNodes(r.name, "train on node1", "train on node2")
		values := r.step("train").Values
		testkit.Equal(t, two.step("train").Values, values)
		testkit.Equal(t, 0, largestDifference(t, "train", r, two))
		if accuracy, _ := strconv.ParseFloat(values["accuracy"], 64); accuracy < 0.9 {
			t.Errorf("the model has not learned: %v", values)
		}
		difference := largestDifference(t, "train", r, here.succeed("-p", "ranks=1"))
		t.Logf("%v; one process on the whole batch differs by at most %.1e", values, difference)
		if difference > 1e-4 {
			t.Errorf("a weight differs from that of one process by %g", difference)
		}
	})

	t.Run("after an eviction", func(t *testing.T) {
		r := p.start("-p", "pause=0.5")
		r.untilPrinted("epoch 10: ")
		pods := p.pods(r.name)
		second := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Annotations["batch.kubernetes.io/job-completion-index"] == "1" })
		testkit.Must(t, kube.SubResource("eviction").Create(t.Context(), &pods[second], &policyv1.Eviction{}))
		r.wait(0) // The step has no retries to spend.

		wantSameModel(t, r, two)
		wantText(t, p.cli("logs", r.name, "--rank", "1"), "resuming after epoch ")
		var stepRuns v1alpha1.StepRunList
		testkit.Must(t, kube.List(t.Context(), &stepRuns, client.InNamespace(p.namespace), client.MatchingLabels{v1alpha1.WorkflowLabel: r.name}))
		attempts := stepRuns.Items[0].Status.Attempts
		if len(attempts) != 2 || attempts[0].Outcome != v1alpha1.OutcomeDisrupted || attempts[0].Job == attempts[1].Job {
			t.Fatalf("want a disrupted attempt, and then a new Job; got %+v", attempts)
		}
		if attempts[1].StartTime.Before(attempts[0].CompletionTime) {
			t.Errorf("the attempts overlap: %+v", attempts)
		}
		t.Log(r.output(), p.cli("get", r.name))
	})

	t.Run("under debug", func(t *testing.T) {
		wantText(t, here.cli("debug", two.name, "--run", "--rank", "1"), "rank 0 of 1 trains on ", "epoch 30: ")
		wantText(t, p.cli("debug", "run-1", "--run", "--pod"), "rank 0 of 1 trains on ", "epoch 30: ")
	})
}

// The nodes share no volume, so only the laptop resumes from shards. Both join the ranks' shards in an output.
func TestTorchResumesFromShardsAndJoinsThem(t *testing.T) {
	p, here := cluster(t), torchLaptop(t)
	p.example("distributed")
	for _, place := range []*place{p, here} {
		place.exec("mv", "sharded.yaml", "workflow.yaml")
	}
	here.edit("workflow.yaml", "run: python", "run: "+torchPython(t))
	shards := []string{"-p", "shards=" + t.TempDir()}
	undisturbed := here.succeed(shards...)
	testkit.Equal(t, 0, largestDifference(t, "join", undisturbed, p.succeed()))

	here.edit("workflow.yaml", "      replicas:", "      retries: 1\n      replicas:")
	here.edit("sharded.py", "time.sleep(PAUSE)", "dist.barrier(); assert (epoch, rank) != (4, 1)")
	resumed := here.succeed(shards...)
	wantText(t, resumed.output(), "resuming after epoch 4")
	testkit.Equal(t, 0, largestDifference(t, "join", undisturbed, resumed))
}
