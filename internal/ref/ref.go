// Package ref reads the references in a workflow's text, such as ${{ params.rate }}.
// A reference is a plain name, never an expression.
package ref

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/roiergasias/roiergasias/internal/suggest"
)

// Kind is a reference's first word.
type Kind string

// The kinds of reference.
const (
	Params Kind = "params"
	Matrix Kind = "matrix"
	Steps  Kind = "steps"
	Run    Kind = "run"
)

// Ref names a value. Step is set only for the kind Steps.
type Ref struct {
	Kind Kind   `json:"kind"`
	Step string `json:"step,omitempty"`
	Name string `json:"name"`
}

// String returns the reference as it is written between the braces.
func (r Ref) String() string {
	if r.Kind == Steps {
		return string(r.Kind) + "." + r.Step + "." + r.Name
	}
	return string(r.Kind) + "." + r.Name
}

// Error is a mistake at a byte offset in a text.
type Error struct {
	Offset  int
	Problem string
}

func (e Error) Error() string { return e.Problem }

const maxName = 63

var (
	namePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)
	stepPattern = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`)
	pathPattern = regexp.MustCompile(`^[\pL\pN_.-]+$`)
)

// ValidName reports whether name can be that of a param, an axis or a value.
func ValidName(name string) bool { return len(name) <= maxName && namePattern.MatchString(name) }

// ValidStep reports whether name can be that of a step: a DNS label.
func ValidStep(name string) bool { return len(name) <= maxName && stepPattern.MatchString(name) }

// Parse reads a reference without its braces, such as steps.train.accuracy.
// It checks the form alone: whether the name exists is for the caller to say.
func Parse(path string) (Ref, error) {
	if !pathPattern.MatchString(path) {
		return Ref{}, fmt.Errorf("%.80q is not a reference: only a plain name such as params.rate goes between ${{ and }}, and $${{ gives a literal ${{", path)
	}
	words := strings.Split(path, ".")
	r := Ref{Kind: Kind(words[0]), Name: words[len(words)-1]}
	switch r.Kind {
	case Params, Matrix, Run:
		if len(words) != 2 {
			return Ref{}, fmt.Errorf("reference %.80q must have the form %s.NAME", path, r.Kind)
		}
	case Steps:
		if len(words) != 3 {
			return Ref{}, fmt.Errorf("reference %.80q must have the form steps.STEP.NAME", path)
		}
		if r.Step = words[1]; !ValidStep(r.Step) {
			return Ref{}, fmt.Errorf("%.80q is not a step's name, which has up to 63 lower-case letters, digits and dashes", r.Step)
		}
	default:
		return Ref{}, fmt.Errorf("unknown reference %.80q: a reference starts with params, matrix, steps or run%s",
			path, suggest.Hint(words[0], []string{string(Params), string(Matrix), string(Steps), string(Run)}))
	}
	if !ValidName(r.Name) {
		return Ref{}, fmt.Errorf("%.80q is not a valid name: use up to 63 letters, digits, _ and -, starting with a letter or _", r.Name)
	}
	return r, nil
}
