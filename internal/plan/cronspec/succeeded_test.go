package cronspec

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

var spring = time.Date(2026, 3, 26, 0, 0, 0, 0, time.UTC)

func TestMemoryHoldsExactlyWhatWasAddedAcrossEdits(t *testing.T) {
	schedules, zones := []string{"@hourly", "0 2,9,17 * * 1-5", "@every 3h", "0 */2 * * *", "no schedule"}, []string{"", "Europe/Berlin"}
	for seed := range uint64(30) {
		random, cron, added := rand.New(rand.NewPCG(seed, 0)), &v1alpha1.CronWorkflow{}, map[int]bool{}
		const hours = 150
		for range 4 {
			cron.Spec.Schedule, cron.Spec.TimeZone = schedules[random.IntN(len(schedules))], zones[random.IntN(len(zones))]
			memory := MemoryOf(cron)
			for range 60 {
				hour := random.IntN(hours)
				added[hour] = true
				memory.Add(spring.Add(time.Duration(hour) * time.Hour))
			}
		}
		memory := MemoryOf(cron)
		for half := range 2 * hours {
			if at, want := spring.Add(time.Duration(half)*30*time.Minute), half%2 == 0 && added[half/2]; memory.Has(at) != want {
				t.Fatalf("seed %d: Has(%s) is not %t in %+v", seed, at, want, cron.Status.Succeeded)
			}
		}
	}
}

func TestAYearWithoutAGapIsOneSpan(t *testing.T) {
	cron := &v1alpha1.CronWorkflow{Spec: v1alpha1.CronWorkflowSpec{Schedule: "30 2,17 * * 1-5", TimeZone: "Europe/Berlin"}}
	schedule, err := ParseSchedule(&cron.Spec)
	testkit.Must(t, err)
	times := []time.Time{schedule.Next(spring)}
	for len(times) < 520 {
		times = append(times, schedule.Next(times[len(times)-1]))
	}
	memory := MemoryOf(cron)
	for _, i := range rand.New(rand.NewPCG(1, 0)).Perm(len(times)) {
		memory.Add(times[i])
	}
	if spans := cron.Status.Succeeded.Spans; len(spans) != 1 {
		t.Errorf("%d spans", len(spans))
	}
}

func TestAFullMemoryForgetsTheEarliestAndSaysSo(t *testing.T) {
	cron := &v1alpha1.CronWorkflow{Spec: v1alpha1.CronWorkflowSpec{Schedule: "@daily"}}
	memory := MemoryOf(cron)
	for range 2 { // The operator adds the times of its kept runs again and again.
		for i := range v1alpha1.MaxTimeSpans + 1 {
			memory.Add(spring.AddDate(0, 0, 2*i))
		}
	}
	if len(cron.Status.Succeeded.Spans) != v1alpha1.MaxTimeSpans || memory.Has(spring) || !memory.Forgot(spring) || memory.Lacks(spring) ||
		memory.Forgot(spring.AddDate(0, 0, 1)) || !memory.Has(spring.AddDate(0, 0, 2)) {
		t.Errorf("%d spans, forgotten until %s", len(cron.Status.Succeeded.Spans), cron.Status.Succeeded.ForgottenUntil)
	}
}
