package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// The variables that the runner gives a script, and the one that it reads.
const (
	valuesEnv     = "ROI_VALUES"
	checkpointEnv = "ROI_CHECKPOINT"
	intervalEnv   = "ROI_CHECKPOINT_INTERVAL"
)

// The limits on a step's own variables and references. Linux takes 128 KiB for one, with its name, and
// macOS 1 MiB for all, with those inherited and the arguments of whatever the script runs.
const (
	MaxVariable  = 128<<10 - 1
	MaxVariables = 768 << 10
)

// call is a step with its references resolved.
type call struct {
	// env holds the step's own variables, and bound those that stand for references in its script.
	env, bound         variables
	download, upload   []protocol.Transfer
	checkpointInterval time.Duration
}

func (s *stepRun) resolve(ctx context.Context) (c *call, err error) {
	lookup := func(r ref.Ref) (string, error) { return s.lineage.value(ctx, r) }
	c = &call{env: variables{}, bound: variables{}}
	var room variableRoom
	for _, name := range variables(s.step.Env).names() {
		if c.env[name], err = ref.Expand(s.step.Env[name], lookup); err != nil {
			return nil, err
		}
		if err := room.take("the variable "+name, name, c.env[name]); err != nil {
			return nil, err
		}
	}
	for _, b := range s.step.Bindings {
		if c.bound[b.Variable], err = bind(b, lookup); err != nil {
			return nil, err
		}
		if err := room.take(b.Ref, b.Variable, c.bound[b.Variable]); err != nil {
			return nil, err
		}
	}
	if c.download, err = s.expandTransfers("download", s.step.Download, lookup); err != nil {
		return nil, err
	}
	if c.upload, err = s.expandTransfers("upload", s.step.Upload, lookup); err != nil {
		return nil, err
	}
	interval, own := c.env[intervalEnv]
	if !own {
		interval = s.inherited[intervalEnv]
	}
	c.checkpointInterval, err = parseInterval(interval)
	return c, err
}

func bind(b protocol.Binding, lookup func(ref.Ref) (string, error)) (string, error) {
	value, err := ref.Expand(cmp.Or(b.Text, "${{ "+b.Ref+" }}"), lookup)
	if err != nil || !b.Integer {
		return value, err
	}
	integer, ok := ref.Integer(value)
	if !ok {
		return "", fmt.Errorf("does arithmetic with %s, which is %q and not an integer", b.Ref, clip.Head(value, 80))
	}
	return integer, nil
}

// variableRoom counts the bytes of variables, to refuse in plain words what the kernel would refuse.
type variableRoom int

func (used *variableRoom) take(what, name, value string) error {
	size := len(name) + len("=") + len(value)
	*used += variableRoom(size)
	switch {
	case strings.Contains(value, "\x00"):
		return fmt.Errorf("cannot be given %s, which holds a NUL byte", what)
	case size > MaxVariable:
		return fmt.Errorf("cannot be given %s: it has %d bytes, and the limit for a variable is 128 KiB; pass it as a file",
			what, len(value))
	case *used > MaxVariables:
		return fmt.Errorf("cannot be given %s: its variables and references may have %d KiB together; pass some as files",
			what, MaxVariables>>10)
	}
	return nil
}

func (s *stepRun) expandTransfers(field string, transfers []protocol.Transfer, lookup func(ref.Ref) (string, error)) (expanded []protocol.Transfer, err error) {
	for _, t := range transfers {
		if t.URL, err = ref.Expand(t.URL, lookup); err != nil {
			return nil, err
		}
		if t.Path, err = ref.Expand(t.Path, lookup); err != nil {
			return nil, err
		}
		// An upload's mistakes must show now, and not after hours of training.
		if !filepath.IsLocal(t.Path) {
			return nil, fmt.Errorf("has the %s path %q, which must be relative and stay inside the workspace", field, t.Path)
		}
		if field == "download" {
			t, err = checkDownload(t, lookup)
		} else {
			err = s.checkUpload(t)
		}
		if err != nil {
			return nil, err
		}
		expanded = append(expanded, t)
	}
	return expanded, nil
}

// checkDownload returns the download with its SHA256 in the form of a tree.Digest.
func checkDownload(t protocol.Transfer, lookup func(ref.Ref) (string, error)) (protocol.Transfer, error) {
	if _, err := location.ParseDownload(t.URL); err != nil {
		return t, fmt.Errorf("has a bad download URL: %w", err)
	}
	if t.SHA256 == "" {
		return t, nil
	}
	text, err := ref.Expand(t.SHA256, lookup)
	if err != nil {
		return t, err
	}
	digest, err := tree.ParseDigest(text)
	if err != nil {
		return t, fmt.Errorf("has a bad sha256 for %s: %w", location.Redact(t.URL), err)
	}
	t.SHA256 = string(digest)
	return t, nil
}

func (s *stepRun) checkUpload(t protocol.Transfer) error {
	url, err := location.Parse(t.URL)
	if err != nil {
		return fmt.Errorf("has a bad upload URL: %w", err)
	}
	if err := url.CheckForPod(); err != nil && s.BaseDir == "" {
		return fmt.Errorf("has the upload URL %q: %w", t.URL, err)
	}
	return nil
}

func parseInterval(text string) (time.Duration, error) {
	if text == "" {
		return defaultCheckpointInterval, nil
	}
	withUnit := text
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		withUnit += "s"
	}
	if interval, err := time.ParseDuration(withUnit); err == nil && interval > 0 {
		return interval, nil
	}
	return 0, fmt.Errorf("has a bad %s: it must be a time above zero, such as 30s or 10m", intervalEnv)
}

// ownEnvironment returns the variables that the step's author gave it.
func (s *stepRun) ownEnvironment(c *call) variables {
	env := maps.Clone(s.inherited)
	maps.Copy(env, c.env)
	return env
}

// environment returns all the variables of the step's script.
func (s *stepRun) environment(c *call) variables {
	env := s.ownEnvironment(c)
	maps.Copy(env, c.bound)
	if _, set := env["PYTHONUNBUFFERED"]; !set {
		env["PYTHONUNBUFFERED"] = "1" // Python would hold its output back, as it goes to a pipe.
	}
	if _, own := c.env[commitEnv]; !own {
		env[commitEnv] = s.work.About.Commit
	}
	s.activatePython(env)
	s.addRankVariables(env)
	env["PWD"], env[valuesEnv], env[checkpointEnv] = s.workspace.Dir(), s.path(valuesFile), s.checkpointDir()
	return env
}
