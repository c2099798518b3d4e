package steplabel_test

import (
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
	"github.com/roiergasias/roiergasias/internal/text/steplabel"
)

func TestParseUndoesFormat(t *testing.T) {
	for label, want := range map[string]string{
		"train": "train", "train[0]": "train", "train[12]": "train",
		"train[]": "train[]", "train[-1]": "train[-1]", "[1]": "[1]", "train[12345678901234567890]": "train[12345678901234567890]",
	} {
		step, index := steplabel.Parse(label)
		testkit.Equal(t, want, step)
		testkit.Equal(t, label, steplabel.Format(step, index))
	}
}
