package protocol

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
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
	// NoteMove tells how far a long transfer is, as MoveText words it. Without a text, it is over.
	NoteMove NoteKind = "move"
)

// Note is a line that the runner adds to a pod's log:
//
//	[roiergasias] start train[2]
//	[roiergasias] note train[2]: cache miss: the script changed
//	[roiergasias] end train[2]: succeeded in 1.2s
type Note struct {
	Kind NoteKind
	Step string
	// Index is the combination's index in a sweep.
	Index *int
	Text  string
}

// Label names a step, or with an index one combination of a sweep: train, train[2].
func Label(step string, index *int) string {
	if index == nil {
		return step
	}
	return step + "[" + strconv.Itoa(*index) + "]"
}

// MoveText is the text of a NoteMove: "1048576 of 4194304 bytes, fetching inputs". An unknown total is 0.
func MoveText(what string, done, total int64) string {
	return fmt.Sprintf("%d of %d bytes, %s", done, total, what)
}

// Move reads the text of a NoteMove. what is empty if the transfer is over.
func (n Note) Move() (what string, done, total int64) {
	counts, what, _ := strings.Cut(n.Text, ", ")
	if _, err := fmt.Sscanf(counts, "%d of %d bytes", &done, &total); err != nil {
		return "", 0, 0
	}
	return what, done, total
}

var lineBreaks = strings.NewReplacer("\n", " ", "\r", " ")

// String returns the note as one line, without its line break.
func (n Note) String() string {
	line := NotePrefix + string(n.Kind) + " " + Label(n.Step, n.Index)
	if n.Text == "" {
		return line
	}
	return line + ": " + lineBreaks.Replace(n.Text)
}

var noteLine = regexp.MustCompile(`^(start|end|note|warning|move) ([^\s:\[]+)(?:\[([0-9]{1,9})\])?(?:: (.*))?$`)

// ParseNote reads one line of a pod's log, with or without its line break. It reports false for a
// script's own output.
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
	return note, true
}
