package scan

import (
	"io/fs"
	"syscall"
	"time"
)

// stamp is what must stay the same for a file's digest to hold. It includes the
// change time, which unlike the modification time no program can set back.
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

// unsettled returns for how much longer a write could leave s as it is.
func (s stamp) unsettled() time.Duration {
	tick := fineTick
	if s.Changed%int64(time.Second) == 0 {
		tick = coarseTick
	}
	return time.Until(time.Unix(0, s.Changed).Add(tick))
}

// settle reports whether any later write will change s. It waits for that if
// waiting is quicker than hashing the file once more, at about a byte a nanosecond.
func (s stamp) settle() bool {
	wait := s.unsettled()
	if wait > 0 && wait <= coarseTick && int64(wait) < s.Size {
		time.Sleep(wait)
		return true
	}
	return wait <= 0
}
