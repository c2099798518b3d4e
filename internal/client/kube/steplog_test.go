package kube

import (
	"bytes"
	"context"
	"io"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// notes turns lines that start with # into the runner's notes.
func notes(log string) string { return strings.ReplaceAll(log, "#", protocol.NotePrefix) }

func TestAPodsLogIsCutIntoSteps(t *testing.T) {
	const shared = "#start a\n1\n#end a: succeeded\n#start b\n#note b: cache miss\n2\n3\n#end b: succeeded\n#start c\n4"
	for name, c := range map[string]struct {
		log, steps, step string
		tail             int
		want             string
		whole            bool
	}{
		"the first step":             {shared, "a b c", "a", 0, "1\n", true},
		"one in the middle":          {shared, "a b c", "b", 0, "2\n3\n", true},
		"its tail":                   {shared, "a b c", "b", 1, "3\n", true},
		"one that runs":              {shared, "a b c", "c", 5, "4", true},
		"one that is not reached":    {shared, "a b c d", "d", 0, "", false},
		"a rotated log":              {"2\n3\n#end b: failed\n", "a b", "b", 0, "2\n3\n", false},
		"enough of a rotated log":    {"2\n3\n#end b: failed\n", "a b", "b", 1, "3\n", true},
		"the rest of another step":   {"1\n#end a: succeeded\n#start b\n2\n", "a b", "b", 0, "2\n", true},
		"a pod with its own command": {"1\n2\n", "a b", "b", 0, "1\n2\n", false},
		"the notes of a nested run":  {"#start a\n#start x\n#end x\n1\n", "a", "a", 0, "#start x\n#end x\n1\n", true},
	} {
		workflow := &v1alpha1.Workflow{}
		workflow.Status.Steps = make([]v1alpha1.StepSummary, 1)
		workflow.Status.Steps[0].Name, workflow.Status.Steps[0].Phase = c.step, v1alpha1.Running
		run := runs.NewRun(workflow, []v1alpha1.StepRun{{Spec: v1alpha1.StepRunSpec{Steps: strings.Fields(c.steps)}}})
		log := (&source{}).newStepLog(run, runs.Step{Name: c.step}, "pod", runs.LogOptions{})
		log.Open = func(context.Context, *corev1.PodLogOptions) (io.ReadCloser, error) {
			var stamped bytes.Buffer
			for line := range strings.Lines(notes(c.log)) {
				stamped.WriteString("2026-01-01T00:00:00Z " + line)
			}
			return io.NopCloser(&stamped), nil
		}
		testkit.Must(t, log.hold(t.Context(), c.tail))
		whole := log.covers(c.tail)
		var got strings.Builder
		testkit.Must(t, log.show(c.tail, &got))
		if got.String() != notes(c.want) || whole != c.whole {
			t.Errorf("%s: %q, whole %t; want %q, %t", name, &got, whole, notes(c.want), c.whole)
		}
	}
}
