package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner/group"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// This file starts the ranks of a group together. Rank 0 goes through a step as any runner does, and the others follow it.

// Group places a runner in the group of a step with replicas. A group of one needs none of it.
type Group struct {
	// Config needs no Size and no Waiting.
	group.Config
	// MasterPort is the port for rank 0's script. With 0, a free one is found.
	MasterPort int
	// GPUs is the number that each rank has.
	GPUs int
}

// The posts between the ranks, in their order.
const (
	orderStage    group.Stage = "order"
	readyStage    group.Stage = "ready"
	startStage    group.Stage = "start"
	finishedStage group.Stage = "finished"
	// starvedStage says that the kernel has killed a process for lack of memory.
	starvedStage   group.Stage = "starved"
	unmatchedStage group.Stage = "unmatched"
	partStage      group.Stage = "part"
	// leftStage replaces partStage once the group has stopped.
	leftStage group.Stage = "left"
)

// order tells the other ranks whether the script runs.
type order struct {
	Run           bool
	Attempt, Port int
}

// readiness describes what a rank's script is about to start with, as far as that can differ between the ranks.
type readiness struct {
	Downloads  []tree.Digest
	Checkpoint tree.Digest
}

// rankState is what an attempt knows of its group.
type rankState struct {
	// link is nil unless there are other ranks.
	link *group.Link
	// host and port are where rank 0's script listens.
	host string
	port int
	// ordered says that the others have been told whether the script runs.
	ordered bool
	// scriptsOver says that no script can crash because this rank's is stopped.
	scriptsOver atomic.Bool
	// scriptDone says that this rank's script has succeeded.
	scriptDone atomic.Bool
	// followed says that the script of another rank than 0 has started, and restored is the checkpoint that it got.
	followed bool
	restored tree.Tree
	// merging says that all ranks have done their part, so that a failure is of none of them.
	merging bool
	// unmatched lists the outputs that cover nothing in this rank.
	unmatched []string
}

func (s *stepRun) follows() bool { return s.link != nil && s.link.Rank > 0 }

// attemptInGroup is attempt for a step with replicas. The caller closes the link.
func (s *stepRun) attemptInGroup(ctx, finishing context.Context) error {
	if s.Group.Rank == 0 {
		release, err := s.choosePort(ctx)
		if err != nil {
			return fmt.Errorf("could not start: %w", err)
		}
		defer release()
	}
	if s.step.Replicas == 1 {
		return s.attempt(ctx, finishing)
	}
	config := s.Group.Config
	config.Size, config.Waiting = s.step.Replicas, func(text string) { s.notice("%s", text) }
	link, err := group.Connect(ctx, config)
	if err != nil {
		return fmt.Errorf("could not join its group: %w", err)
	}
	s.link = link
	defer context.AfterFunc(ctx, func() {
		if !s.scriptsOver.Load() { // Otherwise there may be time to finish.
			link.End(group.Ending{Kind: group.Interrupted})
		}
	})()
	ctx, unbind := link.Bind(ctx)
	defer unbind()
	finishing, unbind = link.Bind(finishing)
	defer unbind()
	if s.host, err = link.Assemble(ctx); err != nil {
		return err
	}
	s.result.Started = time.Now() // A wait for the others' pods is queueing.
	if s.follows() {
		return s.follow(ctx, finishing)
	}
	return s.attempt(ctx, finishing)
}

func (s *stepRun) choosePort(ctx context.Context) (release func(), err error) {
	if s.host, s.port = group.Loopback, s.Group.MasterPort; s.port > 0 {
		return func() {}, nil
	}
	s.port, release, err = group.ReservePort(ctx)
	return release, err
}

// giveOrder tells the other ranks, once, whether the script runs. If it does not, they may go.
func (s *stepRun) giveOrder(run bool) {
	switch {
	case s.link == nil || s.follows() || s.ordered:
	case run:
		s.link.Post(orderStage, order{Run: true, Attempt: s.result.Attempt, Port: s.port})
	default:
		s.link.PostLast(orderStage, order{})
		s.merging = true
		s.scriptsOver.Store(true)
	}
	s.ordered = true
}

// follow is the attempt of another rank than 0. The cache, the checkpoint, the values and the time limits are rank 0's business.
func (s *stepRun) follow(ctx, finishing context.Context) error {
	s.step.Cache, s.step.UploadsFrom = false, nil
	defer s.stamp()
	orders, err := group.Receive[order](ctx, s.link, orderStage, "look for a stored result")
	if err != nil {
		return err
	}
	if !orders[0].Run {
		s.notice("its script does not run, since rank 0 has found a result")
		return nil
	}
	s.port, s.result.Attempt = orders[0].Port, orders[0].Attempt
	if err := s.begin(ctx); err != nil {
		return fmt.Errorf("could not start: %w", err)
	}
	if err := s.openLog(ctx); err != nil {
		return fmt.Errorf("could not start its log: %w", err)
	}
	stopWatching := s.watchOutput(ctx)
	c, err := s.runAsFollower(ctx)
	if stopWatching(); err != nil {
		return err
	}
	s.scriptEnd = time.Now()
	return s.handOver(finishing, c)
}

func (s *stepRun) runAsFollower(ctx context.Context) (*call, error) {
	c, _, _, err := s.prepare(ctx, s.stored != nil)
	if err != nil {
		return nil, err
	}
	s.link.Post(readyStage, s.readiness())
	if s.checkpoint != nil {
		s.restored, s.checkpoint = s.checkpoint.saved, nil
	}
	if _, err := group.Receive[bool](ctx, s.link, startStage, "start the scripts, once all ranks have their inputs"); err != nil {
		return nil, err
	}
	s.result.Fetching = time.Since(s.result.Started)
	s.emit(Event{Kind: Running})
	s.followed = true
	return c, s.runWatched(ctx, s.environment(c))
}

func (s *stepRun) readiness() (r readiness) {
	for _, d := range s.result.Provenance.Downloads {
		r.Downloads = append(r.Downloads, d.Digest)
	}
	if s.checkpoint != nil {
		r.Checkpoint = digestOfAny(s.checkpoint.saved)
	}
	return r
}

// startTogether is rank 0's side of the barrier before the scripts.
func (s *stepRun) startTogether(ctx context.Context, entry *cacheEntry) error {
	if s.link == nil {
		return nil
	}
	others, err := group.Receive[readiness](ctx, s.link, readyStage, "get the inputs")
	if err != nil {
		return err
	}
	own := s.readiness()
	if i := slices.IndexFunc(others, func(r readiness) bool { return r.Checkpoint != own.Checkpoint }); i >= 0 {
		return fmt.Errorf("could not start: rank %d got another checkpoint, since that changed or was damaged while the ranks read it", i+1)
	}
	if i := slices.IndexFunc(others, func(r readiness) bool { return !slices.Equal(r.Downloads, own.Downloads) }); i >= 0 {
		s.warn("ranks 0 and %d got different data from its downloads; download it in an earlier step, and pass it on in outputs", i+1)
		if entry != nil {
			entry.stale = errors.New("its ranks got different downloads")
		}
	}
	s.link.Post(startStage, true)
	return nil
}

// finishTogether follows a script that succeeded. Rank 0 waits for the scripts of the others.
func (s *stepRun) finishTogether(ctx context.Context) (err error) {
	s.scriptDone.Store(true)
	if s.follows() {
		s.link.Post(finishedStage, true)
	} else if s.link != nil {
		_, err = group.Receive[bool](ctx, s.link, finishedStage, "finish the script")
	}
	s.scriptsOver.Store(err == nil)
	return err
}

// addRankVariables tells the script of a group where it stands. The author's variables win.
func (s *stepRun) addRankVariables(env variables) {
	if s.step.Replicas == 0 {
		return
	}
	// Kubernetes sets NAME_PORT to such an address for each Service in the namespace, and one may be named master.
	if strings.HasPrefix(env["MASTER_PORT"], "tcp://") {
		delete(env, "MASTER_PORT")
	}
	rank, size := strconv.Itoa(s.Group.Rank), strconv.Itoa(s.step.Replicas)
	host := cmp.Or(env["MASTER_ADDR"], env["PET_MASTER_ADDR"], s.host)
	port := cmp.Or(env["MASTER_PORT"], env["PET_MASTER_PORT"], strconv.Itoa(s.port))
	for name, value := range map[string]string{
		"ROI_RANK": rank, "RANK": rank, "NODE_RANK": rank, "PET_NODE_RANK": rank,
		"ROI_REPLICAS": size, "WORLD_SIZE": size, "PET_NNODES": size, "PET_NPROC_PER_NODE": strconv.Itoa(max(s.Group.GPUs, 1)),
		"MASTER_ADDR": host, "PET_MASTER_ADDR": host, "MASTER_PORT": port, "PET_MASTER_PORT": port,
	} {
		if _, own := env[name]; !own {
			env[name] = value
		}
	}
}
