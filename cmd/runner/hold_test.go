package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestAHeldPodRunsOnlyTheRealWorkAndItsLastNoteHasTheReport(t *testing.T) {
	dir, log := t.TempDir(), &bytes.Buffer{}
	draft, turn := filepath.Join(dir, "draft"), filepath.Join(dir, "turn")
	testkit.Must(t, os.WriteFile(draft, []byte(scripts("echo draft")), 0o644))
	testkit.Must(t, os.WriteFile(turn, nil, 0o644))
	p := pod{
		scratch: filepath.Join(dir, "scratch"), reportPath: filepath.Join(dir, "report"), stdout: log,
		environ: []string{"PATH=" + os.Getenv("PATH"), protocol.NoteKeyEnv + "=key"},
	}
	stopped, cancel := context.WithTimeout(t.Context(), 5*turnPoll)
	defer cancel()
	testkit.Equal(t, protocol.ExitInterrupted, p.hold(stopped, draft, turn))
	testkit.Equal(t, "", log.String())

	work := protocol.Work{FinalNote: true, Steps: []protocol.Step{{Name: "a", Script: `printf real; echo n=1 >> "$ROI_VALUES"`}}}
	testkit.Must(t, os.WriteFile(turn+".new", []byte(work.Encode()), 0o644))
	time.AfterFunc(2*turnPoll, func() { _ = os.Rename(turn+".new", turn) })
	testkit.Equal(t, protocol.ExitSucceeded, p.hold(t.Context(), draft, turn))
	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	testkit.Equal(t, "real", lines[1])
	note, _ := (&protocol.Notes{Key: "key"}).Read(lines[len(lines)-1])
	report, err := protocol.DecodeReport(note.Report)
	testkit.Must(t, err)
	testkit.Equal(t, protocol.Succeeded, report.Steps[0].State)
	testkit.Equal(t, "1", report.Steps[0].Values["n"])
	testkit.Equal(t, int64(len(lines)), note.Line)
}
