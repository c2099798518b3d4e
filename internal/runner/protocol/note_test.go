package protocol

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestNotesReadBackAsWritten(t *testing.T) {
	for line, note := range map[string]Note{
		"[roiergasias] start train":                                          {Kind: NoteStart, Step: "train"},
		"[roiergasias] end a-1[0]: succeeded in 1.2s [state=succeeded]":      {Kind: NoteEnd, Step: "a-1", Index: new(0), Text: "succeeded in 1.2s", State: Succeeded},
		"[roiergasias] end a: succeeded [state=cached] [state=timed-out]":    {Kind: NoteEnd, Step: "a", Text: "succeeded [state=cached]", State: TimedOut},
		"[roiergasias] move a: 1 of 2 bytes, fetching a, b [done=1 total=2]": {Kind: NoteMove, Step: "a", Text: "fetching a, b", Done: 1, Total: 2},
		"[roiergasias] move a":                                               {Kind: NoteMove, Step: "a"},
		"[roiergasias] note a: this is line 7 of the pod's log [line=7]":     Mark("a", nil, 7),
		"[roiergasias] note a: restored [epoch=3]":                           {Kind: NoteInfo, Step: "a", Text: "restored [epoch=3]"},
		"[roiergasias] note a: cache miss: x[1] is new":                      {Kind: NoteInfo, Step: "a", Text: "cache miss: x[1] is new"},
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

func TestFieldsAndStatesOfALaterReleaseAreTolerated(t *testing.T) {
	got, _ := ParseNote("[roiergasias] end a: succeeded elsewhere [rank=2 state=moved]")
	testkit.Equal(t, Note{Kind: NoteEnd, Step: "a", Text: "succeeded elsewhere", State: Failed}, got)
}
