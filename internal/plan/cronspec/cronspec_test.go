package cronspec_test

import (
	"fmt"
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestBadSchedulesAreRefused(t *testing.T) {
	for _, c := range []struct{ schedule, zone, want string }{
		{"0 0 30 2 *", "", "spec.schedule: bad schedule \"0 0 30 2 *\": that date never comes"},
		{"61 * * * *", "", "above maximum"},
		{"TZ=UTC", "", "put the zone in timeZone"},
		{"", "", "spec.schedule: "},
		{"@daily", "Mars/Olympus", "spec.timeZone: unknown time zone"},
		{"@daily", "Local", "spec.timeZone: unknown time zone"},
	} {
		testkit.Contains(t, fmt.Sprint(cronspec.Check(&v1alpha1.CronWorkflowSpec{Schedule: c.schedule, TimeZone: c.zone}, plan.Cluster)), c.want)
	}
	if problems := cronspec.Check(&v1alpha1.CronWorkflowSpec{Schedule: "0 0 29 2 *", TimeZone: "Asia/Tokyo"}, plan.Cluster); len(problems) > 0 {
		t.Error(problems)
	}
}
