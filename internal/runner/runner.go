// Package runner runs the steps of one segment. The same code serves a pod and a laptop: it builds each
// step's workspace, runs its script, and commits its result to the store.
package runner

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner/process"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// What the runner keeps in Options.Scratch.
const (
	// WorkspaceDir is where scripts run.
	WorkspaceDir  = "workspace"
	checkpointDir = "checkpoint"
	snapshotDir   = "snapshot"
	downloadsDir  = "downloads"
	storeDir      = "store"
	valuesFile    = "values"
)

// Options is what a segment needs of the machine that it runs on.
type Options struct {
	// Scratch is a directory for this segment alone. The caller removes it.
	Scratch string
	// Environ holds the variables that scripts inherit, and those that the operator adds for the runner.
	Environ []string
	// Stdout and Stderr take the scripts' output. With a nil Stderr, Stdout takes both through one pipe.
	Stdout, Stderr io.Writer

	// InPod lets a failure name the pod settings that would help. Entrypoint says that the image's entrypoint has run.
	InPod, Entrypoint bool

	// Store takes the place of the one that the Work names.
	Store *store.Store
	// BaseDir is where relative file:// URLs start. Without it, only data that submit sent can have one.
	BaseDir string
	// TaskDir is where a version 0.1 task runs. Without it, protocol.OwnDirEnv tells.
	TaskDir string
	// Hashes avoids reading a file:// download again for its digest. It may be nil.
	Hashes *scan.HashCache
	// Shared is the same for all segments of a run that has them in one process. It may be nil.
	Shared *Shared

	// Grace is how long a script has from SIGTERM to SIGKILL. SaveTime is how much longer an interrupted
	// segment may take to save its checkpoint and log; 0 is no limit. Closing Kill ends both at once.
	Grace, SaveTime time.Duration
	Kill            <-chan struct{}
	// Group is for a step with replicas.
	Group Group
	// Guard ends the scripts if this process is killed. It may be nil.
	Guard *process.Guard
	// OOMKills, if set, takes the place of process.OOMKills for a script that hangs or succeeds.
	OOMKills func() int

	// Events, if set, is told what happens. Progress, if set, gets the report so far at each step's start
	// and end, and about once a second while there is new output; it must not keep it.
	// Calls to the two come one at a time.
	Events   func(Event)
	Progress func(*protocol.Report)
}

// Run runs the steps of work until one fails, and reports on those that it reached. When ctx ends,
// the running step is interrupted.
func Run(ctx context.Context, work *protocol.Work, options Options) *protocol.Report {
	r := newSegmentRun(work, options)
	defer r.close()
	for i := range work.Steps {
		s := &stepRun{segmentRun: r, step: &work.Steps[i], id: store.Step{Name: work.Steps[i].Name, Index: work.Index}}
		if !s.run(ctx) {
			break
		}
	}
	return &r.report
}

func newSegmentRun(work *protocol.Work, options Options) *segmentRun {
	r := &segmentRun{Options: options, work: work, inherited: parseEnviron(options.Environ), resuming: true, pipefail: map[string]bool{}}
	r.storeEnv = bucket.Credentials(r.inherited.take(protocol.StoreEnvPrefix))
	r.keyEnv = r.inherited.take(protocol.KeyEnvPrefix)
	_, r.ownDir = r.inherited[protocol.OwnDirEnv]
	delete(r.inherited, protocol.OwnDirEnv)
	delete(r.inherited, protocol.NotifyURLEnv)
	delete(r.keyEnv, protocol.NotifyURLEnv)
	return r
}

// segmentRun is what the steps of a segment share.
type segmentRun struct {
	Options
	work *protocol.Work

	inherited, keyEnv variables
	storeEnv          bucket.Credentials
	ownDir            bool
	// debugging means that nothing may be written to the store.
	debugging bool
	// looking means that this is not the steps' own pod, so that only cache hits can be taken.
	looking bool

	// stored is the run in its store, or nil if it has none. passing is where files go from step to step.
	stored, passing *store.Run
	// resuming is true while every step so far was committed by an earlier attempt.
	resuming bool
	// noResultAt is when the first step was found to have no result, if it was.
	noResultAt time.Time
	// The rest is set up by the first step that has to run.
	workspace *store.Workspace
	code      tree.Tree
	lineage   *lineage
	// shipped is the local data that submit sent, once a step has asked for it.
	shipped tree.Tree
	// codeTime is the modification time of every file of the code.
	codeTime time.Time
	// pipefail caches, for each sh, whether it has that option.
	pipefail   map[string]bool
	taskPlaced bool
	python     pythonState

	mu     sync.Mutex // for the report and the callbacks
	report protocol.Report
}

func (r *segmentRun) path(name string) string { return filepath.Join(r.Scratch, name) }

// begin opens the store and records the run there, before any of its files.
func (r *segmentRun) begin(ctx context.Context) (err error) {
	if r.lineage != nil {
		return nil
	}
	if r.Scratch, err = filepath.Abs(r.Scratch); err != nil {
		return err
	}
	if err := os.MkdirAll(r.Scratch, 0o777); err != nil {
		return err
	}
	if err := r.openStore(ctx); err != nil {
		return err
	}
	r.lineage = newLineage(r.work, r.stored)
	r.lineage.shared = r.Shared
	return nil
}

func (r *segmentRun) openStore(ctx context.Context) (err error) {
	s := r.Store
	switch {
	case s != nil:
	case r.work.StoreURL != "" && len(r.storeEnv) > 0:
		s, err = store.Open(ctx, r.work.StoreURL, r.storeEnv)
	case r.work.StoreURL != "":
		s, err = store.Open(ctx, r.work.StoreURL, nil)
	case r.work.StoreDir != "":
		s, err = store.OpenVolume(r.work.StoreDir)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	run := r.work.Run
	if r.debugging {
		r.stored = s.Run(run.UID)
		return nil
	}
	defer inBackground(ctx, func(ctx context.Context) {
		asked := time.Now()
		_, err := s.Run(run.UID).Result(ctx, store.Step{Name: r.work.Steps[0].Name, Index: r.work.Index})
		if errors.Is(err, store.ErrNotFound) {
			r.noResultAt = asked
		}
	})()
	r.stored, err = s.Begin(ctx, store.RunRecord{
		UID: run.UID, Name: run.Name, Namespace: run.Namespace, Origin: run.Origin, Reuses: run.Reuses,
		Code: tree.Digest(r.work.CodeManifest), Data: tree.Digest(r.work.DataManifest),
	})
	return err
}

func (r *segmentRun) close() {
	r.python.environment.Close()
	r.workspace.Retire()
	if r.Store == nil && r.stored != nil {
		r.stored.Store().Close()
	}
}

// update changes the report and passes it on.
func (r *segmentRun) update(change func(report *protocol.Report)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.report)
	if r.Progress != nil {
		r.Progress(&r.report)
	}
}

// extend returns a context that ends the given time after ctx does, or never if the time is 0. Kill ends it too.
func (r *segmentRun) extend(ctx context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	late, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		var over <-chan time.Time
		if by > 0 {
			over = time.After(by)
		}
		select {
		case <-over:
		case <-r.Kill:
		case <-late.Done():
		}
		cancel()
	})
	return late, func() { stop(); cancel() }
}

// every calls do after the first pause, and again after each pause that it returns. The function that it
// returns cancels a running call, and waits for it.
func every(ctx context.Context, first time.Duration, do func(context.Context) time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	timer := time.AfterFunc(first, func() {
		defer close(done)
		for ctx.Err() == nil {
			select {
			case <-time.After(do(ctx)):
			case <-ctx.Done():
			}
		}
	})
	return func() {
		cancel()
		if !timer.Stop() {
			<-done
		}
	}
}
