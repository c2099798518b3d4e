package cronspec

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// Memory reads and extends a CronWorkflow's status.succeeded. Each span names its own schedule,
// so an edit of the schedule neither loses a time nor adds one.
type Memory struct {
	cron *v1alpha1.CronWorkflow
	// parsed has nil for a schedule that is invalid.
	parsed map[[2]string]*Schedule
}

// MemoryOf returns the memory in a CronWorkflow's status.
func MemoryOf(cron *v1alpha1.CronWorkflow) Memory { return Memory{cron, map[[2]string]*Schedule{}} }

func (m Memory) schedule(text, zone string) *Schedule {
	key := [2]string{text, zone}
	schedule, known := m.parsed[key]
	if !known {
		schedule, _ = ParseSchedule(&v1alpha1.CronWorkflowSpec{Schedule: text, TimeZone: zone})
		m.parsed[key] = schedule
	}
	return schedule
}

// Has reports whether a run for t is known to have succeeded.
func (m Memory) Has(t time.Time) bool {
	return slices.ContainsFunc(m.cron.Status.Succeeded.Spans, func(span v1alpha1.TimeSpan) bool {
		if !t.After(span.From.Time) || !t.Before(span.To.Time) {
			return t.Equal(span.From.Time) || t.Equal(span.To.Time)
		}
		schedule := m.schedule(span.Schedule, span.TimeZone)
		return schedule != nil && schedule.includes(t, span.From.Time)
	})
}

// Forgot reports whether t is so old that a success may have been dropped.
func (m Memory) Forgot(t time.Time) bool {
	until := m.cron.Status.Succeeded.ForgottenUntil
	return until != nil && !t.After(until.Time)
}

// Lacks reports whether Add would record t.
func (m Memory) Lacks(t time.Time) bool { return !m.Forgot(t) && !m.Has(t) }

// Add records that a run for t has succeeded.
func (m Memory) Add(t time.Time) {
	if !m.Lacks(t) {
		return
	}
	spec, times := &m.cron.Spec, &m.cron.Status.Succeeded
	added := v1alpha1.TimeSpan{From: metav1.NewTime(t), To: metav1.NewTime(t)}
	if schedule := m.schedule(spec.Schedule, spec.TimeZone); schedule != nil && schedule.includes(t, t) {
		added.Schedule, added.TimeZone = spec.Schedule, spec.TimeZone
		next := schedule.Next(t)
		times.Spans = slices.DeleteFunc(times.Spans, func(span v1alpha1.TimeSpan) bool {
			switch {
			case span.Schedule != added.Schedule || span.TimeZone != added.TimeZone:
				return false
			case span.From.Time.Equal(next):
				added.To = span.To
			case schedule.Next(span.To.Time).Equal(t):
				added.From = span.From
			default:
				return false
			}
			return true
		})
	}
	times.Spans = append(times.Spans, added)
	slices.SortStableFunc(times.Spans, func(a, b v1alpha1.TimeSpan) int { return a.To.Compare(b.To.Time) })
	if len(times.Spans) > v1alpha1.MaxTimeSpans {
		if dropped := times.Spans[0].To; !m.Forgot(dropped.Time) {
			times.ForgottenUntil = &dropped
		}
		times.Spans = times.Spans[1:]
	}
}
