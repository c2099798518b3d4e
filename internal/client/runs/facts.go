package runs

import (
	"context"
	"fmt"

	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// Fact is one line about a step's lineage: its origin, its checkpoint, or one of its downloads.
type Fact struct {
	// Step has no index if the fact holds for all the combinations that count.
	Step Step   `json:"step"`
	Text string `json:"text"`
	// Origin is set if that is what the fact is about.
	Origin *Origin `json:"origin,omitempty"`
}

// ReadFacts describes the steps that have ended. Of a sweep it takes the winner, or else each combination.
// If the store cannot be read, it returns what the status knows, and the error too.
func ReadFacts(ctx context.Context, l Located) ([]Fact, error) {
	steps := l.Run.lineageInStatus(l.Run.HasLineage)
	err := readLineage(ctx, l, steps)
	type line struct{ step, text string }
	var all []Fact
	instances, repeats := map[string]int{}, map[line]int{}
	for _, s := range steps {
		instances[s.Step.Name]++
		if s.Origin != nil {
			all = append(all, Fact{s.Step, s.Origin.String(), s.Origin})
		}
		if text := DescribeResume(s.Provenance.Resumed, s.Provenance.Maker); text != "" {
			all = append(all, Fact{Step: s.Step, Text: text})
		}
		for _, download := range s.Provenance.Downloads {
			all = append(all, Fact{Step: s.Step, Text: DescribeDownload(download, ShortDigest(download.Digest))})
		}
	}
	for _, fact := range all {
		repeats[line{fact.Step.Name, fact.Text}]++
	}
	facts, shown := []Fact{}, map[line]bool{}
	for _, fact := range all {
		at := line{fact.Step.Name, fact.Text}
		if count := instances[at.step]; count > 1 && repeats[at] == count {
			if shown[at] {
				continue
			}
			fact.Step.Index, shown[at] = nil, true
		}
		facts = append(facts, fact)
	}
	return facts, err
}

// DescribeDownload says what a download held. digest is its digest, whole or short.
func DescribeDownload(d store.Download, digest string) string {
	if d.Digest == "" {
		return fmt.Sprintf("%s was missing at %s", d.Path, d.URL)
	}
	return fmt.Sprintf("%s is %s (%s, %s) from %s", d.Path, digest, units.Count(d.Files, "file"), units.Bytes(d.Bytes), d.URL)
}

// DescribeResume says whose checkpoint a script of the run in continued. It returns "" if from is empty.
func DescribeResume(from, in store.Maker) string {
	if from.UID == "" {
		return ""
	}
	text := "continued the checkpoint of " + from.Name + commitRemark(from)
	if !from.SameCode(in) {
		text += ", which had other code"
	}
	return text
}

func commitRemark(run store.Maker) string {
	if commit := ShortCommit(run); commit != "" {
		return " (commit " + commit + ")"
	}
	return ""
}
