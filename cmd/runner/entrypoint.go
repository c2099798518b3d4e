package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// This file serves a runner that an image's entrypoint starts, perhaps late, and perhaps as its child.

// pidFile, in the scratch directory, is how the kubelet's probe and hook find such a runner.
const pidFile = "runner.pid"

// enter returns the arguments of a runner that an entrypoint has started, or nil.
func (p *pod) enter() []string {
	switch command, _ := takeVariable(p.environ, protocol.EntrypointEnv); command {
	case protocol.RunCommand, protocol.HoldCommand:
		p.entered = true
		return []string{command, protocol.WorkPath}
	case protocol.HostCommand:
		p.entered = true
		return []string{command}
	}
	return nil
}

// serve runs the container's main job. It writes the pidFile only once signals are handled.
func (p pod) serve(do func(context.Context) int) int {
	return inPod(func(ctx context.Context) int {
		if p.entered {
			fmt.Fprintln(p.stdout) // The entrypoint may have left a line unfinished.
			// The step needs this directory too, so it fails next, and its report has the cause.
			if err := os.WriteFile(filepath.Join(p.scratch, pidFile), []byte(strconv.Itoa(os.Getpid())), 0o644); err != nil {
				fmt.Fprintf(p.stdout, "%s%v\n", protocol.NotePrefix, err)
			}
		}
		return do(ctx)
	})
}

func (p pod) started() int {
	if _, err := os.Stat(filepath.Join(p.scratch, pidFile)); err != nil {
		fmt.Fprintln(p.stdout, "the image's entrypoint has not started the runner yet")
		return protocol.ExitFailed
	}
	return protocol.ExitSucceeded
}

// stop sends SIGTERM to the runner, and waits until it has ended. The kubelet ends the wait with the grace period.
func (p pod) stop() int {
	text, _ := os.ReadFile(filepath.Join(p.scratch, pidFile))
	pid, _ := strconv.Atoi(string(text))
	if pid <= 1 {
		return protocol.ExitSucceeded // It has not started, or it is the process that the kubelet signals next.
	}
	for err := syscall.Kill(pid, syscall.SIGTERM); err == nil; err = syscall.Kill(pid, 0) {
		time.Sleep(50 * time.Millisecond)
	}
	return protocol.ExitSucceeded
}
