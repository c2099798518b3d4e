// Package transition changes the status of Workflows and StepRuns. The laptop and the operator both use it.
package transition

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// SetState moves a phase, its reason, its times and its conditions together. It never leaves a final phase.
func SetState(state *v1alpha1.State, conditions *[]metav1.Condition, phase v1alpha1.Phase, reason, message string, now time.Time) {
	if state.Phase.Final() {
		return
	}
	state.Phase, state.Reason, state.Message = phase, clip.Head(reason, 128), clip.Head(message, v1alpha1.MaxMessage)
	if state.StartTime == nil {
		state.StartTime = Stamp(now)
	}
	if !phase.Final() {
		return
	}
	state.CompletionTime = Stamp(now)
	kind := v1alpha1.ConditionFailed
	if phase == v1alpha1.Succeeded {
		kind = v1alpha1.ConditionComplete
	}
	meta.SetStatusCondition(conditions, metav1.Condition{
		Type: kind, Status: metav1.ConditionTrue, LastTransitionTime: metav1.NewTime(now).Rfc3339Copy(),
		Reason: cmp.Or(state.Reason, string(phase)), Message: state.Message,
	})
}

// Stamp returns a time as a status stores it.
func Stamp(t time.Time) *metav1.MicroTime {
	stamp := metav1.NewMicroTime(t.Truncate(time.Microsecond))
	return &stamp
}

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
