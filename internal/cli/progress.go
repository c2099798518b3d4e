package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/steplabel"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// progress shows the progress of a run: in a live view on a terminal, otherwise in plain lines.
type progress struct {
	// app writes above the live view.
	*app
	place    runs.Source
	palette  terminal.Palette
	live     *terminal.Live
	overlaps overlapping
	workflow *v1alpha1.Workflow
	axes     runs.StoredAxes
	// silent says that no notes will come, so that steps' starts and ends must be printed from the status.
	silent bool
	// asks says that approvals are asked for at the terminal.
	asks bool
	// stopCurves is set with live.
	stopCurves context.CancelFunc

	// mu is taken while the live view draws, so it is never held during a write.
	mu      sync.Mutex
	run     *runs.Run
	steps   map[string]*liveStep
	printed map[string]string
	// boards holds, by step, what the live view shows of the sweeps of run. It is filled as the view draws.
	boards map[string][]stepRow
	// bars and sparklines are by label.
	bars, sparklines map[string]string
	// heading is the step whose name goes above its first output.
	heading string
}

// liveStep is a step's state from the runner's notes, which can be newer than the status.
type liveStep struct {
	v1alpha1.State
	transfer string
}

func (a *app) startProgress(p runs.Source, workflow *v1alpha1.Workflow) *progress {
	above := *a
	view := &progress{
		app: &above, place: p, palette: terminal.PaletteFor(a.Err), overlaps: overlappingIn(workflow), workflow: workflow,
		steps: map[string]*liveStep{}, printed: map[string]string{}, bars: map[string]string{}, sparklines: map[string]string{},
	}
	if live, shared := terminal.CanGoLive(a.Out, a.Err); live && !a.debug {
		view.live = terminal.StartLive(a.Err, view.draw)
		var following context.Context
		following, view.stopCurves = context.WithCancel(context.Background())
		go view.followCurves(following)
		above.Err = view.live
		if shared {
			above.Out = view.live
		}
	}
	return view
}

// output returns the streams for the steps' own output.
func (p *progress) output() (stdout, stderr io.Writer) {
	if p.live == nil {
		return p.Out, p.Err
	}
	if p.Out != p.Err {
		return p.Out, headingWriter{p}
	}
	return headingWriter{p}, headingWriter{p}
}

// headingWriter puts a step's name above its output, and so leaves out the names of steps that print nothing.
type headingWriter struct{ p *progress }

func (h headingWriter) Write(text []byte) (int, error) {
	h.p.mu.Lock()
	heading := h.p.heading
	h.p.heading = ""
	h.p.mu.Unlock()
	if heading != "" {
		h.p.line(terminal.Cell{Text: "▸", Style: terminal.Active}, heading, "")
	}
	return h.p.live.Write(text)
}

func (p *progress) line(mark terminal.Cell, step, text string) {
	line := p.palette.Paint(mark.Style, mark.Text) + " " + p.palette.Paint(terminal.Bold, terminal.Line(step))
	if text != "" {
		line += " " + p.palette.Paint(terminal.Faint, terminal.Line(text))
	}
	if p.live != nil {
		p.live.EndLine()
	}
	fmt.Fprintln(p.Err, line)
}

// Note shows a note from the runner.
func (p *progress) Note(note protocol.Note) {
	label, now := steplabel.Format(note.Step, note.Index), time.Now()
	if note.Kind == protocol.NoteMove {
		p.transferring(label, note.Text, note.Done, note.Total)
		return
	}
	p.mu.Lock()
	step := p.liveStepOf(label)
	switch note.Kind {
	case protocol.NoteStart:
		if *step, p.heading = (liveStep{}), label; p.overlaps.has(label) {
			p.heading = "" // Each of its lines has its name.
		}
		step.Phase, step.StartTime = v1alpha1.Running, &metav1.MicroTime{Time: now}
	case protocol.NoteEnd:
		step.Phase, step.CompletionTime, step.transfer = phaseAfter(note.State), &metav1.MicroTime{Time: now}, ""
		if note.State == protocol.StoppedEarly {
			step.Reason = v1alpha1.ReasonStoppedEarly
		}
	}
	phase, state := step.Phase, step.State
	p.mu.Unlock()
	switch {
	case note.Kind == protocol.NoteWarning:
		p.warning(plan.Warning{Step: note.Step, Text: note.Text}, label)
	case note.Kind == protocol.NoteInfo:
		p.line(marks[v1alpha1.Pending], label+":", note.Text)
	case p.live != nil && phase != v1alpha1.Failed:
	case note.Kind == protocol.NoteStart:
		p.line(marks[phase], label, "started")
	default:
		p.line(stepRow{StepResult: v1alpha1.StepResult{State: state}, allowed: p.mayFail(note.Step)}.mark(), label, note.Text)
	}
}

// warning prints each warning of a step once, however many attempts and combinations have it.
func (p *progress) warning(w plan.Warning, label string) {
	if _, known := p.warned.LoadOrStore(w, true); known {
		return
	}
	if p.live != nil {
		p.live.EndLine()
	}
	w.Step = label
	p.warnf("%s", terminal.Line(w.String()))
}

func phaseAfter(state protocol.State) v1alpha1.Phase {
	switch state {
	case protocol.Succeeded, protocol.Cached:
		return v1alpha1.Succeeded
	case protocol.StoppedEarly:
		return v1alpha1.Skipped
	case protocol.Interrupted:
		return v1alpha1.Cancelled
	default:
		return v1alpha1.Failed
	}
}

// transferring shows how far a step's files have moved. With no text it shows that they have arrived.
func (p *progress) transferring(label, text string, done, total int64) {
	if text != "" {
		text = transferText(text, done, total)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.liveStepOf(label).transfer = text
}

func transferText(what string, done, total int64) string {
	if total <= 0 {
		return units.Bytes(done) + " " + what
	}
	return fmt.Sprintf("%s %s of %s %s", terminal.Bar(done, total), units.Bytes(done), units.Bytes(total), what)
}

func (p *progress) liveStepOf(label string) *liveStep {
	if p.steps[label] == nil {
		p.steps[label] = &liveStep{}
	}
	return p.steps[label]
}

// update takes the run as it is now. Calls come one at a time.
func (p *progress) update(run *runs.Run) {
	p.mu.Lock()
	p.run, p.boards = run, map[string][]stepRow{}
	p.mu.Unlock()
	for i := range run.Workflow.Status.Steps {
		summary := &run.Workflow.Status.Steps[i]
		if mark, text := p.statusLine(run, summary); text != "" && p.isNew(summary.Name, text) {
			p.line(mark, summary.Name, text)
		}
		p.sweepNews(run, summary)
	}
	status := run.Workflow.Status
	held := ""
	if status.Phase == v1alpha1.Suspended {
		held = "is suspended: " + p.command(runs.Located{Source: p.place, Run: run}, "resume")
	} else if stopping(&status) {
		held = "is stopping: " + status.Message
	}
	if p.isNew("", held) && held != "" {
		p.line(marks[v1alpha1.Suspended], run.Workflow.Name, held)
	}
}

func (p *progress) isNew(subject, text string) bool {
	known := p.printed[subject] == text
	p.printed[subject] = text
	return !known
}

// statusLine returns the line to print for a step's status, if any. A wait always gets a line, since the
// live view has no room for a long cause.
func (p *progress) statusLine(run *runs.Run, step *v1alpha1.StepSummary) (mark terminal.Cell, text string) {
	mark, waiting := marks[phaseOf(step.Phase)], terminal.Cell{Text: "!", Style: terminal.Warning}
	switch {
	case step.Reason == v1alpha1.ReasonAwaitingApproval && !step.Phase.Final():
		if !p.asks {
			return waiting, "waits for approval: " + p.command(runs.Located{Source: p.place, Run: run}, "approve", step.Name)
		}
	case step.Reason == v1alpha1.ReasonSuspended: // The run's own line says so.
	case step.Reason == v1alpha1.ReasonRetrying && !step.Phase.Final():
		return waiting, explanation(step.StepResult)
	case plan.NeedsAttention(step.State):
		return waiting, "waits: " + explanation(step.StepResult)
	case p.live != nil, step.Reason == v1alpha1.ReasonNotReached, step.ReusedFrom != nil:
	case step.Phase == v1alpha1.Skipped:
		return mark, "skipped: " + explanation(step.StepResult)
	case p.silent && step.Phase == v1alpha1.Running:
		return mark, "started"
	case p.silent && step.Phase.Final():
		return mark, joined(strings.ToLower(string(step.Phase)), took(step.State, time.Now()), explanation(step.StepResult))
	}
	return mark, ""
}

func (p *progress) close() {
	if p.live != nil {
		p.stopCurves()
		p.live.Close()
	}
}

// conclude prints the summary of a run that has ended, and returns an error unless the run succeeded.
func (a *app) conclude(ctx context.Context, l runs.Located, withSteps bool) error {
	palette, now := terminal.PaletteFor(a.Err), time.Now()
	lines := []string{"", headline(l.Run, palette, now, false)}
	if message := runMessage(l.Run, now); message != "" {
		lines = append(lines, terminal.Text(message))
	}
	wanted := isSearch // Plain lines have told of the other steps.
	if withSteps {
		wanted = everyStep
	}
	lines = append(lines, tableLines(a.Err, stepsTable(ctx, l, now, false, wanted), "  ")...)
	if values := valuesTable(l.Run); len(values.Rows) > 0 {
		lines = append(append(lines, ""), tableLines(a.Err, values, "  ")...)
	}
	_ = writeLines(a.Err, slices.Concat(lines, warningLines(l.Run, palette), failureLines(l.Run, palette), a.nextSteps(l, palette))) // The run's outcome matters more.
	if l.Run.Workflow.Status.Phase != v1alpha1.Succeeded {
		return exitQuietly(exitFailed)
	}
	return nil
}
