package cli

import (
	"errors"

	"github.com/roiergasias/roiergasias/internal/client/podlog"
)

// podListener sends the pods' output to the user, and the runner's own lines to the progress.
type podListener struct {
	*interleaver
	*progress
	watched located
}

func (l podListener) Missed(err error) {
	var gap podlog.Gap
	if errors.As(err, &gap) {
		l.warnOfGap(l.watched)(gap)
		return
	}
	l.warnf("some output is not shown: %v", err)
}

// warnOfGap returns a function that warns of missing lines, and says where to find them.
func (a *app) warnOfGap(l located) func(podlog.Gap) {
	return func(gap podlog.Gap) {
		advice := "set store.url to keep whole logs"
		if store := l.run.Workflow.Spec.Store; store != nil && store.URL != "" {
			advice = "once the step has ended, this prints all of it: " + a.command(l, "logs", gap.Label)
		}
		a.warnf("some output is not shown: %v; %s", gap, advice)
	}
}
