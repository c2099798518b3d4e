package transfer

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
)

// source is where files are read: the workspace, which nothing may leave, or the machine's disk.
type source interface {
	Open(name string) (*os.File, error)
	Stat(name string) (fs.FileInfo, error)
}

// disk follows symlinks anywhere, since whoever wrote the file:// URL may name any path, and
// data sets and mounted volumes are often made of links.
type disk struct{}

func (disk) Open(name string) (*os.File, error)    { return os.Open(name) }
func (disk) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

type entry struct {
	name string // relative to the directory walked
	info fs.FileInfo
}

// walk lists top and all under it, following symlinks: a bucket can hold only what they point to.
// It lists everything before anything is copied, so that a bad link stops a copy before it starts.
func walk(from source, top string) ([]entry, error) {
	var entries []entry
	var visit func(name string, parents []fs.FileInfo) error
	visit = func(name string, parents []fs.FileInfo) error {
		full := path.Join(top, name)
		info, err := describe(from, full)
		if err != nil {
			return err
		}
		entries = append(entries, entry{name, info})
		if !info.IsDir() {
			return nil
		}
		if slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }) {
			return fmt.Errorf("symlink %q points to a directory that holds it", full)
		}
		children, err := readNames(from, full)
		for i := 0; i < len(children) && err == nil; i++ {
			err = visit(path.Join(name, children[i]), append(parents, info))
		}
		return err
	}
	err := visit(".", nil)
	return entries, err
}

// describe refuses what is neither file nor directory, since opening a pipe would wait for ever.
func describe(from source, name string) (fs.FileInfo, error) {
	info, err := from.Stat(name)
	if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%q is neither a file nor a directory", name)
	}
	return info, err
}

func readNames(from source, name string) ([]string, error) {
	dir, err := from.Open(name)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(-1)
}
