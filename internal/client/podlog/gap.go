package podlog

import "fmt"

// SkipStart says that the log's first lines were left out on purpose, or are already known to be missing.
func (c *Cursor) SkipStart() { c.partial = true }

// Mark takes the line number from the runner's mark that was just emitted. It returns how many lines are
// missing since the mark before.
func (c *Cursor) Mark(line int64) (missing int64) {
	if !c.partial {
		missing = max(line-c.lines, 0)
	}
	c.lines, c.partial, c.brokeOff = line, false, false
	return missing
}

// MayLack reports whether lines may be missing since the last mark. It matters only for a log that does not
// end with the runner's own last note.
func (c *Cursor) MayLack() bool { return c.brokeOff }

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
