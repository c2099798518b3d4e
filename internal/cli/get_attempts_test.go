package cli

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestGetShowsEachAttemptsRanksAndMemoryLimit(t *testing.T) {
	workflow := &v1alpha1.Workflow{}
	workflow.Spec.Steps = []v1alpha1.Step{{Name: "train", Replicas: "3", MaxMemory: "1Gi"}}
	stepRun := v1alpha1.StepRun{Spec: v1alpha1.StepRunSpec{Steps: []string{"train"}, Settings: &v1alpha1.SegmentSettings{Replicas: 3}}}
	stepRun.Status.Attempts = []v1alpha1.Attempt{
		{
			StartTime: &metav1.MicroTime{}, Outcome: v1alpha1.OutcomeOutOfMemory, FailedRank: new(int32(2)), MemoryLimit: "64Mi",
			Ranks: []v1alpha1.Rank{{Node: "b"}, {Node: "a"}, {Node: "a"}},
		},
		{StartTime: &metav1.MicroTime{}, MemoryLimit: "128Mi", Ranks: []v1alpha1.Rank{{Node: "a"}, {Node: "b"}, {Node: "c"}}},
	}
	run := runs.NewRun(workflow, []v1alpha1.StepRun{stepRun})
	testkit.Equal(t, `STEP   ATTEMPT  OUTCOME               MEMORY LIMIT  NODES
train  1        OutOfMemory (rank 2)  64Mi          rank 0 on b, rank 1-2 on a
train  2        Running               128Mi         rank 0 on a, rank 1 on b, rank 2 on c`,
		strings.Join(attemptsTable(run).Lines(terminal.PaletteFor(&strings.Builder{}), 0), "\n"))
	testkit.Equal(t, "3 nodes", run.Nodes(runs.Step{Name: "train"}))
}
