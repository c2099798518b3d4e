package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// withLooks begins a run as the operator does.
func withLooks(t *testing.T, text string) *sim {
	s := &sim{t: t, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), wf: &v1alpha1.Workflow{}}
	s.wf.Name, s.wf.UID, s.wf.Spec = "run", "uid", *parse(t, "image: i\nstore: {url: 's3://b'}\n"+text)
	s.plan = compile(t, &s.wf.Spec, plan.Cluster)
	s.wf.Status = s.plan.Begin(s.wf, nil, "test", s.now)
	s.plan.AllowCacheLooks(&s.wf.Status)
	return s
}

// finishWithHits runs to the end with a cache that has everything. It returns what each look was asked for.
func (s *sim) finishWithHits() (looks []string) {
	for range 20 {
		d := s.decide()
		record := s.wf.Status.Plan.CacheLooks
		if d.Look != nil {
			var answer protocol.HitAnswer
			var names []string
			for _, segment := range d.Look.Request.Segments {
				for _, text := range segment.Works {
					work, err := protocol.DecodeWork(text)
					testkit.Must(s.t.(*testing.T), err)
					hit, report := protocol.Hit{Segment: segment.Number}, protocol.Report{}
					for _, step := range work.Steps {
						report.Steps = append(report.Steps, protocol.StepReport{State: protocol.Cached, Start: s.now, Values: map[string]string{"v": "1"}})
						names = append(names, step.Name)
					}
					if hit.Report = string(report.Encode(work, true)); work.Index != nil {
						hit.Index = *work.Index
						names[len(names)-1] += fmt.Sprint(hit.Index)
					}
					answer.Hits = append(answer.Hits, hit)
				}
			}
			looks = append(looks, strings.Join(names, " "))
			plan.EndCacheLook(record, answer.Encode())
			record.Current = nil
		}
		if i := slices.IndexFunc(s.active(), func(sr *v1alpha1.StepRun) bool { return sr.Spec.Hit == "" }); i >= 0 {
			s.execute(s.active()[i])
		}
	}
	return looks
}

func TestALookCoversOnlyWhatIsSureToStart(t *testing.T) {
	const a, c = "{name: a, run: x, cache: true, node: one}", "{name: c, run: x, cache: true, node: three}"
	between := func(b string) string {
		return "steps: [" + a + ", {name: b, run: x, node: two, " + b + "}, " + c + "]\n"
	}
	for name, want := range map[string]struct{ spec, looks, ran string }{
		"a chain":             {between("cache: true"), "a b c", ""},
		"a step not cached":   {between("cache: false"), "a | c", "b"},
		"a value":             {between("cache: true, env: {V: '${{ steps.a.v }}'}"), "a b c", ""},
		"a true condition":    {between("cache: true, when: 'steps.a.v == 1'"), "a | b c", ""},
		"a false condition":   {between("cache: true, when: 'steps.a.v == 2'"), "a | c", ""},
		"no approval":         {between("cache: true, approval: true"), "a", ""},
		"an approval":         {between("cache: true, approval: true") + "approved: [b]", "a b c", ""},
		"until":               {between("cache: true") + "until: b", "a b", ""},
		"rerun":               {between("cache: true") + "rerun: [b]", "a | c", "b"},
		"an upload":           {between("cache: true, upload: [{path: f, url: 's3://b/f'}]"), "a | b c", ""},
		"a volume":            {between("cache: true, download: [{path: f, url: 'file:///data/f'}]"), "a | c", "b"},
		"an entrypoint":       {between("cache: true, entrypoint: true"), "a | c", "b"},
		"other variables":     {between("cache: true, envFrom: [{secretRef: {name: s}}]"), "a | b | c", ""},
		"a GPU":               {between("cache: true, resources: {limits: {nvidia.com/gpu: 1}}"), "a b c", ""},
		"a sweep":             {between("cache: true, matrix: {p: [x, z]}"), "a b0 b1 c", ""},
		"a winner":            {between("cache: true, matrix: {p: [x, z]}, best: {max: v}"), "a b0 b1 | c", ""},
		"suspended":           {between("cache: true") + "suspend: true", "", ""},
		"cancelled":           {between("cache: true") + "cancel: true", "", ""},
		"finally":             {"steps: [" + a + "]\nfinally: [" + c + "]", "a | c", ""},
		"an earlier failure":  {"parallelism: 1\nsteps: [" + a + ", {name: b, run: fail, needs: []}, {name: c, run: x, cache: true, needs: [a]}]", "a", "b"},
		"a pod that is mixed": {"steps: [{name: a, run: x, cache: true}, {name: b, run: x}]", "", "a b"},
	} {
		t.Run(name, func(t *testing.T) {
			s := withLooks(t, want.spec)
			testkit.Equal(t, want.looks, strings.Join(s.finishWithHits(), " | "))
			testkit.Equal(t, want.ran, strings.Join(s.ran, " "))
		})
	}
}

const cachedPair = "steps: [{name: a, run: x, cache: true, node: one}, {name: b, run: x, cache: true, node: two}]\n"

func TestHitsGetTheirTurnAndTheirValues(t *testing.T) {
	s := withLooks(t, cachedPair)
	s.finishWithHits()
	s.expect("Succeeded: a=Succeeded/Cached b=Succeeded/Cached")
	testkit.Equal(t, "1", s.wf.Status.Steps[1].Values["v"])
	testkit.Equal(t, 0, len(s.wf.Status.Plan.CacheLooks.Answers))
}

func TestALookWithoutAnAnswerIsNotRepeated(t *testing.T) {
	s := withLooks(t, cachedPair)
	s.decide()
	s.decide()
	looks := s.wf.Status.Plan.CacheLooks
	plan.EndCacheLook(looks, "panic")
	looks.Current = nil
	testkit.Equal(t, 0, len(s.finishWithHits()))
	testkit.Equal(t, []string{"a", "b"}, s.ran)
}

func TestACancelOrASuspendEndsALook(t *testing.T) {
	for _, stop := range []func(*v1alpha1.WorkflowSpec){
		func(spec *v1alpha1.WorkflowSpec) { spec.Cancel = true }, func(spec *v1alpha1.WorkflowSpec) { spec.Suspend = true },
	} {
		s := withLooks(t, cachedPair)
		s.decide()
		stop(&s.wf.Spec)
		d := s.decide()
		looks := s.wf.Status.Plan.CacheLooks
		testkit.Equal(t, []any{true, true, ""}, []any{d.Look == nil, looks.Current.Ended, looks.Done})
	}
}
