package runner

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/roiergasias/roiergasias/internal/text/clip"
)

const listLength = 3

// list names the first few: "a", "a and b", "a, b, c and 4 more".
func list(names []string) string {
	shown := slices.Clone(names)
	for i, name := range shown[:min(len(shown), listLength)] {
		if strings.ContainsFunc(name, unicode.IsControl) {
			name = strconv.Quote(name)
		}
		shown[i] = clip.Head(name, 100)
	}
	if last := len(shown) - 1; last > 0 && last < listLength {
		return strings.Join(shown[:last], ", ") + " and " + shown[last]
	}
	return clip.List(shown, listLength)
}

func quoted(texts []string) []string {
	all := make([]string, len(texts))
	for i, text := range texts {
		all[i] = strconv.Quote(text)
	}
	return all
}
