package runner

import (
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/steplabel"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// EventKind says what happened.
type EventKind int

// The kinds of event.
const (
	StepStarted EventKind = iota + 1
	// StepFinished comes after all the step's output. Result says how it ended, and Message why it failed.
	StepFinished
	CacheHit
	// CacheMiss has what changed as its Message.
	CacheMiss
	// Transferring is the progress of a transfer. Message says which, such as "fetching inputs" or
	// "downloading URL". Bytes is how much is done, and Total how much there is, or 0 if that is unknown.
	Transferring
	// Waiting means that the store or a bucket does not answer. Message has the cause. It repeats every 15 s or so.
	Waiting
	// Running means that the step's files are in place, and its script starts.
	Running
	// Notice is anything else that the user should read, such as a restored checkpoint.
	Notice
	// Warning says that the step may not do what its author thinks. It also goes into the report.
	Warning
)

// Event reports a segment's progress.
type Event struct {
	Kind EventKind
	Step string
	// Index is the combination's index in a sweep.
	Index   *int
	Message string
	Result  protocol.StepReport
	Bytes   int64
	Total   int64
	// Tail and Cause are those of the report, when a step has finished.
	Tail  string
	Cause *protocol.Cause
}

// Label names the event's step: train, or train[2].
func (e Event) Label() string { return steplabel.Format(e.Step, e.Index) }

// Note returns the event as a line of a log, or false if the event is not logged.
func (e Event) Note() (protocol.Note, bool) {
	note := protocol.Note{Kind: protocol.NoteInfo, Step: e.Step, Index: e.Index, Text: e.Message}
	switch e.Kind {
	case StepStarted:
		note.Kind = protocol.NoteStart
	case StepFinished:
		note.Kind, note.State, note.Text = protocol.NoteEnd, e.Result.State, e.outcome()
	case CacheMiss:
		note.Text = missPrefix + e.Message
	case Waiting:
		note.Text = "waiting for storage: " + e.Message
	case Warning:
		note.Kind = protocol.NoteWarning
	case Notice:
	default:
		return note, false
	}
	return note, true
}

// outcome says how a step ended. The 0.2.0 command line does not know Note.State, and reads the first word.
func (e Event) outcome() string {
	switch took := units.Duration(e.Result.Took); e.Result.State {
	case protocol.Succeeded:
		return "succeeded in " + took
	case protocol.Cached:
		return "cached"
	case protocol.Interrupted:
		if e.Cause != nil {
			return "interrupted after " + took + ": " + e.Message
		}
		return "interrupted after " + took
	case protocol.StoppedEarly:
		return "stopped early after " + took + ": " + e.Message
	case protocol.TimedOut:
		return e.Message
	default:
		return "failed after " + took + ": " + e.Message
	}
}
