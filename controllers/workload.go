package controllers

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// A workload is the Kubernetes objects that run the attempts of one StepRun. The reconciler and judge know them
// only through this interface. A value lives for one reconcile, which calls the methods in this order.
type workload interface {
	// build finds the objects, or creates them if they never existed. files are the Workflow's inline files.
	// proceed is false after an error, or if the StepRun was out of date.
	build(ctx context.Context, files map[string]string) (proceed bool, err error)
	observe(ctx context.Context) (*observation, error)
	// cleanUp stops what must no longer run, once the status is saved. It returns when to reconcile again, or zero.
	cleanUp(ctx context.Context) (time.Time, error)
}

// An observation is the state of a workload.
type observation struct {
	uid      string            // empty if the workload does not exist
	refusal  error             // why it could not be created
	attempts []observedAttempt // those that still exist, oldest first
	wait     *wait             // what it is doing, or nil if it is between attempts
	failure  *failure          // why it can run no more attempts, or nil
	resumed  time.Time         // when it was last resumed, or zero
	recheck  time.Time         // when to observe again, for a change that no watch reports, or zero

	active      bool // an attempt is starting or running
	awaitsStart bool // no step is running, and no queue holds the workload back
	suspended   bool
	ending      bool // it starts no more attempts
	ended       bool // it has completed or failed, or does not exist
	completed   bool
	reportLost  bool // it has completed, but the attempt that completed it is gone
	// unproven takes the place of reportLost if an entrypoint gave the exit code, which then proves nothing.
	unproven bool
	// completesIfInterrupted says that an interrupted attempt can complete it, so completion does not prove success.
	completesIfInterrupted bool
	// replaceable says that the latest attempt has ended, and that another must be opened if the StepRun goes on.
	// It is never true for a workload that starts its next attempt by itself.
	replaceable bool
}

type observedAttempt struct {
	name, node string  // name is that of its pod, or of its Job if it has its own
	own        *ownJob // nil if it has no Job of its own
	startTime  *metav1.MicroTime
	failed     bool             // Kubernetes counts it as failed, even if its steps succeeded
	preempted  bool             // it was deleted because the workload was suspended
	result     *attemptResult   // nil until it is known how the attempt ended
	progress   *protocol.Report // how far its notes say that it is, or nil
	unheard    bool             // it runs, but its notes cannot be read
}

// An ownJob describes the Job of one attempt.
type ownJob struct {
	memoryLimit string
	ranks       []v1alpha1.Rank // one for a step that is no group
}

type attemptResult struct {
	report      protocol.Report // empty if there is none
	failure     failure         // the cause to show if a step did not finish and the report gives none
	disrupted   bool            // the cluster ended the attempt
	deleted     bool            // someone deleted it, perhaps after a step had already failed
	disruption  string          // the message for those two cases
	outOfMemory string          // the message if it was killed for lack of memory
	rank        *int32          // the rank of a group that ended the attempt, if one did
	gaveWay     bool            // its group gave up its nodes before any script had started
}

// A failure is why a step failed, when the runner did not report that.
type failure struct {
	reason, message, lastLines string
	exitCode                   *int32
}

func (o *observation) attempt(name string) *observedAttempt {
	if i := slices.IndexFunc(o.attempts, func(a observedAttempt) bool { return a.name == name }); i >= 0 {
		return &o.attempts[i]
	}
	return nil
}
