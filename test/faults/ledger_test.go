//go:build faults

package faults

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ledgerFile lies on each node's own disk. Every script adds a line as it starts, which needs neither
// the engine nor the store nor the API server.
const ledgerFile = "executions"

type execution struct {
	run, step string
	index     int
	pod       string
	// uptime orders the executions of both nodes, which share a kernel.
	uptime float64
}

// executions returns what both nodes' ledgers hold, in order.
func (r *round) executions() (all []execution) {
	for _, dir := range r.ledgers {
		text, err := os.ReadFile(filepath.Join(dir, ledgerFile))
		if !errors.Is(err, fs.ErrNotExist) {
			r.must(err)
		}
		for line := range strings.Lines(string(text)) {
			var e execution
			if _, err := fmt.Sscan(line, &e.run, &e.step, &e.index, &e.pod, &e.uptime); err != nil {
				r.Fatalf("the ledger holds %q: %v", line, err)
			}
			all = append(all, e)
		}
	}
	slices.SortFunc(all, func(a, b execution) int { return cmp.Compare(a.uptime, b.uptime) })
	return all
}
