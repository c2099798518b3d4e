package group

import (
	"strconv"
	"time"

	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// maxReminder is the longest pause between two reminders.
const maxReminder = 5 * time.Minute

// reminder tells the user of a long wait, at growing intervals.
type reminder struct {
	timer *time.Timer
	pause time.Duration
	tell  func(string)
}

func (c Config) newReminder() *reminder {
	return &reminder{timer: time.NewTimer(c.Silence), pause: c.Silence, tell: c.Waiting}
}

func (r *reminder) say(text string) {
	if r.tell != nil {
		r.tell(text)
	}
	r.pause = min(2*r.pause, maxReminder)
	r.timer.Reset(r.pause)
}

// NameRanks returns "rank 1" or "ranks 1, 2".
func NameRanks(ranks []int) string {
	if len(ranks) == 1 {
		return "rank " + strconv.Itoa(ranks[0])
	}
	var names []string
	for _, rank := range ranks {
		names = append(names, strconv.Itoa(rank))
	}
	return "ranks " + clip.List(names, 8)
}
