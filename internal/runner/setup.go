package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/roiergasias/roiergasias/internal/storage/code"
	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// setUp prepares, once, what the segment's scripts need: the workspace, the code and a home.
func (r *segmentRun) setUp(ctx context.Context) (err error) {
	if r.workspace != nil {
		return nil
	}
	if err := provideHome(r.inherited, r.Scratch); err != nil {
		return err
	}
	var durable, scratch *store.Store
	var scratchRun *store.Run
	if r.stored == nil || len(r.work.CodeArchives) > 0 {
		if scratch, err = store.OpenDir(r.path(storeDir)); err != nil {
			return err
		}
		if scratchRun, err = scratch.Begin(ctx, store.RunRecord{UID: "scratch"}); err != nil {
			return err
		}
	}
	if r.passing = scratchRun; r.stored != nil {
		r.passing, durable = r.stored, r.stored.Store()
	}
	// Some file systems keep times in steps of two seconds. Whatever a script writes must still be newer.
	const coarsest = 2 * time.Second
	r.codeTime = cmp.Or(r.work.Run.Started, time.Now()).Truncate(coarsest).Add(-coarsest)
	if r.workspace, err = store.NewWorkspace(r.path(WorkspaceDir), scratch, durable); err != nil {
		return err
	}
	if r.Shared != nil {
		r.workspace.Spares = r.Shared.spares
	}
	if r.code, err = r.storedCode(ctx); err != nil || len(r.work.CodeArchives) == 0 {
		return err
	}
	return r.addArchives(ctx, scratchRun)
}

func (r *segmentRun) storedCode(ctx context.Context) (tree.Tree, error) {
	if r.work.CodeManifest == "" || r.code != nil {
		return r.code, nil
	}
	if r.stored == nil {
		return nil, errors.New("the code is in a store, and the run has none")
	}
	files, err := r.stored.Store().Tree(ctx, tree.Digest(r.work.CodeManifest))
	if err != nil {
		return nil, fmt.Errorf("reading the code: %w", err)
	}
	return files, nil
}

// addArchives unpacks code straight into the workspace, where the first step wants it, and keeps a copy
// from which later steps get what was hidden or changed.
func (r *segmentRun) addArchives(ctx context.Context, scratch *store.Run) error {
	if err := r.unpackArchives(r.workspace.Dir()); err != nil {
		return err
	}
	files, err := scan.All(ctx, r.workspace.Dir(), nil)
	if err == nil {
		_, files, err = scratch.Put(ctx, r.workspace.Dir(), files, nil)
	}
	if err != nil {
		return fmt.Errorf("keeping the code: %w", err)
	}
	r.code = tree.Overlay(r.code, files)
	return nil
}

func (r *segmentRun) unpackArchives(dir string) error {
	for _, name := range r.work.CodeArchives {
		archive, err := os.Open(name)
		if err == nil {
			err = code.Extract(archive, dir)
			archive.Close()
		}
		if err != nil {
			return fmt.Errorf("unpacking the code: %w", err)
		}
	}
	return nil
}
