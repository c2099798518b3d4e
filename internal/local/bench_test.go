package local_test

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/local"
)

// BenchmarkEmptySteps runs 500 empty steps beside a loop that starts the same 500 shells.
func BenchmarkEmptySteps(b *testing.B) {
	const steps = 500
	l := newLab(b)
	var spec strings.Builder
	spec.WriteString("steps:\n")
	for i := range steps {
		fmt.Fprintf(&spec, "- {name: s%d, run: ':'}\n", i)
	}
	wf := l.workflow(spec.String())
	l.write("empty.sh", ":")
	var ours, theirs time.Duration
	for b.Loop() {
		start := time.Now()
		loop := exec.Command("bash", "-c", fmt.Sprintf(`for i in {1..%d}; do bash -eo pipefail "$0"; done`, steps), filepath.Join(l.Dir(), "empty.sh"))
		loop.Env = l.environ()
		must(b, loop.Run())
		theirs += time.Since(start)

		start = time.Now()
		ended, err := l.Run(context.Background(), wf, local.Options{Environ: l.environ()})
		ours += time.Since(start)
		must(b, err)
		equal(b, ended.Status.Phase, v1alpha1.Succeeded)
	}
	b.ReportMetric(float64(ours.Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(float64(theirs.Nanoseconds())/float64(b.N), "loop-ns/op")
	b.ReportMetric(float64(ours)/float64(theirs), "x-loop")
}

func BenchmarkList1000Runs(b *testing.B) {
	l := newLab(b)
	wf := l.workflow(`steps: [{name: a, run: ':'}, {name: b, run: 'echo loss=1 >> $ROI_VALUES'}, {name: c, run: ':'}]`)
	for range 1000 {
		_, err := l.Run(context.Background(), wf, local.Options{Environ: l.environ()})
		must(b, err)
	}
	for b.Loop() {
		runs, err := l.List()
		must(b, err)
		equal(b, len(runs), 1000)
	}
}
