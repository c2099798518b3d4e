package cronspec

import (
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// MaxPastTimes is how many times one backfill may cover.
const MaxPastTimes = 10_000

// Bound is one end of a range of times.
type Bound struct {
	text string
	// first and last are the same, except for a date. Unless exact is set they are readings of a clock, kept as if in UTC.
	first, last time.Time
	exact       bool
}

// ParseBound reads a date or a time. Without an offset, it is in the schedule's zone.
func ParseBound(text string) (Bound, error) {
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", time.RFC3339} {
		t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1))
		if err != nil {
			continue
		}
		if t.Year() < 1971 {
			return Bound{}, fmt.Errorf("%s is before 1971", text)
		}
		bound := Bound{text: text, first: t, last: t, exact: strings.HasSuffix(layout, "Z07:00")}
		if layout == time.DateOnly {
			bound.last = t.Add(24*time.Hour - time.Second)
		}
		return bound, nil
	}
	return Bound{}, fmt.Errorf("%.80q is not a date or a time; write it as in 2026-03-01, 2026-03-01T15:30 or 2026-03-01T15:30:00Z", text)
}

// reading returns t in the form that the bound can be compared with. Comparing readings of the clock
// keeps both of the times that daylight saving repeats, and needs no guess for one that it skips.
func (b Bound) reading(t time.Time, zone *time.Location) time.Time {
	if b.exact {
		return t
	}
	_, offset := t.In(zone).Zone()
	return t.Add(time.Duration(offset) * time.Second)
}

// Zone returns the schedule's time zone.
func (s *Schedule) Zone() *time.Location { return s.zone }

// includes reports whether t is one of the times. Those of @every count from anchor.
func (s *Schedule) includes(t, anchor time.Time) bool {
	if every, ok := s.times.(cron.ConstantDelaySchedule); ok {
		return t.Sub(anchor)%every.Delay == 0
	}
	return s.Next(t.Add(-time.Second)).Equal(t)
}

// Past returns the times in a range, both ends included. Those of @every count from anchor, in both directions.
// An end that is still to come is an error, but today's date stands for the day so far.
func (s *Schedule) Past(from, to Bound, anchor, now time.Time) ([]time.Time, error) {
	for _, bound := range []Bound{from, to} {
		if bound.first.After(bound.reading(now, s.zone)) {
			return nil, fmt.Errorf("%s is in the future: it is now %s", bound.text, now.In(s.zone).Format("2006-01-02 15:04 MST"))
		}
	}
	const maxOffset = 24 * time.Hour // No clock is further from UTC.
	if s.instant(from, from.first).After(s.instant(to, to.last)) {
		return nil, fmt.Errorf("the range ends at %s, before it starts at %s", to.text, from.text)
	}
	start := from.first.Add(-maxOffset)
	if every, ok := s.times.(cron.ConstantDelaySchedule); ok {
		start = anchor.Add(start.Sub(anchor).Truncate(every.Delay) - every.Delay)
	}
	var times []time.Time
	for t := s.Next(start); !t.IsZero() && !t.After(now) && t.Before(to.last.Add(maxOffset)); t = s.Next(t) {
		if from.reading(t, s.zone).Before(from.first) || to.reading(t, s.zone).After(to.last) {
			continue
		}
		if len(times) == MaxPastTimes {
			return nil, fmt.Errorf("the range has more than the limit of %d times; end it at %s, and do the rest afterwards",
				MaxPastTimes, times[len(times)-1].Format(time.RFC3339))
		}
		times = append(times, t)
	}
	return times, nil
}

// instant returns a moment at which the clock shows one of a bound's readings.
func (s *Schedule) instant(b Bound, t time.Time) time.Time {
	if b.exact {
		return t
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, s.zone)
}
