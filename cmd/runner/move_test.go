package main

import (
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

func TestOnlyALongTransferGetsNotesAndFewOfThem(t *testing.T) {
	var log podLog
	var told []int64
	start := time.Now()
	for _, seconds := range []int64{1, 5} {
		for tenth := range 10*seconds + 1 {
			event := runner.Event{Kind: runner.Transferring, Step: "train", Message: "fetching a, b", Bytes: tenth, Total: 10 * seconds}
			if note, due := log.moveNote(event, start.Add(time.Duration(tenth)*time.Second/10)); due {
				parsed, _ := protocol.ParseNote(note.String())
				told = append(told, parsed.Done)
			}
		}
	}
	if len(told) != 3 || told[0] != 20 || told[1] != 40 || told[2] != 0 {
		t.Errorf("the notes told of %v bytes, want 20, 40 and then the end", told)
	}
}
