package transfer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/roiergasias/roiergasias/internal/storage/location"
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

// Entry is a file or a directory that is to be copied.
type Entry struct {
	From, To string
	Info     fs.FileInfo
}

// ListLocal says what a download of a file:// URL to name would copy, and where to.
func ListLocal(u location.URL, name, baseDir string) ([]Entry, error) {
	top, err := absolute(u, baseDir)
	if err != nil {
		return nil, err
	}
	return listLocal(top, name)
}

func listLocal(top, name string) ([]Entry, error) {
	if info, err := os.Stat(top); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist", filepath.Clean(top))
	} else if err == nil && !info.IsDir() {
		name = location.PlaceFile(top, name)
	}
	return walk(disk{}, top, name)
}

// walk lists top and all under it, with their paths under target. It follows symlinks: a bucket can hold only what they point to.
// It lists everything before anything is copied, so that a bad link stops a copy before it starts.
func walk(from source, top, target string, parents ...fs.FileInfo) ([]Entry, error) {
	info, err := describe(from, top)
	if err != nil {
		return nil, err
	}
	entries := []Entry{{top, path.Clean(target), info}}
	if !info.IsDir() {
		return entries, nil
	}
	if slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }) {
		return nil, fmt.Errorf("symlink %q points to a directory that holds it", path.Clean(top))
	}
	children, err := readNames(from, top)
	for i := 0; i < len(children) && err == nil; i++ {
		var below []Entry
		below, err = walk(from, location.AsPrefix(top)+children[i], path.Join(target, children[i]), append(parents, info)...)
		entries = append(entries, below...)
	}
	return entries, err
}

// describe refuses what is neither file nor directory, since opening a pipe would wait for ever.
func describe(from source, name string) (fs.FileInfo, error) {
	info, err := from.Stat(name)
	if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%q is neither a file nor a directory", path.Clean(name))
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
