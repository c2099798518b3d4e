package laptop

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// Errors about a run, by its name.
var (
	ErrNotFound = errors.New("there is no such run")
	ErrExists   = errors.New("a run of that name exists")
	ErrRunning  = errors.New("it is still running; cancel it first")
)

// record is the directory of one run.
type record string

func (p *Project) record(name string) record { return record(p.path("runs", name)) }

func (r record) workflow() string { return filepath.Join(string(r), "workflow.json") }
func (r record) stepRuns() string { return filepath.Join(string(r), "stepruns") }
func (r record) lock() string     { return filepath.Join(string(r), "lock") }
func (r record) requests() string { return filepath.Join(string(r), "requests") }
func (r record) expires() string  { return filepath.Join(string(r), "expires") }
func (r record) work() string     { return filepath.Join(string(r), "work") }

func (r record) saveStepRun(sr *v1alpha1.StepRun) error {
	return writeJSON(filepath.Join(r.stepRuns(), sr.Name+".json"), sr)
}

// ValidName reports whether a run may have the name.
func ValidName(name string) bool {
	return len(name) <= validation.DNS1123LabelMaxLength && len(validation.IsDNS1123Subdomain(name)) == 0
}

// Store opens the project's store. Reading it creates nothing. The log of a running step grows there as it is written.
func (p *Project) Store() (*store.Store, error) { return store.OpenDir(p.StoreDir()) }

// List returns all runs, oldest first. If some cannot be read it returns the others, and an error as well.
func (p *Project) List() ([]v1alpha1.Workflow, error) {
	entries, err := os.ReadDir(p.path("runs"))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	errs := []error{err}
	all := make([]v1alpha1.Workflow, 0, len(entries))
	for _, entry := range slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !entry.IsDir() }) {
		if wf, err := p.Workflow(entry.Name()); err == nil {
			all = append(all, *wf)
		} else if !errors.Is(err, ErrNotFound) {
			errs = append(errs, err)
		}
	}
	slices.SortStableFunc(all, func(a, b v1alpha1.Workflow) int { return runs.Created(&a).Compare(runs.Created(&b)) })
	return all, errors.Join(errs...)
}

// Workflow returns one run, or ErrNotFound. A run whose process died has Failed, with the reason Abandoned.
// One that is past its ttlAfterFinished is deleted instead.
func (p *Project) Workflow(name string) (*v1alpha1.Workflow, error) {
	wf, _, err := p.load(name, false)
	return wf, err
}

// Get is Workflow, with the run's StepRuns by segment and index.
func (p *Project) Get(name string) (*v1alpha1.Workflow, []v1alpha1.StepRun, error) {
	return p.load(name, true)
}

func (p *Project) load(name string, withStepRuns bool) (wf *v1alpha1.Workflow, stepRuns []v1alpha1.StepRun, err error) {
	r := p.record(name)
	if wf, err = p.readWorkflow(name); err != nil {
		return nil, nil, err
	}
	if !wf.Status.Phase.Final() && !locked(r.lock()) {
		if wf, stepRuns, err = p.endAbandoned(name); err != nil {
			return nil, nil, err
		}
	}
	if wf, err = p.settleNotices(wf); err != nil {
		return nil, nil, err
	}
	if err := p.expire(wf); err != nil {
		return nil, nil, err
	}
	if !wf.Status.Phase.Final() {
		r.applyRequests(&wf.Spec)
	}
	if withStepRuns && stepRuns == nil {
		stepRuns, err = r.readStepRuns()
	}
	return wf, stepRuns, err
}

func (p *Project) readWorkflow(name string) (*v1alpha1.Workflow, error) {
	wf, err := &v1alpha1.Workflow{}, fs.ErrNotExist
	if ValidName(name) {
		err = readJSON(p.record(name).workflow(), wf)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrNotFound
	} else if err == nil {
		err = plan.CheckFormat(&wf.Status)
	}
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", name, err)
	}
	return wf, nil
}

func (r record) readStepRuns() ([]v1alpha1.StepRun, error) {
	entries, err := os.ReadDir(r.stepRuns())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var stepRuns []v1alpha1.StepRun
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		var sr v1alpha1.StepRun
		if err := readJSON(filepath.Join(r.stepRuns(), entry.Name()), &sr); err != nil {
			return nil, err
		}
		stepRuns = append(stepRuns, sr)
	}
	return runs.NewRun(nil, stepRuns).StepRuns, nil
}

// UIDs returns the UIDs whose results gc must keep: those of all runs, and of the runs that they reuse.
// A run is among them before it writes to the store. It fails if any run cannot be read.
func (p *Project) UIDs() (map[string]bool, error) {
	runs, err := p.List()
	if err != nil {
		return nil, err
	}
	uids := map[string]bool{}
	for i := range runs {
		uids[string(runs[i].UID)] = true
		for _, uid := range plan.Reused(&runs[i].Status) {
			uids[uid] = true
		}
	}
	return uids, nil
}

// Delete removes a run that has ended, with its logs and results. Its files stay in the store until gc.
func (p *Project) Delete(ctx context.Context, name string) error {
	wf, err := p.readWorkflow(name)
	if errors.Is(err, ErrNotFound) {
		return err
	}
	if (err != nil || !wf.Status.Phase.Final()) && locked(p.record(name).lock()) {
		return fmt.Errorf("run %s: %w", name, ErrRunning)
	}
	return p.remove(ctx, name, wf)
}

// remove takes a nil wf for a run whose record is damaged.
func (p *Project) remove(ctx context.Context, name string, wf *v1alpha1.Workflow) error {
	// It vanishes at once, however far the removal gets.
	gone := p.path("runs", ".deleted-"+rand.Text())
	if err := os.Rename(string(p.record(name)), gone); err != nil {
		return err
	}
	if err := removeAll(gone); err != nil || wf == nil {
		return err
	}
	s, err := p.Store()
	if err != nil {
		return err
	}
	defer s.Close()
	return s.DeleteRun(ctx, string(wf.UID))
}

// expire deletes a run that is past its ttlAfterFinished, and then returns ErrNotFound. A laptop has no
// operator to do so on time, so the next process that reads the run does it.
func (p *Project) expire(wf *v1alpha1.Workflow) error {
	ended := wf.Status.CompletionTime
	if wf.Spec.TTLAfterFinished == "" || ended == nil {
		return nil
	}
	if ttl, err := units.ParseDuration(wf.Spec.TTLAfterFinished); err == nil && time.Since(ended.Time) >= ttl {
		_ = p.remove(context.Background(), wf.Name, wf) // A reader who cannot write still does not see it.
		return fmt.Errorf("run %s: %w", wf.Name, ErrNotFound)
	}
	return nil
}
