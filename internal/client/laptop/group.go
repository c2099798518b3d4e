package laptop

import (
	"context"
	"crypto/rand"
	"io"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/runner/group"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/steplabel"
)

// runSegment runs one attempt to its end.
func (d *driver) runSegment(ctx context.Context, work *protocol.Work, options runner.Options) *protocol.Report {
	if work.Steps[0].Replicas > 1 {
		return d.runGroup(ctx, work, options)
	}
	return d.runOne(ctx, work, options)
}

func (d *driver) runOne(ctx context.Context, work *protocol.Work, options runner.Options) *protocol.Report {
	d.placeGit(options.Scratch)
	report := runner.Run(ctx, work, options)
	_ = removeAll(options.Scratch) // The run's end tries again.
	return report
}

// runGroup runs a runner for each rank. Only rank 0 is shown.
func (d *driver) runGroup(ctx context.Context, work *protocol.Work, options runner.Options) *protocol.Report {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(group.Loopback, "0"))
	if err != nil {
		return &protocol.Report{Steps: []protocol.StepReport{{State: protocol.Failed, Start: time.Now()}}, Message: "could not start its group: " + err.Error()}
	}
	defer listener.Close()
	options.Group.Config = group.Config{
		Key:    rand.Text(),
		Listen: func(context.Context) (net.Listener, error) { return listener, nil },
		Locate: func(context.Context) (string, error) { return listener.Addr().String(), nil },
	}
	// Once rank 0 has ended, a rank that has not reached it would wait for ever.
	ctx, dismiss := context.WithCancel(ctx)
	defer dismiss()
	reports := make([]*protocol.Report, work.Steps[0].Replicas)
	var others sync.WaitGroup
	for rank := 1; rank < len(reports); rank++ {
		own := options
		own.Group.Rank, own.Scratch = rank, options.Scratch+"-"+strconv.Itoa(rank)
		own.Stdout, own.Stderr, own.Events, own.Progress = io.Discard, nil, nil, nil
		ownWork := *work // A runner may add to its step.
		ownWork.Steps = slices.Clone(work.Steps)
		others.Go(func() { reports[rank] = d.runOne(ctx, &ownWork, own) })
	}
	options.Events = d.showingFailedRank(options.Events)
	reports[0] = d.runOne(ctx, work, options)
	dismiss()
	others.Wait()
	return protocol.GroupReport(reports)
}

// showingFailedRank adds the last lines of the rank that failed first to the end of rank 0's output.
func (d *driver) showingFailedRank(events func(runner.Event)) func(runner.Event) {
	return func(e runner.Event) {
		if e.Kind == runner.StepFinished && e.Result.State == protocol.Failed && e.Cause != nil && e.Cause.Rank > 0 {
			lines := steplabel.Writer{Label: e.Label() + " rank " + strconv.Itoa(e.Cause.Rank), Out: d.console.sendError}
			_, _ = lines.Write([]byte(e.Tail)) // It never fails.
			lines.Flush()
		}
		events(e)
	}
}
