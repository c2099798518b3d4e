// Package backfill runs a CronWorkflow's past times, a few at once. It keeps no state of its own: the runs and the
// CronWorkflow's status say what is done, and a time's run has a fixed name, so it cannot be created twice.
package backfill

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/kube"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
)

// State says how far one time is.
type State int

// The states of a time. The last three are final.
const (
	Pending State = iota
	Active
	// Skipped had succeeded before the backfill began.
	Skipped
	Succeeded
	Failed
)

// Time is one time of the schedule.
type Time struct {
	At    time.Time
	State State
	// Run is its run as it was last seen, or nil.
	Run *v1alpha1.Workflow
	// Own says that this backfill created Run.
	Own bool
	// Problem says why it failed, if Run does not.
	Problem string

	// earlier is a run that ended before the backfill began, and has the name that the new one needs.
	earlier *v1alpha1.Workflow
}

// Options say which times to run.
type Options struct {
	From, To cronspec.Bound
	// Rerun also runs the times that have succeeded.
	Rerun bool
}

// Backfill is a range of times, and how far each is.
type Backfill struct {
	Cron  *v1alpha1.CronWorkflow
	Times []Time

	client *kube.Client
	rerun  bool
	// old holds the runs that had ended when the backfill began.
	old map[types.UID]bool
}

// Plan finds the times, and which of them have succeeded or are active. It changes nothing.
func Plan(ctx context.Context, client *kube.Client, cron *v1alpha1.CronWorkflow, options Options, now time.Time) (*Backfill, error) {
	schedule, err := cronspec.ParseSchedule(&cron.Spec)
	if err != nil {
		return nil, runs.Errorf(runs.ErrBadRequest, "CronWorkflow %s is invalid: %v", cron.Name, err)
	}
	times, err := schedule.Past(options.From, options.To, ptr.Deref(cron.Status.LastScheduleTime, cron.CreationTimestamp).Time, now)
	if err != nil {
		return nil, runs.Errorf(runs.ErrBadRequest, "%v", err)
	}
	b := &Backfill{Cron: cron, client: client, rerun: options.Rerun, old: map[types.UID]bool{}}
	byTime, err := b.read(ctx)
	if err != nil {
		return nil, err
	}
	memory := cronspec.MemoryOf(b.Cron)
	for _, at := range times {
		t := Time{At: at}
		for _, wf := range byTime[at.Unix()] {
			b.old[wf.UID] = wf.Status.Phase.Final()
		}
		if b.update(&t, byTime[at.Unix()], memory); t.State == Succeeded {
			t.State = Skipped
		}
		if t.State == Pending && !b.rerun && memory.Forgot(at) {
			return nil, runs.Errorf(runs.ErrBadRequest, "CronWorkflow %s no longer remembers which times up to %s have succeeded",
				cron.Name, b.Cron.Status.Succeeded.ForgottenUntil.In(at.Location()).Format(time.RFC3339)).
				WithAdvice("start later, or run them all with --rerun")
		}
		b.Times = append(b.Times, t)
	}
	return b, nil
}

// read returns the runs by their time, and brings Cron up to date. The runs come first: the operator records
// a success before it deletes the run, so in this order one of the two reads shows it.
func (b *Backfill) read(ctx context.Context) (map[int64][]*v1alpha1.Workflow, error) {
	all, err := b.client.CronRuns(ctx, b.Cron)
	if err != nil {
		return nil, err
	}
	cron, err := b.client.GetCron(ctx, b.Cron.Name)
	if err != nil {
		return nil, err
	}
	if cron.UID != b.Cron.UID || cron.DeletionTimestamp != nil {
		return nil, runs.Errorf(runs.ErrNotFound, "CronWorkflow %s was deleted", cron.Name)
	}
	b.Cron = cron
	byTime := map[int64][]*v1alpha1.Workflow{}
	for i := range all {
		if _, at, ok := cronspec.TimeOf(&all[i]); ok && cronspec.Whole(&all[i]) {
			byTime[at.Unix()] = append(byTime[at.Unix()], &all[i])
		}
	}
	return byTime, kube.CheckCron(cron)
}

// update sets a time's state from its runs.
func (b *Backfill) update(t *Time, found []*v1alpha1.Workflow, memory cronspec.Memory) {
	succeeded, active, failed := b.sort(t, found)
	switch {
	case succeeded != nil:
		t.become(Succeeded, succeeded)
	case !b.rerun && memory.Has(t.At):
		t.State = Succeeded
	case active != nil:
		t.become(Active, active)
	case failed != nil:
		t.become(Failed, failed)
	case t.State == Active:
		t.State, t.Problem = Failed, "it was deleted, and is not known to have succeeded"
	}
}

// sort picks, of a time's runs, one of each kind that counts for this backfill, and notes the earlier one.
func (b *Backfill) sort(t *Time, found []*v1alpha1.Workflow) (succeeded, active, failed *v1alpha1.Workflow) {
	t.earlier = nil
	for _, wf := range found {
		old := b.old[wf.UID]
		switch {
		case wf.Status.Phase == v1alpha1.Succeeded && (!old || !b.rerun):
			succeeded = wf
		case old && wf.Name == cronspec.RunName(b.Cron, t.At):
			t.earlier = wf
		case old:
		case wf.Status.Phase.Final():
			failed = wf
		default:
			active = wf
		}
	}
	return succeeded, active, failed
}

func (t *Time) become(state State, run *v1alpha1.Workflow) {
	t.Own = t.Own && t.Run.UID == run.UID
	t.State, t.Run = state, run
}

// Count returns how many times are in a state.
func (b *Backfill) Count(state State) (n int) {
	for i := range b.Times {
		if b.Times[i].State == state {
			n++
		}
	}
	return n
}
