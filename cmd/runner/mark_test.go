package main

import (
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

func TestOnlyALargeLogGetsMarksAndTheyBreakNoLine(t *testing.T) {
	const line = "a line that is written in pieces\n"
	for lines, want := range map[int]int{1000: 0, 50_000: 4} {
		var out strings.Builder
		log := &podLog{out: &out}
		log.event(runner.Event{Kind: runner.StepStarted, Step: "train"})
		for rest := strings.Repeat(line, lines); rest != ""; {
			n, err := log.Write([]byte(rest[:min(len(rest), 1000)]))
			if rest = rest[n:]; err != nil {
				t.Fatal(err)
			}
		}
		log.event(runner.Event{Kind: runner.StepFinished, Step: "train"})
		var number int64
		marks, whole := 0, 0
		for text := range strings.Lines(out.String()) {
			number++
			note, _ := protocol.ParseNote(text)
			if note.Line == number && note.Step == "train" {
				marks++
			} else if text == line {
				whole++
			}
		}
		if marks != want || whole != lines {
			t.Errorf("%d lines: %d right marks and %d whole lines", lines, marks, whole)
		}
	}
}
