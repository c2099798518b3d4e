// Package script keeps values out of a script's syntax. Each reference becomes the expansion of
// an environment variable, quoted for its place, so the shell never parses the value itself.
package script

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// Script is a step's script, ready to run once its variables are set.
type Script struct {
	Text     string
	Bindings []Binding // One for each distinct reference, in order of first use.
}

// Binding says which value a variable must hold.
type Binding struct {
	Variable string
	Ref      ref.Ref
	Integer  bool // The script does arithmetic with it, where other text could run as code.
	Offset   int  // Of the first use, in the script as written.
}

// Rewrite turns run into a script for shell, which is empty for the default.
// A reference in a comment stays as it is and gets no binding.
func Rewrite(run string, shell []string) (Script, []ref.Error) {
	uses, errs := ref.Scan(run)
	if len(uses) == 0 {
		return Script{Text: ref.Unescape(run)}, errs
	}
	if name := interpreter(shell); !slices.Contains([]string{"sh", "bash", "dash", "ash"}, name) {
		for _, use := range uses {
			errs = append(errs, refusal(use, "a script for "+name))
		}
		return Script{}, sorted(errs)
	}
	if len(errs) > 0 {
		return Script{}, errs // The shell's parser would only report the same text again.
	}
	places, err := locate(run, uses)
	if err != nil {
		return Script{}, []ref.Error{*err}
	}
	return assemble(run, uses, places)
}

func assemble(run string, uses []ref.Use, places []place) (Script, []ref.Error) {
	var s Script
	var errs []ref.Error
	bound := map[Binding]int{}
	s.Text = splice(run, uses, func(i int) string {
		use, p := uses[i], places[i]
		if p.refused != "" {
			errs = append(errs, refusal(use, p.refused))
		}
		if p.refused != "" || p.quoting == comment {
			return run[use.Offset:use.End]
		}
		// Arithmetic has a variable of its own, from which the runner drops leading zeros.
		key := Binding{Ref: use.Ref, Integer: p.integer}
		n, ok := bound[key]
		if !ok {
			n = len(s.Bindings)
			bound[key] = n
			s.Bindings = append(s.Bindings, Binding{Variable: "ROI_REF_" + strconv.Itoa(n+1), Ref: use.Ref, Integer: p.integer, Offset: use.Offset})
		}
		return p.quoting.expansion(s.Bindings[n].Variable, afterBackslash(run, use))
	})
	return s, errs
}

// splice returns run with its escapes undone and each use replaced.
func splice(run string, uses []ref.Use, replacement func(i int) string) string {
	var out strings.Builder
	at := 0
	for i, use := range uses {
		out.WriteString(ref.Unescape(run[at:use.Offset]))
		out.WriteString(replacement(i))
		at = use.End
	}
	out.WriteString(ref.Unescape(run[at:]))
	return out.String()
}

// afterBackslash reports whether a backslash would escape what is put in the place of use.
func afterBackslash(run string, use ref.Use) bool {
	before := run[:use.Offset]
	return (len(before)-len(strings.TrimRight(before, `\`)))%2 == 1
}

// interpreter names the program that reads the script, looking past env and busybox.
func interpreter(shell []string) string {
	if len(shell) == 0 {
		return "sh"
	}
	for _, word := range shell {
		name := path.Base(word)
		if name != "env" && name != "busybox" && !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
			return name
		}
	}
	return path.Base(shell[0])
}

func refusal(use ref.Use, where string) ref.Error {
	return ref.Error{Offset: use.Offset, Problem: fmt.Sprintf(
		"${{ %s }} cannot be used in %s; use env to pass it as a variable", use.Ref, where)}
}

func sorted(errs []ref.Error) []ref.Error {
	slices.SortStableFunc(errs, func(a, b ref.Error) int { return a.Offset - b.Offset })
	return errs
}
