package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner/process"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/store"
)

// exitNoProgram is what a shell gives for a command that it cannot find.
const exitNoProgram = 127

// outliveInterrupt makes sh do what bash does: wait for a program that handles Ctrl-C, as pdb does.
// It has no line break, so that the script keeps its line numbers.
const outliveInterrupt = `trap '[ $? -ne 130 ] || exit 130' INT; `

// Debug sets a step up as Run would, and hands it to a person: it starts the session's program with stdin.
// It writes nothing to the store, and uploads nothing. The last event before the program starts is Running.
// It returns the program's exit status, which is never 0 with an error.
func Debug(ctx context.Context, session *protocol.Session, options Options, stdin io.Reader) (int, error) {
	work, step := *session.Work, session.Work.Steps[0]
	step.Cache, step.UploadsFrom = false, nil // Either could stand in for the workspace.
	options.Environ = slices.Concat(options.Environ, session.Environ)
	s := &stepRun{segmentRun: newSegmentRun(&work, options), step: &step, id: store.Step{Name: step.Name, Index: work.Index}}
	s.debugging, s.result.Started, s.report.Steps = true, time.Now(), make([]protocol.StepReport, 1)
	defer s.close()
	if step.Replicas > 0 { // It runs as a group of one, so that its script waits for no other rank.
		step.Replicas = 1
		release, err := s.choosePort(ctx)
		if err != nil {
			return protocol.ExitFailed, fmt.Errorf("step %s could not start: %w", s.id, err)
		}
		defer release()
	}

	c, err := s.prepareSession(bucket.WithNotice(ctx, s.waiting), session)
	if err != nil {
		return protocol.ExitFailed, fmt.Errorf("step %s %w", s.id, err)
	}
	var command *process.Command
	switch env := s.environment(c); {
	case session.Script:
		command, err = s.attachedScript(ctx, env)
	case len(session.Command) > 0:
		program, found := process.LookPath(session.Command[0], env["PATH"], s.workspace.Dir())
		if !found && strings.Contains(session.Command[0], " ") {
			return exitNoProgram, fmt.Errorf("there is no program %q; to run a line of shell, put sh -c before it", session.Command[0])
		} else if !found {
			return exitNoProgram, fmt.Errorf("there is no program %q in the step's PATH", session.Command[0])
		}
		_, _ = s.scriptCommand(ctx, env) // For the variables that it adds. The command needs no shell.
		command = &process.Command{Path: program, Args: session.Command, Env: env.environ(), Dir: s.workspace.Dir()}
	default:
		command, err = s.shellCommand(ctx, env)
	}
	if err != nil {
		return protocol.ExitFailed, fmt.Errorf("step %s %w", s.id, err)
	}
	s.emit(Event{Kind: Running})
	command.Stdout, command.Stderr, command.Kill, command.Guard = s.Stdout, s.Stderr, s.Kill, s.Guard
	exit, err := command.RunAttached(ctx, stdin)
	switch {
	case err != nil:
		return exitNoProgram, startError(command, err)
	case exit.Stopped:
		return protocol.ExitInterrupted, context.Canceled
	}
	return exit.Code, nil
}

// prepareSession is prepare, with the session's code. A shell also opens on a workspace that could not be
// completed, since that is the place to find out why.
func (s *stepRun) prepareSession(ctx context.Context, session *protocol.Session) (*call, error) {
	if err := s.placeCode(ctx, session); err != nil {
		return nil, fmt.Errorf("could not start: %w", err)
	}
	c, _, _, err := s.prepare(ctx, s.stored != nil)
	if err == nil {
		s.warnOfChangedDownloads(ctx)
	}
	if err == nil || session.Script || len(session.Command) > 0 || ctx.Err() != nil {
		return c, err
	}
	s.warn("its set-up is incomplete: it %v", err)
	if c, err = s.resolve(ctx); err != nil {
		c = &call{}
	}
	return c, nil
}

// warnOfChangedDownloads compares the downloads with those that the step got in its run, if that recorded them.
func (s *stepRun) warnOfChangedDownloads(ctx context.Context) {
	now := s.result.Provenance.Downloads
	if len(now) == 0 || s.stored == nil {
		return
	}
	then, err := s.stored.Result(ctx, s.id)
	if err != nil {
		then, _ = s.stored.Unfinished(ctx, s.id)
	}
	for i, was := range then.Provenance.Downloads {
		if i < len(now) && now[i].Digest != was.Digest {
			s.warn("its download %s has changed since the run, so the step may not behave as it did", now[i].URL)
		}
	}
}

func (s *stepRun) placeCode(ctx context.Context, session *protocol.Session) error {
	if err := s.begin(ctx); err != nil {
		return err
	}
	s.work.CodeArchives = nil
	for i, archive := range session.Archives {
		name := s.path(fmt.Sprintf("code-%d.tar.gz", i))
		if err := os.WriteFile(name, archive, 0o600); err != nil {
			return err
		}
		defer os.Remove(name)
		s.work.CodeArchives = append(s.work.CodeArchives, name)
	}
	err := s.setUp(ctx)
	s.code = s.code.Without(session.Removed)
	return err
}

func (s *stepRun) attachedScript(ctx context.Context, env variables) (*process.Command, error) {
	if _, args, err := findInterpreter(s.step.Shell, env["PATH"], s.workspace.Dir()); err == nil && filepath.Base(args[0]) == "sh" {
		s.step.Script = outliveInterrupt + s.step.Script
	}
	return s.scriptCommand(ctx, env)
}

// shellCommand returns the default shell. It reads no start-up file, which could change the step's variables.
func (s *stepRun) shellCommand(ctx context.Context, env variables) (*process.Command, error) {
	dir := s.workspace.Dir()
	program, args, err := findInterpreter(nil, env["PATH"], dir)
	if err != nil {
		return nil, errors.New("has no bash or sh to open; use --run, or give a command after --")
	}
	if args = args[:1]; args[0] == "bash" {
		args = append(args, "--norc")
	}
	s.notice("its workspace is %s, and is removed when you exit", dir)
	if script, err := s.attachedScript(ctx, env); err == nil {
		last := len(script.Args) - 1
		s.notice("to run its script: %s ../%s", strings.Join(script.Args[:last], " "), filepath.Base(script.Args[last]))
	}
	delete(env, "ENV")
	delete(env, "PROMPT_COMMAND")
	// Without its settings, bash would cut the user's own history file to 500 lines.
	env["PS1"], env["HISTFILE"] = "(debug "+s.id.String()+") $ ", s.path("history")
	return &process.Command{Path: program, Args: args, Env: env.environ(), Dir: dir}, nil
}
