package kube

import (
	"bytes"
	"context"
	"io"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/podlog"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// noteLines is added to the tail that a pod is asked for, since some of its lines are notes.
const noteLines = 20

// stepLog keeps one step's part of a pod's log. The start of the log may be missing.
type stepLog struct {
	podlog.Reader
	run  *runs.Run
	step runs.Step
	// pod names the attempt. In a group, the log is that of the attempt's pod with this rank.
	pod    string
	rank   int
	missed func(podlog.Gap)

	// found says that the log has a part of the step. hasStart and hasEnd say which of its ends it has.
	found, hasStart, hasEnd bool
	// held is the output before show is called. After that, output goes to out.
	held     []byte
	out      io.Writer
	writeErr error
}

func (c *source) newStepLog(run *runs.Run, step runs.Step, pod string, options runs.LogOptions) *stepLog {
	l := &stepLog{run: run, step: step, pod: pod, rank: options.Rank, missed: options.Missed}
	l.Reader = podlog.Reader{Steps: run.StepRun(step).Spec.Steps, OnOutput: l.takeOutput, OnNote: l.takeNote}
	c.client.connectLog(&l.Reader, func(ctx context.Context) (*corev1.Pod, error) {
		return c.client.findRank(ctx, run, step, pod, options.Rank)
	})
	return l
}

func (l *stepLog) takeOutput(piece []byte) {
	l.found = l.found || len(l.Steps) == 1
	switch {
	case l.out == nil && (l.found || !l.hasNotes()):
		l.held = append(l.held, piece...)
	case l.found:
		if _, l.writeErr = l.out.Write(piece); l.writeErr != nil {
			l.Stop()
		}
	}
}

func (l *stepLog) takeNote(note protocol.Note, missing int64) {
	ours := note.Step == l.step.Name
	// A gap in what is held is left to show.
	if missing > 0 && l.out != nil && (l.found || ours) {
		l.reportGap(missing)
	}
	// What came before the first note may have been another step's.
	if !l.found && (!ours || note.Kind == protocol.NoteStart) {
		l.held = nil
	}
	l.found = l.found || ours
	l.hasStart = l.hasStart || ours && note.Kind == protocol.NoteStart
	if l.hasEnd = l.found && (!ours || note.Kind == protocol.NoteEnd); l.hasEnd {
		l.Stop()
	}
}

func (l *stepLog) hasNotes() bool { return l.Position().Step != "" }

// reportGap takes 0 for an unknown number of lines.
func (l *stepLog) reportGap(lines int64) {
	if l.missed != nil {
		l.missed(podlog.Gap{Label: l.step.String(), Lines: lines})
	}
}

// hold reads what the pod has written so far, and keeps it for show.
func (l *stepLog) hold(ctx context.Context, tail int) error {
	ctx, stop := context.WithTimeout(ctx, requestTimeout)
	defer stop()
	var lines int64
	if tail > 0 && len(l.Steps) == 1 { // In a shared pod, the step's lines may be anywhere.
		lines = int64(tail) + noteLines
	}
	unread := *l
	err := l.Read(ctx, lines)
	if err == nil && lines > 0 && l.Joined() && !l.covers(tail) {
		*l = unread // A progress bar is one line, and takes many in the pod's log.
		err = l.Read(ctx, 0)
	}
	// A log without notes belongs to this step. Either the running step has pushed them out of the log, or
	// the pod has its own command, and its log is that of all its steps.
	if !l.hasNotes() && len(l.held) > 0 && l.run.Status(l.step).Phase != v1alpha1.Pending {
		l.found = true
	}
	return err
}

// covers reports whether what is held reaches back as far as a tail asks.
func (l *stepLog) covers(tail int) bool {
	return l.hasStart || tail == runs.NoLines || (tail > 0 && len(lastLines(l.held, tail)) < len(l.held))
}

// show writes the tail of what is held, reports a missing start, and sends all later output to w.
func (l *stepLog) show(tail int, w io.Writer) (err error) {
	// A version 0.1 template's own command writes no notes, so its log never has a start.
	if l.found && !l.covers(tail) && (l.hasNotes() || l.run.Workflow.Spec.WorkflowYAML == nil) {
		l.reportGap(0)
	}
	l.IgnoreMissingStart()
	if l.found && len(l.held) > 0 {
		_, err = w.Write(lastLines(l.held, tail))
	}
	l.held, l.out = nil, w
	return err
}

// lostItsEnd reports whether the log of an ended pod lacks output that its runner has stored.
func (l *stepLog) lostItsEnd(run *runs.Run) bool {
	return !l.hasEnd && !runnerWasKilled(run, l.step, l.pod)
}

// isFinal reports whether the log shows that no later pod will run the step again. Steps that share a pod
// have no retries, and the status may show their end only when the pod ends.
func (l *stepLog) isFinal() bool {
	at := l.Position()
	return len(l.Steps) > 1 && at.Step == l.step.Name && l.hasEnd && at.State != protocol.Interrupted
}

func lastLines(text []byte, count int) []byte {
	if count == runs.NoLines {
		return nil
	}
	if count <= 0 {
		return text
	}
	// The last byte belongs to the last line, even if it is a newline.
	start := max(0, len(text)-1)
	for range count {
		if start = bytes.LastIndexByte(text[:start], '\n'); start < 0 {
			return text
		}
	}
	return text[start+1:]
}
