package store

import (
	"os"
	"path"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// This file gives fetched files their modification times, so that "the newest" is the same one everywhere.
// Errors are ignored, because some file systems cannot set times and the bytes matter more.

func setTime(dir *os.Root, name string, modified int64) {
	if modified != 0 {
		_ = dir.Chtimes(name, time.Time{}, time.Unix(0, modified))
	}
}

// setLinkAndDirTimes sets the times of symlinks and directories, after all files are written.
// A directory that is not empty gets the time of the newest thing in it.
func setLinkAndDirTimes(root *os.Root, t tree.Tree) {
	dirs := map[string]int64{}
	for _, e := range t {
		dir := path.Dir(e.Path)
		switch e.Kind {
		case tree.Symlink:
			setLinkTime(root, e)
		case tree.Dir:
			dir = e.Path
		case tree.File:
		}
		for ; dir != "." && dirs[dir] < e.Modified; dir = path.Dir(dir) {
			dirs[dir] = e.Modified
		}
	}
	for dir, modified := range dirs {
		setTime(root, dir, modified)
	}
}

func setLinkTime(root *os.Root, e tree.Entry) {
	if e.Modified == 0 {
		return
	}
	dir, err := root.Open(path.Dir(e.Path))
	if err != nil {
		return
	}
	defer dir.Close()
	at := unix.NsecToTimespec(e.Modified)
	_ = unix.UtimesNanoAt(int(dir.Fd()), path.Base(e.Path), []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW)
}
