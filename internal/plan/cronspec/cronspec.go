// Package cronspec checks a CronWorkflow and computes the times of its schedule.
package cronspec

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Neither the operator's image nor every laptop has the zones.

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/problem"
)

// Schedule gives the times of a CronWorkflow.
type Schedule struct {
	times cron.Schedule
	zone  *time.Location
}

// Next returns the first time after t, or zero if there is none within five years.
func (s *Schedule) Next(t time.Time) time.Time { return s.times.Next(t.In(s.zone)) }

// Latest returns the last time in (after, until], or zero. However long that span, it looks at few times.
func (s *Schedule) Latest(after, until time.Time) time.Time {
	if every, ok := s.times.(cron.ConstantDelaySchedule); ok {
		if whole := until.Sub(after).Truncate(every.Delay); whole > 0 {
			return after.Add(whole).Truncate(time.Second)
		}
		return time.Time{}
	}
	for window := time.Minute; ; window *= 2 {
		from, whole := until.Add(-window), window >= until.Sub(after) || window > 50*365*24*time.Hour
		if whole {
			from = after
		}
		var latest time.Time
		for t := s.Next(from); !t.IsZero() && !t.After(until); t = s.Next(t) {
			latest = t
		}
		if !latest.IsZero() || whole {
			return latest
		}
	}
}

// ParseSchedule reads a CronWorkflow's schedule and time zone. Its error is a problem.List.
func ParseSchedule(spec *v1alpha1.CronWorkflowSpec) (*Schedule, error) {
	var r problem.Collector
	zone, err := time.LoadLocation(spec.TimeZone)
	if err != nil || strings.EqualFold(spec.TimeZone, "Local") {
		r.Fail(problem.Path{"timeZone"}, "unknown time zone %q; use a name such as Europe/Athens", spec.TimeZone)
		zone = time.UTC
	}
	times, err := parseTimes(spec.Schedule)
	if err != nil {
		r.Fail(problem.Path{"schedule"}, "bad schedule %q: %v", spec.Schedule, err)
	}
	if len(r.Problems) > 0 {
		return nil, r.Problems
	}
	return &Schedule{times, zone}, nil
}

func parseTimes(text string) (cron.Schedule, error) {
	if strings.Contains(text, "TZ") {
		return nil, errors.New("put the zone in timeZone")
	}
	times, err := cron.ParseStandard(strings.TrimSpace(text))
	if err != nil {
		return nil, fmt.Errorf(`%w; write minute, hour, day, month and weekday, as in "0 3 * * *"`, err)
	}
	// The five years that Next searches from here hold every date, 29 February too.
	if times.Next(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, errors.New("that date never comes")
	}
	return times, nil
}

// Check checks all of a CronWorkflow except its workflowTemplate's spec, which is for plan.Compile.
func Check(spec *v1alpha1.CronWorkflowSpec, target plan.Target) problem.List {
	var r problem.Collector
	if _, err := ParseSchedule(spec); err != nil {
		errors.As(err, &r.Problems)
	}
	switch spec.ConcurrencyPolicy {
	case "", v1alpha1.AllowConcurrent, v1alpha1.ForbidConcurrent, v1alpha1.ReplaceConcurrent:
	default:
		r.Fail(problem.Path{"concurrencyPolicy"}, "concurrencyPolicy is Allow, Forbid or Replace, not %q", spec.ConcurrencyPolicy)
	}
	checkCount(&r, "startingDeadlineSeconds", spec.StartingDeadlineSeconds)
	checkCount(&r, "successfulJobsHistoryLimit", spec.SuccessfulJobsHistoryLimit)
	checkCount(&r, "failedJobsHistoryLimit", spec.FailedJobsHistoryLimit)
	labels := spec.WorkflowTemplate.Metadata.Labels
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if len(validation.IsQualifiedName(name))+len(validation.IsValidLabelValue(labels[name])) > 0 {
			r.Fail(problem.Path{"workflowTemplate", "metadata", "labels", name}, "%q with the value %q is not a valid label", name, labels[name])
		}
	}
	_, inChanged := plan.LookFor(spec, target)
	return append(r.Problems, inChanged...)
}

func checkCount[T int32 | int64](r *problem.Collector, field string, n *T) {
	if n != nil && *n < 0 {
		r.Fail(problem.Path{field}, "%s cannot be negative", field)
	}
}
