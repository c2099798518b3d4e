package runner

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// keyVersion changes when the same key could mean another result.
const keyVersion = "roiergasias cache 1"

// The names of a key's parts are stored. Those that end in a colon come before a name of the user's.
const (
	scriptPart  = "script"
	shellPart   = "shell"
	imagePart   = "image"
	envFromPart = "envFrom"
	outputsPart = "outputs"
	uploadsPart = "uploads"
	// coveredPart is only there if the outputs cover an input.
	coveredPart = "covered"
	// packagesPart is only there with python, and editablePart only without.
	packagesPart = "packages"
	editablePart = "editable:"
	// entrypointPart is only there with entrypoint.
	entrypointPart = "entrypoint"
	// replicasPart is only there in a group.
	replicasPart = "replicas"
	axisPart     = "axis:"
	envPart      = "env:"
	valuePart    = "value:"
)

var partWords = map[string]string{
	scriptPart: "the script", shellPart: "the shell", imagePart: "the image", envFromPart: "a variable of --env-file or envFrom",
	outputsPart: "the list of outputs", uploadsPart: "the list of uploads", packagesPart: "the list of packages",
	entrypointPart: "the setting entrypoint", replicasPart: "the number of replicas",
}

// keyParts holds only digests, so that no secret is stored.
func (s *stepRun) keyParts(c *call, downloads []source) store.KeyParts {
	script := []string{s.step.Script}
	parts := map[string]string{
		shellPart: digest(s.step.Shell...), imagePart: digest(s.step.Image), outputsPart: digest(s.step.Outputs...),
		envFromPart: digest(slices.Sorted(slices.Values(s.keyEnv.environ()))...),
	}
	if s.step.Entrypoint {
		parts[entrypointPart] = digest("true")
	}
	if s.step.Replicas > 0 {
		parts[replicasPart] = digest(strconv.Itoa(s.step.Replicas))
	}
	for _, b := range s.step.Bindings {
		script = append(script, b.Variable, b.Ref)
		parts[valuePart+b.Ref] = digest(c.bound[b.Variable])
	}
	for name, value := range c.env {
		if name != intervalEnv {
			parts[envPart+name] = digest(value)
		}
	}
	for name, value := range s.work.Axes {
		parts[axisPart+name] = digest(value)
	}
	if code, covers := s.coveredInputs(); covers {
		parts[coveredPart] = digest(code...)
	}
	var uploads []string
	for _, t := range c.upload {
		uploads = append(uploads, t.Path)
	}
	parts[scriptPart], parts[uploadsPart] = digest(script...), digest(uploads...)
	layers := []tree.Tree{s.inputs.files}
	for _, d := range downloads {
		layers = append(layers, d.files)
	}
	return store.KeyParts{Parts: parts, Inputs: tree.Overlay(layers...)}
}

// coveredInputs reports whether the step's outputs cover any of its inputs, and lists those that are code.
// The same bytes give another result if they come from an ancestor, since code is not passed on.
func (s *stepRun) coveredInputs() (code []string, covers bool) {
	covered, _, _ := s.inputs.files.Select(s.step.Outputs) // A bad pattern fails the step when its outputs are read.
	return slices.DeleteFunc(covered.Paths(), func(name string) bool { return !s.inputs.isCode(name) }), len(covered) > 0
}

func keyOf(parts store.KeyParts) tree.Digest {
	texts := []string{keyVersion, string(parts.Inputs.Digest())}
	for _, name := range slices.Sorted(maps.Keys(parts.Parts)) {
		texts = append(texts, name, parts.Parts[name])
	}
	return tree.Digest(digest(texts...))
}

func digest(texts ...string) string {
	h := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(h, "%d:%s", len(text), text)
	}
	return string(tree.Sum(h))
}

// explainMiss says what changed since the step last ran.
func (s *stepRun) explainMiss(ctx context.Context, now store.KeyParts) string {
	before, err := s.stored.LastKeyParts(ctx, s.work.Run.Pipeline, s.id)
	if errors.Is(err, store.ErrNotFound) {
		return "it has no earlier result"
	}
	if err != nil {
		return "there is no result for what it reads now"
	}
	var changes []string
	say := func(names []string, one, many string) {
		if len(names) == 1 {
			changes = append(changes, list(names)+" "+one)
		} else if len(names) > 1 {
			changes = append(changes, list(names)+" "+many)
		}
	}
	files := tree.Diff(before.Inputs, now.Inputs)
	say(changedParts(before.Parts, now.Parts), "changed", "changed")
	say(files.Changed, "changed", "changed")
	say(files.Added, "is new", "are new")
	say(files.Removed, "is gone", "are gone")
	if len(changes) == 0 && before.Parts[coveredPart] != now.Parts[coveredPart] {
		return "its outputs cover other inputs than before"
	}
	if len(changes) == 0 {
		return "nothing changed, but its earlier result is no longer stored"
	}
	return strings.Join(changes, "; ")
}

func changedParts(before, now map[string]string) []string {
	all := maps.Clone(now)
	maps.Copy(all, before)
	var words []string
	for _, part := range slices.Sorted(maps.Keys(all)) {
		name, isEnv := strings.CutPrefix(part, envPart)
		reference, isValue := strings.CutPrefix(part, valuePart)
		axis, isAxis := strings.CutPrefix(part, axisPart)
		checkout, isEditable := strings.CutPrefix(part, editablePart)
		switch {
		case before[part] == now[part]:
		case isEnv:
			words = append(words, "the variable "+name)
		case isEditable:
			words = append(words, "a module that Python can import from "+strings.TrimSuffix(checkout, "/")+"/")
		case isAxis:
			words = append(words, "the axis "+axis)
		case isValue && before[part] != "" && now[part] != "": // Otherwise the script changed.
			words = append(words, reference)
		case partWords[part] != "":
			words = append(words, partWords[part])
		}
	}
	return words
}
