package scan

import (
	"io/fs"
	"syscall"
	"time"
)

// stamp identifies a version of a file: its digest is valid while the stamp stays the same.
// It includes the change time, which no program can set back.
type stamp struct {
	File              fileID
	Size              int64
	Modified, Changed int64
}

type fileID struct{ Device, Inode uint64 }

func stampOf(info fs.FileInfo) stamp {
	st := info.Sys().(*syscall.Stat_t)
	return stamp{
		File:     fileID{Device: uint64(st.Dev), Inode: st.Ino}, //nolint:unconvert // Dev is an int32 on macOS.
		Size:     info.Size(),
		Modified: info.ModTime().UnixNano(),
		Changed:  changeTime(st),
	}
}

func (c *HashCache) stampOf(info fs.FileInfo) stamp {
	s := stampOf(info)
	if c != nil && c.IgnoreChangeTime {
		s.Changed = s.Modified
	}
	return s
}

// File times come from a clock that ticks every 10 ms at worst, or every one
// or two seconds on file systems that keep no fractions.
const (
	fineTick   = 20 * time.Millisecond
	coarseTick = 2*time.Second + fineTick
)

// untilReliable returns how long a write could still go unnoticed, because the clock has not ticked yet.
func (s stamp) untilReliable() time.Duration {
	tick := fineTick
	if s.Changed%int64(time.Second) == 0 {
		tick = coarseTick
	}
	return time.Until(time.Unix(0, s.Changed).Add(tick))
}

// awaitReliable reports whether every later write will change s. It waits until that is true, if waiting
// is quicker than hashing the file again (about a byte a nanosecond).
func (s stamp) awaitReliable() bool {
	wait := s.untilReliable()
	if wait > 0 && wait <= coarseTick && int64(wait) < s.Size {
		time.Sleep(wait)
		return true
	}
	return wait <= 0
}
