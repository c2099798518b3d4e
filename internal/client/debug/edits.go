package debug

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/envfile"
	"github.com/roiergasias/roiergasias/internal/client/laptop"
	"github.com/roiergasias/roiergasias/internal/client/launch"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/storage/code"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// takeEdits gives the session the code and the step's script as they are now. current is nil if the run's
// file is not here. It returns the run with those edits, and its plan.
func (s *Session) takeEdits(ctx context.Context, current *launch.Launch, p *plan.Plan) (*v1alpha1.Workflow, *plan.Plan, error) {
	if current == nil {
		s.notef("The file of run %s is not on this machine, so this is the code that the run had.", s.Name())
		return s.Run.Workflow, p, nil
	}
	if err := s.takeCode(ctx, current); err != nil {
		return nil, nil, err
	}
	now := current.Plan.Step(s.Step.Name)
	if now == nil {
		s.report.Warnf("%s no longer has a step %s, so this is the script that the run had", current.Doc.Path, s.Step.Name)
		return s.Run.Workflow, p, nil
	}
	edited := s.Run.Workflow.DeepCopy()
	step := (&runs.Run{Workflow: edited}).Definition(s.Step.Name)
	if !equality.Semantic.DeepEqual(step.Download, now.Download) {
		s.report.Warnf("step %s has other downloads in %s now, but gets those of run %s; retry uses the new ones", s.Step.Name, current.Doc.Path, s.Name())
	}
	takeScript(&edited.Spec, step, &current.Workflow.Spec, now.Step)
	// Without a status it is checked in full. The script may read a step that the run does not have.
	p, err := plan.ForRun(&v1alpha1.Workflow{ObjectMeta: edited.ObjectMeta, Spec: edited.Spec}, s.Target())
	if err != nil {
		return nil, nil, badRequestf("step %s in %s no longer fits run %s, so use retry: %v", s.Step.Name, current.Doc.Path, s.Name(), err)
	}
	return edited, p, nil
}

// takeScript copies what makes up a step's program. The run keeps its params, its downloads and its graph.
func takeScript(spec *v1alpha1.WorkflowSpec, step *v1alpha1.Step, specNow *v1alpha1.WorkflowSpec, now *v1alpha1.Step) {
	spec.Params, spec.Env, spec.Python = labels.Merge(specNow.Params, spec.Params), specNow.Env, specNow.Python
	step.Run, step.Shell, step.Env, step.Inputs, step.Python = now.Run, now.Shell, now.Env, now.Inputs, now.Python
	step.Origin = now.Origin
}

// takeCode adds only what differs from the run's code, so that little has to travel.
func (s *Session) takeCode(ctx context.Context, current *launch.Launch) error {
	before, err := s.Code(ctx, s.Run)
	if err != nil {
		return err
	}
	dir, inline := current.Doc.Dir, current.Workflow.Spec.Files
	onDisk, err := laptop.ScanCode(ctx, dir, append(envfile.Private(&s.Run.Workflow.ObjectMeta, dir), s.options.EnvFiles...)...)
	if err != nil {
		return badRequestf("%v", err)
	}
	now, err := runs.WithInline(&runs.Files{Tree: onDisk}, inline)
	if err != nil {
		return err
	}
	diff := tree.Diff(before.Tree, now.Tree)
	s.noteChanges(diff)
	s.request.Removed = diff.Removed
	fresh := slices.DeleteFunc(slices.Concat(diff.Changed, diff.Added), func(name string) bool { _, ok := inline[name]; return ok })
	if len(fresh) > 0 {
		archive, err := code.ArchiveUpTo(code.MaxSize, dir, fresh)
		if errors.Is(err, code.ErrTooLarge) {
			return badRequestf("the code that changed since run %s is larger than %s; list what the step does not need in .roiignore",
				s.Name(), units.Bytes(code.MaxSize))
		} else if err != nil {
			return err
		}
		s.request.Archives = append(s.request.Archives, archive)
	}
	return s.addInline(inline)
}

func (s *Session) noteChanges(diff tree.Changes) {
	var parts []string
	for i, paths := range [][]string{diff.Changed, diff.Added, diff.Removed} {
		if len(paths) > 0 {
			parts = append(parts, []string{"changed ", "added ", "removed "}[i]+clip.List(paths, 5))
		}
	}
	if len(parts) > 0 {
		s.notef("The code is as it is now: %s.", strings.Join(parts, "; "))
	}
}
