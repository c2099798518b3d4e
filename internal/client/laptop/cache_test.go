package laptop_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

const cachedChain = `
params: {rate: "1"}
steps:
- name: clean
  cache: true
  inputs: [raw.txt]
  run: echo clean; grep -v '^#' raw.txt > data; echo rows=$(wc -l < data) >> $ROI_VALUES
  outputs: [data]
- name: train
  cache: true
  inputs: [data]
  env: {MODE: fast}
  run: echo train; { cat data; echo ${{ params.rate }}; } > model
  outputs: [model]
- {name: show, run: 'echo ${{ steps.clean.rows }} $(cat model)'}
`

func TestTheCacheGoesByContent(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.write("raw.txt", "x\n")
	r := l.run(cachedChain).prints("clean\ntrain\n1 x 1\n")
	testkit.Equal(t, "clean: it has no earlier result\ntrain: it has no earlier result", r.said(runner.CacheMiss))

	testkit.Must(t, os.Chtimes(filepath.Join(l.Dir(), "raw.txt"), time.Time{}, time.Now().Add(time.Hour)))
	l.write("unread.txt", "")
	r = l.run(cachedChain).prints("1 x 1\n")
	testkit.Equal(t, "clean:Succeeded/Cached train:Succeeded/Cached show:Succeeded", phases(r.Workflow))
	testkit.Equal(t, "clean\ntrain", r.said(runner.CacheHit))
	if fetched := r.said(runner.Transferring); strings.Contains(fetched, "clean") || strings.Contains(fetched, "train") {
		t.Errorf("a hit built a workspace: %s", fetched)
	}

	l.write("raw.txt", "# a comment\nx\n")
	r = l.run(cachedChain).prints("clean\n1 x 1\n")
	testkit.Equal(t, "cache miss: raw.txt changed", r.Status.Steps[0].Message)

	l.write("raw.txt", "y\n")
	r = l.run(cachedChain).prints("clean\ntrain\n1 y 1\n")
	testkit.Equal(t, "clean: raw.txt changed\ntrain: data changed", r.said(runner.CacheMiss))

	r = l.run("rerun: [train]" + cachedChain).prints("train\n1 y 1\n")
	testkit.Equal(t, "train: it was asked to run again", r.said(runner.CacheMiss))
}

func TestAMissSaysWhatChanged(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ from, to, want string }{
		{`rate: "1"`, `rate: "2"`, "params.rate changed"},
		{"MODE: fast", "MODE: slow", "the variable MODE changed"},
		{"echo train;", "echo train ;", "the script changed"},
		{"inputs: [data]", "inputs: [data, raw.txt]", "raw.txt is new"},
		{"outputs: [model]", "outputs: [model, data]", "the list of outputs changed"},
		{"env: {MODE: fast}", "env: {MODE: fast}\n  shell: [sh]", "the shell changed"},
	} {
		l := newLab(t)
		l.write("raw.txt", "x\n")
		l.run(cachedChain).succeeds()
		r := l.run(strings.Replace(cachedChain, c.from, c.to, 1)).succeeds()
		testkit.Equal(t, "train: "+c.want, r.said(runner.CacheMiss))
	}
}

func TestSwappedReferencesAreAnotherScript(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	const head = "params: {a: x, b: y}\nsteps: [{name: s, cache: true, run: 'echo "
	l.run(head + "${{ params.a }} ${{ params.b }}'}]").prints("x y\n")
	l.run(head + "${{ params.b }} ${{ params.a }}'}]").prints("y x\n")
}

func TestADeletedStoredFileIsAMiss(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	const spec = "steps: [{name: a, cache: true, run: 'echo ran; seq 100000 > big', outputs: [big]}, {name: b, run: tail -n1 big}]"
	first := l.run(spec).prints("ran\n100000\n")
	s, err := l.Store()
	testkit.Must(t, err)
	result, err := s.Run(string(first.UID)).Result(t.Context(), store.Step{Name: "a"})
	testkit.Must(t, err)
	files, err := s.Tree(t.Context(), result.Outputs)
	testkit.Must(t, err)
	testkit.Must(t, filepath.WalkDir(l.StoreDir(), func(path string, entry os.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(entry.Name(), files[0].Digest.Hex()[8:]) {
			return os.Remove(path)
		}
		return err
	}))
	testkit.Equal(t, "a: its stored files were deleted or altered", l.run(spec).prints("ran\n100000\n").said(runner.CacheMiss))
	l.run(spec).prints("100000\n")
}

func TestAHitDownloadsNothingAndStillUploads(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.write(".roiignore", "raw\n")
	l.write("raw/one", "1\n")
	spec := `
steps:
- name: a
  cache: true
  download: [{url: "file://raw", path: in}]
  run: echo ran; cat in/* > 'sum[1]'; ln -s 'sum[1]' latest
  upload: [{path: 'sum[1]', url: "file://` + l.out + `/${{ run.name }}"}, {path: latest, url: "file://` + l.out + `/latest"}]`
	l.run(spec).prints("ran\n")
	testkit.Must(t, os.Remove(filepath.Join(l.out, "latest")))
	hit := l.run(spec).prints("")
	testkit.Equal(t, "1\n1\n", l.read(hit.Name)+l.read("latest"))
	if moved := hit.said(runner.Transferring); strings.Contains(moved, "downloading") {
		t.Errorf("the hit copied its download: %s", moved)
	}
	l.write("raw/one", "2\n")
	testkit.Equal(t, "a: in/one changed", l.run(spec).prints("ran\n").said(runner.CacheMiss))
}

func TestReuseRunsOnlyTheMendedStep(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	const spec = `
steps:
- {name: train, run: 'echo training; echo weights > model; echo loss=3 >> $ROI_VALUES', outputs: [model]}
- {name: report, run: 'sh report.sh ${{ steps.train.loss }}'}`
	l.write("report.sh", "exit 1")
	failed := l.run(spec).fails("step report")
	l.write("report.sh", `echo "$(cat model) $1"`)
	again := l.run("reuse: " + failed.Name + spec).prints("weights 3\n")
	testkit.Equal(t, "train:Succeeded/Reused report:Succeeded", phases(again.Workflow))

	testkit.Must(t, l.Delete(t.Context(), failed.Name))
	l.run("rerun: [report]\nreuse: " + again.Name + spec).prints("weights 3\n")
	uids, err := l.UIDs()
	testkit.Must(t, err)
	testkit.Equal(t, true, uids[string(failed.UID)])
}
