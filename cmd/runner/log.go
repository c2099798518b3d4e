package main

import (
	"io"
	"sync"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/segment"
)

// waitingInterval is the least time between two notes that the store does not answer.
const waitingInterval = 15 * time.Second

// podLog is the container's log: the scripts' output, and our notes on lines of their own.
type podLog struct {
	mu      sync.Mutex
	out     io.Writer
	midLine bool

	lastWaiting time.Time
}

func (l *podLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(p) > 0 {
		l.midLine = p[len(p)-1] != '\n'
	}
	return l.out.Write(p)
}

func (l *podLog) tell(e runner.Event) {
	note := segment.Note{Kind: segment.NoteInfo, Step: e.Step, Index: e.Index, Text: e.Message}
	switch e.Kind {
	case runner.StepStarted:
		note.Kind = segment.NoteStart
	case runner.StepFinished:
		note.Kind, note.Text = segment.NoteEnd, outcome(e)
	case runner.CacheHit:
		note.Text = "cache hit: the script does not run"
	case runner.CacheMiss:
		note.Text = "cache miss: " + e.Message
	case runner.Waiting:
		if time.Since(l.lastWaiting) < waitingInterval {
			return
		}
		note.Text, l.lastWaiting = "waiting for storage: "+e.Message, time.Now()
	case runner.Notice:
	default:
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	line := note.String() + "\n"
	if l.midLine {
		line, l.midLine = "\n"+line, false
	}
	_, _ = io.WriteString(l.out, line) // There is nowhere else to say it.
}

func outcome(e runner.Event) string {
	took := runner.Duration(e.Result.Took)
	switch e.Result.State {
	case segment.Succeeded:
		return "succeeded in " + took
	case segment.Cached:
		return "cached"
	case segment.Failed:
		return "failed after " + took + ": " + e.Message
	}
	return e.Message
}
