package cronspec

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestPastTimes(t *testing.T) {
	anchor, now := time.Date(2026, 11, 1, 0, 10, 0, 0, time.UTC), time.Date(2026, 11, 10, 12, 0, 0, 0, time.UTC)
	// want has the times in UTC, without their year.
	for name, c := range map[string]struct{ schedule, zone, from, to, want, refusal string }{
		"both dates count":            {"0 3 * * *", "", "2026-03-01", "2026-03-03", "03-01T03:00 03-02T03:00 03-03T03:00", ""},
		"midnight belongs to its day": {"@daily", "Europe/Athens", "2026-03-01", "2026-03-02", "02-28T22:00 03-01T22:00", ""},
		"both times count":            {"@hourly", "", "2026-03-01T01:00", "2026-03-01 02:00:00", "03-01T01:00 03-01T02:00", ""},
		"an offset beats the zone":    {"@hourly", "Asia/Tokyo", "2026-03-01T01:00Z", "2026-03-01T03:00:00+01:00", "03-01T01:00 03-01T02:00", ""},
		"a skipped time":              {"30 2 * * *", "Europe/Berlin", "2026-03-28", "2026-03-30", "03-28T01:30 03-30T00:30", ""},
		"a repeated time":             {"30 2 * * *", "Europe/Berlin", "2026-10-25T02:30", "2026-10-25T02:30", "10-25T00:30 10-25T01:30", ""},
		"the furthest zone":           {"0 1 * * *", "Pacific/Kiritimati", "2026-03-02", "2026-03-02", "03-01T11:00", ""},
		"every, before its anchor":    {"@every 10h", "", "2026-10-31", "2026-11-01T00:10", "10-31T04:10 10-31T14:10 11-01T00:10", ""},
		"every, after its anchor":     {"@every 48h", "", "2026-11-04", "2026-11-07", "11-05T00:10 11-07T00:10", ""},
		"today so far":                {"0 */6 * * *", "", "2026-11-10", "2026-11-10", "11-10T00:00 11-10T06:00 11-10T12:00", ""},
		"no time":                     {"@monthly", "", "2026-03-02", "2026-03-30", "", ""},
		"tomorrow":                    {"@daily", "", "2026-11-01", "2026-11-11", "", "2026-11-11 is in the future"},
		"later today":                 {"@daily", "America/New_York", "2026-11-01", "2026-11-10T08:00", "", "it is now 2026-11-10 07:00 EST"},
		"backwards":                   {"@daily", "", "2026-03-02", "2026-03-01", "", "before it starts"},
		"too many":                    {"* * * * *", "", "2026-03-01", "2026-03-07T22:40", "", "limit of 10000 times; end it at 2026-03-07T22:39:00Z"},
	} {
		t.Run(name, func(t *testing.T) {
			schedule, err := ParseSchedule(&v1alpha1.CronWorkflowSpec{Schedule: c.schedule, TimeZone: c.zone})
			from, fromErr := ParseBound(c.from)
			to, toErr := ParseBound(c.to)
			testkit.Must(t, cmp.Or(err, fromErr, toErr))
			times, err := schedule.Past(from, to, anchor, now)
			var got []string
			for _, at := range times {
				got = append(got, at.UTC().Format("01-02T15:04"))
			}
			if strings.Join(got, " ") != c.want || (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got %v and %v", got, err)
			}
		})
	}
}

func TestBadBounds(t *testing.T) {
	for _, text := range []string{"", "yesterday", "2026-02-30", "01/03/2026", "2026-03-01T25:00", "0026-03-01"} {
		if _, err := ParseBound(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
