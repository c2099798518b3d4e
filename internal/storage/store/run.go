package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/roiergasias/roiergasias/internal/parallel"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// RunRecord says whose files these are. It is written before any of them.
type RunRecord struct {
	// UID is that of a run, or of anything else that owns files, such as a CronWorkflow.
	UID       string `json:"uid"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	// Origin identifies the cluster or laptop. Only a GC for it may drop the run.
	Origin string `json:"origin,omitempty"`
	// Created is set by Begin if it is zero.
	Created time.Time `json:"created"`
	// Reuses holds the UIDs of runs whose results this one uses, and so keeps.
	Reuses []string `json:"reuses,omitempty"`
	// Code is the manifest of the run's code, if that is in this store.
	Code tree.Digest `json:"code,omitempty"`
	// Data is the manifest of the local data that was submitted with the run.
	Data tree.Digest `json:"data,omitempty"`
	// Owner is set if this is the code and data of one submit of a CronWorkflow, and is that CronWorkflow's UID.
	// The owner lists it in Reuses, but only for the gc of earlier releases, which would drop it otherwise.
	Owner string `json:"owner,omitempty"`
	// Expires is set only by Stage.
	Expires time.Time `json:"expires,omitzero"`
}

// Validate checks a record before it is written and after it is read.
func (r RunRecord) Validate() error {
	if r.UID == "" {
		return errors.New("the run has no UID")
	}
	return checkDigests(r.Code, r.Data)
}

// Run is the part of a store that belongs to one run.
type Run struct {
	store       *Store
	uid, origin string
	begun       bool
	// rank says whose logs are read and written.
	rank int
}

// Run returns a run for reading. It does not look whether the run exists.
func (s *Store) Run(uid string) *Run { return &Run{store: s, uid: uid} }

// Begin records a run and returns it for writing. Every pod of a run calls it:
// the first record is kept, and a later one only adds Reuses and a missing Code, Data or Origin.
func (s *Store) Begin(ctx context.Context, record RunRecord) (*Run, error) {
	if record.Created.IsZero() {
		record.Created = time.Now().UTC()
	}
	run := s.Run(record.UID)
	var preparing errgroup.Group
	preparing.Go(func() error { return s.prepare(ctx) })
	first, err := run.Record(ctx)
	if err = cmp.Or(preparing.Wait(), err); errors.Is(err, ErrNotFound) {
		first, err = saveFirst(ctx, s, run.recordKey(), record)
	}
	if err != nil {
		return nil, err
	}
	merged := first
	merged.Code, merged.Origin = cmp.Or(first.Code, record.Code), cmp.Or(first.Origin, record.Origin)
	merged.Data = cmp.Or(first.Data, record.Data)
	for _, uid := range record.Reuses {
		if !slices.Contains(merged.Reuses, uid) {
			merged.Reuses = append(merged.Reuses, uid)
		}
	}
	if merged.Code != first.Code || merged.Data != first.Data || merged.Origin != first.Origin || len(merged.Reuses) > len(first.Reuses) {
		if err := s.save(ctx, run.recordKey(), merged); err != nil {
			return nil, err
		}
	}
	run.origin, run.begun = merged.Origin, true
	return run, nil
}

// StageFor is how long staged files are kept if nothing takes them over.
const StageFor = 7 * 24 * time.Hour

// Stage returns a temporary run, for code and data that are stored before their real run has a UID.
// Later, Begin the real run with Code set, then DeleteRun the temporary one.
func (s *Store) Stage(ctx context.Context) (*Run, error) {
	return s.Begin(ctx, RunRecord{UID: "staged-" + strings.ToLower(rand.Text()), Expires: time.Now().Add(StageFor).UTC()})
}

// Runs returns the record of every run in the store, oldest first.
func (s *Store) Runs(ctx context.Context) ([]RunRecord, error) {
	records, err := loadAll[RunRecord](ctx, s, runsDir, nil)
	return slices.SortedFunc(maps.Values(records), func(a, b RunRecord) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.UID, b.UID))
	}), err
}

// DeleteRun removes a run's record, results, logs and checkpoints, and leaves
// its files to GC. A run that another reuses stays until a GC finds that one gone.
func (s *Store) DeleteRun(ctx context.Context, uid string) error {
	run := s.Run(uid)
	if record, _ := run.Record(ctx); record.Expires.IsZero() {
		others, err := loadAll[RunRecord](ctx, s, runsDir, func(key string) bool { return key == run.recordKey() })
		if err != nil {
			return err
		}
		for _, other := range others {
			if slices.Contains(other.Reuses, uid) {
				return nil
			}
		}
	}
	_, err := run.drop(ctx, false)
	return err
}

// drop removes the run's keys and returns their size. The record goes last, so
// that the next GC finishes a drop that was interrupted.
func (r *Run) drop(ctx context.Context, dryRun bool) (size int64, err error) {
	var prefixes []string
	for _, dir := range runDirs {
		prefixes = append(prefixes, r.dir(dir))
	}
	for _, prefix := range append(prefixes, r.recordKey()) {
		keys, err := r.store.keys(ctx, prefix)
		if err == nil && !dryRun {
			err = r.store.deleteAll(ctx, keys)
		}
		if err != nil {
			return 0, err
		}
		size += sizeOf(keys)
	}
	return size, nil
}

func (s *Store) deleteAll(ctx context.Context, keys []keyInfo) error {
	return parallel.Each(ctx, parallel.Requests, keys, func(ctx context.Context, k keyInfo) error { return s.delete(ctx, k.key) })
}

func sizeOf(keys []keyInfo) (size int64) {
	for _, k := range keys {
		size += k.size
	}
	return size
}

// UID returns the run's UID.
func (r *Run) UID() string { return r.uid }

// Store returns the store that the run is in.
func (r *Run) Store() *Store { return r.store }

// Record returns the run's record, or ErrNotFound.
func (r *Run) Record(ctx context.Context) (RunRecord, error) {
	return load[RunRecord](ctx, r.store, r.recordKey())
}

func (r *Run) recordKey() string { return runsDir + escape(r.uid) + ".json" }

func (r *Run) dir(kind string) string { return kind + escape(r.uid) + "/" }

func (r *Run) stepKey(kind string, step Step) string { return r.dir(kind) + step.key() + ".json" }
