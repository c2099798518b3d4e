// Package load reads a workflow file into the API types, and points each mistake to its place in the file.
package load

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/text/badutf8"
	"github.com/roiergasias/roiergasias/internal/text/suggest"
	"github.com/roiergasias/roiergasias/internal/workflow/legacy"
	"github.com/roiergasias/roiergasias/internal/workflow/yamlsrc"
)

// DefaultFile is the file that is read when the path is a directory.
const DefaultFile = "workflow.yaml"

// Document is a workflow file. It may still hold mistakes: call Check before using it.
type Document struct {
	Path string // As the user gave it.
	Dir  string // The absolute path of the code: the file's directory, or the one that spec.root names.
	File string // The file's path within Dir.
	// Piped says that Path is standard input or a process substitution. Dir is then the current directory.
	Piped bool

	// Exactly one of these is set, and it has a name.
	Workflow *v1alpha1.Workflow
	Cron     *v1alpha1.CronWorkflow

	// Legacy is the version 0.1 file in spec.workflowYAML, if any.
	Legacy *legacy.File
	// Bare is true if the file itself is the version 0.1 file, with no manifest around it.
	Bare bool

	// Warnings say what was left out of the file. Every command shows them.
	Warnings []string
	// Notes say what kubectl would read differently. Only validate shows them.
	Notes []string

	source   *yamlsrc.Source
	root     *yaml.Node
	mistakes yamlsrc.Errors
	printed  bool            // The file is a copy of a resource, as get prints it.
	unread   map[string]bool // The paths of values that could not be read as written.

	// object is what the converter made of the file, and spec, in a used file, its spec as it is written.
	object map[string]any
	spec   *node
	// expanded is the spec without uses, or nil if it had none. usesMistakes, in any file, are those of the expansion.
	expanded     *node
	usesMistakes Errors
}

// File reads the workflow at path, which may be a directory that holds DefaultFile.
// It fails only if it finds no workflow. Check reports all other mistakes together.
func File(path string) (*Document, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, DefaultFile)
	}
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return Bytes(path, data)
}

// readFile reads enough of a file for yamlsrc to parse it, or to refuse it for its size.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, yamlsrc.MaxBytes+1))
}

// streamDirs matches the directories in which a process's open files have their names.
var streamDirs = regexp.MustCompile(`^/(dev|dev/fd|proc/[^/]+/fd)$`)

// Bytes is File for data that was already read. name is used as its path.
func Bytes(name string, data []byte) (*Document, error) {
	dir, err := filepath.Abs(filepath.Dir(name))
	if err != nil {
		return nil, err
	}
	d := &Document{Path: name, Dir: dir, File: filepath.Base(name), Piped: streamDirs.MatchString(dir), unread: map[string]bool{}}
	if d.Piped {
		if d.Dir, err = os.Getwd(); err != nil {
			return nil, err
		}
	}
	d.parse(data)
	if d.Workflow == nil && d.Cron == nil {
		return nil, d.report(d.mistakes)
	}
	if err := d.applyRoot(); err != nil {
		return nil, err
	}
	d.expand()
	return d, nil
}

func (d *Document) parse(data []byte) {
	d.source, d.mistakes = yamlsrc.Parse(data)
	d.root = d.choose()
	switch {
	case d.root == nil:
	case isLegacy(d.root):
		d.readBare()
	default:
		d.readManifest()
	}
}

// Spec returns the Workflow's spec, or that of the CronWorkflow's template.
func (d *Document) Spec() *v1alpha1.WorkflowSpec {
	if d.Cron != nil {
		return &d.Cron.Spec.WorkflowTemplate.Spec
	}
	return &d.Workflow.Spec
}

// Name returns metadata.name, or the name made for a file without one.
func (d *Document) Name() string {
	if d.Cron != nil {
		return d.Cron.Name
	}
	return d.Workflow.Name
}

// SetParams overrides declared params, each given as name=value.
func (d *Document) SetParams(assignments []string) error {
	params := d.Spec().Params
	for _, assignment := range assignments {
		name, value, ok := strings.Cut(assignment, "=")
		if !ok {
			return fmt.Errorf("-p %.80q: give a param as name=value", assignment)
		}
		if err := badutf8.Check(value); err != nil {
			return fmt.Errorf("-p %.80q: %w; convert the value to UTF-8, or pass it in a file", assignment, err)
		}
		if _, declared := params[name]; declared {
			params[name] = value
		} else if len(d.mistakes)+len(d.usesMistakes) == 0 { // Otherwise Check fails, and its error may explain the missing param.
			return d.unknownParam(name)
		}
	}
	return nil
}

func (d *Document) unknownParam(name string) error {
	names := slices.Sorted(maps.Keys(d.Spec().Params))
	if len(names) == 0 {
		return fmt.Errorf("unknown param %.80q: %s declares no params", name, d.Path)
	}
	return fmt.Errorf("unknown param %.80q: %s declares %s%s", name, d.Path, strings.Join(names, ", "), suggest.Hint(name, names))
}
