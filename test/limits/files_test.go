package limits

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// inMemory makes the test's directories in /dev/shm if there is room, since a disk is slow to take many files.
func inMemory(t *testing.T) {
	var memory syscall.Statfs_t
	if syscall.Statfs("/dev/shm", &memory) == nil && memory.Bavail*uint64(memory.Bsize) > 1<<30 {
		t.Setenv("GOTMPDIR", "/dev/shm")
	}
}

func TestOneFileOfCodeTooManyIsRefused(t *testing.T) {
	inMemory(t)
	dir := project(t, spec("image: i"))
	// Links are the cheapest files, and the workflow is the one too many.
	var first string
	for i := range stated(t, "Files of code") {
		if i%1000 == 0 {
			first = filepath.Join(dir, fmt.Sprint(i), "f")
			testkit.Must(t, os.Mkdir(filepath.Dir(first), 0o755))
			testkit.Must(t, os.WriteFile(first, nil, 0o644))
		} else {
			testkit.Must(t, os.Link(first, fmt.Sprint(first, i)))
		}
	}
	expectIn(t, dir, "run", 2, `more than 200000 files; .*\.roiignore`)
}

func TestCodePastAConfigMapNeedsAStore(t *testing.T) {
	t.Parallel()
	const submit, refusal = "submit --dry-run", `needs a URL store`
	dir, n := project(t, spec("image: i")), stated(t, "Code in a ConfigMap")
	blob, noise := filepath.Join(dir, "blob"), make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	testkit.Must(t, os.WriteFile(blob, noise[2<<10:], 0o644)) // The archive has headers, and the workflow.
	expectIn(t, dir, submit, 0, `kind: ConfigMap`)
	testkit.Must(t, os.WriteFile(blob, noise, 0o644))
	expectIn(t, dir, submit, 2, refusal)
	testkit.Must(t, os.Truncate(blob, 1<<40))
	expectIn(t, dir, submit, 2, refusal)
}

func TestTheLongestPathIsPassedOnAndALongerOneRefused(t *testing.T) {
	t.Parallel()
	file := func(n int) string {
		dirs := strings.Repeat(text(199)+"/", n/200)
		name := text(n - len(dirs))
		return fmt.Sprintf(`spec: {steps: [{name: a, run: 'mkdir -p %[1]s; cd -P %[1]s; echo arrived > %[2]s', outputs: ['x*']},
			{name: b, isolate: true, run: 'cd -P %[1]s; cat %[2]s'}]}`, dirs, name)
	}
	n := stated(t, "A path")
	expect(t, "run", file(n), 0, `(?m)^arrived$`)
	expect(t, "run", file(n+1), 1, `longer than 4095 bytes`)
}

func TestAFileTooLargeIsRefusedUnread(t *testing.T) {
	t.Parallel()
	write := fmt.Sprintf("dd if=/dev/null of=f bs=1 seek=%d", stated(t, "A file")+1)
	expect(t, "run", fmt.Sprintf("spec: {steps: [{name: a, run: %s, outputs: [f]}]}", write), 1, `8 TiB`)
}

// A million real files would take too long, so this asks the check that every step's outputs pass.
func TestOneOutputTooManyIsRefused(t *testing.T) {
	n := stated(t, "Entries in a step's outputs")
	if err := make(tree.Tree, n+1).Validate(); n != tree.MaxEntries || !strings.Contains(fmt.Sprint(err), fmt.Sprint("limit of ", n)) {
		t.Errorf("got %v", err)
	}
}

func TestASegmentTooLargeForItsConfigMapFailsOnALaptopToo(t *testing.T) {
	t.Parallel()
	file := func(n int) string {
		const each = 100 << 10
		return fmt.Sprintf("spec: {steps: [{name: a, env: {%s}, run: ': %s'}]}", items(5, "V#: "+text(each)), text(n-5*each))
	}
	n := stated(t, "A segment's scripts, variables and values")
	expect(t, "run", file(n-2<<10), 0, ``) // The rest names the run and the step.
	expect(t, "run", file(n), 1, fmt.Sprint("the limit is ", n))
}
