package main

import (
	"io"
	"sync"

	"github.com/roiergasias/roiergasias/internal/runner"
)

// podLog is the container's log: the scripts' output, and our notes on lines of their own.
type podLog struct {
	mu      sync.Mutex
	out     io.Writer
	midLine bool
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
	note, ok := e.Note()
	if !ok {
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
