package store

import (
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

const canReuse = true

// isPrivate reports whether nothing of an earlier step comes with a file: no other name, no program that has it
// open or mapped, no other owner, and no extended attribute.
func isPrivate(file *os.File) bool {
	var stat unix.Stat_t
	fd, names := int(file.Fd()), make([]byte, 64)
	if unix.Fstat(fd, &stat) != nil || stat.Nlink != 1 || int(stat.Uid) != os.Geteuid() || int(stat.Gid) != os.Getegid() {
		return false
	}
	size, err := unix.Flistxattr(fd, names)
	if !errors.Is(err, errors.ErrUnsupported) && (err != nil || strings.TrimPrefix(string(names[:size]), "security.selinux\x00") != "") {
		return false
	}
	// The kernel grants a write lease only to the one who alone has the file open.
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_WRLCK); err != nil {
		return false
	}
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	return err == nil
}
