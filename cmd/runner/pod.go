package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// graceEnv holds the pod's terminationGracePeriodSeconds.
const (
	graceEnv     = "ROI_GRACE_SECONDS"
	defaultGrace = 30 * time.Second
)

// pod is what the runner finds in its container.
type pod struct {
	scratch, reportPath string
	environ             []string
	stdout              io.Writer
	// entered says that the image's entrypoint has started the runner.
	entered bool
}

// options returns what the pod gives a segment and a debug session alike, and the key that seals notes.
func (p pod) options() (options runner.Options, noteKey string) {
	noteKey, environ := takeVariable(p.environ, protocol.NoteKeyEnv)
	grace, environ := takeGrace(environ)
	command, environ := takeVariable(environ, protocol.EntrypointEnv)
	group, environ := takeGroup(environ)
	options = runner.Options{Group: group, Scratch: p.scratch, Environ: environ, InPod: true, Entrypoint: command != ""}
	options.Grace, options.SaveTime = splitGrace(grace)
	return options, noteKey
}

func (p pod) run(ctx context.Context, workPath string) int {
	options, key := p.options()
	log := &podLog{out: p.stdout, notes: protocol.Notes{Key: key}}
	data, err := os.ReadFile(workPath)
	var work *protocol.Work
	if err == nil {
		work, err = protocol.DecodeWork(data)
	}
	if err != nil {
		fmt.Fprintf(log, "%s%v\n", protocol.NotePrefix, err)
		report := protocol.Report{Steps: []protocol.StepReport{{State: protocol.Failed, Start: time.Now()}}, Message: "could not start: " + err.Error()}
		_ = p.writeReport(report.Encode(&protocol.Work{Steps: make([]protocol.Step, 1)}, false))
		return protocol.ExitFailed
	}

	var reportErr error
	var encoded []byte
	options.Stdout, options.Events = log, log.event
	options.Progress = func(report *protocol.Report) {
		encoded = report.Encode(work, work.StoreURL != "" || work.StoreDir != "")
		if reportErr = p.writeReport(encoded); len(work.Steps) > 1 {
			log.setReport(encoded)
		}
	}
	report := runner.Run(ctx, work, options)
	switch state := report.Steps[len(report.Steps)-1].State; {
	case state == protocol.Interrupted:
		return protocol.ExitInterrupted
	case reportErr != nil:
		fmt.Fprintf(log, "%scould not write the termination message: %v\n", protocol.NotePrefix, reportErr)
	case state.Finished() && work.FinalNote:
		log.finish(encoded)
		return protocol.ExitSucceeded
	case state.Finished(), state == protocol.StoppedEarly:
		return protocol.ExitSucceeded
	}
	return protocol.ExitFailed
}

// writeReport writes in place, as the file is a mount of its own. It does not empty the file first, so
// a kill at any moment leaves a whole report.
func (p pod) writeReport(report []byte) error {
	file, err := os.OpenFile(p.reportPath, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > int64(len(report)) {
		padded := slices.Concat(report, []byte(strings.Repeat("\n", int(info.Size())-len(report))))
		if _, err := file.Write(padded); err != nil {
			return err
		}
		return file.Truncate(int64(len(report)))
	}
	_, err = file.Write(report)
	return err
}

// takeVariable returns the value of a variable, and the other variables.
func takeVariable(environ []string, name string) (value string, rest []string) {
	for _, entry := range environ {
		if text, found := strings.CutPrefix(entry, name+"="); found {
			value = text
		} else {
			rest = append(rest, entry)
		}
	}
	return value, rest
}

// takeGrace returns the pod's grace period, and the other variables.
func takeGrace(environ []string) (time.Duration, []string) {
	text, rest := takeVariable(environ, graceEnv)
	if seconds, err := strconv.ParseUint(text, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, rest
	}
	return defaultGrace, rest
}

// splitGrace gives the script half of the pod's grace period. The rest is for saving its checkpoint and
// log, less a moment in which to exit.
func splitGrace(grace time.Duration) (script, save time.Duration) {
	grace = max(grace, 2*time.Second) // The kubelet gives no less.
	return grace / 2, grace/2 - min(grace/10, time.Second)
}
