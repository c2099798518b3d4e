package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// turnPoll is how often a held pod looks whether its turn has come.
const turnPoll = 10 * time.Millisecond

// hold prepares from the draft, waits until the kubelet has written the real Work, and runs that.
func (p pod) hold(ctx context.Context, draftPath, turnPath string) int {
	// A pod that replaces another may have its turn already. Preparing is optional, so a bad draft is no failure.
	data, _ := os.ReadFile(draftPath)
	if draft, err := protocol.DecodeWork(data); err == nil && !hasTurn(turnPath) {
		options, _ := p.options()
		if err := runner.Warm(ctx, draft, options); err != nil && ctx.Err() == nil {
			fmt.Fprintf(p.stdout, "%sthe packages could not be installed ahead, so the step installs them\n", protocol.NotePrefix)
		}
	}
	for poll := time.Tick(turnPoll); !hasTurn(turnPath); {
		select {
		case <-ctx.Done():
			return protocol.ExitInterrupted
		case <-poll:
		}
	}
	return p.run(ctx, turnPath)
}

// hasTurn needs no lock, as the kubelet replaces the file in one rename.
func hasTurn(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}
