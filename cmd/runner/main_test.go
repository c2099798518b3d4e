package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// podEnv makes the test binary the runner, with the directory that it names in place of a pod's paths.
const podEnv = "RUNNER_TEST_POD"

func TestMain(m *testing.M) {
	if dir := os.Getenv(podEnv); dir != "" {
		os.Exit(command(os.Args[1:], filepath.Join(dir, "scratch"), filepath.Join(dir, "report")))
	}
	m.Run()
}

type container struct {
	*exec.Cmd
	t   *testing.T
	dir string
	log *bufio.Reader
}

func start(t *testing.T, work string, environ ...string) *container {
	t.Parallel()
	dir := t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "work"), []byte(work), 0o644))
	cmd := exec.Command(os.Args[0], "run", filepath.Join(dir, "work"))
	cmd.Env = append([]string{podEnv + "=" + dir, "PATH=" + os.Getenv("PATH")}, environ...)
	stdout, err := cmd.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	return &container{cmd, t, dir, bufio.NewReader(stdout)}
}

func scripts(texts ...string) string {
	var work protocol.Work
	for i, text := range texts {
		work.Steps = append(work.Steps, protocol.Step{Name: string(rune('a' + i)), Script: text})
	}
	return work.Encode()
}

func (c *container) awaitLine(want string) {
	for line := ""; line != want+"\n"; {
		var err error
		line, err = c.log.ReadString('\n')
		testkit.Must(c.t, err)
	}
}

func (c *container) report() (*protocol.Report, error) {
	data, _ := os.ReadFile(filepath.Join(c.dir, "report"))
	return protocol.DecodeReport(data)
}

// exits returns the rest of the log, and the report.
func (c *container) exits(code int) (string, *protocol.Report) {
	c.t.Helper()
	log, _ := io.ReadAll(c.log)
	if _ = c.Wait(); c.ProcessState.ExitCode() != code {
		c.t.Fatalf("exit status %d, want %d:\n%s", c.ProcessState.ExitCode(), code, log)
	}
	report, err := c.report()
	testkit.Must(c.t, err)
	return string(log), report
}

func TestTheLogHasBothStreamsBetweenNotes(t *testing.T) {
	log, report := start(t, scripts("printf out; printf err$ROI_GRACE_SECONDS >&2; echo v=1 >> $ROI_VALUES", "echo why; exit 3", "echo c"), graceEnv+"=9").
		exits(protocol.ExitFailed)
	want := `[roiergasias] start a
outerr
[roiergasias] end a: succeeded in T [state=succeeded]
[roiergasias] start b
why
[roiergasias] end b: failed after T: exited with code 3 [state=failed]
`
	if diff := cmp.Diff(want, regexp.MustCompile(`[0-9.]+m?s\b`).ReplaceAllString(log, "T")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if report.Steps[0].Values["v"] != "1" || report.ExitCode != 3 || report.Tail != "why" || len(report.Steps) != 2 {
		t.Errorf("got the report %+v", report)
	}
}

func TestSIGTERMEndsEvenAStubbornScriptWithinThePodsGrace(t *testing.T) {
	c := start(t, scripts(`trap "" TERM; echo ready; exec sleep 600`), graceEnv+"=2")
	c.awaitLine("ready")
	testkit.Must(t, c.Process.Signal(syscall.SIGTERM))
	if _, report := c.exits(protocol.ExitInterrupted); report.Steps[0].State != protocol.Interrupted {
		t.Errorf("got the report %+v", report)
	}
}

func TestTheReportSurvivesAKillOfTheWholeContainer(t *testing.T) {
	c := start(t, scripts("true", "echo allocating; while echo; do sleep 0.1; done"))
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if report, err := c.report(); err == nil && report.Tail != "" {
			break
		}
	}
	testkit.Must(t, c.Process.Kill())
	if _, report := c.exits(-1); len(report.Steps) != 2 || report.Steps[1].State != protocol.Started || report.Tail != "allocating" {
		t.Errorf("got the report %+v", report)
	}
}

func TestOrphansAreReaped(t *testing.T) {
	// kill finds a zombie as well as a living process.
	start(t, scripts(`(sleep 0.1 & echo $! > pid); for i in $(seq 3000); do kill -0 $(cat pid) || exit 0; sleep 0.02; done; exit 1`)).
		exits(protocol.ExitSucceeded)
}

func TestANewerSegmentIsRefusedInTheReport(t *testing.T) {
	if _, report := start(t, `{"version": 99}`).exits(protocol.ExitFailed); !strings.Contains(report.Message, "format 99") {
		t.Errorf("got the report %+v", report)
	}
}

func TestInstallCopiesTheRunnerForAnyUID(t *testing.T) {
	dir := t.TempDir()
	for range 2 {
		if code := command([]string{"install", dir}, "", ""); code != 0 {
			t.Fatalf("exit status %d", code)
		}
	}
	self, err := os.ReadFile(os.Args[0])
	testkit.Must(t, err)
	installed, err := os.ReadFile(filepath.Join(dir, "runner"))
	testkit.Must(t, err)
	info, err := os.Stat(filepath.Join(dir, "runner"))
	testkit.Must(t, err)
	if !bytes.Equal(self, installed) || info.Mode() != 0o755 {
		t.Errorf("installed %d bytes of %d, with mode %v", len(installed), len(self), info.Mode())
	}
}

func TestTheRunnerLinksNothingOfKubernetes(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	testkit.Must(t, err)
	for dep := range strings.Lines(string(out)) {
		if strings.Contains(dep, "k8s.io/") || strings.Contains(dep, "roiergasias/api/") {
			t.Errorf("it imports %s", dep)
		}
	}
	if !strings.Contains(string(out), "x509roots/fallback") {
		t.Error("it carries no CA roots")
	}
}
