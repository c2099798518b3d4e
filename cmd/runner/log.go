package main

import (
	"io"
	"sync"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/segment"
)

// podLog is the container's log: the scripts' output, and our notes on lines of their own.
type podLog struct {
	mu      sync.Mutex
	out     io.Writer
	midLine bool
	// moving is the transfer under way, nextMove when it is next worth a note, and toldMove whether it had one.
	moving   string
	nextMove time.Time
	toldMove bool
}

// moveInterval keeps short transfers out of the log, and long ones from filling it.
const moveInterval = 2 * time.Second

func (l *podLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(p) > 0 {
		l.midLine = p[len(p)-1] != '\n'
	}
	return l.out.Write(p)
}

func (l *podLog) tell(e runner.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	note, ok := e.Note()
	if e.Kind == runner.Transferring || e.Kind == runner.Running {
		note, ok = l.moveNote(e, time.Now())
	}
	if !ok {
		return
	}
	line := note.String() + "\n"
	if l.midLine {
		line, l.midLine = "\n"+line, false
	}
	_, _ = io.WriteString(l.out, line) // There is nowhere else to say it.
}

func (l *podLog) moveNote(e runner.Event, now time.Time) (note segment.Note, due bool) {
	note = segment.Note{Kind: segment.NoteMove, Step: e.Step, Index: e.Index}
	if e.Kind == runner.Running || e.Total > 0 && e.Bytes >= e.Total {
		due, l.moving, l.toldMove = l.toldMove, "", false
		return note, due
	}
	if what := e.Label() + e.Message; what != l.moving {
		l.moving, l.nextMove = what, now.Add(moveInterval)
	}
	if now.Before(l.nextMove) || l.midLine { // A note would break the script's line.
		return note, false
	}
	l.nextMove, l.toldMove, note.Text = now.Add(moveInterval), true, segment.MoveText(e.Message, e.Bytes, e.Total)
	return note, true
}
