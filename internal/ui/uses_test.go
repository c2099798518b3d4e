package ui_test

import (
	"testing"

	"github.com/roiergasias/roiergasias/internal/ui/uitest"
)

func TestTheGraphShowsWhichStepsCameFromAFile(t *testing.T) {
	t.Parallel()
	uitest.SeeCalls(t, laptopPlace(t))
}
