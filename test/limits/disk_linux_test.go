package limits

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/bucket/buckettest"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// fillsTheDisk writes in every way that a run can. Its scripts say nothing when they cannot.
const fillsTheDisk = `spec:
  steps:
    - name: a
      download: [{url: "s3://test/raw", path: raw}]
      run: exec 2>&-; cat raw code > out; echo 1 > "$ROI_CHECKPOINT/epoch"; echo v=1 >> "$ROI_VALUES"; echo made
      outputs: [out]
      cache: true
    - name: b
      isolate: true
      run: echo "result $(wc -c < out) ${{ steps.a.v }}"
`

// onAFullDisk runs in a mount namespace of its own. It makes a run on a small file system, fills that but for $2 pages
// or inodes, and runs again. It prints that run's status and words, and fails if anything is lost.
const onAFullDisk = `
mkdir disk
if [ $1 = pages ]; then mount -t tmpfs -o size=1m tmpfs disk; else mount -t tmpfs -o nr_inodes=200 tmpfs disk; fi
cp workflow.yaml disk; cd disk; echo full > .gitignore; mkdir full
echo 'spec: {steps: [{name: a, run: echo kept | tee f, outputs: [f]}]}' > earlier.yaml
roiergasias run earlier.yaml --name earlier >&2
seq 3000 > code
if [ $1 = pages ]; then
	cat /dev/zero > full/f || truncate -s -$(($2 * 4096)) full/f
else
	(cd full; seq 200 | xargs touch 2>/dev/null || seq $2 | xargs rm -f)
fi
status=0; roiergasias run --name late > ../said 2>&1 || status=$?
echo $status; cat ../said

roiergasias fetch --local earlier a -o ../fetched >&2
test "$(cat ../fetched/f) $(roiergasias logs --local earlier)" = "kept kept"
runs=$(roiergasias list --local)

rm -r full
case $status,$runs in
0,*) roiergasias logs --local late;;
*Running*|*Pending*) echo "$runs" >&2;;
*late*) roiergasias retry --local late --from b;;
*) roiergasias run;;
esac > ../said
grep -q "result 33893 1" ../said
`

func TestAFullDiskFailsTheRunSaysSoAndLosesNothing(t *testing.T) {
	t.Parallel()
	s3 := buckettest.StartS3(t)
	b, err := bucket.Open(t.Context(), "s3://test", s3.Credentials)
	testkit.Must(t, err)
	defer b.Close()
	testkit.Must(t, b.WriteAll(t.Context(), "raw", []byte(text(20_000)), nil))

	// The disk fills later and later, until the run fits.
	var all string
	for scarce, stride := range map[string]int{"pages": 4, "inodes": 7} {
		for left, fits := 0, false; !fits; left += stride {
			cmd := commandIn(t, project(t, fillsTheDisk), "unshare", "-rm", "sh", "-ec", onAFullDisk, "sh", scarce, fmt.Sprint(left))
			for name, value := range s3.Credentials {
				cmd.Env = append(cmd.Env, name+"="+value)
			}
			var log strings.Builder
			cmd.Stderr = &log
			output, err := cmd.Output()
			status, said, _ := strings.Cut(string(output), "\n")
			fits, all = status == "0", all+said
			if err != nil || left > 150 || !fits && (status != "1" || !failsForRoom.MatchString(said)) {
				t.Fatalf("with %d %s left: %v\n%s\n%s", left, scarce, err, output, &log)
			}
		}
	}
	for _, moment := range []string{"storing the code", "could not download", "exited with code", "could not store its outputs"} {
		if !strings.Contains(all, moment) {
			t.Errorf("no run failed with %q:\n%s", moment, all)
		}
	}
}

var failsForRoom = regexp.MustCompile(`(error:|failed).*no space left on device`)
