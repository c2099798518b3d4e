package plan

import (
	"errors"
	"maps"
	pathpkg "path"
	"slices"
	"strings"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/problem"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/text/units"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

const nameRule = ref.NameRule

func keys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func (c *compiler) checkWorkflow() {
	spec := c.spec
	c.Within(path{"params"}, len(spec.Params), maxEntries, "entries")
	for _, name := range keys(spec.Params) {
		if !ref.ValidName(name) {
			c.FailKey(path{"params", name}, "%q cannot name a param; %s", name, nameRule)
		}
		c.checkText(path{"params", name}, spec.Params[name], maxVariable)
	}
	c.checkEnv(path{"env"}, spec.Env)
	c.checkRoot()
	c.checkFiles()
	c.checkStore()
	c.timeout = c.checkTimeout(path{"timeout"}, spec.Timeout)
	if !slices.Contains([]v1alpha1.Handoff{"", v1alpha1.HandoffJobComplete, v1alpha1.HandoffEarly, v1alpha1.HandoffAhead}, spec.Handoff) {
		c.Fail(path{"handoff"}, "handoff is JobComplete, Early or Ahead, not %q", spec.Handoff)
	}
	if spec.Reuse != "" {
		c.CheckObjectName(path{"reuse"}, spec.Reuse)
	}
}

// checkControls checks the fields that may change. A patch must never make a started run invalid,
// so they are checked only before the start.
func (c *compiler) checkControls() {
	if c.options.started {
		return
	}
	if p := c.spec.Parallelism; p != nil && (*p < 1 || *p > 100000) {
		c.Fail(path{"parallelism"}, "parallelism is from 1 to 100000, not %d", *p)
	}
	if ttl := c.spec.TTLAfterFinished; ttl != "" {
		if _, err := units.ParseDuration(ttl); err != nil {
			c.Fail(path{"ttlAfterFinished"}, "%v", err)
		}
	}
	if err := c.CheckUntil(c.spec.Until); err != nil {
		c.Fail(path{"until"}, "%v", err)
	}
	c.checkRerunCombinations()
	c.checkNotify()
	for _, list := range []struct {
		field string
		names []string
	}{{"approved", c.spec.Approved}, {"rerun", c.spec.Rerun}} {
		for i, name := range list.names {
			if c.byName[name] == nil {
				c.Fail(path{list.field, i}, "there is no step %q%s", name, c.Hint(name, c.names()))
			}
		}
	}
}

// CheckParam returns the problems with the value of a param.
func CheckParam(name, value string) problem.List {
	var c compiler
	c.checkText(path{"params", name}, value, maxVariable)
	return c.Problems
}

func (c *compiler) checkStep(step *Step) {
	if step.task != nil {
		return
	}
	at := step.path
	if strings.TrimSpace(step.Run) == "" {
		c.Fail(at.To("run"), "step %q needs a script in run", step.Name)
	}
	c.checkText(at.To("run"), step.Run, maxScript)
	c.checkLines(at.To("shell"), step.Shell, maxShell)
	if len(step.Shell) > 0 && step.Shell[0] == "" {
		c.Fail(at.To("shell", 0), "shell starts with the name of a program")
	}
	for i, word := range step.Shell {
		c.RefuseReferences(at.To("shell", i), word, "shell", "call the program from run")
	}
	c.checkEnv(at.To("env"), step.Env)
	c.checkGlobs(at.To("inputs"), step.Inputs)
	c.checkGlobs(at.To("outputs"), step.Outputs)
	c.checkTransfers(step, "download", step.Download)
	c.checkTransfers(step, "upload", step.Upload)
	if len(step.Outputs) > 0 && len(slices.DeleteFunc(slices.Clone(step.Outputs), tree.Excludes)) == 0 {
		c.Fail(at.To("outputs"), "outputs only leaves files out; also list the files to pass on")
	}
	if step.Retries < 0 || step.Retries > maxRetries {
		c.Fail(at.To("retries"), "retries is from 0 to %d, not %d", maxRetries, step.Retries)
	}
	step.limit = c.checkTimeout(at.To("timeout"), step.Timeout)
	step.idleLimit = c.checkTimeout(at.To("idleTimeout"), step.IdleTimeout)
	c.checkMatrix(step)
	c.checkSweepControls(step)
}

func (c *compiler) checkText(at path, text string, limit int) {
	c.Within(at, len(text), limit, "bytes")
	if i := strings.IndexByte(text, 0); i >= 0 {
		c.FailAt(at, i, "a NUL character cannot reach a script")
	}
}

func (c *compiler) checkLines(at path, lines []string, limit int) {
	c.Within(at, len(lines), limit, "entries")
	for i, line := range lines {
		c.checkText(at.To(i), line, maxLine)
	}
}

func (c *compiler) checkEnv(at path, env map[string]string) {
	c.Within(at, len(env), maxEntries, "entries")
	for _, name := range keys(env) {
		switch {
		case name == "" || len(name) > 256 || strings.ContainsAny(name, "=\x00"):
			c.FailKey(at.To(name), `%q cannot name a variable; use 1 to 256 characters, none of them "="`, name)
		case protocol.SetByRunner(name):
			c.FailKey(at.To(name), "the runner sets %s; choose another name", name)
		}
		c.checkText(at.To(name), env[name], maxVariable)
	}
}

func (c *compiler) checkTimeout(at path, text string) time.Duration {
	if text == "" {
		return 0
	}
	limit, err := units.ParseDuration(text)
	if err != nil {
		c.Fail(at, "%v", err)
	} else if limit <= 0 {
		c.Fail(at, "a timeout is more than zero; leave it out for none")
	}
	return limit
}

func (c *compiler) checkGlobs(at path, globs []string) {
	c.checkLines(at, globs, maxEntries)
	for i, glob := range globs {
		if err := tree.CheckPattern(glob); err != nil {
			c.Fail(at.To(i), "%v", err)
		}
	}
}

// preview fills in the params, and a plain word for each other reference. known is true if there was no other reference.
func (c *compiler) preview(text string) (filled string, known bool) {
	known = true
	filled, err := ref.Expand(text, func(r ref.Ref) (string, error) {
		if value, ok := c.spec.Params[r.Name]; ok && r.Kind == ref.Params && value != "" && len(value) <= maxLine {
			return value, nil
		}
		known = false
		return "x", nil
	})
	if err != nil {
		return text, false
	}
	return filled, known
}

func escapes(name string) bool {
	return pathpkg.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..")
}

func (c *compiler) checkFiles() {
	if !c.Within(path{"files"}, len(c.spec.Files), maxFiles, "entries") {
		return
	}
	clean := map[string]bool{}
	for name := range c.spec.Files {
		clean[pathpkg.Clean(name)] = true
	}
	seen := map[string]bool{}
	for _, name := range keys(c.spec.Files) {
		at, file := path{"files", name}, pathpkg.Clean(name)
		if escapes(name) || file == "." || strings.HasSuffix(name, "/") || strings.Contains(name, "\x00") || len(name) > maxLine {
			c.FailKey(at, "%q is not the path of a file inside the workspace", name)
			continue
		}
		if seen[file] {
			c.FailKey(at, "the file %q is given twice", file)
		}
		seen[file] = true
		for dir := pathpkg.Dir(file); dir != "."; dir = pathpkg.Dir(dir) {
			if clean[dir] {
				c.FailKey(at, "%q lies in %q, which is a file", name, dir)
			}
		}
	}
}

func (c *compiler) checkStore() {
	store := c.spec.Store
	if store == nil {
		return
	}
	at := path{"store"}
	switch {
	case (store.URL == "") == (store.ClaimName == ""):
		c.Fail(at, "a store has one of url and claimName")
	case store.ClaimName != "":
		c.CheckObjectName(at.To("claimName"), store.ClaimName)
		if store.SecretName != "" {
			c.FailKey(at.To("secretName"), "secretName goes with url, not with claimName")
		}
	default:
		c.checkStoreURL(at.To("url"), store.URL)
		if store.SecretName != "" {
			c.CheckObjectName(at.To("secretName"), store.SecretName)
		}
	}
}

// checkStoreURL never repeats the URL, which may hold a password.
func (c *compiler) checkStoreURL(at path, address string) {
	url, err := location.ParseRoot(address)
	switch {
	case !c.Within(at, len(address), maxStoreURL, "bytes"):
	case errors.Is(err, location.ErrOptions) && c.options.Target == Laptop: // It does not use this store.
	case errors.Is(err, location.ErrOptions):
		c.Fail(at, `a store's url takes no options after "?"; put the endpoint, region and credentials in the Secret that secretName names`)
	case errors.Is(err, location.ErrCredentials):
		c.Fail(at, "credentials do not go in the store's url; put them in the Secret that secretName names")
	case err != nil || url.Scheme == location.File:
		c.Fail(at, "a store's url is s3://, gs:// or azblob://, a bucket and an optional prefix; for a volume use claimName")
	}
}
