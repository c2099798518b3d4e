package laptop

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// Only a run's own process writes its Workflow. Others leave empty files of these names in requests/.
const (
	cancelRequest  = "cancel"
	forceRequest   = "cancel-finally"
	suspendRequest = "suspend"
	approveRequest = "approve-"
)

// ErrFinished means that a run can no longer be steered.
var ErrFinished = errors.New("it has already ended")

// Cancel asks a live run to terminate its steps and run finally.
func (p *Project) Cancel(name string) error { return p.request(name, cancelRequest, true) }

// ForceCancel asks a live run to terminate its steps and those of finally.
func (p *Project) ForceCancel(name string) error { return p.request(name, forceRequest, true) }

// Suspend asks a live run to start no new segment.
func (p *Project) Suspend(name string) error { return p.request(name, suspendRequest, true) }

// Resume undoes Suspend.
func (p *Project) Resume(name string) error { return p.request(name, suspendRequest, false) }

// Approve lets a step of a live run start, now or when its turn comes.
func (p *Project) Approve(name, step string) error {
	if !ref.ValidStep(step) {
		return fmt.Errorf("%q is not the name of a step", step)
	}
	return p.request(name, approveRequest+step, true)
}

func (p *Project) request(name, request string, set bool) error {
	wf, err := p.Workflow(name)
	if err != nil {
		return err
	}
	if wf.Status.Phase.Final() {
		return fmt.Errorf("run %s: %w", name, ErrFinished)
	}
	return p.record(name).request(request, set)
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
