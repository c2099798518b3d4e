package laptop_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestRanksKnowTheirPlaceAndTheAuthorsVariablesWin(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run(`
params: {size: "3"}
steps:
  - name: three
    replicas: ${{ params.size }}
    run: echo $ROI_RANK $RANK $NODE_RANK $PET_NODE_RANK $ROI_REPLICAS $WORLD_SIZE $PET_NNODES $PET_NPROC_PER_NODE $MASTER_ADDR $PET_MASTER_ADDR | tee $OUT/$RANK
  - {name: one, replicas: 1, env: {MASTER_PORT: "7", WORLD_SIZE: own}, run: 'echo $RANK $PET_NNODES $MASTER_ADDR $PET_MASTER_PORT $WORLD_SIZE'}
  - {name: none, run: 'echo "[$RANK$MASTER_ADDR]"'}`).
		prints("0 0 0 0 3 3 3 1 127.0.0.1 127.0.0.1\n0 1 127.0.0.1 7 own\n[]\n")
	testkit.Equal(t, "2 2 2 2 3 3 3 1 127.0.0.1 127.0.0.1\n", l.read("2"))
}

func TestEachCombinationIsAGroupWithItsOwnSizeAndPort(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run(`
parallelism: 2
steps:
  - name: train
    matrix: {size: ["2", "3"]}
    replicas: ${{ matrix.size }}
    run: |
      echo $MASTER_PORT > $OUT/$WORLD_SIZE-$RANK
      until [ -s $OUT/2-0 ] && [ -s $OUT/3-0 ]; do sleep 0.02; done`).succeeds()
	testkit.Equal(t, l.await("2-0"), l.await("2-1"))
	testkit.Equal(t, l.await("3-0"), l.await("3-2"))
	testkit.Equal(t, false, l.read("2-0") == l.read("3-0"))
}

func TestOutputsAndUploadsAreThoseOfAllRanksAndAreCached(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	const spec = `
steps:
  - {name: data, cache: true, outputs: [d], run: 'mkdir d; echo old | tee d/kept d/edited d/gone >/dev/null'}
  - name: train
    replicas: 3
    cache: true
    outputs: [d, 'shard*', shared, last]
    upload: [{url: 'file://up/shared', path: shared}, {url: 'file://up/last', path: last}]
    run: |
      echo $RANK >> $OUT/ran; echo $RANK | tee shard$RANK > shared; echo "v=$RANK" >> $ROI_VALUES
      if [ $RANK = 1 ]; then echo new > d/edited; rm d/gone; fi
      if [ $RANK = 2 ]; then sleep 0.3; echo only > last; fi
  - {name: use, run: 'echo ${{ steps.train.v }} $(cat shard* shared last) d/* $(cat d/*)'}`
	const want = "0 0 1 2 0 only d/edited d/kept new old\n"
	for range 2 {
		testkit.Must(t, os.RemoveAll(filepath.Join(l.Dir(), "up")))
		l.run(spec).prints(want)
		for name, text := range map[string]string{"shared": "0\n", "last": "only\n"} {
			got, err := os.ReadFile(filepath.Join(l.Dir(), "up", name))
			testkit.Must(t, err)
			testkit.Equal(t, text, string(got))
		}
		testkit.Equal(t, 3, strings.Count(l.read("ran"), "\n"))
	}
	testkit.Must(t, os.RemoveAll(filepath.Join(l.Dir(), "up")))
	again := l.run(strings.Replace(spec, "replicas: 3", "replicas: 4", 1)).succeeds()
	testkit.Contains(t, again.said(runner.CacheMiss), "the number of replicas changed")
}

func TestAFileThatNoRankWroteFailsTheGroup(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	r := l.run(`steps: [{name: a, replicas: 2, outputs: [f1, f2], run: 'touch f$RANK'}]`).fails(`failed: wrote nothing that matches its output "f2"`)
	testkit.Equal(t, nil, r.Status.Steps[0].FailedRank)
	l.run(`steps: [{name: a, replicas: 2, upload: [{url: 'file://up', path: f}], run: 'true'}]`).fails("could not upload f")
}

func TestAFailedRankIsNamedAndNotItsVictim(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	r := l.run(`
steps:
  - name: train
    replicas: 3
    run: |
      case $RANK in
        0) echo "Connection reset by peer"; echo > $OUT/victim; exit 1;;
        1) until [ -s $OUT/victim ] && [ -s $OUT/pid ]; do sleep 0.02; done; sleep 0.2
           echo "ValueError: boom"
           echo "E0101 torch/distributed/elastic/multiprocessing/api.py:869] failed (exitcode: 1) local_rank: 0"; seq 900; exit 3;;
        2) trap '' TERM; echo $$ > $OUT/pid; sleep 600;;
      esac`).fails("rank 1: exited with code 3 (last line: ValueError: boom)")
	step := r.Status.Steps[0]
	testkit.Equal(t, []int32{1, 3}, []int32{*step.FailedRank, *step.ExitCode})
	testkit.Contains(t, r.stderr.String(), "train rank 1", "ValueError: boom")
	l.awaitDeath("pid")
}

func TestEveryRankGetsTheCheckpointOfRankZero(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run(`
steps:
  - name: train
    replicas: 2
    retries: 1
    run: |
      if [ -e $ROI_CHECKPOINT/c ]; then cat $ROI_CHECKPOINT/c > $OUT/got$RANK; exit; fi
      echo "from $RANK" > $ROI_CHECKPOINT/c; echo > $OUT/saved$RANK
      if [ $RANK = 0 ]; then sleep 600; fi
      until [ -s $OUT/saved0 ]; do sleep 0.02; done; exit 1`).succeeds()
	testkit.Equal(t, "from 0\nfrom 0\n", l.read("got0")+l.read("got1"))
}

func TestTimeLimitsHoldForAStepAndForAGroup(t *testing.T) {
	t.Parallel()
	for fields, want := range map[string]string{
		`idleTimeout: 200ms, run: sleep 600`:                                   "it wrote no output and no value for",
		`idleTimeout: 200ms, replicas: 2, run: '[ $RANK = 0 ] || sleep 600'`:   "no rank wrote output or a value for",
		`timeout: 500ms, replicas: 2, run: '[ $RANK = 0 ] || sleep 600'`:       "timed out after",
		`idleTimeout: 2s, run: 'for i in $(seq 25); do echo; sleep 0.1; done'`: "",

		`idleTimeout: 2s, replicas: 2, run: '[ $RANK = 0 ] || for i in $(seq 25); do echo i=$i >> $ROI_VALUES; sleep 0.1; done'`: "",
	} {
		t.Run(fields, func(t *testing.T) {
			t.Parallel()
			r := newLab(t).run("steps: [{name: a, " + fields + "}]")
			if want == "" {
				r.succeeds()
			} else {
				testkit.Equal(t, "a:Failed/Timeout", phases(r.fails(want).Workflow))
			}
		})
	}
}

func TestCancelStopsEveryRankAndFinallyMayBeAGroup(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	r := l.start(l.workflow(`
steps: [{name: a, replicas: 2, run: 'echo $$ > $OUT/pid$RANK; sleep 600'}]
finally: [{name: z, replicas: 2, run: 'echo > $OUT/z$RANK'}]`))
	l.await("pid0")
	l.await("pid1")
	r.cancel()
	testkit.Equal(t, v1alpha1.Cancelled, r.wait().Status.Phase)
	l.awaitDeath("pid1")
	l.await("z1")
}

func TestAGroupIsStoppedEarlyAsAWhole(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	r := l.run(strings.Replace(stoppedSearch, "retries: 1", "replicas: 2", 1)).prints("5 1 1\n")
	matrix := r.Status.Steps[0].Matrix
	testkit.Equal(t, []int32{3, 2, 0}, []int32{matrix.Succeeded, matrix.Stopped, matrix.Failed})
}

func TestRanksShareTheirPackagesAndEachGetsTheDownloads(t *testing.T) {
	l := newPythonLab(t, map[string]string{"requirements.txt": "extra\n", "data.txt": "data\n"}, extraWheel)
	l.run(`
python: requirements.txt
steps:
  - {name: a, replicas: 3, download: [{url: 'file://data.txt', path: d}], outputs: ['o*'], run: 'python -c "import extra"; cp d o$RANK'}
  - {name: b, run: 'cat o*'}`).prints("data\ndata\ndata\n")
}
