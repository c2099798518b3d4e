// Package atomicfile writes a file under a temporary name and then renames it, so that readers see
// all of it or nothing.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// TempPrefix starts the name of a file that is still being written.
const TempPrefix = ".partial-"

// Dir is where a file is written: an *os.Root, or Disk.
type Dir interface {
	OpenFile(name string, flag int, mode fs.FileMode) (*os.File, error)
	Rename(from, to string) error
	Remove(name string) error
}

// Write creates or replaces the file name with what fill writes. If that fails, the old file stays.
func Write(dir Dir, name string, mode fs.FileMode, fill func(*os.File) error) error {
	return Replace(dir, name, func(temp string) error {
		file, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return err
		}
		return errors.Join(fill(file), file.Close())
	})
}

// Replace is Write for a caller that creates the temporary file, or a symlink, by itself.
func Replace(dir Dir, name string, create func(temp string) error) error {
	temp := filepath.Join(filepath.Dir(name), TempPrefix+rand.Text())
	err := create(temp)
	if err == nil {
		err = dir.Rename(temp, name)
	}
	if err != nil {
		_ = dir.Remove(temp)
	}
	return err
}

// Disk is the Dir for ordinary paths.
type Disk struct {
	// KeepExisting makes Rename fail with fs.ErrExist if the new name is taken.
	KeepExisting bool
}

// OpenFile is os.OpenFile.
func (Disk) OpenFile(name string, flag int, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, mode)
}

// Remove is os.Remove.
func (Disk) Remove(name string) error { return os.Remove(name) }

// Rename is os.Rename, unless KeepExisting is set.
func (d Disk) Rename(from, to string) error {
	if !d.KeepExisting {
		return os.Rename(from, to)
	}
	err := os.Link(from, to)
	if err == nil {
		return os.Remove(from)
	}
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// The file system has no hard links, which leaves a brief race.
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return os.Rename(from, to)
}
