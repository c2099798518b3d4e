// Package clip shortens text and lists for messages.
package clip

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/roiergasias/roiergasias/internal/text/badutf8"
)

// Head returns the start of text in at most size bytes of valid UTF-8, with a mark if it was cut.
func Head(text string, size int) string {
	const mark = "..."
	text = badutf8.Show(text)
	if len(text) <= size {
		return text
	}
	if size < len(mark) {
		return ""
	}
	end := size - len(mark)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + mark
}

// Tail returns the end of text in at most size bytes of valid UTF-8, from the start of a line if it can.
func Tail(text string, size int) string {
	text = badutf8.Show(text)
	if len(text) > size {
		text = text[len(text)-size:]
		if _, rest, ok := strings.Cut(text, "\n"); ok && rest != "" {
			text = rest
		}
	}
	return strings.ToValidUTF8(text, "") // The cut may have split a character.
}

// LastLine returns the last line that shows anything, without escape codes or other control characters.
func LastLine(output string) string {
	for _, line := range slices.Backward(strings.FieldsFunc(output, func(r rune) bool { return r == '\r' || r == '\n' })) {
		line = strings.TrimSpace(strings.Map(func(r rune) rune {
			if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
				return ' '
			}
			return r
		}, ansi.Strip(badutf8.Show(line))))
		if line != "" {
			return Head(line, 200)
		}
	}
	return ""
}

// List joins the first few names and counts the rest: "a, b, c and 4 more".
func List(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
