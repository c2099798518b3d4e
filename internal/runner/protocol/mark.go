package protocol

import "fmt"

// A mark is a note that gives its own line number in the pod's log. The kubelet drops old parts of a large
// log without a sign, and a reader that counts lines can tell from the next mark how many it never got.
// It is a NoteInfo, which every release can read.
const markText = "this is line %d of the pod's log"

// Mark returns the mark for a line of the log, from 1, while a step runs.
func Mark(step string, index *int, line int64) Note {
	return Note{Kind: NoteInfo, Step: step, Index: index, Text: fmt.Sprintf(markText, line)}
}

// MarkedLine returns the line number of a mark, and false for any other note.
func (n Note) MarkedLine() (line int64, ok bool) {
	_, err := fmt.Sscanf(n.Text, markText, &line)
	return line, n.Kind == NoteInfo && err == nil
}
