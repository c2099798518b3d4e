package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// hits looks for the cache hits of a request. Without its answer, each step's own pod looks.
func (p pod) hits(ctx context.Context, requestPath string) int {
	var request protocol.HitRequest
	data, err := os.ReadFile(requestPath)
	if err == nil {
		err = json.Unmarshal(data, &request)
	}
	if err == nil {
		options, _ := p.options()
		options.Stdout, options.Grace, options.SaveTime = p.stdout, 1, 1 // No script runs, so a signal ends it at once.
		err = p.writeReport([]byte(runner.FindHits(ctx, &request, options)))
	}
	if err != nil {
		fmt.Fprintf(p.stdout, "%s%v\n", protocol.NotePrefix, err)
		return protocol.ExitFailed
	}
	return protocol.ExitSucceeded
}
