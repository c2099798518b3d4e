package kube

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// stage has real pods without a node, and plays the kubelet that would serve their logs.
type stage struct {
	t     *testing.T
	admin *Client

	mu       sync.Mutex
	logs     map[string][]string
	broken   map[string]bool
	stepRuns []v1alpha1.StepRun
	heard    []string
}

func newStage(t *testing.T) *stage {
	return &stage{t: t, admin: newAdmin(t), logs: map[string][]string{}, broken: map[string]bool{}}
}

// serve breaks off each pod's first answer in the middle, and ends every other where the log does so far.
func (s *stage) serve(req *http.Request, next http.RoundTripper) (*http.Response, error) {
	if path.Base(req.URL.Path) != "log" {
		return next.RoundTrip(req)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	pod, text := path.Base(path.Dir(req.URL.Path)), ""
	for i, line := range s.logs[pod] {
		text += fmt.Sprintf("2026-01-01T00:00:00.%09dZ %s\n", i, line)
	}
	body := io.Reader(strings.NewReader(text))
	if !s.broken[pod] {
		s.broken[pod] = true
		body = io.MultiReader(strings.NewReader(text[:min(strings.Index(text, "\n")+10, len(text))]), iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body)}, nil
}

func (s *stage) hear(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heard = append(s.heard, strings.TrimSuffix(fmt.Sprintf(format, args...), "\n"))
}

func (s *stage) Output(label string, text []byte) { s.hear("%s: %s", label, text) }
func (s *stage) Note(note protocol.Note)          { s.hear("%s %s", note.Kind, note.Step) }
func (s *stage) Missed(err error)                 { s.hear("missed: %v", err) }

func (s *stage) heardSoFar() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.heard
}

func (s *stage) addStepRun(name string, index *int32) {
	stepRun := v1alpha1.StepRun{ObjectMeta: metav1.ObjectMeta{Name: name}}
	stepRun.Spec = v1alpha1.StepRunSpec{Segment: int32(len(s.stepRuns) + 1), Steps: []string{name}, Index: index}
	s.stepRuns = append(s.stepRuns, stepRun)
}

// run returns a run that has ended, with the StepRuns so far.
func (s *stage) run() *runs.Run {
	workflow := &v1alpha1.Workflow{ObjectMeta: metav1.ObjectMeta{Namespace: s.admin.Namespace, Name: "flow", UID: "uid"}}
	workflow.Status.Phase = v1alpha1.Succeeded
	return runs.NewRun(workflow, s.stepRuns)
}

// pod adds lines to the log of a pod, which it makes if need be, and says whether the pod has ended.
func (s *stage) pod(name, stepRun string, ended bool, lines ...string) {
	s.mu.Lock()
	s.logs[name] = append(s.logs[name], lines...)
	s.mu.Unlock()
	pod := &corev1.Pod{}
	if s.admin.Get(s.t.Context(), s.admin.key(name), pod) != nil {
		pod.Name, pod.Namespace = name, s.admin.Namespace
		pod.Labels = map[string]string{v1alpha1.WorkflowLabel: "flow", v1alpha1.StepRunLabel: stepRun}
		pod.Spec.Containers, pod.Spec.RestartPolicy = []corev1.Container{{Name: "steps", Image: "unused"}}, corev1.RestartPolicyNever
		testkit.Must(s.t, s.admin.Create(s.t.Context(), pod))
	}
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	if ended {
		state = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "steps", State: state}}
	testkit.Must(s.t, s.admin.Status().Update(s.t.Context(), pod))
}

func (s *stage) want(heard ...string) {
	s.t.Helper()
	if diff := cmp.Diff(heard, s.heardSoFar()); diff != "" {
		s.t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPodsThatHaveEndedAreShownWholeAndInOrder(t *testing.T) {
	s := newStage(t)
	s.addStepRun("process", nil)
	s.stepRuns[0].Spec.Steps = []string{"process", "clean"}
	s.addStepRun("train", new(int32(2)))
	s.pod("of-an-earlier-workflow", "other", true, "not ours")
	s.pod("z", "process", true, "[roiergasias] start process", "one", "[roiergasias] start clean", "[roiergasias] is just text")
	s.pod("try-1", "train", true, "first try", "fails")
	s.pod("try-2", "train", true, "second try")
	s.stepRuns[1].Status.Attempts = []v1alpha1.Attempt{{Pod: "evicted", StartTime: &metav1.MicroTime{}}, {Pod: "never-started"}}
	follower := intercepted(t, s.admin, s.serve).Follow(t.Context(), "flow", s)
	testkit.Eventually(t, "it has seen the pods", func() bool {
		follower.mu.Lock()
		defer follower.mu.Unlock()
		return len(follower.waiting) == len(s.logs)
	})
	follower.Sync(s.run())
	follower.Finish()
	s.want("start process", "process: one", "start clean", "clean: [roiergasias] is just text", "missed: the log of pod z stops before the end of step clean",
		"train[2]: first try", "train[2]: fails", "train[2]: second try", "missed: pod evicted was gone before its log was read")
}

func TestAGrowingLogIsShownOnceThoughWatchesExpire(t *testing.T) {
	s := newStage(t)
	s.addStepRun("train", nil)
	var watches atomic.Int32
	follower := intercepted(t, s.admin, func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
		if req.URL.Query().Has("watch") && watches.Add(1) == 1 {
			const expired = `{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Expired","code":410}}`
			return &http.Response{
				StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(expired)),
			}, nil
		}
		return s.serve(req, next)
	}).Follow(t.Context(), "flow", s)
	follower.Sync(s.run())
	testkit.Eventually(t, "it watches again", func() bool { return watches.Load() > 1 })
	s.pod("pod", "train", false, "one", "two")
	testkit.Eventually(t, "the running pod is heard", func() bool { return len(s.heardSoFar()) >= 2 })
	s.pod("pod", "train", true, "three")
	follower.Finish()
	s.want("train: one", "train: two", "train: three")
}

func TestLinesThatTheNodeDroppedAreCounted(t *testing.T) {
	s := newStage(t)
	s.addStepRun("train", nil)
	mark := func(line int64) string { return protocol.Mark("train", nil, line).String() }
	s.pod("pod", "train", true, "[roiergasias] start train", "2", mark(3), "4", "9", mark(10), "11", mark(12), "[roiergasias] end train: succeeded")
	follower := intercepted(t, s.admin, s.serve).Follow(t.Context(), "flow", s)
	follower.Sync(s.run())
	follower.Finish()
	s.want("start train", "train: 2", "train: 4", "train: 9",
		"missed: about 4 lines of step train are missing, because the node did not keep all of the pod's log", "train: 11", "end train")
}

func TestALogThatStopsBetweenTwoStepsIsCutShort(t *testing.T) {
	s := newStage(t)
	s.addStepRun("a", nil)
	s.stepRuns[0].Spec.Steps = []string{"a", "b"}
	s.pod("pod", "a", true, "[roiergasias] start a", "one", "[roiergasias] end a: succeeded")
	follower := intercepted(t, s.admin, s.serve).Follow(t.Context(), "flow", s)
	follower.Sync(s.run())
	follower.Finish()
	s.want("start a", "a: one", "end a", "missed: the log of pod pod stops before the end of step b")
}

func TestWhatAPodsLogLacksComesFromTheStore(t *testing.T) {
	const gap = "missed: lines of step cut may be missing, because the node did not keep all of the pod's log"
	for name, c := range map[string]struct {
		last, outcome string
		stored        bool
		want          []string
	}{
		"inside a step":         {"2", "Succeeded", true, []string{"cut: 2", "cut: 3\n4", "after: after"}},
		"between two steps":     {"[roiergasias] end cut: done [state=succeeded]", "Succeeded", true, []string{"end cut", "after: after"}},
		"after a failed step":   {"[roiergasias] end cut: done [state=failed]", "Failed", true, []string{"end cut"}},
		"of a disrupted runner": {"2", "Disrupted", true, []string{"cut: 2"}},
		"with an empty store":   {"2", "Succeeded", false, []string{"cut: 2", gap}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.addStepRun("before", nil)
			s.stepRuns[0].Spec.Steps = []string{"before", "cut", "after"}
			s.stepRuns[0].Status.Attempts = []v1alpha1.Attempt{{Pod: "pod", StartTime: &metav1.MicroTime{}, Outcome: c.outcome}}
			s.pod("pod", "before", true, "[roiergasias] start before", "[roiergasias] end before: succeeded", "[roiergasias] start cut", "1", c.last)
			run := s.run()
			run.Workflow.Spec.Steps = []v1alpha1.Step{{Name: "before"}, {Name: "cut"}, {Name: "after"}}
			storeLog(t, run, runs.Step{Name: "before"}, "")
			if c.stored {
				storeLog(t, run, runs.Step{Name: "cut"}, "1\n2\n3\n4\n")
				storeLog(t, run, runs.Step{Name: "after"}, "after\n")
			}
			follower := intercepted(t, s.admin, s.serve).Follow(t.Context(), "flow", s)
			follower.Sync(run)
			follower.Finish()
			s.want(append([]string{"start before", "end before", "start cut", "cut: 1"}, c.want...)...)
		})
	}
}
