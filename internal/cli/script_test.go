package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/rogpeppe/go-internal/testscript"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	main := func() { os.Exit(Main(os.Args, Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})) }
	testscript.Main(m, map[string]func(){"roiergasias": main, "kubectl-roiergasias": main, "kubectl_complete-roiergasias": main})
}

// TestScripts runs the scripts in each folder of testdata.
func TestScripts(t *testing.T) {
	t.Parallel()
	folders, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		dir := filepath.Join("testdata", folder.Name())
		if scripts, _ := filepath.Glob(filepath.Join(dir, "*.txtar")); len(scripts) > 0 && folder.Name() != clusterScripts {
			t.Run(folder.Name(), func(t *testing.T) {
				t.Parallel()
				testscript.Run(t, scriptParams(dir))
			})
		}
	}
}

// scriptParams gives scripts a machine with no cluster and no cloud account.
func scriptParams(dir string) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		UpdateScripts:       os.Getenv("UPDATE_SCRIPTS") != "",
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "eventually": eventually},
		Setup: func(env *testscript.Env) error {
			home := env.T().(testing.TB).TempDir()
			env.Setenv("HOME", home)
			env.Setenv("KUBECONFIG", filepath.Join(home, "no-kubeconfig"))
			env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			return nil
		},
	}
}

// exits STATUS PROGRAM [ARG...] is exec with an exact exit status, where "! exec" accepts any failure.
func exits(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS PROGRAM [ARG...]")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}

// patience is spent only by a test that fails.
const patience = time.Minute

// eventually PATTERN PROGRAM [ARG...] runs a program again until its stdout matches.
func eventually(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: eventually PATTERN PROGRAM [ARG...]")
	}
	want := regexp.MustCompile(args[0])
	for deadline := time.Now().Add(patience); ts.Exec(args[1], args[2:]...) != nil || !want.MatchString(ts.ReadFile("stdout")); {
		if time.Now().After(deadline) {
			ts.Fatalf("stdout never matched %q", args[0])
		}
		time.Sleep(50 * time.Millisecond)
	}
}
