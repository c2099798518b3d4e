package runner

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

const listLength = 3

// list names the first few: "a", "a and b", "a, b, c and 4 more".
func list(names []string) string {
	var shown []string
	for _, name := range names[:min(len(names), listLength)] {
		if strings.ContainsFunc(name, unicode.IsControl) {
			name = strconv.Quote(name)
		}
		shown = append(shown, protocol.Head(name, 100))
	}
	if len(names) > listLength {
		shown = append(shown, fmt.Sprintf("%d more", len(names)-listLength))
	}
	last := len(shown) - 1
	if last < 1 {
		return strings.Join(shown, "")
	}
	return strings.Join(shown[:last], ", ") + " and " + shown[last]
}

func quoted(texts []string) []string {
	all := make([]string, len(texts))
	for i, text := range texts {
		all[i] = strconv.Quote(text)
	}
	return all
}
