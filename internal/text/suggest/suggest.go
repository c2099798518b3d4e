// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/hbollon/go-edlib"
)

// maxLength keeps the quadratic comparison cheap. Nobody mistypes a longer name by hand.
const maxLength = 256

// Nearest returns the valid name closest to name, if one is close enough to be a slip.
// Among equally close names the first wins.
func Nearest(name string, valid []string) (string, bool) {
	if name == "" || len(name) > maxLength {
		return "", false
	}
	limit := min(3, max(1, (len(name)+1)/3))
	best, found := "", false
	for _, candidate := range valid {
		if candidate == name || len(candidate) > len(name)+limit || len(candidate) < len(name)-limit {
			continue
		}
		if d := Distance(name, candidate); d <= limit && d < max(len(name), len(candidate)) {
			best, found, limit = candidate, true, d-1
		}
	}
	return best, found
}

// Hint returns `; did you mean "x"?` to end a message with, or "" if no valid name is near.
func Hint(name string, valid []string) string {
	if nearest, ok := Nearest(name, valid); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// Distance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b, ignoring case.
func Distance(a, b string) int {
	return edlib.OSADamerauLevenshteinDistance(strings.ToLower(a), strings.ToLower(b))
}
