package protocol

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestNotesReadBackAsWritten(t *testing.T) {
	for line, note := range map[string]Note{
		"[roiergasias] start train":                     {Kind: NoteStart, Step: "train"},
		"[roiergasias] end a-1[0]: succeeded in 1.2s":   {Kind: NoteEnd, Step: "a-1", Index: new(0), Text: "succeeded in 1.2s"},
		"[roiergasias] note a: cache miss: x[1] is new": {Kind: NoteInfo, Step: "a", Text: "cache miss: x[1] is new"},
	} {
		got, ok := ParseNote(line + "\r\n")
		if diff := cmp.Diff(note, got); !ok || diff != "" || note.String() != line {
			t.Errorf("%s: written as %q, and read as:\n%s", line, note, diff)
		}
	}
	if got := (Note{Kind: NoteInfo, Step: "a", Text: "x\ny"}).String(); got != "[roiergasias] note a: x y" {
		t.Errorf("a note takes two lines: %q", got)
	}
	for _, line := range []string{"", "start train", " [roiergasias] start train", "[roiergasias] something else"} {
		if _, ok := ParseNote(line); ok {
			t.Errorf("%q was taken for a note", line)
		}
	}
}
