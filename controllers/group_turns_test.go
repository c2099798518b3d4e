package controllers

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// halfPlaced returns a group of two with one rank on a node, which has waited for some time.
func halfPlaced(age time.Duration, podSpec string, changes ...func(*v1alpha1.StepRun)) contender {
	sr := newStepRun(groupOf(2))
	sr.CreationTimestamp, sr.Spec.JobTemplate = ago(age), template(podSpec+`"containers": [{"name": "main"}]`)
	sr.Status.Phase, sr.Status.Reason = v1alpha1.Pending, corev1.PodReasonUnschedulable
	sr.Status.Attempts = []v1alpha1.Attempt{{Ranks: []v1alpha1.Rank{{Pod: "a", Node: "n"}, {Pod: "b"}}}}
	return newContender(with(sr, changes...), noon.Add(-age), noon)
}

func TestWhichGroupGivesWay(t *testing.T) {
	const s, m, other = time.Second, time.Minute, `"priority": 1, `
	const gpu, cpu = `"nodeSelector": {"pool": "gpu"}, `, `"nodeSelector": {"pool": "cpu"}, `
	elsewhere := func(sr *v1alpha1.StepRun) { sr.Namespace = "other" }
	unplaced := func(sr *v1alpha1.StepRun) { sr.Status.Attempts[0].Ranks[0].Node = "" }
	quota := func(sr *v1alpha1.StepRun) {
		sr.Status.Reason, sr.Status.Message = v1alpha1.ReasonPodRefused, "exceeded quota: q, requested: pods=1"
	}
	waitedInVain := func(sr *v1alpha1.StepRun) {
		gaveWay := v1alpha1.Attempt{Outcome: v1alpha1.OutcomeGaveWay, CompletionTime: transition.Stamp(noon.Add(-10*s - firstPatience))}
		sr.Status.Attempts = append([]v1alpha1.Attempt{gaveWay}, sr.Status.Attempts...)
	}
	for name, c := range map[string]struct {
		older, younger contender
		want           string
	}{
		"each half placed":                 {halfPlaced(20*s, ""), halfPlaced(10*s, other), "younger"},
		"in two namespaces":                {halfPlaced(20*s, ""), halfPlaced(10*s, "", elsewhere), "younger"},
		"by one quota":                     {halfPlaced(20*s, gpu, quota), halfPlaced(10*s, cpu, quota), "younger"},
		"by a quota each":                  {halfPlaced(20*s, "", quota), halfPlaced(10*s, "", quota, elsewhere), ""},
		"one has quota, the other nodes":   {halfPlaced(20*s, "", unplaced), halfPlaced(10*s, "", quota), "younger"},
		"in two pools":                     {halfPlaced(20*s, gpu), halfPlaced(10*s, cpu), ""},
		"the older fits nowhere":           {halfPlaced(20*s, "", unplaced), halfPlaced(10*s, other), ""},
		"the younger waited in vain":       {halfPlaced(10*m, ""), halfPlaced(10*s, other, waitedInVain), "older"},
		"the older has had all nodes":      {halfPlaced(10*m, ""), halfPlaced(firstPatience+s, other, unplaced), "older"},
		"both began together":              {halfPlaced(firstPatience+2*s, ""), halfPlaced(firstPatience+s, other, unplaced), "older"},
		"both, and the younger has all":    {halfPlaced(firstPatience+2*s, "", unplaced), halfPlaced(firstPatience+s, other), "younger"},
		"the younger's turn is over":       {halfPlaced(10*m, ""), halfPlaced(firstPatience+turnLength, other), "younger"},
		"its second turn comes later":      {halfPlaced(10*m, ""), halfPlaced(3*firstPatience+turnLength, other), "older"},
		"a turn cannot help one just like": {halfPlaced(10*m, ""), halfPlaced(10*s, "", waitedInVain), "younger"},
	} {
		t.Run(name, func(t *testing.T) {
			got := ""
			if c.younger.holdsAgainst(c.older) && c.older.goesBefore(c.younger) {
				got += "younger"
			}
			if c.older.holdsAgainst(c.younger) && c.younger.goesBefore(c.older) {
				got += "older"
			}
			testkit.Equal(t, c.want, got)
		})
	}
}
