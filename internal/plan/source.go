package plan

import (
	"cmp"
	pathpkg "path"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// Code is what a workflow is run or submitted with.
type Code struct {
	Files tree.Tree
	// WorkflowFile is the path of the workflow file among them.
	WorkflowFile string
	// WhyHidden says which ignore rule keeps the files of a pattern out of the code, or returns "". It may be nil.
	WhyHidden func(pattern string) string
	// Packages returns the digest of a file that a python field names, with all that it includes. It may be nil.
	Packages func(file string) string
}

// Source returns what a run needs to know of its code: the digests that retry compares, and the inputs that it lacks.
func Source(spec *v1alpha1.WorkflowSpec, code Code) *v1alpha1.Source {
	spec = Filled(spec)
	source := &v1alpha1.Source{
		Digest:            string(code.Files.Digest()),
		DigestWithoutFile: string(code.Files.Without(workflowFiles(spec, code.WorkflowFile)).Digest()),
	}
	for _, step := range spec.Steps {
		if digest := inputsDigest(code.Files, step.Inputs); digest != "" {
			if source.Inputs == nil {
				source.Inputs = map[string]string{}
			}
			source.Inputs[step.Name] = digest
		}
	}
	source.Python = code.pythonDigests(spec)
	source.Unmatched = code.unmatched(slices.Concat(spec.Steps, spec.Finally))
	return source
}

func inputsDigest(code tree.Tree, inputs []string) string {
	if len(inputs) == 0 {
		return ""
	}
	selected, _, err := code.Narrow(inputs)
	if err != nil || len(selected) == 0 {
		return "" // Compile reports a bad glob.
	}
	return string(selected.Digest())
}

// unmatched returns the patterns of inputs that match no code, each with its cause if that is known.
func (code Code) unmatched(steps []v1alpha1.Step) (unmatched map[string]string) {
	seen := map[string]bool{}
	for _, step := range steps {
		for _, pattern := range step.Inputs {
			if seen[pattern] || tree.Excludes(pattern) || len(unmatched) == maxEntries {
				continue
			}
			seen[pattern] = true
			selected, _, _ := code.Files.Select([]string{pattern})
			if slices.ContainsFunc(selected, func(e tree.Entry) bool { return !tree.IsPlaceholder(e.Path) }) {
				continue
			}
			why := ""
			if code.WhyHidden != nil {
				why = clip.Head(code.WhyHidden(pattern), protocol.MaxWarning)
			}
			// A directory with only a .gitkeep counts as missing if git ignores its real files.
			if len(selected) > 0 && why == "" {
				continue
			}
			if unmatched == nil {
				unmatched = map[string]string{}
			}
			unmatched[pattern] = why
		}
	}
	return unmatched
}

// inlineCode describes spec.files.
func (p *Plan) inlineCode() tree.Tree {
	var inline tree.Tree
	for name, text := range p.spec.Files {
		inline = append(inline, tree.Entry{Path: pathpkg.Clean(name), Kind: tree.File, Digest: tree.DigestOf([]byte(text))})
	}
	slices.SortFunc(inline, func(a, b tree.Entry) int { return cmp.Compare(a.Path, b.Path) })
	return inline
}

// InputWarnings lists the inputs that neither the code nor any ancestor can provide. source may be nil.
func (p *Plan) InputWarnings(source *v1alpha1.Source) []Warning {
	if source == nil || len(source.Unmatched) == 0 {
		return nil
	}
	var warnings []Warning
	for _, step := range p.Steps {
		for _, pattern := range step.Inputs {
			if why, unmatched := source.Unmatched[pattern]; unmatched && !p.mayProvide(step, pattern) {
				warnings = append(warnings, Warning{step.Name, protocol.UnmatchedInput(pattern, why)})
			}
		}
	}
	return warnings
}

// mayProvide reports whether spec.files, a download or one of the step's ancestors may have a file that the pattern matches.
func (p *Plan) mayProvide(step *Step, pattern string) bool {
	if slices.ContainsFunc(step.Download, func(t v1alpha1.Transfer) bool { return tree.Overlaps(pattern, t.Path) }) {
		return true
	}
	if globs, err := tree.Compile([]string{pattern}); err == nil {
		for name := range p.spec.Files {
			if globs.Covers(pathpkg.Clean(name)) {
				return true
			}
		}
	}
	for _, writer := range slices.Backward(p.Steps) {
		if step.ancestors.has(writer.Index) && writer.mayWrite([]string{pattern}) {
			return true
		}
	}
	return false
}

// hiddenInputs gives the ignore rules that hid the step's inputs, for its runner's warnings.
func hiddenInputs(step *Step, source *v1alpha1.Source) map[string]string {
	hidden := map[string]string{}
	for _, pattern := range step.Inputs {
		if why := ptr.Deref(source, v1alpha1.Source{}).Unmatched[pattern]; why != "" {
			hidden[pattern] = why
		}
	}
	return hidden
}
