package runner_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestAPodRefusesARelativeFileURLBeforeTheScript(t *testing.T) {
	p := newPod(t, protocol.Step{Name: "a", Script: "echo trained | tee m", Upload: []protocol.Transfer{{Path: "m", URL: "file://${{ steps.z.dir }}/m"}}})
	p.work.Values = map[string]string{"steps.z.dir": "models"}
	testkit.Equal(t, "", p.fails(`has the upload URL "file://models/m": a relative file:// URL works only on a laptop`).stdout)
}

func TestAnUploadWarnsOfFilesThatAreNotTheStepsOwn(t *testing.T) {
	p := newPod(t, protocol.Step{Name: "a", Script: "mkdir d; touch d/new notes"})
	step, url := &p.work.Steps[0], "file://"+p.out+"/"
	step.Upload = []protocol.Transfer{{Path: "notes", URL: url}, {Path: "d", URL: url}}
	warnings := func() string { return strings.Join(p.prints("").Steps[0].Warnings, "\n") }
	testkit.Equal(t, "", warnings())

	testkit.Must(t, os.WriteFile(filepath.Join(p.out, "old"), nil, 0o644))
	if got := warnings(); !strings.HasPrefix(got, url+` also holds 1 other file ("old")`) {
		t.Errorf("warnings: %q", got)
	}

	step.SharedUploads = map[int]string{0: "not for a file", 1: ""}
	testkit.Equal(t, "", warnings())
	step.SharedUploads[1] = "for a directory"
	testkit.Equal(t, "for a directory", warnings())
}
