//go:build faults

package faults

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ledgerFile lies on each node's own disk. Scripts add lines to it, which needs neither the engine nor the store
// nor the API server.
const ledgerFile = "executions"

// The events in a ledger.
const (
	begun = "start"
	// alive is written twice a second by a script that counts epochs, and held while it waits for holdFlag to go.
	alive, held = "alive", "held"
	// ended is the last thing that a script does before it succeeds.
	ended = "end"
)

// Flags are files beside the ledger, by which the test steers a run's scripts on one node.
const (
	// holdFlag stops a script after its first epoch.
	holdFlag = "hold"
	// enoughFlag ends the poor trial of a search, which nothing else stops once a better one has lost its Job.
	enoughFlag = "enough"
)

type entry struct {
	event, run, step string
	// trial is the axis of a sweep.
	trial, rank    int
	job, pod, node string
	// epochs is how many the checkpoint held at the script's start.
	epochs int
	// parents names the pods whose values it got, with a comma after each.
	parents string
	at      time.Time
}

func (e entry) String() string {
	return fmt.Sprintf("%s %s of %s, trial %d, rank %d, in %s on %s, from epoch %d, after %s",
		clock(e.at), e.event, e.step, e.trial, e.rank, e.pod, e.node, e.epochs, e.parents)
}

// ledger is one node's.
type ledger struct {
	dir string
	// read counts the bytes that are parsed.
	read int
}

// tick is the precision of the ledgers' times.
const tick = 20 * time.Millisecond

// entries returns what both nodes' ledgers held a moment ago, in order.
func (r *round) entries() []entry {
	if time.Since(r.ledgerRead) < tick {
		return r.ledger
	}
	known, booted := len(r.ledger), r.bootTime()
	for node, l := range r.ledgers {
		text, err := os.ReadFile(filepath.Join(l.dir, ledgerFile))
		if !errors.Is(err, fs.ErrNotExist) {
			r.must(err)
		}
		text = text[l.read : bytes.LastIndexByte(text, '\n')+1]
		l.read += len(text)
		for line := range strings.Lines(string(text)) {
			e, uptime := entry{node: node}, 0.0
			if _, err := fmt.Sscan(line, &e.event, &uptime, &e.run, &e.step, &e.trial, &e.rank, &e.job, &e.pod, &e.epochs, &e.parents); err != nil {
				r.Fatalf("the ledger holds %q: %v", line, err)
			}
			e.at = booted.Add(time.Duration(uptime * float64(time.Second)))
			r.ledger = append(r.ledger, e)
		}
	}
	if r.ledgerRead = time.Now(); len(r.ledger) > known {
		slices.SortStableFunc(r.ledger, func(a, b entry) int { return a.at.Compare(b.at) })
	}
	return r.ledger
}

// bootTime turns the scripts' uptimes into times, since the nodes share this machine's kernel. It errs on the early side.
func (r *round) bootTime() time.Time {
	if r.booted.IsZero() {
		before, uptime := time.Now(), 0.0
		text, err := os.ReadFile("/proc/uptime")
		r.must(err)
		_, err = fmt.Sscan(string(text), &uptime)
		r.must(err)
		r.booted = before.Add(-tick - time.Duration(uptime*float64(time.Second)))
	}
	return r.booted
}

func (r *round) flag(run *run, name string, set bool, nodes ...string) {
	for _, node := range nodes {
		if path := filepath.Join(r.ledgers[node].dir, run.name+"."+name); set {
			r.must(os.WriteFile(path, nil, 0o644))
		} else {
			r.must(os.RemoveAll(path))
		}
	}
}
