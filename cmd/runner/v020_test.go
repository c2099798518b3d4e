package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// The command line of release 0.2.0 reads a note by this pattern, and then by the start of its text.
var noteV020 = regexp.MustCompile(`^\[roiergasias\] (start|end|note|move) ([^\s:\[]+)(?:\[([0-9]{1,9})\])?(?:: (.*))?$`)

func TestRelease020CanReadOurNotes(t *testing.T) {
	want := func(note protocol.Note, start string) {
		t.Helper()
		if match := noteV020.FindStringSubmatch(note.String()); match == nil || !strings.HasPrefix(match[4], start) {
			t.Errorf("0.2.0 needs a note whose text starts with %q, and gets %q", start, note)
		}
	}
	for state, start := range map[protocol.State]string{
		protocol.Succeeded: "succeeded", protocol.Cached: "cached", protocol.Interrupted: "interrupted", protocol.Failed: "failed",
	} {
		note, _ := runner.Event{Kind: runner.StepFinished, Step: "a", Index: new(1), Result: protocol.StepReport{State: state}}.Note()
		testkit.Equal(t, state, note.State)
		want(note, start)
	}
	want(protocol.Note{Kind: protocol.NoteMove, Step: "a", Text: "fetching inputs", Done: 1, Total: 2}, "1 of 2 bytes, fetching inputs")
	want(protocol.Mark("a", nil, 7), "")
}
