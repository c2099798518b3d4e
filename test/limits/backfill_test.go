package limits

import (
	"fmt"
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestTheLimitsOfABackfill(t *testing.T) {
	// These two need a cluster, so the tests of cronspec reach them.
	testkit.Equal(t, stated(t, "Times in one `backfill`"), cronspec.MaxPastTimes)
	testkit.Equal(t, stated(t, "Spans of succeeded times that a CronWorkflow remembers"), v1alpha1.MaxTimeSpans)

	n := stated(t, "Active runs of a `backfill`")
	const command = "backfill --from 2024-03-01 --to 2024-03-02 --parallel %d" // The file that expect adds stands for the name.
	expect(t, fmt.Sprintf(command, n), "", 2, `no cluster is configured`)
	expect(t, fmt.Sprintf(command, n+1), "", 2, fmt.Sprint("limit of ", n))
}
