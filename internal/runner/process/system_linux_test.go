package process

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAChildThatLeftTheSessionButHoldsOutputEndsToo(t *testing.T) {
	var out strings.Builder
	run(t, shell(t, `setsid sh -c 'echo $$; touch up; exec sleep 600' & until [ -e up ]; do sleep 0.01; done`, &out))
	if alive(t, out.String()) {
		t.Error("the child lives on")
	}
}

func TestTheGuardEndsAProgramWhoseIdItWasNotYetTold(t *testing.T) {
	guard, err := NewGuard()
	if err != nil {
		t.Fatal(err)
	}
	out, err := openPipes(io.Discard, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer closeAll(out.readers)
	guard.expect(out.readers[0])
	leader, err := shell(t, `sleep 60 >/dev/null 2>&1 & echo $!; exec sleep 60`, nil).start(&family{out: out})
	if closeAll(out.writers); err != nil {
		t.Fatal(err)
	}
	defer leaders.Delete(leader.Pid)
	child, _ := bufio.NewReader(out.readers[0]).ReadString('\n')
	guard.Close()
	if state, err := leader.Wait(); err != nil || state.Success() {
		t.Fatalf("the program ran on: %v, %v", state, err)
	}
	for deadline := time.Now().Add(30 * time.Second); alive(t, child); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatal("its child lives on")
		}
	}
}

func TestOOMKillsAreReadFromEitherKindOfCgroup(t *testing.T) {
	for membership, file := range map[string]string{
		"0::/\n":                             "memory.events",
		"0::/user.slice/term\n":              "user.slice/term/memory.events",
		"0::/not/mounted/here\n":             "memory.events",
		"5:cpu:/a\n4:memory:/pods/a\n0::/\n": "memory/memory.oom_control",
	} {
		root := t.TempDir()
		path := filepath.Join(root, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("oom_kill_disable 0\noom 9\noom_kill 2\noom_group_kill 0\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		if got, _ := readOOMKills(findOOMCounter(root, membership)); got != 2 {
			t.Errorf("%q: got %d kills, want 2", membership, got)
		}
	}
}
