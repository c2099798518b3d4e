package runner

import (
	"errors"
	"testing"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestALookUploadsAtMostOneGiBForAStep(t *testing.T) {
	look, own := &stepRun{segmentRun: &segmentRun{}}, &stepRun{segmentRun: &segmentRun{}}
	look.looking = true
	over := tree.Tree{{Path: "a", Size: 1 << 30}, {Path: "b", Size: 1}}
	testkit.Must(t, look.checkUploadSize(over[:1]))
	testkit.Must(t, own.checkUploadSize(over))
	testkit.Equal(t, true, errors.Is(look.checkUploadSize(over), errNoHit))
}
