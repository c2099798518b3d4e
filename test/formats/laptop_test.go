package formats

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/roiergasias/roiergasias/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"roiergasias": func() {
		os.Exit(cli.Main(os.Args, cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
	}})
}

// Each script starts in the project, with its runs "finished" and "killed".
func TestALaptopsRuns(t *testing.T) {
	forEachRelease(t, func(t *testing.T, fixture string) {
		testscript.Run(t, testscript.Params{Dir: "testdata/scripts", RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
			env.Cd = filepath.Join(env.WorkDir, "project")
			if err := os.CopyFS(env.Cd, os.DirFS("testdata/project")); err != nil {
				return err
			}
			// No run of a script may wait for approval.
			file := filepath.Join(env.Cd, "workflow.yaml")
			text, err := os.ReadFile(file)
			if err == nil {
				err = os.WriteFile(file, append(text, "  approved: [publish]\n"...), 0o644)
			}
			if err != nil {
				return err
			}
			return os.CopyFS(filepath.Join(env.Cd, ".roiergasias"), os.DirFS(filepath.Join(fixture, "laptop")))
		}})
	})
}
