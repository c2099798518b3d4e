package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// lastUse says who last used a record that belongs to no run.
type lastUse struct {
	Used   time.Time `json:"used"`
	Run    string    `json:"run"`
	Origin string    `json:"origin,omitempty"`
}

func (r *Run) use() lastUse { return lastUse{time.Now().UTC(), r.uid, r.origin} }

type cacheEntry struct {
	lastUse
	Result Result `json:"result"`
}

func (e cacheEntry) Validate() error { return e.Result.Validate() }

// SaveCached makes result the cache entry for key. Its manifests come from this run's Put.
func (r *Run) SaveCached(ctx context.Context, key tree.Digest, result Result) error {
	if !key.Valid() {
		return fmt.Errorf("cache key %.80q is not a digest", key)
	}
	return r.store.save(ctx, cacheKey(key), cacheEntry{r.use(), result})
}

// Cached returns the cache entry for key, as SaveCached was given it. It has
// checked the entry's files, kept them for this run, and noted the use.
// IsMiss tells a miss from a failure.
func (r *Run) Cached(ctx context.Context, key tree.Digest) (Result, error) {
	if !key.Valid() {
		return Result{}, fmt.Errorf("cache key %.80q is not a digest", key)
	}
	entry, err := load[cacheEntry](ctx, r.store, cacheKey(key))
	if err != nil {
		return Result{}, err
	}
	if err := r.KeepResult(ctx, entry.Result); err != nil {
		return Result{}, err
	}
	return entry.Result, r.SaveCached(ctx, key, entry.Result)
}

// IsMiss reports whether an error from Cached means only that the step must run:
// there is no entry (ErrNotFound), its files are gone or altered (ErrDamaged),
// or a newer release wrote it (ErrNewerFormat).
func IsMiss(err error) bool {
	return errors.Is(err, ErrNotFound) || errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewerFormat)
}

func cacheKey(key tree.Digest) string { return cacheDir + key.Hex() + ".json" }

// KeyParts is what went into a cache key, kept so that a miss can say what changed.
type KeyParts struct {
	// Parts holds a digest for each name, such as "script". It must hold no secret.
	Parts map[string]string `json:"parts,omitempty"`
	// Inputs describes the files that the step read. It does not keep their bytes.
	Inputs tree.Tree `json:"inputs,omitempty"`
}

type keyRecord struct {
	lastUse
	KeyParts
}

// SaveKeyParts records the parts of a step's latest cache key. workflow is any
// text that stays the same from one run of a workflow to the next.
func (r *Run) SaveKeyParts(ctx context.Context, workflow string, step Step, parts KeyParts) error {
	return r.store.save(ctx, r.partsKey(workflow, step), keyRecord{r.use(), parts})
}

// LastKeyParts returns what a run from the same origin last saved, or ErrNotFound.
func (r *Run) LastKeyParts(ctx context.Context, workflow string, step Step) (KeyParts, error) {
	record, err := load[keyRecord](ctx, r.store, r.partsKey(workflow, step))
	return record.KeyParts, err
}

func (r *Run) partsKey(workflow string, step Step) string {
	return keysDir + tree.DigestOf([]byte(escape(r.origin)+"/"+escape(workflow)+"/"+step.key())).Hex() + ".json"
}
