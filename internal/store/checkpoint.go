package store

import (
	"context"
	"crypto/rand"
	"path"
	"strings"
	"time"

	"github.com/roiergasias/roiergasias/internal/tree"
)

// Checkpoint points to the files that a step saved last.
type Checkpoint struct {
	Manifest tree.Digest `json:"manifest,omitempty"`
	Attempt  int         `json:"attempt"`
	Saved    time.Time   `json:"saved"`
	// Pin names the pin that goes when this checkpoint is replaced.
	Pin string `json:"pin,omitempty"`
}

// Validate checks a checkpoint before it is written and after it is read.
func (c Checkpoint) Validate() error { return checkDigests(c.Manifest) }

// SaveCheckpoint stores t, which lies in dir, and only then makes it the step's
// checkpoint. The one before is left to GC. It changes nothing if a later
// attempt has saved one. If a file changes meanwhile the error is tree.ErrChanged.
func (r *Run) SaveCheckpoint(ctx context.Context, step Step, attempt int, dir string, t tree.Tree, progress Progress) error {
	stored, err := r.put(ctx, dir, t, "-"+strings.ToLower(rand.Text()), progress)
	if err != nil {
		return err
	}
	next := Checkpoint{Manifest: stored.manifest, Attempt: attempt, Saved: time.Now().UTC()}
	if stored.pin != "" {
		next.Pin = path.Base(stored.pin)
	}
	previous, err := r.Checkpoint(ctx, step)
	if err := ignore(err, ErrNotFound, ErrDamaged); err != nil {
		return err
	}
	if previous.Attempt > attempt {
		r.unpin(ctx, next)
		return nil
	}
	if err := r.store.save(ctx, r.stepKey(checkpointsDir, step), next); err != nil {
		return err
	}
	r.unpin(ctx, previous)
	return nil
}

// Checkpoint returns a step's checkpoint, or ErrNotFound.
func (r *Run) Checkpoint(ctx context.Context, step Step) (Checkpoint, error) {
	return load[Checkpoint](ctx, r.store, r.stepKey(checkpointsDir, step))
}

// DropCheckpoint leaves the checkpoint of a committed step to GC.
func (r *Run) DropCheckpoint(ctx context.Context, step Step) error {
	last, err := r.Checkpoint(ctx, step)
	if err != nil {
		return ignore(err, ErrNotFound)
	}
	if err := r.store.delete(ctx, r.stepKey(checkpointsDir, step)); err != nil {
		return err
	}
	r.unpin(ctx, last)
	return nil
}

// unpin may fail: the pin then lasts as long as the run.
func (r *Run) unpin(ctx context.Context, c Checkpoint) {
	if strings.HasSuffix(c.Pin, ".json") && !strings.Contains(c.Pin, "/") {
		_ = r.store.remove(ctx, r.dir(pinsDir)+c.Pin)
	}
}
