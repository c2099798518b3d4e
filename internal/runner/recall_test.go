package runner_test

import (
	"encoding/json"
	"testing"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// recalled returns the report that a look reads from the store, or nil.
func (p *pod) recalled() *protocol.Report {
	hits := p.ask(&protocol.HitRequest{Recall: json.RawMessage(p.work.Encode())}).Hits
	if len(hits) == 0 {
		return nil
	}
	report, err := protocol.DecodeReport([]byte(hits[0].Report))
	testkit.Must(p.t, err)
	return report
}

func TestALookRecallsTheReportOfASegmentOnlyIfAllItsStepsAreStored(t *testing.T) {
	p := newPod(t, protocol.Step{Name: "a", Script: `echo v=1 >> "$ROI_VALUES"`}, protocol.Step{Name: "b", Script: "exit 1"}).withClaim()
	testkit.Equal(t, nil, p.recalled())
	p.fails("code 1")
	testkit.Equal(t, nil, p.recalled())

	p.work.Steps[1].Script = `echo w=2 >> "$ROI_VALUES"`
	own, err := protocol.DecodeReport(p.prints("").Encode(&p.work, true))
	testkit.Must(t, err)
	got := p.recalled()
	testkit.Equal(t, []string{"1", "2"}, []string{got.Steps[0].Values["v"], got.Steps[1].Values["w"]})
	testkit.Equal(t, own, got)
}

func TestALookRecallsThatATrialWasStopped(t *testing.T) {
	p := newSearch(t).withClaim().withLeaders()
	p.trial(3, "epochs 1 2; sleep 600").stops(behindThree)
	got := p.recalled()
	testkit.Equal(t, []any{protocol.StoppedEarly, behindThree, "2"}, []any{got.Steps[0].State, got.Message, got.Steps[0].Values["acc"]})
}
