package protocol

import (
	"fmt"
	"strings"
)

// The notes of release 0.2.0 have no fields. This file holds that release's wording, which cannot change.

// readTextV020 fills in the fields of a note that a 0.2.0 runner wrote.
func (n *Note) readTextV020() {
	switch n.Kind {
	case NoteEnd:
		n.State = Failed
		for start, state := range map[string]State{"succeeded": Succeeded, "cached": Cached, "interrupted": Interrupted} {
			if strings.HasPrefix(n.Text, start) {
				n.State = state
			}
		}
	case NoteMove:
		if _, err := fmt.Sscanf(n.Text, "%d of %d bytes", &n.Done, &n.Total); err == nil {
			n.Text = strings.TrimPrefix(n.Text, n.countsV020())
		}
	}
}

// countsV020 goes before the text of a NoteMove, so that the 0.2.0 command line can draw its bar.
func (n Note) countsV020() string { return fmt.Sprintf("%d of %d bytes, ", n.Done, n.Total) }
