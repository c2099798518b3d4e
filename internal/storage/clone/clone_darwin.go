package clone

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func create(from *os.File, dir *os.Root, name string, mode fs.FileMode) (*os.File, error) {
	parent, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	if err := unix.Fclonefileat(int(from.Fd()), int(parent.Fd()), name, unix.CLONE_NOOWNERCOPY); err != nil {
		return nil, err
	}
	file, err := dir.Open(name)
	if err == nil {
		if err = errors.Join(reset(file, mode), dir.Chtimes(name, time.Now(), time.Now())); err == nil {
			return file, nil
		}
		_ = file.Close()
	}
	_ = dir.Remove(name)
	return nil, err
}

// reset drops the flags, the mode and the extended attributes that a clone takes from its original.
func reset(file *os.File, mode fs.FileMode) error {
	fd, names := int(file.Fd()), make([]byte, 4096)
	if err := errors.Join(unix.Fchflags(fd, 0), file.Chmod(mode&^0o022)); err != nil {
		return err
	}
	size, err := unix.Flistxattr(fd, names)
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(string(names[:size]), "\x00") {
		if name != "" {
			_ = unix.Fremovexattr(fd, name) // The system keeps some of its own on every file.
		}
	}
	return nil
}
