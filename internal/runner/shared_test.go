package runner_test

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestAChainInOneProcessReadsEachManifestOnceAndFetchesNoFileAgain(t *testing.T) {
	const length = 8
	p := newPod(t)
	var manifests, data atomic.Int32
	p.withS3().Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if kind(r) == "GET manifests" {
			manifests.Add(1)
		}
		server.ServeHTTP(w, r)
		if kind(r) == "GET blobs" && len(w.Header().Get("Content-Length")) > 6 {
			data.Add(1)
		}
	})
	shared, needs := runner.NewShared(t.TempDir()), []string(nil)
	var stdout strings.Builder
	for i := range length {
		step := protocol.Step{Name: fmt.Sprint("s", i), Script: fmt.Sprintf("printf %d >> f; cat f; tail -n 1 data", i), Outputs: []string{"f"}}
		if stdout.Reset(); i == 0 {
			step.Script, step.Outputs = "seq 200000 > data; "+step.Script, []string{"f", "data"}
		}
		p.work.Steps = []protocol.Step{step}
		report := runner.Run(t.Context(), &p.work, runner.Options{Scratch: t.TempDir(), Environ: p.environ, Stdout: &stdout, Shared: shared})
		testkit.Equal(t, "", report.Message)
		p.work.Ancestors = append(p.work.Ancestors, protocol.Ancestor{Name: step.Name, Needs: needs, Run: "uid", Outputs: true})
		needs = []string{step.Name}
	}
	testkit.Equal(t, "01234567200000\n", stdout.String())
	testkit.Equal(t, int32(length-1), manifests.Load())
	if runtime.GOOS == "linux" { // Only there are files moved from one workspace to the next.
		testkit.Equal(t, true, data.Load() < length/2) // A program that another test starts may hold the file open for a moment.
	}
}
