package plan

import (
	"fmt"
	"slices"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
)

// Warning says that a run may not mean what its author thinks. Its text gives the cause and the cure.
type Warning struct {
	// Step is empty for a warning about the whole workflow. Status shows that on the first step.
	Step string
	Text string
}

func (w Warning) String() string {
	if w.Step == "" {
		return w.Text
	}
	return "step " + w.Step + ": " + w.Text
}

// warn records a warning about a step, or with nil about the whole workflow.
func (c *compiler) warn(step *Step, format string, args ...any) {
	w := Warning{Text: fmt.Sprintf(format, args...)}
	if step != nil {
		w.Step = step.Name
	}
	if !slices.Contains(c.Warnings, w) {
		c.Warnings = append(c.Warnings, w)
	}
}

// showWarnings adds the warnings that were known before the run to the status.
func (r *run) showWarnings() {
	source := r.wf.Spec.Source
	if source != nil {
		transition.Warn(&r.Status.Steps[0].StepResult, source.Warnings...)
	}
	// The code is the same for all of a run, and this is too costly for every decision.
	r.inputWarnings.once.Do(func() { r.inputWarnings.list = r.InputWarnings(source) })
	for _, w := range slices.Concat(r.Warnings, r.inputWarnings.list) {
		step := r.Steps[0]
		if w.Step != "" {
			step = r.byName[w.Step]
		}
		transition.Warn(&r.summary(step).StepResult, w.Text)
	}
}

// sweepWarnings lists the warnings of a sweep's combinations. If only some have a warning, it names them.
func sweepWarnings(stepRuns []*v1alpha1.StepRun, name string) []string {
	var texts []string
	indexes := map[string][]string{}
	for _, sr := range stepRuns {
		for _, text := range resultIn(sr, name).Warnings {
			if indexes[text] == nil {
				texts = append(texts, text)
			}
			indexes[text] = append(indexes[text], fmt.Sprint(index(sr)))
		}
	}
	for i, text := range texts {
		if len(indexes[text]) < len(stepRuns) {
			texts[i] = "combination " + enumerate(indexes[text]) + ": " + text
		}
	}
	return texts
}
