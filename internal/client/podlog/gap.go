package podlog

import "fmt"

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
