package debug

import (
	"context"
	"errors"
	"io"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/kube"
	"github.com/roiergasias/roiergasias/internal/client/laptop"
	"github.com/roiergasias/roiergasias/internal/client/launch"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/code"
)

// Options say what to start in the step's workspace, and where. Without Script or Command it is a shell.
type Options struct {
	// Script starts the step's script, with the code as it is now.
	Script  bool
	Command []string
	// Pod uses a new pod like the step's, and not this machine.
	Pod bool
	// Rank chooses a rank of a group. The default is the one that failed first, or else 0.
	Rank *int
	// EnvFiles holds the paths of files with more variables. The default for a run on this machine is the files that it read.
	EnvFiles []string
}

// Streams connect a session to the person.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
	// Event gets the events of a set-up on this machine. Sayf gets the progress of a pod.
	Event func(runner.Event)
	Sayf  func(format string, args ...any)
}

// Session is a step that is ready to be debugged.
type Session struct {
	// Located is the run in which the step ran.
	runs.Located
	Step runs.Step
	// Notes say, in sentences, how the workspace came about where that may surprise.
	Notes []string

	options Options
	report  launch.Reporter
	planned *plan.Step
	// dir is the run's project on this machine, or "".
	dir     string
	request protocol.Session
}

// Prepare works out what a step of a run started with. A user's mistake is a load.Errors, a
// runs.ErrBadRequest or a runs.ErrNotFound.
func Prepare(ctx context.Context, found runs.Located, step runs.Step, options Options, report launch.Reporter) (s *Session, err error) {
	s = &Session{Located: found, options: options, report: report, dir: found.Dir()}
	if err := s.checkRun(); err != nil {
		return nil, err
	}
	if err := s.Run.Check(step); err != nil {
		return nil, err
	}
	if s.Step, err = pickCombination(s.Run, step); err != nil {
		return nil, err
	}
	s.followKept(ctx)
	workflow := s.Run.Workflow
	p, err := plan.ForRun(workflow, s.Target())
	if err == nil {
		err = p.CheckRecord(&workflow.Status)
	}
	if err != nil {
		return nil, badRequestf("run %s cannot be planned again: %v", s.Name(), err)
	}
	if err := s.checkReached(p); err != nil {
		return nil, err
	}
	s.warnOfLostFiles(p)
	s.request = protocol.Session{Script: options.Script, Command: options.Command}
	if err := s.readVariables(); err != nil {
		return nil, err
	}
	if err := s.addShippedCode(ctx); err != nil {
		return nil, err
	}
	current, err := launch.Current(s.Located, launch.Silent)
	if current != nil && err == nil && s.dir == "" {
		s.dir = current.Doc.Dir
	}
	if options.Script {
		if err != nil {
			return nil, err
		}
		if workflow, p, err = s.takeEdits(ctx, current, p); err != nil {
			return nil, err
		}
	}
	if err := s.rebuild(workflow, p); err != nil {
		return nil, err
	}
	return s, s.pickRank()
}

func (s *Session) checkRun() error {
	switch workflow := s.Run.Workflow; {
	case workflow.Spec.WorkflowYAML != nil:
		return badRequestf("run %s is of a version 0.1 file, whose tasks have no workspace to rebuild", s.Name())
	case workflow.Status.Plan == nil && s.Run.Ended():
		return badRequestf("run %s ended before any step started: %s", s.Name(), workflow.Status.Message)
	case workflow.Status.Plan == nil:
		return badRequestf("run %s has not started; ask again when it has", s.Name())
	case s.options.Pod && s.Target() == plan.Laptop:
		return badRequestf("run %s ran on this machine, so its steps have no pods; leave out --pod, or submit the workflow", s.Name())
	}
	return nil
}

func (s *Session) rebuild(workflow *v1alpha1.Workflow, p *plan.Plan) error {
	s.planned = p.Step(s.Step.Name)
	stepRun, err := p.Rebuild(workflow, s.Run.StepRuns, s.planned, s.Step.Index)
	if err != nil {
		return badRequestf("step %s of run %s cannot start: %v", s.Step, s.Name(), err)
	}
	s.request.Work, err = protocol.DecodeWork([]byte(stepRun.Spec.Work))
	return err
}

// addShippedCode adds the archives that a pod of the run had mounted. A laptop run has all its code in the store.
func (s *Session) addShippedCode(ctx context.Context) error {
	client := s.client()
	if client == nil {
		return nil
	}
	archive, err := client.CodeArchive(ctx, s.Run.Workflow)
	if archive != nil {
		s.request.Archives = append(s.request.Archives, archive)
	}
	if err != nil {
		return err
	}
	return s.addInline(s.Run.Workflow.Spec.Files)
}

func (s *Session) addInline(files map[string]string) error {
	if len(files) == 0 {
		return nil
	}
	archive, err := code.ArchiveFiles(files, code.MaxSize)
	s.request.Archives = append(s.request.Archives, archive)
	return err
}

// client is nil for a run on this machine.
func (s *Session) client() *kube.Client { return kube.ClientOf(s.Source, s.Run.Workflow.Namespace) }

// Start runs the session to its end, and returns the exit status of what it started.
func (s *Session) Start(ctx context.Context, streams Streams) (int, error) {
	if s.options.Pod {
		return s.client().Debug(ctx, s.Run, s.Step, &s.request, kube.DebugStreams{In: streams.In, Out: streams.Out, Err: streams.Err, Sayf: streams.Sayf})
	}
	options := runner.Options{Stdout: streams.Out, Stderr: streams.Err, Events: streams.Event}
	if s.Target() == plan.Laptop || s.Run.Workflow.Spec.Store != nil {
		var err error
		options.Store, err = s.Store(ctx, s.Run, "files")
		if onlyPods, ok := errors.AsType[*runs.Error](err); ok && errors.Is(err, runs.ErrNeedsURLStore) {
			err = onlyPods.WithAdvice("add --pod")
		}
		if err != nil {
			return protocol.ExitFailed, err
		}
	}
	s.warnOfPodVariables(ctx)
	return laptop.Debug(s.report.WarnOfOutages(ctx), s.dir, &s.request, options, streams.In)
}
