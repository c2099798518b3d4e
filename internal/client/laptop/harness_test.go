package laptop_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/laptop"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/testkit"
	"github.com/roiergasias/roiergasias/internal/workflow/load"
)

// childEnv makes the test binary run the workflow file that it names, as the CLI would.
const childEnv = "LOCAL_TEST_RUN"

func TestMain(m *testing.M) {
	if file := os.Getenv(childEnv); file != "" {
		if err := runFile(file); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func runFile(file string) error {
	doc, err := load.File(file)
	if err != nil {
		return err
	}
	p, err := laptop.Open(doc.Dir)
	if err == nil {
		_, err = p.Run(context.Background(), doc.Workflow, laptop.Options{Stdout: os.Stdout, Stderr: os.Stderr})
	}
	return err
}

// lab is a project to run workflows in. Scripts know a directory outside it as $OUT.
type lab struct {
	*laptop.Project
	t   testing.TB
	out string
}

func newLab(t testing.TB) *lab {
	t.Helper()
	p, err := laptop.Open(t.TempDir())
	testkit.Must(t, err)
	return &lab{Project: p, t: t, out: t.TempDir()}
}

func (l *lab) write(name, text string) {
	l.t.Helper()
	path := filepath.Join(l.Dir(), name)
	testkit.Must(l.t, os.MkdirAll(filepath.Dir(path), 0o755))
	testkit.Must(l.t, os.WriteFile(path, []byte(text), 0o644))
}

func (l *lab) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(l.out, name))
	return string(text)
}

// await returns the text of a file in $OUT, once a script has written it.
func (l *lab) await(name string) string {
	l.t.Helper()
	testkit.Eventually(l.t, name, func() bool { return strings.HasSuffix(l.read(name), "\n") })
	return strings.TrimSpace(l.read(name))
}

// awaitDeath waits for the end of the process whose id a script wrote to a file in $OUT.
func (l *lab) awaitDeath(name string) {
	l.t.Helper()
	pid := l.await(name)
	_, err := strconv.Atoi(pid)
	testkit.Must(l.t, err)
	testkit.Eventually(l.t, "the end of "+name, func() bool {
		if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil {
			return strings.Contains(string(stat), ") Z ")
		}
		return exec.Command("/bin/sh", "-c", "kill -0 "+pid).Run() != nil
	})
}

func (l *lab) environ() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + l.out, "OUT=" + l.out, "AWS_EC2_METADATA_DISABLED=true"}
}

func manifest(spec string) string {
	return "apiVersion: roiergasias.io/v1alpha1\nkind: Workflow\nmetadata: {name: test}\nspec:" +
		strings.ReplaceAll("\n"+spec, "\n", "\n  ")
}

func (l *lab) workflow(spec string) *v1alpha1.Workflow {
	l.t.Helper()
	doc, err := load.Bytes("test.yaml", []byte(manifest(spec)))
	testkit.Must(l.t, err)
	doc.Workflow.Name, doc.Workflow.GenerateName = "", "test-"
	return doc.Workflow
}

// run is a run under way, or ended.
type run struct {
	*v1alpha1.Workflow
	t              testing.TB
	stdout, stderr strings.Builder
	events         []runner.Event
	cancel, kill   func()
	err            error
	done           chan struct{}

	mu     sync.Mutex
	latest *v1alpha1.Workflow
}

func (l *lab) start(wf *v1alpha1.Workflow, adjust ...func(*laptop.Options)) *run {
	ctx, cancel := context.WithCancel(context.Background())
	killed, kill := context.WithCancel(context.Background())
	r := &run{t: l.t, cancel: cancel, kill: kill, done: make(chan struct{})}
	options := laptop.Options{
		Stdout: &r.stdout, Stderr: &r.stderr, Environ: l.environ(), Kill: killed.Done(), Grace: time.Minute,
		OnEvent: func(e runner.Event) { r.events = append(r.events, e) },
		OnStatus: func(wf *v1alpha1.Workflow, _ []v1alpha1.StepRun) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.latest = wf
		},
	}
	for _, change := range adjust {
		change(&options)
	}
	go func() {
		defer close(r.done)
		r.Workflow, r.err = l.Run(ctx, wf, options)
	}()
	l.t.Cleanup(func() {
		r.cancel()
		r.kill()
		<-r.done
	})
	return r
}

func (l *lab) run(spec string) *run {
	l.t.Helper()
	return l.start(l.workflow(spec)).wait()
}

func (r *run) wait() *run {
	r.t.Helper()
	select {
	case <-r.done:
	case <-time.After(time.Minute):
		r.t.Fatal("the run does not end")
	}
	testkit.Must(r.t, r.err)
	return r
}

// awaitStatus returns the run's name once its status satisfies holds.
func (r *run) awaitStatus(what string, holds func(v1alpha1.WorkflowStatus) bool) (name string) {
	r.t.Helper()
	testkit.Eventually(r.t, what, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.latest == nil {
			return false
		}
		name = r.latest.Name
		return holds(r.latest.Status)
	})
	return name
}

// prints checks that the run succeeded with exactly this on its stdout.
func (r *run) prints(stdout string) *run {
	r.t.Helper()
	if r.Status.Phase != v1alpha1.Succeeded {
		r.t.Fatalf("the run is %s: %s\n%s", r.Status.Phase, r.Status.Message, r.stderr.String())
	}
	testkit.Equal(r.t, stdout, r.stdout.String())
	return r
}

func (r *run) succeeds() *run {
	r.t.Helper()
	return r.prints(r.stdout.String())
}

func (r *run) fails(parts ...string) *run {
	r.t.Helper()
	testkit.Equal(r.t, v1alpha1.Failed, r.Status.Phase)
	testkit.Contains(r.t, r.Status.Message, parts...)
	return r
}

func (r *run) said(kind runner.EventKind) string {
	var lines []string
	for _, e := range r.events {
		if e.Kind == kind {
			lines = append(lines, strings.TrimSuffix(e.Label()+": "+e.Message, ": "))
		}
	}
	return strings.Join(lines, "\n")
}

// phases gives each step as name:Phase or name:Phase/Reason.
func phases(wf *v1alpha1.Workflow) string {
	var all []string
	for _, step := range wf.Status.Steps {
		all = append(all, strings.TrimSuffix(fmt.Sprintf("%s:%s/%s", step.Name, step.Phase, step.Reason), "/"))
	}
	return strings.Join(all, " ")
}

// control sends a request to a run, as another process would.
func (l *lab) control(name string, request runs.Request) error {
	source := &laptop.Source{Project: l.Project}
	run, err := source.Get(l.t.Context(), name)
	if err != nil {
		return err
	}
	return source.Control(l.t.Context(), run, request)
}
