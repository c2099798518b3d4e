package laptop

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
)

// Only a run's own process writes its Workflow. Others leave empty files of these names in requests/.
const (
	cancelRequest  = "cancel"
	forceRequest   = "cancel-finally"
	suspendRequest = "suspend"
	approveRequest = "approve-"
)

var requestFiles = map[runs.Verb]string{
	runs.Cancel: cancelRequest, runs.ForceCancel: forceRequest, runs.Suspend: suspendRequest, runs.Resume: suspendRequest,
}

// Control implements runs.Source.
func (l *Source) Control(_ context.Context, run *runs.Run, request runs.Request) error {
	now, err := l.Project.Workflow(run.Workflow.Name)
	if errors.Is(err, ErrNotFound) {
		return runs.Deleted(run)
	} else if err != nil {
		return err
	}
	if err := request.Check(run, now); err != nil {
		return err
	}
	file := requestFiles[request.Verb]
	if request.Verb == runs.Approve {
		file = approveRequest + request.Step // Check has found the step in the spec.
	}
	return l.Project.record(now.Name).request(file, request.Verb != runs.Resume)
}

func (r record) request(request string, set bool) error {
	path := filepath.Join(r.requests(), request)
	if set {
		return os.WriteFile(path, nil, 0o666)
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// applyRequests brings spec up to date with the requests, and reports whether that changed it.
func (r record) applyRequests(spec *v1alpha1.WorkflowSpec) bool {
	requests, err := os.ReadDir(r.requests())
	if err != nil {
		return false
	}
	changed, suspend := false, false
	for _, request := range requests {
		step, approval := strings.CutPrefix(request.Name(), approveRequest)
		switch {
		case approval && !slices.Contains(spec.Approved, step):
			spec.Approved, changed = append(spec.Approved, step), true
		case request.Name() == cancelRequest && !spec.Cancel:
			spec.Cancel, changed = true, true
		case request.Name() == forceRequest && !spec.CancelFinally:
			spec.Cancel, spec.CancelFinally, changed = true, true, true
		case request.Name() == suspendRequest:
			suspend = true
		}
	}
	changed = changed || spec.Suspend != suspend
	spec.Suspend = suspend
	return changed
}
