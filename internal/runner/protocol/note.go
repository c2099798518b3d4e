package protocol

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/roiergasias/roiergasias/internal/text/steplabel"
)

// NoteKind says what a note marks.
type NoteKind string

// The kinds of note. What a log holds between a step's NoteStart and its NoteEnd is that step's output.
const (
	NoteStart NoteKind = "start"
	NoteEnd   NoteKind = "end"
	// NoteInfo is a remark, such as why the cache missed.
	NoteInfo NoteKind = "note"
	// NoteWarning says that the step may not do what its author thinks.
	NoteWarning NoteKind = "warning"
	// NoteMove is the progress of a long transfer. Without a text, the transfer is over.
	NoteMove NoteKind = "move"
)

// Note is a line that the runner adds to a pod's log. Its text is for people. Programs read the fields
// in brackets, and ignore those that they do not know.
//
//	[roiergasias] start train[2]
//	[roiergasias] note train[2]: cache miss: the script changed
//	[roiergasias] end train[2]: succeeded in 1.2s [state=succeeded]
type Note struct {
	Kind NoteKind
	Step string
	// Index is the combination's index in a sweep.
	Index *int
	Text  string

	// State says how the step of a NoteEnd ended.
	State State
	// Done and Total are the bytes of a NoteMove. An unknown total is 0.
	Done, Total int64
	// Line is set only in a mark.
	Line int64
	// Report is the pod's encoded Report as it was when the step started, so it has the results of the steps before.
	// In a pod with several steps, each NoteStart and each mark has it. It travels only in a sealed note.
	// If the Work asks for it, a last mark has the report of a pod whose steps have all succeeded.
	Report []byte
}

// Mark returns a note that gives its own line number in the pod's log, from 1. The kubelet silently drops
// old parts of a large log. A reader that counts lines learns from the next mark how many it has missed.
func Mark(step string, index *int, line int64) Note {
	return Note{Kind: NoteInfo, Step: step, Index: index, Line: line, Text: fmt.Sprintf("this is line %d of the pod's log", line)}
}

var lineBreaks = strings.NewReplacer("\n", " ", "\r", " ")

var stateNames = []string{
	Started: "started", Succeeded: "succeeded", Cached: "cached", Failed: "failed", TimedOut: "timed-out", Interrupted: "interrupted",
	StoppedEarly: "stopped-early",
}

// String returns the note as one line, without its line break.
func (n Note) String() string {
	line, text := NotePrefix+string(n.Kind)+" "+steplabel.Format(n.Step, n.Index), lineBreaks.Replace(n.Text)
	switch {
	case n.Kind == NoteEnd:
		return fmt.Sprintf("%s: %s [state=%s]", line, text, stateNames[n.State])
	case text == "":
		return line
	case n.Kind == NoteMove:
		return fmt.Sprintf("%s: %s%s [done=%d total=%d]", line, n.countsV020(), text, n.Done, n.Total)
	case n.Line > 0:
		return fmt.Sprintf("%s: %s [line=%d]", line, text, n.Line)
	}
	return line + ": " + text
}

var (
	noteLine   = regexp.MustCompile(`^(start|end|note|warning|move) ([^\s:\[]+)(?:\[([0-9]{1,9})\])?(?:: (.*))?$`)
	noteFields = regexp.MustCompile(`^(.*) \[((?:[a-z]+=[a-z0-9-]+ ?)+)\]$`)
)

// ParseNote reads a note without a seal, with or without its line break. It reports false for any other line.
// A script can print such a note, so read a pod's log with Notes.
func ParseNote(line string) (Note, bool) {
	rest, ok := strings.CutPrefix(line, NotePrefix)
	if !ok {
		return Note{}, false
	}
	match := noteLine.FindStringSubmatch(strings.TrimRight(rest, "\r\n"))
	if match == nil {
		return Note{}, false
	}
	note := Note{Kind: NoteKind(match[1]), Step: match[2], Text: match[4]}
	if index, err := strconv.Atoi(match[3]); err == nil {
		note.Index = &index
	}
	if !note.readFields() {
		note.readTextV020()
	}
	return note, true
}

// readFields moves the fields from the end of the text into the note. It reports false if the text has
// none for this kind of note.
func (n *Note) readFields() (found bool) {
	match := noteFields.FindStringSubmatch(n.Text)
	if match == nil {
		return false
	}
	for field := range strings.FieldsSeq(match[2]) {
		key, value, _ := strings.Cut(field, "=")
		number, _ := strconv.ParseInt(value, 10, 64)
		switch {
		case n.Kind == NoteEnd && key == "state":
			n.State = Failed // For a state that a later release adds.
			if i := slices.Index(stateNames, value); i >= 0 {
				n.State = State(i)
			}
		case n.Kind == NoteMove && key == "done":
			n.Done = number
		case n.Kind == NoteMove && key == "total":
			n.Total = number
		case n.Kind == NoteInfo && key == "line":
			n.Line = number
		default:
			continue
		}
		found, n.Text = true, match[1]
	}
	n.Text = strings.TrimPrefix(n.Text, n.countsV020())
	return found
}
