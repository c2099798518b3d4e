package process

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAChildThatLeftTheSessionButHoldsOutputEndsToo(t *testing.T) {
	var out strings.Builder
	run(t, shell(t, `setsid sh -c 'echo $$; touch up; exec sleep 600' & until [ -e up ]; do sleep 0.01; done`, &out))
	if alive(t, out.String()) {
		t.Error("the child lives on")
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
