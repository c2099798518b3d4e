package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/roiergasias/roiergasias/internal/storage/atomicfile"
	"github.com/roiergasias/roiergasias/internal/storage/location"
)

// copyChunk is how much is copied between checks of the context.
const copyChunk = 64 << 20

func (j *job) downloadFiles(ctx context.Context) error {
	entries, err := listLocal(j.key, j.name)
	if err != nil {
		return err
	}
	return j.copyAll(ctx, disk{}, entries, j.workspace)
}

func (j *job) uploadFiles(ctx context.Context) error {
	info, err := j.uploaded()
	if err != nil {
		return err
	}
	dir, name := j.key, "."
	if !info.IsDir() {
		dir, name = filepath.Split(location.PlaceFile(j.name, j.key))
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	target, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer target.Close()
	entries, err := walk(j.workspace, j.name, name)
	if err != nil {
		return err
	}
	if err := j.copyAll(ctx, j.workspace, entries, target); err != nil || !info.IsDir() {
		return err
	}
	if j.result.Files == 0 {
		return errEmpty // As for a bucket, so that a laptop and a cluster give the same result.
	}
	j.result.Directory = true
	j.findOtherFiles(ctx, target.FS())
	return nil
}

func (j *job) copyAll(ctx context.Context, from source, entries []Entry, to *os.Root) (err error) {
	for i := 0; i < len(entries) && err == nil; i++ {
		if e := entries[i]; e.Info.IsDir() {
			err = to.MkdirAll(e.To, 0o777)
		} else {
			err = j.copyFile(ctx, from, e.From, e.Info, to, e.To)
		}
	}
	return err
}

func (j *job) copyFile(ctx context.Context, from source, name string, info fs.FileInfo, to *os.Root, target string) error {
	in, err := from.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	err = writeWhole(to, target, 0o666|info.Mode()&0o111, func(out *os.File) error {
		for ctx.Err() == nil {
			if _, err := io.CopyN(out, in, copyChunk); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	})
	if err == nil {
		j.count(info.Size())
	}
	return err
}

// writeWhole creates a file's directory, and writes the file atomically.
func writeWhole(root *os.Root, name string, mode fs.FileMode, fill func(*os.File) error) error {
	name = path.Clean(name)
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		return fmt.Errorf("%q is a directory; end it with a slash to put the file inside", name)
	}
	return atomicfile.Write(root, name, mode, fill)
}
