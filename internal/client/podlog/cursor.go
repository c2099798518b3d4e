package podlog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

// overlap is how far a reconnect reaches back. A container's stdout and stderr get their timestamps
// separately, so its log is not exactly in order.
const overlap = time.Second

// Cursor lets a timestamped log be read again from a little before where the last read stopped, and still yields
// each byte once. Counting bytes would not do, since the kubelet rotates logs.
type Cursor struct {
	// delivered says how many bytes have gone out under each recent timestamp.
	delivered []stamped
	newest    time.Time
	// mayHaveGap says that a read did not reach back to the one before it, and no mark has come since.
	mayHaveGap bool
	// lines counts the log's lines up to here, and partial says that some at its start were not counted.
	lines   int64
	partial bool
}

type stamped struct {
	nanos int64
	size  int
}

// Since returns where to resume, which is zero at first. The API takes whole seconds.
func (c *Cursor) Since() time.Time {
	if c.newest.IsZero() {
		return c.newest
	}
	return c.newest.Add(-overlap).Truncate(time.Second)
}

// Copy hands emit what is new in r, without timestamps, in pieces that each end at or before a line's end.
func (c *Cursor) Copy(r io.Reader, emit func(piece []byte)) error {
	skip := map[int64]int{}
	for _, entry := range c.delivered {
		skip[entry.nanos] += entry.size
	}
	reader := bufio.NewReaderSize(r, 16<<10)
	var stamp time.Time
	// The kubelet serves only the newest file, so a read that starts later than the last one ended may have left a gap.
	resumed, last := !c.newest.IsZero(), c.newest
	for lineStart := true; ; {
		piece, err := reader.ReadSlice('\n')
		ended := bytes.HasSuffix(piece, []byte("\n"))
		if lineStart {
			text, rest, _ := bytes.Cut(piece, []byte(" "))
			var unstamped error
			stamp, unstamped = time.Parse(time.RFC3339Nano, string(text))
			if piece = rest; unstamped != nil {
				piece = nil // Half a timestamp, or an error message from the kubelet.
			}
		}
		lineStart = ended
		if resumed && (len(piece) > 0 || errors.Is(err, io.EOF)) {
			resumed, c.mayHaveGap = false, c.mayHaveGap || len(piece) == 0 || stamp.After(last)
		}
		known := min(skip[stamp.UnixNano()], len(piece))
		if known > 0 {
			skip[stamp.UnixNano()] -= known
		}
		if piece = piece[known:]; len(piece) > 0 {
			if c.record(stamp, len(piece)); ended {
				c.lines++
			}
			emit(piece)
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
}

func (c *Cursor) record(stamp time.Time, size int) {
	c.delivered = append(c.delivered, stamped{stamp.UnixNano(), size})
	if stamp.After(c.newest) {
		c.newest = stamp
		horizon := c.Since().UnixNano()
		c.delivered = c.delivered[slices.IndexFunc(c.delivered, func(e stamped) bool { return e.nanos >= horizon }):]
	}
}

// mark takes the line number from the runner's mark that was just emitted. It returns how many lines are
// missing since the mark before.
func (c *Cursor) mark(line int64) (missing int64) {
	if !c.partial {
		missing = max(line-c.lines, 0)
	}
	c.lines, c.partial, c.mayHaveGap = line, false, false
	return missing
}

// Gap is a part of a step's output that its pod's log no longer has.
type Gap struct {
	// Label names the step, as in train or train[2].
	Label string
	// Lines is 0 if the size of the gap is not known.
	Lines int64
}

func (g Gap) Error() string {
	const cause = "because the node did not keep all of the pod's log"
	if g.Lines == 0 {
		return fmt.Sprintf("lines of step %s may be missing, %s", g.Label, cause)
	}
	return fmt.Sprintf("about %d lines of step %s are missing, %s", g.Lines, g.Label, cause)
}
