package load

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/text/suggest"
)

// This file finds and reads the file that uses names, and decides about its fields.

// realPath follows links as far as the path exists.
func realPath(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(realPath(dir), filepath.Base(path))
	}
	return path
}

// inCode returns the path of a file within the directory dir, both without links.
func inCode(dir, file string) (string, bool) {
	rel, err := filepath.Rel(realPath(dir), file)
	return rel, err == nil && filepath.IsLocal(rel)
}

func (d *Document) location() string { return filepath.Join(d.Dir, d.File) }

// target returns the real path of the file that uses names, and the name to show for it.
func (u *unit) target(uses *node) (real, shown string, ok bool) {
	name, from := uses.text(), uses.at.file
	switch {
	case name == "":
		u.fail(uses, -1, "uses names a workflow file, such as prepare.yaml")
	case strings.Contains(name, "${{"):
		u.fail(uses, -1, "references do not work in uses; give the path of a file")
	case filepath.IsAbs(name) || strings.Contains(name, "://"):
		u.fail(uses, -1, "uses names a file in the code, by its path from this file, and not %.80q", name)
	default:
		real = realPath(filepath.Join(realPath(filepath.Dir(from.location())), name))
		if info, err := os.Stat(real); err == nil && info.IsDir() {
			real, name = realPath(filepath.Join(real, DefaultFile)), filepath.Join(name, DefaultFile)
		}
		if shown = filepath.Clean(name); !from.Piped {
			shown = filepath.Join(filepath.Dir(from.Path), name)
		}
		if absolute, _ := filepath.Abs(shown); realPath(absolute) != real { // The name passes through a link.
			shown = real
		}
		return real, shown, true
	}
	return "", "", false
}

// open returns the file that a call in u uses, or nil with a mistake recorded.
func (u *unit) open(uses *node) *Document {
	real, shown, ok := u.target(uses)
	if !ok {
		return nil
	}
	code := u.x.doc.Dir
	file, inside := inCode(code, real)
	if !inside {
		u.fail(uses, -1, "%.200s leads to %.200s, which is outside the code in %s; to reach above the workflow file, set root", uses.text(), real, code)
		return nil
	}
	if !u.mayNest(uses, real, shown) {
		return nil
	}
	used, seen := u.x.files[real]
	if !seen {
		used = u.readUsed(uses, real, shown)
		if u.x.files[real] = used; used != nil {
			used.Dir, used.File = realPath(code), file
			u.checkUsed(used, uses)
		}
	}
	return used
}

// mayNest refuses a cycle, and a chain that is too long.
func (u *unit) mayNest(uses *node, real, shown string) bool {
	chain := []string{shown}
	for at := u; at != nil; at = at.parent {
		chain = append(chain, at.file.Path)
		if realPath(at.file.location()) == real {
			slices.Reverse(chain)
			u.fail(uses, -1, "the files use each other in a cycle: %s", strings.Join(chain, " uses "))
			return false
		}
	}
	if slices.Reverse(chain); len(u.calls) >= MaxUsesDepth {
		u.fail(uses, -1, "uses is nested deeper than the limit of %d: %s", MaxUsesDepth, strings.Join(chain, " uses "))
		return false
	}
	return true
}

// readUsed reads a used file, and takes over its mistakes. Its own uses stay.
func (u *unit) readUsed(uses *node, real, shown string) *Document {
	x := u.x
	data, err := readRegular(real)
	if errors.Is(err, fs.ErrNotExist) {
		u.fail(uses, -1, "there is no file %.200s; uses counts from this file's directory%s", shown, u.hint(filepath.Base(real), namesIn(filepath.Dir(real))))
		return nil
	} else if err != nil {
		u.fail(uses, -1, "cannot read %.200s: %v", shown, err)
		return nil
	}
	if x.read += len(data); x.read > MaxUsedBytes {
		x.stop(uses.at, "with %s, the used files have more than the limit of %d MiB together", shown, MaxUsedBytes>>20)
		return nil
	}
	used := &Document{Path: shown, Dir: filepath.Dir(real), File: filepath.Base(real), unread: map[string]bool{}}
	used.parse(data)
	x.doc.Warnings = append(x.doc.Warnings, used.Warnings...)
	for _, mistake := range used.report(used.mistakes) {
		if !u.full() {
			mistake.Problem += " (used at " + uses.at.String() + ")"
			x.doc.usesMistakes = append(x.doc.usesMistakes, mistake)
		}
	}
	switch {
	case used.Cron != nil:
		u.fail(uses, -1, "%s is a CronWorkflow, and only a Workflow can be used", shown)
	case used.Workflow == nil || used.unread["spec"]:
	case used.Spec().WorkflowYAML != nil:
		u.fail(uses, -1, "%s is in the format of version 0.1, and only a file with steps can be used", shown)
	case len(used.Spec().Steps) == 0:
		u.fail(uses, -1, "%s has no steps", shown)
	default:
		used.spec = used.nodeAt(used.specPath())
		return used
	}
	return nil
}

// readRegular does not wait for a pipe.
func readRegular(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	return readFile(path)
}

func namesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // It is only for a hint.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (u *unit) hint(name string, valid []string) string {
	if u.full() {
		return ""
	}
	return suggest.Hint(name, valid)
}

// checkUsed goes through the fields of a file whose steps join another run. What is about a whole run cannot come along.
func (u *unit) checkUsed(used *Document, uses *node) {
	inner, top := &unit{x: u.x, usedAt: &uses.at}, u
	for top.parent != nil {
		top = top.parent
	}
	for _, key := range used.spec.keys() {
		switch value := used.spec.fields[key]; {
		case key == "steps", key == "params", isSetting(key):
		case key == "root":
			levels, ok := plan.RootLevels(value.text())
			if !ok || levels != strings.Count(filepath.ToSlash(used.File), "/") {
				inner.fail(value, -1, "root must lead to the code of the workflow that uses this file, which is %s", u.x.doc.Dir)
			}
		case key == "finally":
			inner.failKey(value, "a file that a step uses cannot have finally; put those steps in a file of their own, and use that in the run's finally")
		case key == "files":
			inner.failKey(value, "a file that a step uses cannot have files; put them in the code")
		default:
			u.warnIfOther(value, top.spec.get(key), top.file)
		}
	}
	for _, key := range []string{"namespace", "labels", "annotations"} {
		if path := []any{"metadata", key}; used.valueAt(path) != nil {
			u.warnIfOther(used.nodeAt(path), top.file.nodeAt(path), top.file)
		}
	}
}

func (u *unit) warnIfOther(value, ofRun *node, run *Document) {
	if ofRun == nil || !reflect.DeepEqual(value.plain(), ofRun.plain()) {
		u.x.doc.Warnings = append(u.x.doc.Warnings,
			fmt.Sprintf("%s: ignoring %s, which is for a whole run and so comes from %s", value.at, subject(value.at.path), run.Path))
	}
}

// useTemplate gives top the whole spec of the file that a CronWorkflow's template uses, if it uses one.
// It reports whether top has a spec.
func (x *expander) useTemplate(top *unit) bool {
	d := x.doc
	template := d.nodeAt([]any{"spec", "workflowTemplate"})
	uses, with := template.get("uses"), template.get("with")
	if uses == nil {
		if with != nil {
			top.failKey(with, "with goes with uses")
		}
		return template.get("spec") != nil
	}
	own := top.spec.mapFields(func(key string, value *node) *node {
		if advice, refused := notBesideUses[key]; refused {
			top.failKey(value, "%s cannot be in the spec beside uses; %s", key, advice)
			return nil
		}
		return value
	})
	real, shown, ok := top.target(uses)
	if !ok || !top.mayNest(uses, real, shown) {
		return false
	}
	used := top.readUsed(uses, real, shown)
	if used == nil || !top.adoptCode(used, uses) {
		return false
	}
	meta := &d.Cron.Spec.WorkflowTemplate.Metadata
	meta.Labels, meta.Annotations = labels.Merge(used.Workflow.Labels, meta.Labels), labels.Merge(used.Workflow.Annotations, meta.Annotations)
	d.Cron.Namespace = cmp.Or(d.Cron.Namespace, used.Workflow.Namespace)
	top.file, top.usedAt, top.spec = used, &uses.at, top.overlay(used.spec, own)
	top.bindTemplate(with)
	return true
}

var notBesideUses = map[string]string{
	"steps": "the used file has the steps", "workflowYAML": "the used file has the steps",
	"params": "set them in with", "root": "the code is that of the used file",
}

// adoptCode makes the used file's code that of the CronWorkflow, which must be a part of it.
func (u *unit) adoptCode(used *Document, uses *node) bool {
	d := u.x.doc
	used.mistakes, used.Warnings = nil, nil
	if err := used.applyRoot(); err != nil {
		u.fail(uses, -1, "%v", err)
		return false
	}
	d.Warnings = append(d.Warnings, used.Warnings...)
	if _, valid := plan.RootLevels(used.Spec().Root); !valid || len(used.mistakes) > 0 {
		u.fail(used.spec.get("root"), -1, `root is a directory at or above this file, such as "..", and below the top of the file system`)
		return false
	}
	file, inside := inCode(used.Dir, filepath.Join(realPath(filepath.Dir(d.location())), filepath.Base(d.File)))
	if !inside {
		u.fail(uses, -1, "this file is outside the code of %s, which is %s; move it there, or set root in that file", used.Path, used.Dir)
		return false
	}
	if !SameDir(d.Dir, used.Dir) {
		d.Dir = used.Dir
	}
	d.File = file
	d.Spec().Root = strings.TrimSuffix(strings.Repeat("../", strings.Count(filepath.ToSlash(file), "/")), "/")
	return true
}
