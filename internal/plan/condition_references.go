package plan

import (
	"regexp"
	"strings"
)

// conditionToken matches a string literal or a comment, to skip it, or a dotted name. Its group is a reference.
const conditionToken = `(?s)[rR]?""".*?"""|[rR]?'''.*?'''|[rR]"[^"]*"|[rR]'[^']*'|` +
	`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|//[^\n]*|` +
	`(steps\.[\w-]+\[ *(?:"[^"]*"|'[^']*') *\]|(?:steps\.[\w-]+|params|matrix|run)\.[\w-]+)|[\w.]+`

// tokenStarts has the first byte of each token but a plain name.
const tokenStarts = `"'/rRspm`

var leadingToken = regexp.MustCompile(`^(?:` + conditionToken + `)`)

// findReferences returns the start and the end of each reference in a condition.
// Searching with the pattern would take longer than parsing does, so it is tried only where it matters.
func findReferences(when string) (found [][2]int) {
	for at := 0; at < len(when); {
		start := at
		if strings.IndexByte(tokenStarts, when[at]) < 0 {
			for at < len(when) && inDottedName(when[at]) {
				at++
			}
		} else if match := leadingToken.FindStringSubmatchIndex(when[at:]); match != nil {
			if at += match[1]; match[2] >= 0 {
				found = append(found, [2]int{start, at})
			}
		}
		at = max(at, start+1)
	}
	return found
}

func inDottedName(c byte) bool {
	return c == '_' || c == '.' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
