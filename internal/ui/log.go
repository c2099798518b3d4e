package ui

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/roiergasias/roiergasias/internal/client/runs"
)

const (
	// logTail is more than the page shows, since each redraw of nested progress bars takes a line of the log.
	logTail = 5 * mostLines
	// frameInterval bounds the page's work, however fast a script prints.
	frameInterval = 100 * time.Millisecond
)

func (s *Server) requestedLog(r *http.Request) (t target, options runs.LogOptions, err error) {
	if t, err = s.target(r); err == nil {
		options.Attempt, err = whole(r, "attempt")
	}
	if err == nil {
		options.Rank, err = whole(r, "rank")
	}
	return t, options, err
}

// log sends a log as it was written.
func (s *Server) log(w http.ResponseWriter, r *http.Request) error {
	t, options, err := s.requestedLog(r)
	if err != nil {
		return err
	}
	options.Follow = r.URL.Query().Has("follow")
	if options.Tail, err = whole(r, "tail"); err != nil {
		return err
	}
	name := t.Run.Workflow.Name + "-" + t.step.String()
	if options.Rank > 0 {
		name += "-rank" + strconv.Itoa(options.Rank)
	}
	setStored(w, "text/plain; charset=utf-8", name+".log")
	out := &flusher{w: w}
	return out.finish(runs.ScriptLog(r.Context(), t.Located, t.step, options, out, func(*runs.Origin) {}))
}

// screen follows the end of a log through a terminal, and sends a line of JSON for each frame.
func (s *Server) screen(w http.ResponseWriter, r *http.Request) error {
	t, options, err := s.requestedLog(r)
	if err != nil {
		return err
	}
	shown, err := newScreen()
	if err != nil {
		return err
	}
	options.Follow, options.Tail = true, logTail
	copied := make(chan error, 1)
	go func() {
		text := transform.NewWriter(shown, unicode.UTF8.NewDecoder())
		copied <- errors.Join(runs.ScriptLog(r.Context(), t.Located, t.step, options, text, sayOrigin(text)), text.Close())
	}()
	return sendMessages(w, r, func(send func(any) error) (err error) {
		err = send(struct{}{}) // It tells the page that it is connected, since the step may be silent.
		for ended := false; !ended && err == nil; {
			select {
			case err = <-copied:
				ended = true
			case <-time.After(frameInterval):
			}
			if f := shown.take(); f != nil {
				err = errors.Join(err, send(f))
			}
		}
		return err
	})
}
