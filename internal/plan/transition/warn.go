package transition

import (
	"slices"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// MoreWarnings is the last warning of a list that was cut.
const MoreWarnings = "there are more warnings than the status has room for"

// Warn adds warnings to a step's result, each once. It never writes to the list that was there.
func Warn(result *v1alpha1.StepResult, texts ...string) {
	for _, text := range texts {
		text = clip.Head(text, protocol.MaxWarning)
		if len(result.Warnings) >= v1alpha1.MaxWarnings && !slices.Contains(result.Warnings, text) {
			text = MoreWarnings
		}
		if !slices.Contains(result.Warnings, text) {
			result.Warnings = append(slices.Clip(result.Warnings), text)
		}
	}
}
