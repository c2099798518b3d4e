// Package clone makes a file that shares the disk blocks of another until either is written, as APFS, Btrfs and XFS can.
// It costs no space, and unlike a hard link it cannot change the original.
package clone

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// File creates name in dir as a clone of from, and opens it for reading. name is one element of a path.
// On failure it leaves nothing.
func File(from *os.File, dir *os.Root, name string, mode fs.FileMode) (*os.File, error) {
	return create(from, dir, name, mode)
}

// Unsupported reports whether an error of File is likely to be the same for every file in those places.
func Unsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EXDEV) || errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ENOTTY)
}
