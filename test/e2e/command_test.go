//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func (p *place) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = p.dir
	// A laptop run that is killed outright would leave its steps behind.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 15*time.Second
	return cmd
}

// exec runs a program that must succeed, and returns all that it printed.
func (p *place) exec(program string, args ...string) string {
	p.t.Helper()
	return p.spawn(program, args...).wait(0)
}

func (p *place) kubectl(args ...string) string {
	p.t.Helper()
	return p.exec("kubectl", append(args, "-n", p.namespace)...)
}

func (p *place) apply(manifest string) {
	p.t.Helper()
	file := filepath.Join(p.t.TempDir(), "manifest.yaml")
	testkit.Must(p.t, os.WriteFile(file, []byte(manifest), 0o644))
	p.kubectl("apply", "-f", file)
}

// cli runs a command of roiergasias that acts on this place's runs.
func (p *place) cli(args ...string) string {
	p.t.Helper()
	if p.onCluster() {
		return p.exec("roiergasias", append(args, "-n", p.namespace)...)
	}
	return p.exec("roiergasias", append(args, "--local")...)
}

// process is a program that runs beside the test.
type process struct {
	place *place
	cmd   *exec.Cmd
	log   string
	done  chan struct{}
}

func (p *place) spawn(program string, args ...string) *process {
	p.t.Helper()
	log, err := os.Create(filepath.Join(p.t.TempDir(), "log"))
	testkit.Must(p.t, err)
	defer log.Close()
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	c := &process{p, p.command(ctx, program, args...), log.Name(), make(chan struct{})}
	c.cmd.Stdout, c.cmd.Stderr = log, log
	p.t.Cleanup(cancel)
	testkit.Must(p.t, c.cmd.Start())
	go func() { _ = c.cmd.Wait(); close(c.done) }()
	p.t.Cleanup(func() { <-c.done })
	return c
}

func (c *process) output() string {
	text, err := os.ReadFile(c.log)
	testkit.Must(c.place.t, err)
	return string(text)
}

// wait returns all that the program printed, once it has ended with the given status.
func (c *process) wait(status int) string {
	c.place.t.Helper()
	<-c.done
	if got := c.cmd.ProcessState.ExitCode(); got != status {
		c.place.t.Fatalf("%s ended with status %d, not %d:\n%s", strings.Join(c.cmd.Args, " "), got, status, c.output())
	}
	return c.output()
}

// until waits for something that must happen before the program ends.
func (c *process) until(what string, holds func() bool) {
	c.place.t.Helper()
	c.place.eventually(what, func() bool {
		select {
		case <-c.done:
			if !holds() {
				c.place.t.Fatalf("the command ended before %s:\n%s", what, c.output())
			}
			return true
		default:
			return holds()
		}
	})
}

func (c *process) untilPrinted(text string) {
	c.place.t.Helper()
	c.until("it printed "+text, func() bool { return strings.Contains(c.output(), text) })
}

// run is one run of workflow.yaml, and the command that watches it.
type run struct {
	*process
	name string
}

func (p *place) nextName() string {
	p.runs++
	return fmt.Sprintf("run-%d", p.runs)
}

func (p *place) start(args ...string) run {
	p.t.Helper()
	name, command := p.nextName(), []string{"run"}
	if p.onCluster() {
		command = []string{"submit", "--watch", "-n", p.namespace}
	}
	return run{p.spawn("roiergasias", append(append(command, "workflow.yaml", "--name", name), args...)...), name}
}

// succeed runs workflow.yaml to its end.
func (p *place) succeed(args ...string) run {
	p.t.Helper()
	r := p.start(args...)
	r.wait(0)
	return r
}

// status returns a run's status, which is empty if there is no such run yet.
func (p *place) status(name string) v1alpha1.WorkflowStatus {
	p.t.Helper()
	var wf v1alpha1.Workflow
	if p.onCluster() {
		testkit.Must(p.t, client.IgnoreNotFound(kube.Get(p.t.Context(), p.key(name), &wf)))
	} else if text, err := os.ReadFile(filepath.Join(p.dir, ".roiergasias", "runs", name, "workflow.json")); err == nil {
		testkit.Must(p.t, json.Unmarshal(text, &wf))
	}
	return wf.Status
}

func (p *place) finalStatus(name string) v1alpha1.WorkflowStatus {
	p.t.Helper()
	p.eventually(name+" ends", func() bool { return p.status(name).Phase.Final() })
	return p.status(name)
}

func (r run) status() v1alpha1.WorkflowStatus { return r.place.status(r.name) }

func (r run) step(name string) v1alpha1.StepSummary {
	for _, step := range r.status().Steps {
		if step.Name == name {
			return step
		}
	}
	return v1alpha1.StepSummary{}
}

func (p *place) pods(workflow string) []corev1.Pod {
	p.t.Helper()
	var pods corev1.PodList
	testkit.Must(p.t, kube.List(p.t.Context(), &pods, client.InNamespace(p.namespace), client.MatchingLabels{v1alpha1.WorkflowLabel: workflow}))
	return pods.Items
}

func (p *place) logs(workflow string) string {
	p.t.Helper()
	return p.kubectl("logs", "-l", v1alpha1.WorkflowLabel+"="+workflow, "--tail=-1")
}
