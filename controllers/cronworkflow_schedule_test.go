package controllers

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
)

func TestScheduleOnAFakeClock(t *testing.T) {
	berlin := func(schedule string) v1alpha1.CronWorkflowSpec {
		return v1alpha1.CronWorkflowSpec{Schedule: schedule, TimeZone: "Europe/Berlin"}
	}
	strict := v1alpha1.CronWorkflowSpec{Schedule: "0 3 * * *", StartingDeadlineSeconds: new(int64(600))}
	// The operator is down from created until up. All times are UTC.
	for name, c := range map[string]struct {
		spec               v1alpha1.CronWorkflowSpec
		created, up, until string
		want               string
	}{
		"the hour stays local across a change": {berlin("0 9 * * *"), "2026-03-28 00:00", "2026-03-28 00:00", "2026-03-30 00:00",
			"2026-03-28 08:00, 2026-03-29 07:00"},
		"a time that spring skips does not run": {berlin("30 2 * * *"), "2026-03-28 00:00", "2026-03-28 00:00", "2026-03-30 12:00",
			"2026-03-28 01:30, 2026-03-30 00:30"},
		"a time that autumn repeats runs twice": {berlin("30 2 * * *"), "2026-10-24 12:00", "2026-10-24 12:00", "2026-10-26 12:00",
			"2026-10-25 00:30, 2026-10-25 01:30, 2026-10-26 01:30"},
		"years of downtime give one run": {berlin("* * * * *"), "2020-01-01 00:00", "2026-06-01 10:00", "2026-06-01 10:01",
			"2026-06-01 10:00, 2026-06-01 10:01"},
		"the latest time can be long ago": {v1alpha1.CronWorkflowSpec{Schedule: "0 0 29 2 *"}, "2019-01-01 00:00", "2026-06-01 00:00",
			"2028-03-01 00:00", "2024-02-29 00:00, 2028-02-29 00:00"},
		"a run within its deadline starts": {strict, "2026-01-01 00:00", "2026-01-09 03:09", "2026-01-09 12:00", "2026-01-09 03:00"},
		"a run past its deadline does not": {strict, "2026-01-01 00:00", "2026-01-09 03:11", "2026-01-10 12:00", "2026-01-10 03:00"},
	} {
		t.Run(name, func(t *testing.T) {
			const layout = "2006-01-02 15:04"
			at := func(text string) time.Time {
				parsed, err := time.Parse(layout, text)
				if err != nil {
					t.Fatal(err)
				}
				return parsed
			}
			cron := &v1alpha1.CronWorkflow{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(at(c.created))}, Spec: c.spec}
			schedule, err := cronspec.ParseSchedule(&cron.Spec)
			if err != nil {
				t.Fatal(err)
			}
			var started []string
			for now := at(c.up); !now.After(at(c.until)); {
				action := nextAction(cron, schedule, nil, now)
				if !action.start.IsZero() {
					started = append(started, action.start.UTC().Format(layout))
					cron.Status.LastScheduleTime = &metav1.Time{Time: action.start}
				}
				if !action.next.After(now) {
					t.Fatalf("at %s it would spin, waking at %s", now, action.next)
				}
				now = action.next
			}
			if got := strings.Join(started, ", "); got != c.want {
				t.Errorf("started %s, want %s", got, c.want)
			}
		})
	}
}
