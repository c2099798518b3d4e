package main

import (
	"context"
	"fmt"

	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// look lists the URLs of a CronWorkflow's changed. After a signal it reports nothing, so that another pod is started.
func (p pod) look(ctx context.Context, urls []string) int {
	listing := runner.Look(ctx, urls, p.environ)
	if ctx.Err() != nil {
		return protocol.ExitInterrupted
	}
	if err := p.writeReport(listing.Encode()); err != nil {
		fmt.Fprintf(p.stdout, "%scould not write the termination message: %v\n", protocol.NotePrefix, err)
		return protocol.ExitFailed
	}
	if listing.Error != "" {
		return protocol.ExitFailed
	}
	return protocol.ExitSucceeded
}
