package plan

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestFindingReferencesAgreesWithASearch(t *testing.T) {
	pieces := strings.Split("params.a;steps.a-b.c;steps.a;matrix.x;run.name;['v'];\";';\"\"\";''';r;R;b;\\;/;//;\n; ; ;.;_;1;Z;-;==;é;\xff", ";")
	search, r := regexp.MustCompile(conditionToken), rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range r.IntN(12) {
			text.WriteString(pieces[r.IntN(len(pieces))])
		}
		var want [][2]int
		for _, match := range search.FindAllStringSubmatchIndex(text.String(), -1) {
			if match[2] >= 0 {
				want = append(want, [2]int{match[2], match[3]})
			}
		}
		if got := findReferences(text.String()); !slices.Equal(want, got) {
			t.Fatalf("%q has references at %v, want %v", &text, got, want)
		}
	}
}
