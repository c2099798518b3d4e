package runs

import (
	"context"
	"errors"
	"io"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/laptop"
)

// onLaptop reads runs from a project's records.
type onLaptop struct {
	Controls
	project *laptop.Project
}

// Laptop returns the runs of the workflow files in dir. It creates nothing there.
func Laptop(dir string) (Source, error) {
	project, err := laptop.Open(dir)
	if err != nil {
		return nil, err
	}
	l := &onLaptop{project: project}
	l.Send = l.request
	return l, nil
}

func (l *onLaptop) String() string { return "in " + l.project.Dir() }

func (l *onLaptop) Close() error { return nil }

func (l *onLaptop) List(_ context.Context, selector string) ([]v1alpha1.Workflow, error) {
	parsed, err := ParseSelector(selector)
	if err != nil {
		return nil, err
	}
	workflows, err := l.project.List()
	workflows = slices.DeleteFunc(workflows, func(w v1alpha1.Workflow) bool { return !parsed.Matches(labels.Set(w.Labels)) })
	SortNewestFirst(workflows)
	return workflows, err
}

func (l *onLaptop) Get(ctx context.Context, name string) (*Run, error) {
	workflow, stepRuns, err := l.project.Get(name)
	if errors.Is(err, laptop.ErrNotFound) {
		known, listErr := l.List(ctx, "")
		if len(known) == 0 && listErr != nil {
			return nil, listErr
		}
		if name != Latest || len(known) == 0 {
			return nil, UnknownRun(l.String(), name, known)
		}
		workflow, stepRuns, err = l.project.Get(known[0].Name)
	}
	if err != nil {
		return nil, err
	}
	return NewRun(workflow, stepRuns), nil
}

func (l *onLaptop) Watch(ctx context.Context, run *Run, changed func(*Run) error) error {
	var last *Run
	for {
		workflow, stepRuns, err := l.project.Get(run.Workflow.Name)
		if errors.Is(err, laptop.ErrNotFound) || (err == nil && workflow.UID != run.Workflow.UID) {
			return Deleted(run)
		}
		if err != nil {
			return err
		}
		if now := NewRun(workflow, stepRuns); !reflect.DeepEqual(now, last) {
			if err := changed(now); err != nil || now.Ended() {
				return err
			}
			last = now
		}
		// Reading a wide sweep's records takes time, which the run itself could use.
		if err := Pause(ctx, min(time.Second, PollInterval+time.Duration(len(stepRuns))*time.Millisecond)); err != nil {
			return err
		}
	}
}

func (l *onLaptop) Log(ctx context.Context, run *Run, step Step, options LogOptions, w io.Writer) error {
	if err := run.CheckLog(step, options); err != nil {
		return err
	}
	s, err := l.project.Store()
	if err != nil {
		return err
	}
	log := NewStoredLog(s, run, step)
	if !options.Follow || run.Over(step) {
		return log.copy(ctx, run, options, w)
	}
	live, stop := Track(ctx, l, run)
	defer stop()
	return log.follow(ctx, live, options, w)
}

func (l *onLaptop) Result(ctx context.Context, run *Run, step Step) (*Result, error) {
	return ReadResult(ctx, l.project.Store, run, step)
}

func (l *onLaptop) HasCheckpoint(ctx context.Context, run *Run, step string) (bool, error) {
	return HasCheckpoint(ctx, l.project.Store, run, step)
}

func (l *onLaptop) Code(ctx context.Context, run *Run) (*Files, error) {
	s, err := l.project.Store()
	if err != nil {
		return nil, err
	}
	manifest := ""
	if source := run.Workflow.Spec.Source; source != nil {
		manifest = source.Manifest
	}
	files, err := StoredFiles(ctx, s, manifest)
	if err != nil {
		return nil, err
	}
	return WithInline(files, run.Workflow.Spec.Files)
}

func (l *onLaptop) request(_ context.Context, run *Run, r Request) error {
	name := run.Workflow.Name
	now, err := l.project.Workflow(name)
	if err == nil {
		err = r.Check(run, now)
	}
	if err == nil {
		err = map[string]func(string) error{
			approve: func(name string) error { return l.project.Approve(name, r.step) },
			cancel:  l.project.Cancel, force: l.project.ForceCancel, suspend: l.project.Suspend, resume: l.project.Resume,
		}[r.verb](name)
	}
	switch {
	case errors.Is(err, laptop.ErrNotFound):
		return Deleted(run)
	case errors.Is(err, laptop.ErrFinished):
		return r.tooLate(run)
	default:
		return err
	}
}

func (l *onLaptop) Delete(ctx context.Context, run *Run) error {
	name := run.Workflow.Name
	now, err := l.project.Workflow(name)
	if errors.Is(err, laptop.ErrNotFound) || (err == nil && now.UID != run.Workflow.UID) {
		return nil
	}
	if err = l.project.Delete(ctx, name); errors.Is(err, laptop.ErrRunning) {
		return Errorf(ErrBadRequest, "run %s has not ended; stop it first with `roiergasias cancel %[1]s`", name)
	}
	return err
}
