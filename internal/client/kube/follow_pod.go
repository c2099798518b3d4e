package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/podlog"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

const (
	// finalTries is how often the log of an ended pod is requested before it counts as lost.
	finalTries = 20
	// outcomeTimeout is how long the operator may take to record the end of a pod.
	outcomeTimeout = 10 * time.Second
)

// podStream sends the log of one pod to a Follower's listener.
type podStream struct {
	*Follower
	log podlog.Reader
	pod string
	// hit is the report of a cache hit that had no pod.
	hit string
	// step is the step that the output belongs to.
	step runs.Step
	// running ends when end is called, which is when the container has stopped.
	running context.Context
	end     context.CancelFunc
	// done is closed when all output has been sent.
	done chan struct{}
}

func (f *Follower) newStream(pod *corev1.Pod, spec v1alpha1.StepRunSpec) *podStream {
	s := &podStream{Follower: f, pod: pod.Name, hit: spec.Hit, step: runs.Step{Name: spec.Steps[0]}, done: make(chan struct{})}
	if spec.Index != nil {
		s.step.Index = new(int(*spec.Index))
	}
	s.running, s.end = context.WithCancel(f.ctx)
	s.log = podlog.Reader{Steps: spec.Steps, OnOutput: func(piece []byte) { _, _ = s.Write(piece) }, OnNote: s.takeNote}
	f.source.client.connectLog(&s.log, func(context.Context) (*corev1.Pod, error) { return pod, nil })
	return s
}

func (s *podStream) Write(text []byte) (int, error) {
	s.listener.Output(s.step.String(), text)
	return len(text), nil
}

func (s *podStream) takeNote(note protocol.Note, missing int64) {
	s.step.Name = note.Step
	if missing > 0 {
		s.reportGap(podlog.Gap{Label: s.step.String(), Lines: missing})
	}
	if note.Line == 0 {
		s.listener.Note(note)
	}
}

func (s *podStream) reportGap(gap podlog.Gap) { s.missed(gap) }

func (s *podStream) deliver() {
	if s.hit != "" {
		s.deliverHit()
		return
	}
	if err := s.log.Follow(s.ctx, s.running, finalTries); err != nil {
		s.missed(fmt.Errorf("the log of pod %s cannot be read: %w", s.pod, err))
	}
	s.missed(s.addLostEnd())
}

// addLostEnd takes from the store what the pod's log lacks: the rest of one step, and the steps after it.
func (s *podStream) addLostEnd() error {
	at := s.log.Position()
	inStep := at.State == protocol.Started
	if inStep && s.log.MayHaveGap() {
		s.reportGap(podlog.Gap{Label: s.step.String()})
	}
	later := s.log.Steps[slices.Index(s.log.Steps, s.step.Name)+1:]
	switch succeeded := at.State == protocol.Succeeded || at.State == protocol.Cached; {
	case succeeded && len(later) > 0:
		s.step.Name = later[0]
	case !inStep || at.Step == "":
		return nil
	}

	run, attempt, outcome := s.awaitOutcome()
	if outcome == "" {
		return fmt.Errorf("the log of pod %s stops before the end of step %s", s.pod, s.step)
	}
	if outcome != string(v1alpha1.Succeeded) && outcome != string(v1alpha1.Failed) {
		return nil // A runner that was killed has stored no more than it printed.
	}
	options := runs.LogOptions{Missed: s.reportGap}
	if attempt < len(run.Attempts(s.step)) {
		options.Attempt = attempt
	}
	if inStep {
		err := s.source.copyStoredEnd(s.ctx, run, s.step, options, at, s)
		if !errors.Is(err, errNoStoredEnd) {
			s.missed(err)
		} else if !s.log.MayHaveGap() && !runnerWasKilled(run, s.step, s.pod) {
			s.reportGap(podlog.Gap{Label: s.step.String()})
		}
	}
	for _, s.step.Name = range later {
		if err := s.source.Log(s.ctx, run, s.step, options, s); err != nil && !errors.Is(err, runs.ErrNothingStored) {
			return err
		}
	}
	return nil
}

// awaitOutcome waits until the run's status shows how the pod ended. After a timeout the outcome may be empty.
func (s *podStream) awaitOutcome() (run *runs.Run, attempt int, outcome string) {
	_ = wait.PollUntilContextTimeout(s.ctx, runs.PollInterval, outcomeTimeout, true, func(context.Context) (bool, error) {
		s.mu.Lock()
		run = s.run
		s.mu.Unlock()
		attempt, outcome = attemptOf(run, s.step, s.pod)
		// The Workflow's status lags behind that of its StepRun.
		lags := outcome == string(v1alpha1.Succeeded) && !run.Status(s.step).Phase.Final()
		return run.Ended() || outcome != "" && !lags, nil
	})
	return run, attempt, outcome
}
