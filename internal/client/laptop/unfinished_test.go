package laptop_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestAFailedUploadCostsNoTraining(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	spec := func(url string) string {
		return `steps:
- name: train
  retries: 1
  run: echo ran >> $OUT/runs; mkdir ckpt; echo weights > ckpt/9; ln -s ckpt/9 model; echo 1 > out; echo v=7 >> $ROI_VALUES
  outputs: [out]
  upload: [{path: model, url: "` + url + `"}]
- {name: next, run: 'echo ${{ steps.train.v }} $(cat out)'}`
	}
	first := l.run(spec("file:///dev/null/a/")).fails("could not upload model", "retry will only do the uploads")
	testkit.Equal(t, "train:Failed/StepFailed next:Skipped/NotReached", phases(first.Workflow))
	second := l.retry(first, spec("file:///dev/null/b/")).fails("/dev/null/b")
	testkit.Must(t, l.Delete(t.Context(), first.Name))
	l.write("edited.py", "")
	l.retry(second, spec("file://"+l.out+"/")).prints("7 1\n")
	testkit.Equal(t, "weights\n", l.read("model"))
	testkit.Equal(t, "ran\n", l.read("runs"))

	l.retry(second, strings.Replace(spec("file://"+l.out+"/"), "v=7", "v=8", 1)).prints("8 1\n")
	l.retry(second, spec("file://"+l.out+"/"), func(s *v1alpha1.WorkflowSpec) { s.Rerun = []string{"train"} }).succeeds()
	testkit.Equal(t, "ran\nran\nran\n", l.read("runs"))
}

func TestAParamThatTheScriptReadsTooRunsItAgain(t *testing.T) {
	t.Parallel()
	const spec = `{params: {to: /dev/null/x}, steps: [{name: a, run: 'echo ${{ params.to }} > f', upload: [{path: f, url: "file://${{ params.to }}/f"}]}]}`
	l := newLab(t)
	l.retry(l.run(spec).fails(), spec, func(s *v1alpha1.WorkflowSpec) { s.Params["to"] = l.out }).succeeds()
	testkit.Equal(t, l.out+"\n", l.read("f"))
}

func TestAMissingUploadLeavesNoResult(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run(`steps: [{name: a, cache: true, retries: 1, upload: [{path: f, url: "file://` + l.out + `/"}],
  run: 'if [ -e $OUT/tried ]; then echo made > f; fi; touch $OUT/tried'}]`).succeeds()
	testkit.Equal(t, "made\n", l.read("f"))
}

func TestRetryGivesAnUnchangedStepItsCheckpoint(t *testing.T) {
	t.Parallel()
	const spec = `steps:
- {name: before, run: ':'}
- {name: train, run: 'echo from $(cat $ROI_CHECKPOINT/* 2>/dev/null); echo 9 > $ROI_CHECKPOINT/e; exit 1'}`
	resume := func(s *v1alpha1.WorkflowSpec) { s.Resume = true }
	l := newLab(t)
	first := l.run(spec).fails()
	starts := func(want string, r *run) *run {
		t.Helper()
		testkit.Equal(t, want+"\n", r.fails().stdout.String())
		return r
	}

	second := starts("from 9", l.retry(first, spec, func(s *v1alpha1.WorkflowSpec) { s.Steps[1].Timeout = "1h" }))
	testkit.Contains(t, second.said(runner.Notice), "restored the checkpoint that run "+first.Name+" saved")
	starts("from 9", l.retry(second, spec))
	starts("from", l.retry(first, spec+"\nenv: {RATE: '2'}"))
	starts("from", l.retry(first, strings.Replace(spec, "':'", "'true'", 1)))
	for _, from := range []string{"train", "before"} {
		starts("from", l.retry(first, spec, resume, func(s *v1alpha1.WorkflowSpec) { s.Rerun = []string{from} }))
	}
	l.write("train.py", "edited")
	starts("from", l.retry(first, spec))
	starts("from 9", l.retry(first, spec, resume))
}

func TestResumeGivesNoCombinationAnothersCheckpoint(t *testing.T) {
	t.Parallel()
	const spec = `{parallelism: 1, params: {rate: "1"}, steps: [{name: a, matrix: {rate: ["${{ params.rate }}"]},
  run: 'cat $ROI_CHECKPOINT/* 2>/dev/null || echo ${{ matrix.rate }} > $ROI_CHECKPOINT/rate; exit 1'}]}`
	l := newLab(t)
	first := l.run(spec).fails()
	testkit.Equal(t, "a[0] | 1\n", l.retry(first, spec).stdout.String())
	testkit.Equal(t, "", l.retry(first, spec, func(s *v1alpha1.WorkflowSpec) { s.Resume, s.Params["rate"] = true, "2" }).stdout.String())
}

func TestAFailedStepsFilesAndValuesAreOnlyToLookAt(t *testing.T) {
	t.Parallel()
	const spec = `steps:
- {name: a, cache: true, outputs: [plot, model], run: 'echo 1 > plot; printf "loss=2\nloss=1\n" >> $ROI_VALUES; exit 1'}
finally:
- {name: last, run: 'echo "[${{ steps.a.loss }}]" $(ls)'}`
	l := newLab(t)
	l.run(spec).fails()
	r := l.run(spec).fails()
	testkit.Equal(t, "[]\n", r.stdout.String())
	testkit.Equal(t, map[string]string{"loss": "1"}, r.Status.Steps[0].Values)

	s, err := l.Store()
	testkit.Must(t, err)
	defer s.Close()
	left, err := s.Run(string(r.UID)).Unfinished(t.Context(), store.Step{Name: "a"})
	testkit.Must(t, err)
	files, err := s.Tree(t.Context(), left.Outputs)
	testkit.Must(t, err)
	testkit.Equal(t, []string{"plot"}, files.Paths())
	testkit.Equal(t, map[string][]string{"loss": {"2", "1"}}, left.Series)
}

func TestABadLineFailsOnlyTheStepThatReadsIt(t *testing.T) {
	t.Parallel()
	const writer = `steps:
- {name: a, run: 'printf "Epoch 1\nval/loss=0.3\nname=ok\nname=caf\351\n" >> $ROI_VALUES'}
`
	l := newLab(t)
	l.run(writer+`- {name: b, run: 'echo ${{ steps.a["val/loss"] }}'}`).prints("0.3\n").warns("a: line 1 of $ROI_VALUES was ignored", "2 lines")
	for _, isolate := range []string{"false", "true"} {
		r := l.run(writer+`- {name: b, isolate: `+isolate+`, run: 'echo ${{ steps.a.name }}'}`).fails("step b failed", "line 4", "not valid UTF-8")
		testkit.Equal(t, "a:Succeeded b:Failed/StepFailed", phases(r.Workflow))
	}
}

func TestASuccessLeavesNoCheckpointBehind(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run(`steps: [{name: a, retries: 3, run: 'echo x >> $ROI_CHECKPOINT/f; [ $(wc -l < $ROI_CHECKPOINT/f) = 3 ]'}]`).succeeds()
	for _, dir := range []string{"checkpoints", "blobs", "manifests"} {
		left, _ := os.ReadDir(filepath.Join(l.StoreDir(), "v1", dir))
		testkit.Equal(t, 0, len(left))
	}
}

func TestAMisspelledOutputDoesNotLoseTheFile(t *testing.T) {
	t.Parallel()
	for _, declared := range []string{`outputs: [modl]`, `upload: [{path: modl, url: 'file://out'}]`} {
		l := newLab(t)
		r := l.run(`{steps: [{name: a, run: 'echo 1 > model; ln -s /etc link', ` + declared + `}]}`).fails("modl")
		s, err := l.Store()
		testkit.Must(t, err)
		left, err := s.Run(string(r.UID)).Unfinished(t.Context(), store.Step{Name: "a"})
		testkit.Must(t, err)
		files, err := s.Tree(t.Context(), left.Outputs)
		testkit.Must(t, errors.Join(err, s.Close()))
		testkit.Equal(t, []string{"model"}, files.Paths())
	}
}
