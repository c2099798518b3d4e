package kube

import (
	"bytes"
	"context"
	"io"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/podlog"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

const (
	// noteLines is how many lines more than its tail are asked of a pod, for the runner's notes among them.
	noteLines = 20
	// recentSize is enough of a log to find the same place in its stored copy.
	recentSize = 256
)

// podLog reads one step's part of a pod's log.
type podLog struct {
	*cutter
	cluster   *source
	run       *runs.Run
	name      string
	container string
	cursor    podlog.Cursor
	missed    func(podlog.Gap)
	sawMark   bool
}

func (c *source) newPodLog(run *runs.Run, step runs.Step, pod string, options runs.LogOptions) *podLog {
	p := &podLog{cluster: c, run: run, name: pod, missed: options.Missed}
	p.cutter = &cutter{step: step, steps: run.StepRun(step).Spec.Steps, onMark: p.takeMark}
	return p
}

func (p *podLog) tellGap(lines int64) {
	if p.missed != nil {
		p.missed(podlog.Gap{Label: p.step.String(), Lines: lines})
	}
}

// show writes what readSoFar has held back, and says so if its start is gone.
func (p *podLog) show(tail int, w io.Writer) error {
	// A version 0.1 template's own command writes no notes, so its log never has a start.
	if p.reached && !p.whole(tail) && (p.sawNote || p.run.Workflow.Spec.WorkflowYAML == nil) {
		p.tellGap(0)
	}
	if !p.sawMark && !p.cursor.Since().IsZero() && !p.beganPod {
		p.cursor.SkipStart()
	}
	return p.flush(tail, w)
}

// showUnfinished is show for a step that has ended and whose log the store cannot give.
func (p *podLog) showUnfinished(tail int, w io.Writer) error {
	if p.whole(tail) && p.sawNote && p.lostItsEnd(p.run) {
		p.tellGap(0)
	}
	return p.show(tail, w)
}

// takeMark tells of a gap that may lie in the step's part of the log. show deals with what came before it.
func (p *podLog) takeMark(note protocol.Note, line int64) {
	p.sawMark = true
	if missing := p.cursor.Mark(line); missing > 0 && p.out != nil && (p.reached || note.Step == p.step.Name) {
		p.began = false // The position in the step's log is no longer known.
		p.tellGap(missing)
	}
}

// readSoFar holds back what the pod has written, for flush.
func (p *podLog) readSoFar(ctx context.Context, tail int) error {
	ctx, stop := context.WithTimeout(ctx, requestTimeout)
	defer stop()
	if len(p.steps) > 1 {
		tail = 0 // The step's lines may be anywhere.
	}
	err := p.read(ctx, false, tail)
	p.guessOwner(p.run.Status(p.step).Phase)
	return err
}

// read goes on from where the last read stopped.
func (p *podLog) read(ctx context.Context, follow bool, tail int) error {
	if p.container == "" {
		var pod corev1.Pod
		if err := p.cluster.client.Get(ctx, client.ObjectKey{Namespace: p.run.Workflow.Namespace, Name: p.name}, &pod); err != nil {
			return err
		}
		if p.container = pod.Annotations[v1alpha1.ContainerAnnotation]; p.container == "" {
			p.container = pod.Spec.Containers[0].Name
		}
	}
	options := &corev1.PodLogOptions{Container: p.container, Follow: follow, Timestamps: true}
	if since := p.cursor.Since(); !since.IsZero() {
		options.SinceTime = &metav1.Time{Time: since}
	}
	if tail > 0 {
		options.TailLines = new(int64(tail) + noteLines)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	log, err := p.cluster.client.Core.Pods(p.run.Workflow.Namespace).GetLogs(p.name, options).Stream(ctx)
	if err != nil {
		return err
	}
	defer log.Close()
	err = p.cursor.Copy(log, func(piece []byte) {
		if p.take(piece); p.left || p.writeErr != nil {
			stop()
		}
	})
	if p.left {
		return nil
	}
	return err
}

// lostItsEnd reports whether the log of a pod that has ended lacks something that its runner lived to store.
func (p *podLog) lostItsEnd(run *runs.Run) bool {
	disrupted := slices.ContainsFunc(run.Attempts(p.step), func(a v1alpha1.Attempt) bool {
		return a.Pod == p.name && a.Outcome == v1alpha1.ReasonDisrupted
	})
	reason := run.Status(p.step).Reason
	return !p.left && !disrupted && reason != v1alpha1.ReasonOutOfMemory && reason != v1alpha1.ReasonPodFailed
}

// cutter keeps what lies between a step's notes in a pod's log. The log's start may be missing.
type cutter struct {
	step runs.Step
	// steps are all that the pod runs.
	steps []string

	// reached says that the log has a part of the step, began that it has its start, and left its end.
	reached, began, left bool
	// settled says that no later pod will run the step again.
	settled bool

	// beganPod says that the log has the start of the pod's first step.
	beganPod, sawNote, midLine bool
	// onMark, if set, is given each of the runner's marks and its line number.
	onMark func(protocol.Note, int64)
	// size counts the step's bytes so far, and recent holds the last of them.
	size   int64
	recent []byte
	// held is what came before flush; afterwards everything goes to out.
	held     []byte
	out      io.Writer
	writeErr error
}

// take is given the log in pieces that each end at or before the end of a line.
func (c *cutter) take(piece []byte) {
	wholeLine := !c.midLine && bytes.HasSuffix(piece, []byte("\n"))
	c.midLine = !bytes.HasSuffix(piece, []byte("\n"))
	if c.left {
		return
	}
	if wholeLine && bytes.HasPrefix(piece, []byte(protocol.NotePrefix)) {
		if note, ok := protocol.ParseNote(string(piece)); ok && slices.Contains(c.steps, note.Step) {
			c.takeNote(note)
			return
		}
	}
	c.reached = c.reached || len(c.steps) == 1
	if c.reached {
		c.size += int64(len(piece))
		c.recent = append(c.recent, piece...)
		c.recent = c.recent[max(0, len(c.recent)-recentSize):]
	}
	switch {
	case c.reached && c.out != nil && c.writeErr == nil:
		_, c.writeErr = c.out.Write(piece)
	case c.out == nil && (c.reached || !c.sawNote):
		c.held = append(c.held, piece...)
	}
}

func (c *cutter) takeNote(note protocol.Note) {
	if line := note.Line; line > 0 && c.onMark != nil {
		c.onMark(note, line)
	}
	c.sawNote = true
	c.beganPod = c.beganPod || note.Kind == protocol.NoteStart && note.Step == c.steps[0]
	if note.Step != c.step.Name {
		c.left = c.reached
		if !c.reached {
			c.held = nil
		}
		return
	}
	if note.Kind == protocol.NoteStart && len(c.steps) > 1 {
		c.held = nil
	}
	c.reached = true
	c.began = c.began || note.Kind == protocol.NoteStart
	c.left = note.Kind == protocol.NoteEnd
	// Steps that share a pod have no retries, and the status tells of their end only with the pod's.
	c.settled = c.left && len(c.steps) > 1 && note.State != protocol.Interrupted
}

// position returns how far into the step's log it has got, or -1 if it did not see the start.
func (c *cutter) position() int64 {
	if !c.began {
		return -1
	}
	return c.size
}

// guessOwner decides whose a log is that has no note at all. The runner's would have been rotated away by
// the step that runs; a pod with its own command writes none, and its log is that of all its steps.
func (c *cutter) guessOwner(phase v1alpha1.Phase) {
	if !c.sawNote && len(c.held) > 0 && phase != v1alpha1.Pending {
		c.reached = true
	}
}

// whole reports whether what is held has all that is asked for.
func (c *cutter) whole(tail int) bool {
	return c.began || tail == runs.NoLines || (tail > 0 && len(lastLines(c.held, tail)) < len(c.held))
}

// flush writes the tail of what is held, and lets all that follows through.
func (c *cutter) flush(tail int, w io.Writer) (err error) {
	if c.reached && len(c.held) > 0 {
		_, err = w.Write(lastLines(c.held, tail))
	}
	c.held, c.out = nil, w
	return err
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
