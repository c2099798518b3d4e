//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

// TestANewUsersJourney types what a newcomer would, with no flag that says where a run is.
func TestANewUsersJourney(t *testing.T) {
	p := cluster(t)
	// The user's own kubeconfig points at the namespace.
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	testkit.Must(t, os.WriteFile(kubeconfig, []byte(p.exec("kubectl", "config", "view", "--raw", "--flatten")), 0o600))
	p.exec("kubectl", "--kubeconfig", kubeconfig, "config", "set-context", "--current", "--namespace", p.namespace)
	typed := func(line string, status int) string {
		t.Helper()
		return p.spawn("env", append([]string{"KUBECONFIG=" + kubeconfig, "roiergasias"}, strings.Fields(line)...)...).wait(status)
	}

	typed("init", 0)
	wantText(t, typed("run --name first", 0), "learned y = ", "train.loss")

	report, err := os.ReadFile(filepath.Join(p.dir, "report.sh"))
	testkit.Must(t, err)
	p.write("report.sh", "no-such-program\n")
	wantText(t, typed("run --name broken", 1), "step report failed: exited with code 127", "no-such-program", "roiergasias retry broken")

	p.write("report.sh", string(report))
	mended := typed("retry broken --name mended", 0)
	wantText(t, mended, "changed: report.sh", "keep  train", "run   report", "learned y = ")
	if strings.Contains(mended, "train started") {
		t.Errorf("the training ran again:\n%s", mended)
	}

	p.edit("workflow.yaml", "busybox:1.37", busybox)
	p.edit("workflow.yaml", `# store: {url: "s3://my-bucket/runs"`, fmt.Sprintf("store: {url: %q", p.store()))
	wantText(t, typed("doctor", 0), "is ready", "can be read with your credentials")
	submitted := typed("submit --watch --name there -p rate=0.1", 0)
	if count := strings.Count(submitted, "learned y = "); count != 1 {
		t.Errorf("the output came %d times:\n%s", count, submitted)
	}
	wantText(t, typed("list", 0), "there   cluster/"+p.namespace, "mended  local")

	p.kubectl("delete", "pods", "--all")
	wantText(t, typed("logs @latest report", 0), "there in namespace", "learned y = ")

	out := t.TempDir()
	typed("fetch there train -o "+out, 0)
	if model, err := os.ReadFile(filepath.Join(out, "model.txt")); err != nil || len(model) == 0 {
		t.Errorf("the model is %q: %v", model, err)
	}
	wantText(t, typed("compare first there -o csv", 0), "param:rate", "value:train.loss", "code:workflow.yaml", "first,Succeeded,50,0.5,", "there,Succeeded,50,0.1,")

	typed("delete first broken mended there", 0)
	wantText(t, typed("list", 0), "There are no runs")
	if cleaned := typed("gc --older-than 0", 0); strings.Count(cleaned, "kept 0 B in 0 objects") != 2 {
		t.Errorf("gc did not empty both stores:\n%s", cleaned)
	}
}

// A container runtime may drop the end of such a log, which then has to come from the store.
func TestAFloodOfOutputArrivesWhole(t *testing.T) {
	p := cluster(t)
	p.workflow(`steps: [{name: talk, run: seq 200000}, {name: more, run: echo the end}]`)
	r := p.succeed()
	var want strings.Builder
	for i := range 200000 {
		fmt.Fprintln(&want, i+1)
	}
	for command, output := range map[string]string{"submit --watch": r.output(), "logs": p.cli("logs", r.name)} {
		if !strings.Contains(output, want.String()) || strings.Count(output, "the end\n") != 1 {
			t.Errorf("%s ends with:\n%s", command, output[max(0, len(output)-500):])
		}
	}
}
