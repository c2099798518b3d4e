package main

import (
	"bytes"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// This file marks a large log. A mark gives its line number, so that a reader can tell whether it has missed lines.
// In a pod with several steps it also repeats the report, for an operator that skipped a flood of output, or that
// came after the node had dropped the start of the step.

const (
	// markInterval is the most of the node's log file that lies between two marks.
	markInterval = 1 << 20
	// lineOverhead is what the container runtime adds to each line in that file.
	lineOverhead = 40
	// firstEcho is how soon the report is repeated. Each further pause is twice as long, so a long step adds few lines.
	firstEcho = 500 * time.Millisecond
)

// untilMark returns the start of some output, up to the first end of a line at which a mark may be due.
func (l *podLog) untilMark(p []byte) []byte {
	if l.step.Report == nil && !l.markIsDue() {
		return p
	}
	end, room := 0, l.paced+protocol.FloodSize-l.size
	for line := range bytes.Lines(p) {
		end += len(line)
		if room -= int64(len(line)) + lineOverhead; room <= 0 || l.markIsDue() {
			break
		}
	}
	return p[:end]
}

// watchFlood asks for a mark if the output comes so fast that the operator may skip some of it.
func (l *podLog) watchFlood() {
	if l.step.Report == nil || l.size-l.paced < protocol.FloodSize {
		return
	}
	if time.Since(l.pacedAt) < time.Second {
		l.echoAfter(firstEcho)
		l.echoDue = true
	}
	l.paced, l.pacedAt = l.size, time.Now()
}

func (l *podLog) markIsDue() bool { return l.echoDue || l.size-l.marked >= markInterval }

// mark is called at the start of a line.
func (l *podLog) mark() {
	if l.size-l.marked >= markInterval {
		l.marked = l.size
		l.echoAfter(firstEcho)
	}
	note := protocol.Mark(l.step.Step, l.step.Index, l.lines+1)
	note.Report, l.echoDue = l.step.Report, false
	l.writeLine(l.notes.Write(note))
}

// finish writes the pod's last note. All is committed and uploaded by then, so the operator need not wait for the exit.
func (l *podLog) finish(report []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	note := protocol.Mark(l.step.Step, l.step.Index, l.lines+1)
	note.Report = report
	l.writeLine(l.notes.Write(note))
}

// echoAfter replaces the echoes that are planned. A step without a report has none.
func (l *podLog) echoAfter(pause time.Duration) {
	if l.echo != nil {
		l.echo.Stop()
	}
	if l.step.Report == nil {
		l.echo, l.echoDue = nil, false
		return
	}
	var echo *time.Timer
	echo = time.AfterFunc(pause, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.echo != echo || l.size < protocol.FloodSize {
			return
		}
		l.echoAfter(2 * pause)
		// A note would break the script's line, so it waits for the end of that line.
		if l.echoDue = true; !l.midLine {
			l.mark()
		}
	})
	l.echo = echo
}
