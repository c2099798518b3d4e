package laptop_test

import (
	"context"
	"testing"

	"github.com/roiergasias/roiergasias/internal/client/laptop"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func BenchmarkList1000Runs(b *testing.B) {
	l := newLab(b)
	wf := l.workflow(`steps: [{name: a, run: ':'}, {name: b, run: 'echo loss=1 >> $ROI_VALUES'}, {name: c, run: ':'}]`)
	for range 1000 {
		_, err := l.Run(context.Background(), wf, laptop.Options{Environ: l.environ()})
		testkit.Must(b, err)
	}
	for b.Loop() {
		runs, err := l.List()
		testkit.Must(b, err)
		testkit.Equal(b, 1000, len(runs))
	}
}
