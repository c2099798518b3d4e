package runner

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxMissing bounds the names that one failure looks up.
const maxMissing = 10

// A name in a message is in quotes, or a word of its own.
const nameInMessage = `(?:['"‘“]([^'"’”]+)['"’”]|([^\s'"‘“:,;()\[\]]+))`

// missingFile matches the ways in which shells, Python, R, Node.js and common libraries say that a file is not there.
// The first form that matches a line counts.
var missingFile = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, form := range []string{
		`No such file or directory(?: \(os error 2\))?(?::|, open) NAME`,
		`NAME:? (?:\[Errno 2\] )?No such file`,
		`NAME: (?:command )?not found`,
		`NAME (?:does not|doesn't) exist`,
		`(?:File|Directory|Path|FileNotFoundError:|OSError:) NAME (?:was )?not found`,
		`(?:File not found|Unable to find|FileNotFoundError):? NAME`,
		`(?:can't|cannot|could not|couldn't|unable to|failed to) (?:open|stat|access|find|cd to)(?: file| directory| module)? NAME`,
		`No file or directory found at NAME`,
		`name = NAME, errno = 2\b`,
		`non-existent directory: NAME`,
	} {
		patterns = append(patterns, regexp.MustCompile("(?i)"+strings.Replace(form, "NAME", nameInMessage, 1)))
	}
	return patterns
})

var missingModule = regexp.MustCompile(`No module named '?([\w.]+)`)

// namedAsMissing returns the relative paths that a script's output calls missing, as files or as Python modules.
// Those of the last lines come first.
func namedAsMissing(output string) []string {
	var names []string
	add := func(name string) {
		if name = path.Clean(name); name != "." && filepath.IsLocal(name) && !slices.Contains(names, name) && len(names) < maxMissing {
			names = append(names, name)
		}
	}
	for _, line := range slices.Backward(strings.Split(output, "\n")) {
		for _, pattern := range missingFile() {
			if match := pattern.FindStringSubmatch(line); match != nil {
				add(match[1] + strings.TrimSuffix(match[2], "."))
				break
			}
		}
		if match := missingModule.FindStringSubmatch(line); match != nil {
			module := strings.ReplaceAll(match[1], ".", "/")
			add(module + ".py")
			add(module)
		}
	}
	return names
}
