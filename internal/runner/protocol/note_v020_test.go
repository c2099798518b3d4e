package protocol

import (
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

// The lines are as the runner of release 0.2.0 printed them.
func TestNotesOfRelease020AreRead(t *testing.T) {
	for line, want := range map[string]Note{
		"[roiergasias] start a":                                      {Kind: NoteStart, Step: "a"},
		"[roiergasias] note a: cache miss: the script changed":       {Kind: NoteInfo, Step: "a", Text: "cache miss: the script changed"},
		"[roiergasias] end a: succeeded in 42ms":                     {Kind: NoteEnd, Step: "a", Text: "succeeded in 42ms", State: Succeeded},
		"[roiergasias] end a: cached":                                {Kind: NoteEnd, Step: "a", Text: "cached", State: Cached},
		"[roiergasias] end a: interrupted after 194ms":               {Kind: NoteEnd, Step: "a", Text: "interrupted after 194ms", State: Interrupted},
		"[roiergasias] end b: failed after 13ms: exited with code 3": {Kind: NoteEnd, Step: "b", Text: "failed after 13ms: exited with code 3", State: Failed},
		"[roiergasias] move train[2]":                                {Kind: NoteMove, Step: "train", Index: new(2)},
		"[roiergasias] move train[2]: 1048576 of 4194304 bytes, fetching inputs": {
			Kind: NoteMove, Step: "train", Index: new(2), Text: "fetching inputs", Done: 1048576, Total: 4194304,
		},
	} {
		got, _ := ParseNote(line + "\n")
		testkit.Equal(t, want, got)
	}
}
