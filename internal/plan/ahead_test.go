package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func startAhead(t *testing.T, target plan.Target, text string) *sim {
	return start(t, parse(t, "image: i\nhandoff: Ahead\nstore: {url: 's3://b'}\n"+text), target, nil)
}

// place gives each started segment a node, acts on a decision as the operator does, and names the held steps.
func (s *sim) place() string {
	for _, sr := range s.active() {
		if !sr.Spec.Held {
			sr.Status.Phase, sr.Status.Node = v1alpha1.Running, "node"
		}
	}
	d := s.decide()
	var gone, held []string
	for _, sr := range d.Drop {
		gone = append(gone, sr.Name)
	}
	for _, sr := range d.Start {
		gone = append(gone, sr.Name)
	}
	s.stepRuns = slices.DeleteFunc(s.stepRuns, func(sr v1alpha1.StepRun) bool { return sr.Spec.Held && slices.Contains(gone, sr.Name) })
	s.stepRuns = append(s.stepRuns, d.Hold...)
	for _, sr := range s.stepRuns {
		if sr.Spec.Held {
			held = append(held, sr.Spec.Steps[0])
		}
	}
	return strings.Join(held, " ")
}

const aheadChain = `steps: [{name: a, run: v=1}, {name: b, node: two, run: "x ${{ steps.a.v }}"}, {name: c, run: x}]` + "\n"

func TestOnlyTheNextSegmentIsHeldAndItGetsItsRealWork(t *testing.T) {
	s := startAhead(t, plan.Cluster, aheadChain)
	testkit.Equal(t, 0, len(s.decide().Hold)) // The first has no node yet.
	testkit.Equal(t, "b", s.place())
	testkit.Equal(t, "b", s.place())
	s.expect("Running: a=Running b=Pending c=Pending")
	if started := s.wf.Status.Steps[1].StartTime; started != nil {
		t.Errorf("a held step has the start time %v", started)
	}
	name := s.stepRuns[1].Name
	s.execute(&s.stepRuns[0])
	testkit.Equal(t, "", s.place())
	testkit.Equal(t, name, s.stepRuns[1].Name)
	testkit.Equal(t, "1", s.last().Values["steps.a.v"])
	testkit.Equal(t, "c", s.place())
}

func TestWhatIsNotStartedAhead(t *testing.T) {
	pod := func(spec string) string { return "jobTemplate: {spec: {template: {spec: {" + spec + "}}}}" }
	for _, field := range []string{
		`when: "steps.a.v == 1"`, "approval: true", "matrix: {k: [1, 2]}", "replicas: 2", "cache: true",
		"maxMemory: 2Gi, resources: {limits: {memory: 1Gi}}", `image: "i:${{ steps.a.v }}"`,
		"jobTemplate: {spec: {activeDeadlineSeconds: 60}}", "jobTemplate: {metadata: {labels: {kueue.x-k8s.io/queue-name: q}}}",
		pod("initContainers: [{name: early, image: i}]"), pod("priorityClassName: high"),
	} {
		s := startAhead(t, plan.Cluster, "steps: [{name: a, run: v=1}, {name: b, node: two, run: x, "+field+"}]\nfinally: [{name: z, run: x}]")
		s.plan.AllowCacheLooks(&s.wf.Status)
		if held := s.place(); held != "" {
			t.Errorf("with %s, %s is held", field, held)
		}
	}
	testkit.Equal(t, "", startAhead(t, plan.Laptop, aheadChain).place())
	testkit.Equal(t, "", startAhead(t, plan.Cluster, aheadChain+"parallelism: 1").place())
}

func TestAHeldSegmentIsDroppedAndEndsAsByDefault(t *testing.T) {
	for want, stop := range map[string]func(*sim){
		"Failed: a=Failed/StepFailed b=Skipped/NotReached c=Skipped/NotReached": func(s *sim) {
			s.stepRuns[0].Spec.Work = strings.Replace(s.stepRuns[0].Spec.Work, "v=1", "fail", 1)
		},
		"Cancelled: a=Cancelled/Cancelled b=Skipped/NotReached c=Skipped/NotReached": func(s *sim) { s.wf.Spec.Cancel = true },
		"Suspended: a=Succeeded b=Pending/Suspended c=Pending":                       func(s *sim) { s.wf.Spec.Suspend = true },
	} {
		s := startAhead(t, plan.Cluster, aheadChain)
		testkit.Equal(t, "b", s.place())
		stop(s)
		s.place()
		s.execute(&s.stepRuns[0])
		testkit.Equal(t, "", s.place())
		s.expect(want)
	}
}

func TestAHeldSegmentLeavesItsPlaceInParallelismToOneThatIsReady(t *testing.T) {
	s := startAhead(t, plan.Cluster, `
parallelism: 2
steps: [{name: a, run: x}, {name: b, node: two, run: x}, {name: other, needs: [], approval: true, run: x}]`)
	testkit.Equal(t, "b", s.place())
	s.wf.Spec.Approved = append(s.wf.Spec.Approved, "other")
	testkit.Equal(t, "", s.place())
	testkit.Equal(t, 2, len(s.active()))
}
