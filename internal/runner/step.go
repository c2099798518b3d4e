package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner/process"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// stepRun is one attempt at one step.
type stepRun struct {
	*segmentRun
	step *protocol.Step
	id   store.Step

	out output
	log *store.Log
	// checkpoint is set once the script may have written one.
	checkpoint *checkpoint
	// processes and gpus measure the script.
	processes process.Meter
	gpus      gpuMeter
	// stopLive, if set, stops storing the values as they come.
	stopLive func()
	stopState
	rankState
	oomWatch
	// noCheckpoint means that the store had none when the step started.
	noCheckpoint bool
	// inputs is what the step starts with, once that is known.
	inputs *inputs
	// axes are those that the step read from a stored list.
	axes map[string]string
	// cacheNote says why the cache missed, and fetchNote that the step fetched much.
	cacheNote, fetchNote string
	warnings             warnings
	// scriptWarnings are those that follow from what the script did, and so hold for a cache hit too.
	scriptWarnings []string
	// downloaded holds the paths of the step's downloads, if it has any.
	downloaded map[string]bool
	// undeclared lists the files that the script wrote and its outputs do not cover.
	undeclared []string
	// leftovers means that the script left programs running.
	leftovers bool
	// ran means that the script has started (in a group, that of rank 0), and committed that the store has the step's result.
	ran, committed bool
	// uploadsInPlace is the manifest of uploads that lie in the workspace.
	uploadsInPlace tree.Digest

	result  store.Result
	outputs tree.Tree
	// scriptEnd is when the time for storing began.
	scriptEnd time.Time

	lastWaiting atomic.Int64
}

const (
	waitingInterval = 15 * time.Second
	// recheckAfter is how long we trust a read that found no result. After that, an earlier pod may have committed one.
	recheckAfter = time.Second
)

var errTimeout = errors.New("timed out")

// run reports whether the step has a result.
func (s *stepRun) run(ctx context.Context) bool {
	ctx = bucket.WithNotice(ctx, s.waiting)
	s.result.Started = time.Now()
	s.update(func(r *protocol.Report) { r.Steps = append(r.Steps, s.unfinishedReport(protocol.Started)) })
	s.emit(Event{Kind: StepStarted})

	// After an interruption, a script that has finished still gets time to commit, so that it need not run again.
	finishing, cancel := s.extend(ctx, s.Grace)
	defer cancel()
	saveTime := s.SaveTime
	if saveTime > 0 {
		saveTime += s.Grace
	}
	saving, cancel := s.extend(ctx, saveTime)
	defer cancel()

	attempt := s.attempt
	if s.looking {
		attempt = s.attemptHit
	} else if s.step.Replicas > 0 {
		attempt = s.attemptInGroup
	}
	err := attempt(ctx, finishing)
	if s.link != nil {
		defer s.link.Close()
	}
	if s.stopLive != nil {
		s.stopLive()
	}
	switch {
	case s.stopped != "":
		s.endStopped(saving)
	case err != nil:
		s.fail(ctx, saving, err)
	default:
		if !s.follows() {
			s.lineage.add(s.step.Name, s.result, s.outputs)
		}
		account := Account(s.result, s.note())
		account.Warnings = s.warnings.all()
		s.update(func(r *protocol.Report) { r.Steps[len(r.Steps)-1], r.Tail = account, "" })
	}
	s.saveStanding(saving)
	s.emit(Event{Kind: StepFinished, Result: s.report.Steps[len(s.report.Steps)-1], Message: s.report.Message, Tail: s.report.Tail, Cause: s.report.Cause})
	return err == nil
}

func (s *stepRun) attempt(ctx, finishing context.Context) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if err := s.begin(ctx); err != nil {
		return fmt.Errorf("could not start: %w", err)
	}
	// Only the first step without a result can have had an earlier attempt.
	resumed := s.resuming && s.stored != nil && !s.step.Legacy
	if resumed && time.Since(s.noResultAt) > recheckAfter {
		if done, err := s.adoptCommitted(ctx); err != nil {
			return err
		} else if done {
			s.giveOrder(false)
			return s.publish(ctx, finishing, nil)
		}
	}
	if resumed && s.adoptStop(ctx) {
		s.giveOrder(false)
		return errStopped
	}
	s.resuming = false
	wait := func() {}
	if resumed {
		wait = s.readAhead(ctx)
	}
	err := s.openLog(ctx)
	if wait(); err != nil {
		return fmt.Errorf("could not start its log: %w", err)
	}
	stop := sync.OnceFunc(s.watchOutput(ctx))
	var c *call
	if s.step.Legacy {
		err = s.runTask(ctx)
	} else {
		c, err = s.produce(ctx, finishing, resumed, stop)
	}
	stop()
	if err != nil {
		return err
	}
	s.closeLog(finishing)
	if err := s.commit(finishing); err != nil {
		return err
	}
	return s.publish(ctx, finishing, c)
}

// produce makes the step's result, by its script or from the store, and leaves it ready to commit.
func (s *stepRun) produce(ctx, finishing context.Context, resumed bool, stopWatching func()) (*call, error) {
	timed := ctx
	if s.step.Timeout > 0 {
		var cancel context.CancelFunc
		timed, cancel = context.WithTimeoutCause(ctx, s.step.Timeout, errTimeout)
		defer cancel()
	}
	call, entry, err := s.runOrReuse(timed, resumed)
	if err != nil && errors.Is(context.Cause(timed), errTimeout) {
		return nil, errTimeout
	}
	if err != nil {
		return nil, err
	}
	s.scriptEnd = time.Now()
	if s.log != nil && len(s.step.Outputs)+len(s.step.Upload) > 0 {
		stopWatching() // Its flush may hold the log for as long as an outage lasts.
		defer inBackground(ctx, func(ctx context.Context) { _ = s.log.Flush(ctx) })()
	}
	if s.ran {
		if err := s.collect(finishing); err != nil {
			return nil, err
		}
		s.warnOfSingleWrite()
		if err := s.storeUploads(finishing, call); err != nil {
			return nil, err
		}
		if err := s.mergeParts(finishing, call); err != nil {
			return nil, err
		}
	}
	if entry != nil {
		s.remember(finishing, entry)
	}
	s.result.Axes, s.result.Pending = s.axes, nil
	for _, t := range call.upload {
		s.result.Pending = append(s.result.Pending, t.Path)
	}
	return call, s.checkRoom()
}

// runOrReuse takes the result from an earlier run or the cache, or else runs the script.
func (s *stepRun) runOrReuse(ctx context.Context, resumed bool) (*call, *cacheEntry, error) {
	call, entry, mustRun, err := s.prepare(ctx, resumed)
	if !mustRun {
		if err == nil {
			s.giveOrder(false)
		}
		return call, entry, err
	}
	if err := s.startTogether(ctx, entry); err != nil {
		return nil, nil, err
	}
	s.recordProvenance()
	defer s.checkpoint.saveEvery(ctx, call.checkpointInterval)()
	s.stopLive = s.watchValues(ctx)
	s.result.Fetching = time.Since(s.result.Started)
	s.emit(Event{Kind: Running})
	s.ran = true
	return call, entry, s.runWatched(ctx, s.environment(call))
}

// prepare puts in place all that the script starts with, unless the store has its result.
// Debug calls it too, so whatever a script needs belongs here.
func (s *stepRun) prepare(ctx context.Context, resumed bool) (call *call, entry *cacheEntry, mustRun bool, err error) {
	if err := s.readCombination(ctx); err != nil {
		return nil, nil, false, err
	}
	if call, err = s.resolve(ctx); err != nil {
		return nil, nil, false, err
	}
	if err := s.setUp(ctx); err != nil {
		return nil, nil, false, fmt.Errorf("could not start: %w", err)
	}
	if s.stored != nil {
		if taken, err := s.takePending(ctx); taken || err != nil {
			return call, nil, false, err
		}
	}
	if s.inputs, err = s.gather(ctx); err != nil {
		return nil, nil, false, err
	}
	if err := s.readPackages(ctx); err != nil {
		return nil, nil, false, err
	}
	if s.step.Cache && s.stored != nil {
		if entry, err = s.consultCache(ctx, call); err != nil || s.result.Cached {
			return call, entry, false, err
		}
	}
	if s.looking {
		return nil, nil, false, fmt.Errorf("%w: %s", errNoHit, s.cacheNote)
	}
	s.giveOrder(true)
	if err := s.fetchInputs(ctx); err != nil {
		return nil, nil, false, err
	}
	if err := s.installPackages(ctx, call); err != nil {
		return nil, nil, false, err
	}
	if err := s.download(ctx, call, entry); err != nil {
		return nil, nil, false, err
	}
	if err := resetValues(s.path(valuesFile)); err != nil {
		return nil, nil, false, fmt.Errorf("could not start: %w", err)
	}
	if s.checkpoint, err = s.restoreCheckpoint(ctx, resumed, s.basis(entry)); err != nil {
		return nil, nil, false, fmt.Errorf("could not restore its checkpoint: %w", err)
	}
	return call, entry, true, nil
}

// checkRoom fails a step whose values could not reach those that read them.
func (s *stepRun) checkRoom() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := &s.report.Steps[len(s.report.Steps)-1]
	defer func(before protocol.StepReport) { *last = before }(*last)
	last.State, last.Values = protocol.Succeeded, withAxes(s.result.Values, s.axes)
	if err := s.report.Check(s.work, s.stored != nil); err != nil {
		return fmt.Errorf("wrote too much: %w", err)
	}
	return nil
}

// fail reports the failure first, since saving may take all the time that is left.
func (s *stepRun) fail(ctx, saving context.Context, err error) {
	f := s.agree(s.describe(ctx, err))
	if f.state == protocol.StoppedEarly && !s.follows() {
		s.stopped = f.message
		s.endStopped(saving)
		return
	}
	if f.state == protocol.TimedOut && f.outOfMemory {
		f.state = protocol.Failed // So that the next attempt gets more.
	}
	unfinished := s.ran && !s.committed
	var values *written
	if unfinished {
		// A script that was cut short may have left half a line, so a bad one is no warning here.
		values = s.readValues()
	}
	s.update(func(r *protocol.Report) {
		r.Steps[len(r.Steps)-1], r.Message, r.Tail = s.unfinishedReport(f.state), f.message, f.tail
		r.ExitCode, r.OutOfMemory, r.Cause = f.exitCode, f.outOfMemory, f.cause
	})
	var saves sync.WaitGroup
	saves.Go(func() { s.closeLog(saving) })
	if unfinished && s.stored != nil && len(s.result.Series) > 0 {
		saves.Go(func() { _ = s.saveLive(saving, s.result.Attempt, values) }) // The checkpoint may take all the time that is left.
	}
	exit, exited := errors.AsType[*exitError](err)
	s.checkpoint.saveLast(saving, exited && exit.Code < 128 && (f.cause == nil || f.cause.Rank == 0))
	if unfinished {
		s.saveUnfinished(saving, err)
	}
	s.handOverLeft(saving, f)
	saves.Wait()
}

// unfinishedReport describes a step that has no result.
func (s *stepRun) unfinishedReport(state protocol.State) protocol.StepReport {
	account := protocol.StepReport{
		State: state, Start: s.result.Started, Fetch: s.result.Fetching, Values: withAxes(s.result.Values, s.axes),
		Note: s.note(), Warnings: s.warnings.all(), Usage: (*protocol.Usage)(s.result.Usage),
	}
	if state != protocol.Started {
		account.Took = time.Since(s.result.Started)
	}
	return account
}

// Account describes a step by its committed result.
func Account(result store.Result, note string) protocol.StepReport {
	account := protocol.StepReport{
		State: protocol.Succeeded, Start: result.Started, Took: result.Finished.Sub(result.Started),
		Fetch: result.Fetching, Store: result.Storing, Values: withAxes(result.Values, result.Axes), Note: note, Warnings: result.Warnings,
	}
	if result.Cached {
		account.State = protocol.Cached
		if maker := result.Provenance.Maker.Name; maker != "" {
			account.Note = "from " + maker
		}
	} else {
		account.Usage = (*protocol.Usage)(result.Usage)
	}
	return account
}

func (s *stepRun) emit(e Event) {
	if s.Events == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	e.Step, e.Index = s.step.Name, s.work.Index
	s.Events(e)
}

func (s *stepRun) notice(format string, args ...any) {
	s.emit(Event{Kind: Notice, Message: fmt.Sprintf(format, args...)})
}

// waiting is called before each retry of each request, and reports at most one in each waitingInterval.
func (s *stepRun) waiting(cause error, _ time.Duration) {
	now, last := time.Now().UnixNano(), s.lastWaiting.Load()
	if time.Duration(now-last) > waitingInterval && s.lastWaiting.CompareAndSwap(last, now) {
		s.emit(Event{Kind: Waiting, Message: cause.Error()})
	}
}

func (s *stepRun) meter(what string) store.Progress {
	return func(done, total int64) { s.emit(Event{Kind: Transferring, Message: what, Bytes: done, Total: total}) }
}
