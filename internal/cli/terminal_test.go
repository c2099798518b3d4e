package cli

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

// session is the program at a terminal.
type session struct {
	t        *testing.T
	cmd      *exec.Cmd
	keyboard io.Writer
	screen   *screen
	drained  chan struct{}
}

// screen keeps what the program writes to the terminal.
type screen struct {
	mu   sync.Mutex
	text []byte
}

func (s *screen) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text = append(s.text, text...)
	return len(text), nil
}

func startSession(t *testing.T, dir string, environ []string, args ...string) *session {
	return startProgram(t, dir, environ, "roiergasias", args...)
}

func startProgram(t *testing.T, dir string, environ []string, program string, args ...string) *session {
	s := &session{t: t, cmd: exec.CommandContext(t.Context(), program, args...), screen: &screen{}, drained: make(chan struct{})}
	s.cmd.Dir = dir
	s.cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TERM=xterm", "HOME=" + t.TempDir(), "KUBECONFIG=" + filepath.Join(dir, "none")}
	s.cmd.Env = append(s.cmd.Env, environ...)
	terminal, err := pty.StartWithSize(s.cmd, &pty.Winsize{Rows: 24, Cols: 100})
	testkit.Must(t, err)
	t.Cleanup(func() { terminal.Close() })
	s.keyboard = terminal
	go func() {
		defer close(s.drained)
		_, _ = io.Copy(s.screen, terminal) // It ends in an error when the program does.
	}()
	return s
}

var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

func (s *session) shown() string {
	s.screen.mu.Lock()
	defer s.screen.mu.Unlock()
	return string(s.screen.text)
}

func (s *session) await(pattern string) {
	s.t.Helper()
	want := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(patience); !want.MatchString(colours.ReplaceAllString(s.shown(), "")); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("the terminal never showed %q:\n%s", pattern, s.shown())
		}
	}
}

func (s *session) press(keys string) {
	_, err := io.WriteString(s.keyboard, keys)
	testkit.Must(s.t, err)
}

func (s *session) wantExit(status int) {
	s.t.Helper()
	_ = s.cmd.Wait() // The status says it all.
	<-s.drained
	if got := s.cmd.ProcessState.ExitCode(); got != status {
		s.t.Fatalf("exit status %d, want %d:\n%s", got, status, s.shown())
	}
}

const gated = `
steps:
  - {name: train, run: 'echo accuracy=0.97 >> "$ROI_VALUES"'}
  - {name: publish, approval: true, run: echo published}`

func TestApprovalIsAskedAtTheTerminal(t *testing.T) {
	t.Parallel()
	s := startSession(t, project(t, gated), nil, "run")
	s.await(`(?s)train.accuracy +0.97.*Run step publish\?`)
	s.press("\nyes\n")
	s.wantExit(exitOK)
	s.await(`▸ publish\r\npublished`)
	if !colours.MatchString(s.shown()) {
		t.Error("a terminal got no colour")
	}
}

func TestRefusingApprovalCancelsTheRunAndNoColorIsHonoured(t *testing.T) {
	t.Parallel()
	s := startSession(t, project(t, gated), []string{"NO_COLOR=1"}, "run")
	s.await(`Run step publish\?`)
	s.press("n\n")
	s.wantExit(exitFailed)
	s.await("· Cancelled ·")
	if strings.Contains(s.shown(), "published") || colours.MatchString(s.shown()) {
		t.Errorf("the step ran, or there was colour:\n%q", s.shown())
	}
}

func TestTheLiveViewShowsStepsAndOpenLinesUntilAnInterrupt(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*session){
		"Ctrl-C":  func(s *session) { s.press("\x03") },
		"SIGTERM": func(s *session) { testkit.Must(s.t, s.cmd.Process.Signal(syscall.SIGTERM)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startSession(t, project(t, `
steps:
  - {name: train, run: 'printf "10%%\r50%%"; sleep 600'}
  - {name: report, run: echo reported}
finally:
  - {name: tidy, run: echo tidied}`), nil, "run")
			s.await(`50%\r\n\r\n.*Running.*\r\n  [⠀-⣿]  train .*\r\n  ·  report`)
			interrupt(s)
			s.wantExit(exitInterrupted)
			s.await(`(?s)tidied.*· Cancelled ·`)
		})
	}
}

func TestOutputForProgramsIsSafeOnATerminalAndExactInAPipe(t *testing.T) {
	t.Parallel()
	const value = "\x1b]0;title\a\u009b2J\u202e"
	dir := project(t, `
params: {v: none}
steps: [{name: a, run: "true"}]`)
	startSession(t, dir, nil, "run", "--name", "one", "-p", "v="+value).wantExit(exitOK)
	for _, command := range []string{
		"compare one -o csv", "compare one -o json", "compare one", "get one -o json", "get one -o yaml", "get one", "list -o json", "list -o yaml",
	} {
		s := startSession(t, dir, []string{"NO_COLOR=1"}, strings.Fields(command)...)
		s.wantExit(exitOK)
		if shown := s.shown(); strings.ContainsAny(shown, "\x1b\a\u009b\u202e") || !strings.Contains(shown, "0;title") {
			t.Errorf("%s showed %q", command, shown)
		}
	}
	s := startProgram(t, dir, nil, "sh", "-c", "roiergasias compare one -o csv | cat")
	if s.wantExit(exitOK); !strings.Contains(s.shown(), value) {
		t.Errorf("a pipe got %q", s.shown())
	}
}

func TestASecondCtrlCKillsTheSteps(t *testing.T) {
	t.Parallel()
	s := startSession(t, project(t, `
steps:
  - {name: stubborn, run: 'trap "" TERM INT; echo ready; sleep 600'}
finally:
  - {name: tidy, run: echo tidied}`), nil, "run")
	s.await("ready")
	s.press("\x03")
	s.await("Press Ctrl-C again")
	time.Sleep(interruptRepeat)
	s.press("\x03")
	s.wantExit(exitInterrupted)
	if strings.Contains(s.shown(), "tidied") {
		t.Errorf("finally ran:\n%s", s.shown())
	}
}
