package runner

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/roiergasias/roiergasias/internal/runner/group"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// This file stops a group, and gives all its ranks the same account of why.

// lostPeer finds what Gloo, NCCL, PyTorch's store and plain sockets say when the other side has gone.
// It only decides which of several failures is named.
var lostPeer = regexp.MustCompile(`(?i)connection (reset|closed) by (remote )?peer|broken pipe|remote process exited|ncclRemoteError|DistNetworkError`)

// raiseAlarm stops the other ranks as soon as the script has failed. To word the failure may take a while.
func (s *stepRun) raiseAlarm(err error) {
	if s.link == nil || errors.Is(err, errStopped) {
		return
	}
	alarm := group.Ending{Kind: group.Failed, Draft: true}
	if s.out.recently(lostPeer) {
		alarm.Kind = group.Echo
	}
	s.link.End(alarm)
}

// stopGroupFor tells the other ranks why rank 0's script is being stopped, before theirs crash for the lack of it.
func (s *stepRun) stopGroupFor(cause error) {
	if s.link == nil {
		return
	}
	if why, behind := errors.AsType[stoppedEarly](cause); behind {
		s.link.End(group.Ending{Kind: group.StoppedEarly, Message: string(why)})
	} else if message := s.overTime(cause); message != "" {
		s.link.End(group.Ending{Kind: group.TimedOut, Message: message, OutOfMemory: s.hungForMemory(cause)})
	}
}

// stragglers ends the message of a timeout, if the scripts of some ranks had finished.
func (s *stepRun) stragglers() string {
	if s.link == nil {
		return ""
	}
	finished := group.Arrived[bool](s.link, finishedStage)
	finished[0] = s.scriptDone.Load()
	var running []int
	for rank := range s.link.Size {
		if !finished[rank] {
			running = append(running, rank)
		}
	}
	if len(running) == 0 || len(running) == s.link.Size {
		return ""
	}
	return "; only " + group.NameRanks(running) + " had not finished"
}

// agree replaces this rank's own account of a failure with that of the group.
func (s *stepRun) agree(own failure) failure {
	if s.link == nil || s.merging {
		return own
	}
	kind := map[protocol.State]group.Kind{
		protocol.Failed: group.Failed, protocol.TimedOut: group.TimedOut, protocol.Interrupted: group.Interrupted,
	}[own.state]
	s.link.End(group.Ending{Kind: kind, Message: own.message, Tail: own.tail, ExitCode: own.exitCode, OutOfMemory: own.outOfMemory})
	v := s.link.Verdict()
	agreed := failure{state: protocol.Interrupted, tail: own.tail, message: v.Message}
	switch v.Kind {
	case group.Interrupted:
		agreed.message, agreed.cause = fmt.Sprintf("rank %d was interrupted", v.Rank), &protocol.Cause{Rank: v.Rank}
	case group.Lost:
		agreed.message, agreed.cause = fmt.Sprintf("lost the link to rank %d", v.Rank), &protocol.Cause{Rank: v.Rank, Lost: true}
	case group.StoppedEarly:
		agreed.state = protocol.StoppedEarly
	case group.TimedOut:
		agreed.state, agreed.outOfMemory = protocol.TimedOut, v.OutOfMemory
	default:
		agreed = failure{
			state: protocol.Failed, message: fmt.Sprintf("rank %d: %s", v.Rank, v.Message), cause: &protocol.Cause{Rank: v.Rank},
			tail: v.Tail, exitCode: v.ExitCode, outOfMemory: v.OutOfMemory,
		}
		if v.Kind == group.Echo {
			agreed.message += "; it mentions a lost connection, so another rank may have ended too early"
		}
	}
	return agreed
}

// killSignal returns what cuts the grace period of the step's programs short.
func (s *stepRun) killSignal() (kill <-chan struct{}, release func()) {
	if s.link == nil {
		return s.Kill, func() {}
	}
	either, release := context.WithCancel(context.Background())
	go func() {
		defer release()
		select {
		case <-s.Kill:
		case <-s.link.Hurry():
		case <-either.Done():
		}
	}()
	return either.Done(), release
}
