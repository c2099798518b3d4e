package local

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/roiergasias/roiergasias/internal/code"
	"github.com/roiergasias/roiergasias/internal/store"
	"github.com/roiergasias/roiergasias/internal/tree"
)

// scanCode describes the project's files. A version 0.1 file has none: it runs where it is started.
func (d *driver) scanCode(ctx context.Context) (tree.Tree, error) {
	if d.wf.Spec.WorkflowYAML != nil {
		return nil, nil
	}
	paths, err := code.Select(d.project.dir)
	if err != nil {
		return nil, err
	}
	return tree.ScanPaths(ctx, d.project.dir, paths, d.hashes)
}

// storeCode puts the code, with spec.files over it, into the store, so that edits do not reach a run under way.
func (d *driver) storeCode(ctx context.Context, files tree.Tree) error {
	wf := d.wf
	run, err := d.store.Begin(ctx, store.RunRecord{
		UID: string(wf.UID), Name: wf.Name, Origin: wf.Status.Plan.Origin, Reuses: reused(wf),
	})
	if err != nil {
		return err
	}
	manifest, files, err := run.Put(ctx, d.project.dir, files, nil)
	if err == nil && len(wf.Spec.Files) > 0 {
		manifest, err = d.storeInline(ctx, run, files)
	}
	wf.Spec.Source.Manifest = string(manifest)
	return err
}

func (d *driver) storeInline(ctx context.Context, run *store.Run, under tree.Tree) (tree.Digest, error) {
	dir := filepath.Join(d.record.work(), "inline")
	defer os.RemoveAll(dir)
	if err := writeInline(dir, d.wf.Spec.Files); err != nil {
		return "", err
	}
	inline, err := tree.ScanAll(ctx, dir, nil)
	if err != nil {
		return "", err
	}
	manifest, _, err := run.Put(ctx, dir, tree.Overlay(under, inline), nil)
	return manifest, err
}

func writeInline(dir string, files map[string]string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, text := range files {
		mode := os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return err
		}
		if err := root.WriteFile(name, []byte(text), mode); err != nil {
			return err
		}
	}
	return nil
}
