package laptop

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/roiergasias/roiergasias/internal/storage/atomicfile"
	"github.com/roiergasias/roiergasias/internal/storage/store"
)

// writeJSON replaces a file whole. If it fails, as on a full disk, the file stays as it was.
func writeJSON(path string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return writeAtomically(atomicfile.Disk{}, path, append(data, '\n'))
}

// writeOnce creates a file whole, unless it exists.
func writeOnce(path string, data []byte) error {
	if exists(path) {
		return nil
	}
	if err := writeAtomically(atomicfile.Disk{KeepExisting: true}, path, data); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func writeAtomically(disk atomicfile.Disk, path string, data []byte) error {
	return atomicfile.Replace(disk, path, func(temp string) error { return os.WriteFile(temp, data, 0o666) })
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func readJSON(path string, v any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

// lock creates a file and holds it until it is closed or the process dies.
func lock(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o666)
	if err != nil {
		return nil, err
	}
	// Where the file system has no locks, locked fails too, and assumes that the run is alive.
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	return file, nil
}

// locked reports whether a process may still hold the file.
func locked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}

// removeAll also removes the read-only directories that a script may have left.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	workspace, err := store.NewWorkspace(dir)
	if err != nil {
		return err
	}
	return workspace.Remove()
}
