package notes

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// Each request has a limit. When a log fills it, the next request skips to the end of the log. So a flood of output
// neither delays the status nor passes through the API server. No step is missed, because the runner repeats its
// report: all through a flood, after its end, and after the start of a step.
const (
	// readLimit has room for a shortTail of the longest lines, and then for the distance between two reports in a flood.
	readLimit = shortTail*maxLine + protocol.FloodSize + 2*maxLine
	// A longTail is tried first, for a report that was written while the operator was away.
	longTail, shortTail = 1000, 10
	// maxLine is the size at which container runtimes split a line. A note is shorter.
	maxLine = 16 << 10

	// floodPause is the least time between two requests for one flood, and floodsPerSecond limits those for all of them.
	floodPause      = time.Second
	floodsPerSecond = 25

	// A log that fails or ends is requested again after a pause, which doubles from firstPause up to maxPause.
	firstPause = 250 * time.Millisecond
	maxPause   = 30 * time.Second
	// From unheardPause on, a log that has given no report counts as unreadable.
	unheardPause = 4 * time.Second
)

// stream reads the log of one pod.
type stream struct {
	*Follower
	stepRun types.NamespacedName
	pod     Pod
	stop    context.CancelFunc
	notes   protocol.Notes
	report  atomic.Pointer[protocol.Report]
	final   atomic.Pointer[protocol.Report]
	// reached is the number of steps in the latest report from a note.
	reached int
}

// done reports whether the pod's last step has started, or with ToEnd has succeeded.
func (s *stream) done() bool {
	return s.final.Load() != nil || !s.pod.ToEnd && s.reached == s.pod.Steps
}

// run reads until it is done.
func (s *stream) run(ctx context.Context) {
	defer s.stop()
	logger := log.FromContext(ctx).WithValues("namespace", s.stepRun.Namespace, "pod", s.pod.Name)
	for pause, tail := firstPause, int64(0); ; {
		began := time.Now()
		filled, err := s.request(ctx, tail)
		wait := time.Until(began.Add(floodPause))
		switch {
		case ctx.Err() != nil || s.done():
			return
		case apierrors.IsForbidden(err):
			logger.V(1).Info("The operator may not read the pod's log, so its steps show when it ends", "error", err)
			s.giveUpGuess()
			return
		case filled && tail == 0:
			wait, pause, tail = 0, firstPause, longTail
		case filled:
			pause, tail = firstPause, shortTail
		case time.Since(began) > maxPause && s.reached > 0:
			pause, tail = firstPause, 0
		default:
			if pause == unheardPause {
				logger.Info("The pod's log keeps failing or ending, so its steps may show late", "error", err)
				s.giveUpGuess()
			}
			wait, pause, tail = pause, min(2*pause, maxPause), 0
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if filled && s.floods.Wait(ctx) != nil {
			return
		}
	}
}

// giveUpGuess takes back the guess that the first step runs.
func (s *stream) giveUpGuess() {
	if s.reached == 0 && s.report.Swap(nil) != nil {
		s.changed(s.stepRun)
	}
}

// request reads the log from its start, or from its last lines if tail is not 0. It reports whether that filled the request's limit.
func (s *stream) request(ctx context.Context, tail int64) (filled bool, err error) {
	// With timestamps, short lines count about as much as they do for the runner's marks.
	options := &corev1.PodLogOptions{Container: s.pod.Container, Follow: true, Timestamps: true, LimitBytes: new(int64(readLimit))}
	if tail > 0 {
		options.TailLines = &tail
	}
	body, err := s.open(ctx, types.NamespacedName{Namespace: s.stepRun.Namespace, Name: s.pod.Name}, options)
	if err != nil {
		return false, err
	}
	defer body.Close()
	limited := &io.LimitedReader{R: body, N: readLimit}
	lines := bufio.NewReaderSize(limited, maxLine)
	for !s.done() {
		line, err := lines.ReadSlice('\n')
		switch {
		case err == nil:
			s.take(line)
		case errors.Is(err, io.EOF):
			// The API promises a limit only roughly.
			return limited.N < maxLine, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return false, err
		}
	}
	return false, nil
}

func (s *stream) take(line []byte) {
	if !bytes.Contains(line, []byte(protocol.NotePrefix)) {
		return
	}
	note, _ := s.notes.Read(string(line))
	report, err := protocol.DecodeReport(note.Report)
	if err == nil && s.pod.ToEnd && len(report.Steps) == s.pod.Steps && !slices.ContainsFunc(report.Steps, unfinished) {
		s.final.Store(report)
		s.changed(s.stepRun)
		return
	}
	if err != nil || len(report.Steps) <= s.reached || len(report.Steps) > s.pod.Steps {
		return
	}
	// Only the pod's own report may fail a step.
	last := len(report.Steps) - 1
	if report.Steps[last].State != protocol.Started || slices.ContainsFunc(report.Steps[:last], unfinished) {
		return
	}
	if s.reached = len(report.Steps); s.reached == 1 && s.report.Load() != nil {
		return // The guess was right, so this is not worth a write.
	}
	s.report.Store(report)
	s.changed(s.stepRun)
}

func unfinished(step protocol.StepReport) bool { return !step.State.Finished() }
