package transition

import (
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// NeedsNoJob reports whether a StepRun is created with its result: it is kept by a retry, or a look found it in the cache.
func NeedsNoJob(sr *v1alpha1.StepRun) bool { return sr.Spec.Kept != nil || sr.Spec.Hit != "" }

// Settle gives such a StepRun its final status.
func Settle(sr *v1alpha1.StepRun, now time.Time) {
	if sr.Spec.Kept != nil {
		Keep(sr, now)
		return
	}
	sr.Status = v1alpha1.StepRunStatus{}
	if report, err := protocol.DecodeReport([]byte(sr.Spec.Hit)); err == nil {
		Record(sr, report)
	} else {
		FailCurrent(sr, v1alpha1.ReasonReportLost, err.Error(), now)
	}
	Conclude(sr, now)
}
