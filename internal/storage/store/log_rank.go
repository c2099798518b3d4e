package store

import "strconv"

// Rank returns the run as one rank of a group sees it: its logs are those of that rank, and all else is the same.
// The log of rank 0 is the step's own. The ranks of an attempt share its number.
func (r *Run) Rank(rank int) *Run {
	view := *r
	view.rank = rank
	return &view
}

// logSuffix ends the key of a log.
func (r *Run) logSuffix() string {
	if r.rank == 0 {
		return ".log"
	}
	return ".rank" + strconv.Itoa(r.rank) + ".log"
}
