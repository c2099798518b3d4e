package protocol_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

var start = time.UnixMilli(1_800_000_000_000)

func roundTrip(t rapid.TB, r *protocol.Report, w *protocol.Work, stored bool) *protocol.Report {
	t.Helper()
	data := r.Encode(w, stored)
	if len(data) > protocol.Room {
		t.Fatalf("the report takes %d bytes", len(data))
	}
	got, err := protocol.DecodeReport(data)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestSmallReportArrivesWhole(t *testing.T) {
	work := &protocol.Work{Steps: []protocol.Step{{Name: "a", Decisive: []string{"x"}}, {Name: "b"}}}
	want := &protocol.Report{
		Steps: []protocol.StepReport{
			{State: protocol.Succeeded, Start: start, Took: time.Second, Fetch: time.Millisecond,
				Values: map[string]string{"x": "1", "y": "<é>\n"}, Note: "cache miss: the script changed"},
			{State: protocol.Failed, Start: start.Add(time.Second)},
		},
		Message: "exited with code 3", ExitCode: 3, Tail: "one\ntwo\n",
	}
	if diff := cmp.Diff(want, roundTrip(t, want, work, true)); diff != "" {
		t.Error(diff)
	}
}

func TestValuesThatCannotTravelFailTheStep(t *testing.T) {
	report := &protocol.Report{Steps: []protocol.StepReport{{State: protocol.Succeeded, Values: map[string]string{"v": strings.Repeat("x", 5000)}}}}
	for _, c := range []struct {
		step   protocol.Step
		stored bool
		want   string
	}{
		{protocol.Step{Decisive: []string{"v"}}, true, "limit is 2048"},
		{protocol.Step{Carried: []string{"v"}}, false, "4096-byte limit"},
		{protocol.Step{Carried: []string{"v"}}, true, "<nil>"},
		{protocol.Step{}, false, "<nil>"},
	} {
		if got := fmt.Sprint(report.Check(&protocol.Work{Steps: []protocol.Step{c.step}}, c.stored)); !strings.Contains(got, c.want) {
			t.Errorf("%+v, stored %v: got %s, want %s", c.step, c.stored, got, c.want)
		}
	}
}

// The steps are as many as the planner would put in one pod, and each has run for weeks.
func TestNoValueIsCutShortAndRequiredOnesArrive(t *testing.T) {
	text := rapid.OneOf(rapid.StringN(0, 20, -1), rapid.StringN(300, 900, -1), rapid.Just(strings.Repeat("\x01", 330)))
	property := rapid.Custom(func(t *rapid.T) bool {
		stored, decisive := rapid.Bool().Draw(t, "stored"), rapid.Bool().Draw(t, "decisive")
		room := protocol.Room - protocol.FixedRoom
		if decisive {
			room -= protocol.DecisiveRoom
		}
		work := &protocol.Work{Steps: make([]protocol.Step, rapid.IntRange(1, room/protocol.StepRoom).Draw(t, "steps"))}
		if decisive {
			work.Steps[0].Decisive = []string{"a"}
		}
		report := &protocol.Report{}
		for i := range work.Steps {
			work.Steps[i].Carried = []string{"b"}
			report.Steps = append(report.Steps, protocol.StepReport{
				State: protocol.Succeeded, Start: start.Add(time.Duration(i) * 20 * time.Hour),
				Took: 20 * time.Hour, Fetch: 15 * time.Minute, Store: 15 * time.Minute,
				Values: rapid.MapOfN(rapid.SampledFrom([]string{"a", "b", "c"}), text, 0, 3).Draw(t, "values"),
			})
			if report.Check(work, stored) != nil {
				report.Steps[i].State = protocol.Failed
				break
			}
		}
		report.Message, report.Tail = strings.Repeat("\x02", 2000), strings.Repeat("line\n", 2000)
		for i, got := range roundTrip(t, report, work, stored).Steps {
			sent := report.Steps[i]
			for name, value := range sent.Values {
				required := sent.State.Finished() && (name == "a" && i == 0 && decisive || name == "b" && !stored)
				if arrived, ok := got.Values[name]; ok && arrived != value || !ok && (required || !got.Omitted) {
					t.Fatalf("step %d, value %s: sent %q, got %q", i, name, value, arrived)
				}
			}
		}
		return true
	})
	for seed := range 200 {
		property.Example(seed)
	}
}

func TestReportThatTheKubeletCutLosesOnlyExtrasOrIsRefused(t *testing.T) {
	work := &protocol.Work{Steps: []protocol.Step{{Decisive: []string{"x"}}}}
	values := map[string]string{"x": "needed", "y": "an extra"}
	data := (&protocol.Report{Steps: []protocol.StepReport{{State: protocol.Succeeded, Start: start, Values: values}}}).Encode(work, true)
	read := 0
	for size := range data {
		report, err := protocol.DecodeReport(data[:size])
		if err != nil {
			continue
		}
		read++
		step := report.Steps[0]
		if step.Values["x"] != "needed" || step.Values["y"] != "an extra" && (!step.Omitted || len(step.Values) != 1) {
			t.Fatalf("cut at %d: %+v", size, step)
		}
	}
	if read < 2 {
		t.Error("no shortened report could be read")
	}
}

func TestNewerFormatsAreRefused(t *testing.T) {
	if _, err := protocol.DecodeReport([]byte(`{"v":2,"s":"other"}`)); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("report: %v", err)
	}
	if _, err := protocol.DecodeWork([]byte(`{"version":2,"steps":7}`)); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("work: %v", err)
	}
	if _, err := protocol.DecodeReport([]byte("panic: boom")); !errors.Is(err, protocol.ErrNoReport) {
		t.Errorf("plain output: %v", err)
	}
}

func FuzzDecodeReport(f *testing.F) {
	f.Add([]byte(`{"v":1,"t":1,"s":[[1,0,5,0,0,2]],"k":{"0":{"a":"b"}}}` + "\n" + `{"k":{"c":"d"}}` + "\n"))
	f.Add([]byte(`{"v":1,"s":[[3,0,0,0,0,0]],"m":"exited","x":3}` + "\n" + `{"i":-1,"l":"tail"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		report, err := protocol.DecodeReport(data)
		if err != nil || len(report.Steps) > 20 {
			return
		}
		again := roundTrip(t, report, &protocol.Work{Steps: make([]protocol.Step, len(report.Steps))}, true)
		if len(again.Steps) != len(report.Steps) || again.ExitCode != report.ExitCode {
			t.Errorf("read %+v, then %+v", report, again)
		}
	})
}
