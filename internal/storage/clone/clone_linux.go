package clone

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

func create(from *os.File, dir *os.Root, name string, mode fs.FileMode) (*os.File, error) {
	file, err := dir.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	if err := unix.IoctlFileClone(int(file.Fd()), int(from.Fd())); err != nil {
		_, _ = file.Close(), dir.Remove(name)
		return nil, err
	}
	return file, nil
}
