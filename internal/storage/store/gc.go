package store

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// orphanAge is the minimum age at which files without a known owner are removed.
const orphanAge = 24 * time.Hour

// GCOptions says what GC may remove.
type GCOptions struct {
	// Origin is the cluster or laptop that Exists can answer for. The runs and
	// cache entries of every other origin are kept.
	Origin string
	// Exists reports whether a run of Origin still exists. It must not use a list from before its first call,
	// since a run may be newer than that. It must return true if it cannot see the run's namespace, and for
	// a deleted run that an existing one reuses. Calls come one at a time. Nil keeps every run.
	Exists func(context.Context, RunRecord) (bool, error)
	// Keep names more manifests to keep, such as the code of existing CronWorkflows.
	Keep []tree.Digest
	// OlderThan is the minimum age of what is removed. A cache entry's age counts from its last use.
	OlderThan time.Duration
	// DryRun only reports.
	DryRun bool
}

// GCReport says what GC removed, or on a dry run would remove.
type GCReport struct {
	// Runs are the deleted runs whose records, results and logs were removed.
	Runs         []RunRecord
	CacheEntries int
	// Objects counts stored files, packs of small files and manifests.
	Objects int
	// Bytes is the size of the objects and of the runs' records and logs.
	Bytes int64
	// KeptObjects and KeptBytes are the objects that remain.
	KeptObjects int
	KeptBytes   int64
}

// GC removes the records of runs that were deleted at one origin, that origin's
// stale cache entries, and then the files that nothing refers to. It is safe
// to run while steps or another GC are running.
func (s *Store) GC(ctx context.Context, opts GCOptions) (GCReport, error) {
	c := &collector{
		store: s, opts: opts, now: time.Now(),
		dropped: map[string]bool{}, visited: map[string]bool{}, live: map[string]bool{},
	}
	for _, phase := range []func(context.Context) error{c.dropRuns, c.dropOrphans, c.dropCache, c.dropObjects, c.dropLeftovers} {
		if err := phase(ctx); err != nil {
			return c.report, err
		}
	}
	return c.report, nil
}

// collector is the state of one GC.
type collector struct {
	store  *Store
	opts   GCOptions
	now    time.Time
	report GCReport

	keptRuns map[string]bool // by UID
	dropped  map[string]bool // records, and directories of pins, that a dry run would have removed
	visited  map[string]bool // pins and manifests that are marked; neither kind ever changes
	live     map[string]bool // objects that something refers to
}

func (c *collector) old(t time.Time) bool { return c.now.Sub(t) >= c.opts.OlderThan }

func (c *collector) ours(origin string) bool { return origin != "" && origin == c.opts.Origin }

func (c *collector) dropRuns(ctx context.Context) error {
	records, err := c.store.Runs(ctx)
	if err != nil {
		return err
	}
	deleted := map[string]bool{}
	for _, record := range records {
		if deleted[record.UID], err = c.deleted(ctx, record); err != nil {
			return err
		}
	}
	// Look again: a run that reuses one of these may have begun just before that was deleted.
	if records, err = c.store.Runs(ctx); err != nil {
		return err
	}
	c.keptRuns = keptRuns(records, deleted)
	for _, record := range records {
		if c.keptRuns[record.UID] {
			continue
		}
		if err := c.dropRun(ctx, record.UID); err != nil {
			return err
		}
		if record.Expires.IsZero() && record.Owner == "" {
			c.report.Runs = append(c.report.Runs, record)
		}
	}
	return nil
}

func (c *collector) deleted(ctx context.Context, record RunRecord) (bool, error) {
	if !record.Expires.IsZero() {
		return c.now.After(record.Expires) && c.old(record.Created), nil
	}
	if c.opts.Exists == nil || !c.ours(record.Origin) || !c.old(record.Created) {
		return false, nil
	}
	exists, err := c.opts.Exists(ctx, record)
	return !exists, err
}

// keptRuns returns the runs that are not deleted, and all that those reuse.
func keptRuns(records []RunRecord, deleted map[string]bool) map[string]bool {
	reuses, owned := map[string][]string{}, map[string]bool{}
	var queue []string
	for _, record := range records {
		reuses[record.UID], owned[record.UID] = record.Reuses, record.Owner != ""
		if !deleted[record.UID] {
			queue = append(queue, record.UID)
		}
	}
	kept := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if uid := queue[0]; !kept[uid] {
			kept[uid] = true
			queue = append(queue, slices.DeleteFunc(slices.Clone(reuses[uid]), func(uid string) bool { return owned[uid] })...)
		}
	}
	return kept
}

func (c *collector) dropRun(ctx context.Context, uid string) error {
	run := c.store.Run(uid)
	size, err := run.drop(ctx, c.opts.DryRun)
	c.report.Bytes += size
	c.hideInDryRun(run.recordKey(), run.dir(pinsDir))
	return err
}

// hideInDryRun makes a dry run treat keys as removed. A real run looks at what is there,
// since a key may have been written again.
func (c *collector) hideInDryRun(keys ...string) {
	for _, key := range keys {
		c.dropped[key] = c.opts.DryRun
	}
}

// dropOrphans removes what a terminating pod wrote after its run's record was removed.
func (c *collector) dropOrphans(ctx context.Context) error {
	latest := map[string]time.Time{}
	for _, dir := range runDirs {
		keys, err := c.store.keys(ctx, dir)
		if err != nil {
			return err
		}
		for _, k := range keys {
			if uid := unescape(path.Base(path.Dir(k.key))); k.modified.After(latest[uid]) {
				latest[uid] = k.modified
			}
		}
	}
	for uid, modified := range latest {
		if c.keptRuns[uid] || !c.stale(modified) {
			continue
		}
		_, err := c.store.Run(uid).Record(ctx)
		if errors.Is(err, ErrNotFound) {
			err = c.dropRun(ctx, uid)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) stale(t time.Time) bool { return c.old(t) && c.now.Sub(t) >= orphanAge }

func (c *collector) dropCache(ctx context.Context) error {
	for _, dir := range []string{cacheDir, keysDir, downloadsDir} {
		uses, err := loadAll[lastUse](ctx, c.store, dir, nil, ErrDamaged) // A damaged entry is only a cache miss.
		if err != nil {
			return err
		}
		var stale []keyInfo
		for key, use := range uses {
			if c.ours(use.Origin) && c.old(use.Used) && !c.keptRuns[use.Run] {
				stale = append(stale, keyInfo{key: key})
				c.hideInDryRun(key)
			}
		}
		if dir == cacheDir {
			c.report.CacheEntries = len(stale)
		}
		if err := c.deleteAll(ctx, stale); err != nil {
			return err
		}
	}
	return nil
}

// dropLeftovers removes the temporary files and notices of processes that were killed.
func (c *collector) dropLeftovers(ctx context.Context) error {
	for _, prefix := range []string{tempDir, noticesDir} {
		keys, err := c.store.keys(ctx, prefix)
		if err != nil {
			return err
		}
		keys = slices.DeleteFunc(keys, func(k keyInfo) bool {
			object, isDamage := strings.CutPrefix(k.key, damagedPrefix)
			return !c.stale(k.modified) || isDamage && c.live["v1/"+strings.Replace(object, "-", "/", 1)]
		})
		c.report.Bytes += sizeOf(keys)
		if err := c.deleteAll(ctx, keys); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) deleteAll(ctx context.Context, keys []keyInfo) error {
	if c.opts.DryRun {
		return nil
	}
	return c.store.deleteAll(ctx, keys)
}
