package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/roiergasias/roiergasias/internal/runner/process"
)

// standardPath is searched after a step's own PATH for the default shell.
var standardPath = ":/usr/local/bin:/usr/bin:/bin"

var errNotInPath = errors.New("not in PATH")

var errNoShell = errors.New("could not start: there is no bash or sh to run the script; " +
	"use an image with a shell, or name another interpreter with shell")

// runScript runs the step's script in the workspace.
func (s *stepRun) runScript(ctx context.Context, env variables) error {
	command, err := s.scriptCommand(ctx, env)
	if err != nil {
		return err
	}
	defer os.Remove(s.scriptPath())
	command.Stdout, command.Stderr = s.out.tee(s.Stdout), s.out.tee(s.Stderr)
	command.OnLeftovers = func() { s.leftovers = true }
	return s.executeMeasured(ctx, command, env)
}

func (s *stepRun) scriptPath() string { return s.path(s.step.Name + ".run") }

// scriptCommand returns the command that runs the script. That goes through a file, which has no limit on its size.
func (s *stepRun) scriptCommand(ctx context.Context, env variables) (*process.Command, error) {
	dir := s.workspace.Dir()
	program, args, err := findInterpreter(s.step.Shell, env["PATH"], dir)
	if err != nil {
		return nil, err
	}
	if len(s.step.Shell) == 0 && args[0] == "sh" {
		if s.hasPipefail(ctx, program, env) {
			args = []string{"sh", "-eo", "pipefail"}
		} else if s.step.Pipes {
			s.warn("its script has a pipe, and the only shell here has no pipefail, so a command that fails on the left of | goes unnoticed; " +
				"use an image with bash, or write to a file in place of the pipe")
		}
	}
	if err := os.WriteFile(s.scriptPath(), []byte(s.step.Script), 0o600); err != nil {
		return nil, fmt.Errorf("could not start: %w", err)
	}
	if slices.ContainsFunc(s.step.Shell, isPython) {
		// Python imports from beside its script, and users expect their code to be there.
		env["PYTHONPATH"] = strings.TrimSuffix(dir+":"+env["PYTHONPATH"], ":")
	}
	return &process.Command{Path: program, Args: append(slices.Clip(args), s.scriptPath()), Env: env.environ(), Dir: dir}, nil
}

// hasPipefail asks a shell, once for each segment, whether it has that option.
func (s *stepRun) hasPipefail(ctx context.Context, program string, env variables) bool {
	if _, known := s.pipefail[program]; !known {
		s.pipefail[program] = s.execute(ctx, &process.Command{
			Path: program, Args: []string{"sh", "-c", "set -o pipefail"}, Env: env.environ(), Dir: s.workspace.Dir(), Stdout: io.Discard,
		}) == nil
	}
	return s.pipefail[program]
}

func isPython(word string) bool { return strings.HasPrefix(filepath.Base(word), "python") }

func findInterpreter(shell []string, path, dir string) (program string, args []string, err error) {
	if len(shell) > 0 {
		program, found := process.LookPath(shell[0], path, dir)
		if !found {
			return "", nil, fmt.Errorf("could not start: its shell %q is %w", shell[0], errNotInPath)
		}
		return program, shell, nil
	}
	for _, args := range [][]string{{"bash", "-eo", "pipefail"}, {"sh", "-e"}} {
		if program, found := process.LookPath(args[0], strings.TrimPrefix(path+standardPath, ":"), dir); found {
			return program, args, nil
		}
	}
	return "", nil, errNoShell
}

// errStopped means that a program was told to stop. The context has the cause.
var errStopped = errors.New("was stopped")

// exitError means that a program ran and failed.
type exitError struct {
	process.Exit
	// oomKill says that the kernel killed some process for lack of memory while it ran.
	oomKill bool
}

func (e *exitError) outOfMemory() bool { return e.oomKill && e.Code == 128+int(syscall.SIGKILL) }

func (e *exitError) Error() string {
	text := fmt.Sprintf("exited with code %d", e.Code)
	switch {
	case e.outOfMemory():
		return text + ": it ran out of memory"
	case e.oomKill:
		return text + ", after the kernel killed a process for lack of memory"
	case e.Code == 128+int(syscall.SIGPIPE):
		return text + " (broken pipe): a command kept writing after the next one, such as head, had stopped reading, " +
			"and with pipefail that fails the script; write { COMMAND || true; } | head"
	case e.Signal != 0:
		return fmt.Sprintf("%s (signal %d: %v)", text, e.Signal, e.Signal)
	}
	return text
}

func (s *stepRun) execute(ctx context.Context, command *process.Command) error {
	kill, release := s.killSignal()
	defer release()
	command.Grace, command.Kill, command.Guard = s.Grace, kill, s.Guard
	oomKills := process.OOMKills()
	exit, err := command.Run(ctx)
	switch {
	case err != nil:
		return startError(command, err)
	case exit.Stopped:
		return errStopped
	case exit.Code != 0:
		return &exitError{Exit: exit, oomKill: process.OOMKills() > oomKills}
	}
	return nil
}

// startError words the error of a command that could not be run.
func startError(command *process.Command, err error) error {
	if errors.Is(err, syscall.E2BIG) {
		return errors.New("could not start: its variables and arguments exceed this system's limit " +
			"(128 KiB each, and usually 1 or 2 MiB together); pass large texts as files")
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("could not start %s: %w", command.Args[0], err)
}
